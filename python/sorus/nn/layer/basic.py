"""Dense, Embedding, and the layers that drop, reshape or resize."""

import math
from collections.abc import Sequence
from typing import Any

from sorus import _core, ops
from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.common.dtype import Type, float32
from sorus.common.initializer import Uniform, initializer
from sorus.common.parameter import Parameter
from sorus.common.tensor import Tensor
from sorus.nn._checks import flag, real_number, whole_number
from sorus.nn.cell import Cell
from sorus.nn.layer.activation import get_activation

__all__ = ["Dense", "Dropout", "Embedding", "Flatten", "Identity", "Upsample"]


class Dense(Cell):
    """`activation(x @ weight.T + bias)`. By default both start uniform within 1 / sqrt(in_channels)."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        weight_init: Any = None,
        bias_init: Any = None,
        has_bias: bool = True,
        activation: Any = None,
        dtype: Type = float32,
    ) -> None:
        super().__init__()
        self.in_channels = whole_number(in_channels, "in_channels")
        self.out_channels = whole_number(out_channels, "out_channels")
        self.has_bias = flag(has_bias, "has_bias")
        if isinstance(weight_init, bool):
            raise error(TypeError, f"the third argument is 'weight_init': did you mean has_bias={weight_init}?")
        default = Uniform(1 / math.sqrt(in_channels))
        weight = initializer(default if weight_init is None else weight_init, (out_channels, in_channels), dtype)
        self.weight = Parameter(weight, "weight")
        self.bias = None
        if has_bias:
            self.bias = Parameter(initializer(default if bias_init is None else bias_init, out_channels, dtype), "bias")
        if not (activation is None or isinstance(activation, (str, Cell, ops.Primitive))):
            raise error(TypeError, f"the 'activation' must be a name, a Cell or a primitive, but got {activation!r}.")
        self.activation: Any = get_activation(activation) if isinstance(activation, str) else activation
        self.activation_flag = self.activation is not None

    def construct(self, x: Tensor) -> Any:
        if self._float_type is None:
            x = _core.linear(x, self.weight, self.bias)
        else:
            x = _core.linear(x, self._cast_floats(self.weight), self._cast_floats(self.bias))
        return self.activation(x) if self.activation_flag else x

    def extend_repr(self) -> str:
        text = f"input_channels={self.in_channels}, output_channels={self.out_channels}"
        text += ", has_bias=True" if self.has_bias else ""
        return text + (f", activation={self.activation}" if self.activation_flag else "")


class Embedding(Cell):
    """Looks up rows of a table. The row `padding_idx` starts at zero, and is trained like the others.

    `use_one_hot` chooses another way to the same rows on other hardware, and changes nothing here.
    """

    def __init__(
        self,
        vocab_size: int,
        embedding_size: int,
        use_one_hot: bool = False,
        embedding_table: Any = "normal",
        dtype: Type = float32,
        padding_idx: int | None = None,
    ) -> None:
        super().__init__()
        self.vocab_size = whole_number(vocab_size, "vocab_size")
        self.embedding_size = whole_number(embedding_size, "embedding_size")
        self.use_one_hot = flag(use_one_hot, "use_one_hot")
        self.dtype, self.padding_idx = dtype, padding_idx
        table = initializer(embedding_table, (vocab_size, embedding_size), dtype)
        if padding_idx is not None:
            if whole_number(padding_idx, "padding_idx", 0) >= vocab_size:
                raise error(ValueError, f"the 'padding_idx' must be in [0, {vocab_size}), but got {padding_idx}.")
            table = _core.copy(table)
            table[padding_idx] = 0
        self.embedding_table = Parameter(table, "embedding_table")

    def construct(self, ids: Tensor) -> Any:
        rows = _core.gather(self.embedding_table, (ids,), 0)
        return rows if self._float_type is None else self._cast_floats(rows)

    def extend_repr(self) -> str:
        names = ("vocab_size", "embedding_size", "use_one_hot", "embedding_table", "dtype", "padding_idx")
        return ", ".join(f"{name}={getattr(self, name)!s}" for name in names)


class Dropout(Cell):
    """In training, zeroes each element with probability `p`, or else `1 - keep_prob`, and scales up the rest.

    The output has the input's dtype, whatever `dtype` is.
    """

    def __init__(self, keep_prob: float = 0.5, p: float | None = None, dtype: Type = float32) -> None:
        super().__init__()
        if p is None:
            real_number(keep_prob, "keep_prob", "(0, 1]")
        else:
            real_number(p, "p", "[0, 1)")
        self.keep_prob, self.p = keep_prob, p

    def construct(self, x: Tensor) -> Tensor:
        rate = 1 - self.keep_prob if self.p is None else self.p
        return _core.dropout(x, rate, None)[0] if self.training and rate else x

    def extend_repr(self) -> str:
        return f"keep_prob={self.keep_prob}" if self.p is None else f"p={self.p}"


class Flatten(Cell):
    """Merges the axes from `start_dim` to `end_dim`."""

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        super().__init__()
        self.start_dim = whole_number(start_dim, "start_dim", None)
        self.end_dim = whole_number(end_dim, "end_dim", None)

    def construct(self, x: Tensor) -> Tensor:
        return _core.flatten(x, self.start_dim, self.end_dim)


class Identity(Cell):
    """Returns its input. It takes any arguments, so that it can stand in for any layer."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def construct(self, input: Any) -> Any:
        return input


class Upsample(Cell):
    """`ops.interpolate` as a layer."""

    def __init__(
        self,
        size: int | Sequence[int] | None = None,
        scale_factor: float | Sequence[float] | None = None,
        mode: str = "nearest",
        align_corners: bool | None = None,
        recompute_scale_factor: bool | None = None,
    ) -> None:
        super().__init__()
        self.size, self.scale_factor, self.mode = size, scale_factor, mode
        self.align_corners, self.recompute_scale_factor = align_corners, recompute_scale_factor

    def construct(self, x: Tensor) -> Tensor:
        return ops.interpolate(
            x, self.size, self.scale_factor, self.mode, self.align_corners, self.recompute_scale_factor
        )


__getattr__ = missing_names(__name__)
