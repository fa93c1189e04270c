"""Activation functions as layers."""

from collections.abc import Sequence
from typing import Any

from sorus import _core, ops
from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.common.dtype import float32
from sorus.common.parameter import Parameter
from sorus.common.tensor import Tensor
from sorus.nn._checks import flag, real_number, whole_number
from sorus.nn.cell import Cell

__all__ = [
    "ELU", "GELU", "HSigmoid", "HSwish", "LeakyReLU", "LogSigmoid", "LogSoftmax", "Mish", "PReLU", "ReLU", "ReLU6",
    "SiLU", "Sigmoid", "Softmax", "Tanh", "get_activation",
]  # fmt: skip


class _Fixed(Cell):
    """Has no settings, so that an argument is refused rather than taken for `auto_prefix`."""

    def __init__(self) -> None:
        super().__init__()


class ReLU(_Fixed):
    """`max(input, 0)`."""

    def construct(self, input: Tensor) -> Tensor:
        return _core.relu(input)


class ReLU6(_Fixed):
    """`ReLU`, capped at 6."""

    def construct(self, x: Tensor) -> Tensor:
        return ops.relu6(x)


class SiLU(_Fixed):
    """`x * sigmoid(x)`."""

    def construct(self, x: Tensor) -> Tensor:
        return _core.silu(x)


class Sigmoid(_Fixed):
    """`1 / (1 + exp(-x))`."""

    def construct(self, x: Tensor) -> Tensor:
        return _core.sigmoid(x)


class Tanh(_Fixed):
    """The hyperbolic tangent."""

    def construct(self, x: Tensor) -> Tensor:
        return _core.tanh(x)


class LogSigmoid(_Fixed):
    """`ops.logsigmoid` as a layer."""

    def construct(self, input_x: Tensor) -> Tensor:
        return ops.logsigmoid(input_x)


class HSwish(_Fixed):
    """`ops.hardswish` as a layer."""

    def construct(self, input: Tensor) -> Tensor:
        return ops.hardswish(input)


class HSigmoid(_Fixed):
    """`ops.hardsigmoid` as a layer."""

    def construct(self, input: Tensor) -> Tensor:
        return ops.hardsigmoid(input)


class Mish(_Fixed):
    """`ops.mish` as a layer."""

    def construct(self, input_x: Tensor) -> Tensor:
        return ops.mish(input_x)


class LeakyReLU(Cell):
    """Keeps positive elements, and scales the others by `alpha`."""

    def __init__(self, alpha: float = 0.2) -> None:
        super().__init__()
        self.alpha = real_number(alpha, "alpha")

    def construct(self, x: Tensor) -> Tensor:
        return ops.leaky_relu(x, self.alpha)


class ELU(Cell):
    """`ops.elu` as a layer."""

    def __init__(self, alpha: float = 1.0) -> None:
        super().__init__()
        self.alpha = real_number(alpha, "alpha")

    def construct(self, x: Tensor) -> Tensor:
        return ops.elu(x, self.alpha)


class PReLU(Cell):
    """`LeakyReLU` with a learnt slope for each of `channel` channels, which starts at `w`."""

    def __init__(self, channel: int = 1, w: float | Sequence[float] | Tensor = 0.25) -> None:
        super().__init__()
        whole_number(channel, "channel")
        slopes: Any = w if isinstance(w, (Tensor, list, tuple)) else [real_number(w, "w")] * channel
        self.w = Parameter(slopes if isinstance(slopes, Tensor) else Tensor(slopes, float32), "a")
        if self.w.shape != (channel,):
            raise error(ValueError, f"the 'w' must have the shape ({channel},), but got {self.w.shape}.")

    def construct(self, x: Tensor) -> Tensor:
        return ops.prelu(x, _core.cast(self.w, x.dtype))


class GELU(Cell):
    """`ops.gelu`, by default in its tanh approximation."""

    def __init__(self, approximate: bool = True) -> None:
        super().__init__()
        self.approximate = "tanh" if flag(approximate, "approximate") else "none"

    def construct(self, x: Tensor) -> Tensor:
        return _core.gelu_tanh(x) if self.approximate == "tanh" else _core.gelu(x)


class Softmax(Cell):
    """Exponentials that sum to one along `axis`."""

    def __init__(self, axis: int | tuple[int] = -1) -> None:
        super().__init__()
        self.axis = whole_number(axis[0] if isinstance(axis, tuple) and len(axis) == 1 else axis, "axis", None)

    def construct(self, input: Tensor) -> Tensor:
        return _core.softmax(input, self.axis)


class LogSoftmax(Cell):
    """The logarithm of `Softmax`, without underflow."""

    def __init__(self, axis: int = -1) -> None:
        super().__init__()
        self.axis = whole_number(axis, "axis", None)

    def construct(self, x: Tensor) -> Tensor:
        return _core.log_softmax(x, self.axis)


_activation: dict[str, type[Cell]] = {name.lower(): globals()[name] for name in __all__ if name[0].isupper()}


def get_activation(name: str | None, prim_name: str | None = None) -> Cell | None:
    """A new activation layer, by its name in lower case. `prim_name` names the caller in an error."""
    if name is None:
        return None
    if name not in _activation:
        detail = f"the activation must be one of {list(_activation)}, but got {name!r}."
        raise KeyError(f"For '{prim_name}', {detail}") if prim_name else error(KeyError, detail)
    return _activation[name]()


__getattr__ = missing_names(__name__)
