"""What the audio transforms share."""

from typing import Any, ClassVar

import numpy as np

from sorus import _core
from sorus.common.dtype import float32, float64, int64
from sorus.common.tensor import Tensor
from sorus.dataset._bridge import is_numeric, to_array
from sorus.dataset._declared import DeclaredOperation, require
from sorus.dataset._seeds import generator


class AudioTensorOperation(DeclaredOperation):
    """A transform of audio. It gives float64 for float64, and float32 for any other numbers."""

    def _check_direct_input(self, value: object) -> None:
        is_array = isinstance(value, (np.ndarray, Tensor))
        require(is_array, f"the input should be NumPy audio, but got {type(value)}.", TypeError)


class Computed(AudioTensorOperation):
    """One that is made of Sorus's ops. `_axes` names the input's last axes."""

    _axes: ClassVar[tuple[str, ...]] = ("time",)

    def _compute(self, x: Tensor) -> Tensor | tuple[Tensor, ...]:
        raise NotImplementedError

    def __call__(self, *inputs: Any) -> Any:
        require(len(inputs) == 1, f"the input must be one column, but got {len(inputs)}.", RuntimeError)
        self._check_direct_input(inputs[0])
        array = to_array(inputs[0])
        is_real = is_numeric(array) and array.dtype.kind != "c"
        require(is_real, f"the input must be real numbers, but got the dtype {array.dtype}.", RuntimeError)
        fits = array.ndim >= len(self._axes) and (self._axes[-1:] != ("complex=2",) or array.shape[-1] == 2)
        layout = ", ".join(("...", *self._axes))
        require(fits, f"the input must have the shape <{layout}>, but got {array.shape}.", RuntimeError)
        require(array.size, f"the input must not be empty, but has the shape {array.shape}.", RuntimeError)
        result = self._compute(_core.cast(Tensor(array), float64 if array.dtype == np.float64 else float32))
        return tuple(part.asnumpy() for part in result) if isinstance(result, tuple) else result.asnumpy()


def run_step(step: _core.DataStep, x: Tensor) -> Tensor:
    return Tensor(step.apply((x,))[0])


def counting(count: int) -> Tensor:
    """0, 1, 2... in float64."""
    return _core.arange(0, count, 1, float64)


def places(count: int) -> Tensor:
    return _core.arange(0, count, 1, int64)


def evenly(first: float, last: float, count: int) -> Tensor:
    return first + counting(count) * ((last - first) / max(count - 1, 1))


def zero_padded(x: Tensor, before: int, after: int, axis: int = -1) -> Tensor:
    mask = [int(each == axis % x.ndim) for each in range(x.ndim)]
    return _core.pad(x, [before * each for each in mask], [after * each for each in mask], 0)


def with_length(x: Tensor, length: int) -> Tensor:
    """Cut, or continued with zeros."""
    return zero_padded(x[..., :length], 0, max(length - x.shape[-1], 0))


def frames(x: Tensor, size: int, hop: int) -> Tensor:
    """The whole windows of the last axis, as (..., window, sample)."""
    length = x.shape[-1]
    rows = _core.copy(x.reshape(-1, length))
    count = 1 + (length - size) // hop
    return _core.as_strided(rows, (rows.shape[0], count, size), (length, hop, 1), 0).reshape(*x.shape[:-1], count, size)


def random_key() -> tuple[int, int]:
    draws = generator()
    return draws.getrandbits(31) + 1, draws.getrandbits(31) + 1
