"""Fully connected layers."""

import math
from typing import Any

from sorus import _core, ops
from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.common.dtype import Type, float32
from sorus.common.initializer import Uniform, initializer
from sorus.common.parameter import Parameter
from sorus.common.tensor import Tensor
from sorus.nn._checks import flag, whole_number
from sorus.nn.cell import Cell
from sorus.nn.layer.activation import chosen_activation

__all__ = ["BiDense", "Dense", "Linear"]


class _Affine(Cell):
    """Has a weight of the shape (outputs, inputs, ...), and perhaps a bias."""

    weight: Parameter
    bias: Parameter | None
    has_bias: bool

    def _add_parameters(self, shape: tuple[int, ...], weight_init: Any, bias_init: Any, dtype: Type) -> None:
        default = Uniform(1 / math.sqrt(shape[1]))
        self.weight = Parameter(initializer(default if weight_init is None else weight_init, shape, dtype), "weight")
        self.bias = None
        if self.has_bias:
            self.bias = Parameter(initializer(default if bias_init is None else bias_init, shape[0], dtype), "bias")


class Dense(_Affine):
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
        self._add_parameters((self.out_channels, self.in_channels), weight_init, bias_init, dtype)
        self.activation = chosen_activation(activation)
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


class Linear(_Affine):
    """`Dense` with PyTorch's arguments, and no activation."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        weight_init: Any = None,
        bias_init: Any = None,
        dtype: Type | None = None,
    ) -> None:
        super().__init__()
        self.in_features = whole_number(in_features, "in_features")
        self.out_features = whole_number(out_features, "out_features")
        self.has_bias = flag(bias, "bias")
        shape = (self.out_features, self.in_features)
        self._add_parameters(shape, weight_init, bias_init, float32 if dtype is None else dtype)

    def construct(self, x: Tensor) -> Tensor:
        if self._float_type is None:
            return _core.linear(x, self.weight, self.bias)
        return _core.linear(x, self._cast_floats(self.weight), self._cast_floats(self.bias))

    def extend_repr(self) -> str:
        text = f"input_features={self.in_features}, output_features={self.out_features}"
        return text + (", has_bias=True" if self.has_bias else "")


class BiDense(_Affine):
    """Output `i` is `input1 @ weight[i] @ input2 + bias[i]`. Both start uniform within 1 / sqrt(in1_channels)."""

    def __init__(
        self,
        in1_channels: int,
        in2_channels: int,
        out_channels: int,
        weight_init: Any = None,
        bias_init: Any = None,
        has_bias: bool = True,
        dtype: Type = float32,
    ) -> None:
        super().__init__()
        self.in1_channels = whole_number(in1_channels, "in1_channels")
        self.in2_channels = whole_number(in2_channels, "in2_channels")
        self.out_channels = whole_number(out_channels, "out_channels")
        self.has_bias = flag(has_bias, "has_bias")
        self._add_parameters((self.out_channels, self.in1_channels, self.in2_channels), weight_init, bias_init, dtype)

    def construct(self, input1: Tensor, input2: Tensor) -> Tensor:
        return ops.bidense(input1, input2, *self._cast_floats((self.weight, self.bias)))

    def extend_repr(self) -> str:
        text = f"in1_channels={self.in1_channels}, in2_channels={self.in2_channels}"
        return f"{text}, output_channels={self.out_channels}" + (", has_bias=True" if self.has_bias else "")


__getattr__ = missing_names(__name__)
