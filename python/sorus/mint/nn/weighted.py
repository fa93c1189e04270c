"""Layers that multiply by a weight, or look rows up in one."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, ClassVar

from sorus._errors import error
from sorus.common.dtype import Type, float32
from sorus.common.initializer import Normal, Uniform, initializer
from sorus.common.parameter import Parameter
from sorus.common.tensor import Tensor
from sorus.mint.nn import functional as F
from sorus.mint.nn._layer import Layer
from sorus.nn._checks import choice, flag, real_number, whole_number, whole_numbers
from sorus.ops._arguments import Ints, require_rank, require_shape


class _Affine(Layer):
    def _draw(
        self, shape: tuple[int, ...], biases: int, dtype: Type | None, weight_init: Any = None, bias_init: Any = None
    ) -> None:
        """By default both start uniform within 1 / sqrt(fan_in)."""
        default, dtype = Uniform(1 / math.sqrt(math.prod(shape[1:]))), dtype or float32
        self.weight = Parameter(initializer(default if weight_init is None else weight_init, shape, dtype), "weight")
        self.bias = None
        if self.has_bias:
            self.bias = Parameter(initializer(default if bias_init is None else bias_init, biases, dtype), "bias")

    def _weights(self) -> Any:
        return (self.weight, self.bias) if self._float_type is None else self._cast_floats((self.weight, self.bias))


class Linear(_Affine):
    """`x @ weight.T + bias`. By default both start uniform within 1 / sqrt(in_features)."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        weight_init: Any = None,
        bias_init: Any = None,
        dtype: Type | None = None,
    ) -> None:
        self._keep(
            in_features=whole_number(in_features, "in_features"),
            out_features=whole_number(out_features, "out_features"),
            has_bias=flag(bias, "bias"),
        )
        self._draw((out_features, in_features), out_features, dtype, weight_init, bias_init)

    def construct(self, x: Tensor) -> Tensor:
        return F.linear(x, *self._weights())

    def extend_repr(self) -> str:
        text = f"input_features={self.in_features}, output_features={self.out_features}"
        return text + (", has_bias=True" if self.has_bias else "")


class _Conv(_Affine):
    _axes: ClassVar[int]
    _transposed: ClassVar[bool] = False
    _function: ClassVar[Callable[..., Tensor]]
    _printed = ("kernel_size", "stride", "padding", "dilation", "groups")

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Ints,
        stride: Ints = 1,
        padding: Ints | str = 0,
        dilation: Ints = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        dtype: Type | None = None,
    ) -> None:
        axes = self._axes
        named = isinstance(padding, str) and not self._transposed
        modes = ("zeros",) if self._transposed else ("zeros", "reflect", "replicate", "circular")
        self._keep(
            in_channels=whole_number(in_channels, "in_channels"),
            out_channels=whole_number(out_channels, "out_channels"),
            kernel_size=whole_numbers(kernel_size, axes, "kernel_size"),
            stride=whole_numbers(stride, axes, "stride"),
            padding=choice(padding, "padding", ("same", "valid"))
            if named
            else whole_numbers(padding, axes, "padding", 0),
            dilation=whole_numbers(dilation, axes, "dilation"),
            groups=whole_number(groups, "groups"),
            transposed=self._transposed,
            output_padding=(0,) * axes,
            has_bias=flag(bias, "bias"),
            padding_mode=choice(padding_mode, "padding_mode", modes),
        )
        if in_channels % groups or out_channels % groups:
            raise error(
                ValueError,
                f"'groups' ({groups}) must divide the channels, but they are {in_channels} and {out_channels}.",
            )
        if padding == "same" and set(self.stride) != {1}:
            raise error(ValueError, f"the padding 'same' needs a 'stride' of 1, but got {stride}.")
        rows, columns = (in_channels, out_channels) if self._transposed else (out_channels, in_channels)
        self._draw((rows, columns // groups, *self.kernel_size), out_channels, dtype)

    def _sides(self) -> list[int]:
        """The padding as `pad` takes it."""
        if self.padding == "same":
            totals = [step * (size - 1) for step, size in zip(self.dilation, self.kernel_size, strict=True)]
        else:
            totals = [0] * self._axes if self.padding == "valid" else [2 * side for side in self.padding]
        return [side for total in reversed(totals) for side in (total // 2, total - total // 2)]

    def construct(self, input: Tensor) -> Tensor:
        padding = self.padding
        if self.padding_mode != "zeros":
            input, padding = F.pad(input, self._sides(), self.padding_mode), 0
        return type(self)._function(input, *self._weights(), self.stride, padding, self.dilation, self.groups)

    def extend_repr(self) -> str:
        channels = f"input_channels={self.in_channels}, output_channels={self.out_channels}"
        return f"{channels}, {super().extend_repr()}, bias={self.has_bias}"


class Conv1d(_Conv):
    """`Conv2d` over one spatial axis."""

    _axes, _function = 1, F.conv1d


class Conv2d(_Conv):
    """Cross-correlates images with a weight of (out, in / groups, *kernel). `padding` may be "same" or "valid"."""

    _axes, _function = 2, F.conv2d


class Conv3d(_Conv):
    """`Conv2d` over three spatial axes."""

    _axes, _function = 3, F.conv3d


class ConvTranspose2d(_Conv):
    """The transpose of `Conv2d`. A call may name the `output_size`, among those that a stride leaves open."""

    _axes, _transposed = 2, True

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Ints,
        stride: Ints = 1,
        padding: Ints = 0,
        output_padding: Ints = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Ints = 1,
        padding_mode: str = "zeros",
        dtype: Type | None = None,
    ) -> None:
        super().__init__(
            in_channels, out_channels, kernel_size, stride, padding, dilation, groups, bias, padding_mode, dtype
        )
        self.output_padding = whole_numbers(output_padding, 2, "output_padding", 0)

    def _padding_for(self, input: Tensor, output_size: Any) -> tuple[int, ...]:
        sizes = require_rank(input, "input", 3, 4).shape[-2:]
        wanted = whole_numbers(output_size[-2:] if len(output_size) == input.ndim else output_size, 2, "output_size")
        least = [
            (sizes[axis] - 1) * self.stride[axis]
            - 2 * self.padding[axis]
            + self.dilation[axis] * (self.kernel_size[axis] - 1)
            + 1
            for axis in range(2)
        ]
        most = [least[axis] + self.stride[axis] - 1 for axis in range(2)]
        if not all(least[axis] <= wanted[axis] <= most[axis] for axis in range(2)):
            raise error(ValueError, f"the 'output_size' must lie between {least} and {most}, but got {output_size}.")
        return tuple(wanted[axis] - least[axis] for axis in range(2))

    def construct(self, input: Tensor, output_size: Any = None) -> Tensor:
        extra = self.output_padding if output_size is None else self._padding_for(input, output_size)
        weight, bias = self._weights()
        return F.conv_transpose2d(input, weight, bias, self.stride, self.padding, extra, self.groups, self.dilation)


class Embedding(Layer):
    """Looks up rows of a table that starts standard normal. The row `padding_idx` starts at zero and is not trained.

    Rows whose norm exceeds `max_norm` are scaled down, in the table too, when they are looked up.
    """

    _printed = ("num_embeddings", "embedding_dim", "padding_idx")

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        dtype: Type | None = None,
    ) -> None:
        shape = whole_number(num_embeddings, "num_embeddings"), whole_number(embedding_dim, "embedding_dim")
        if flag(sparse, "sparse"):
            raise error(ValueError, "'sparse' gradients are not supported.")
        if padding_idx is not None:
            if not -num_embeddings <= whole_number(padding_idx, "padding_idx", None) < num_embeddings:
                raise error(ValueError, f"the 'padding_idx' must name one of {shape[0]} rows, but got {padding_idx}.")
            padding_idx %= num_embeddings
        self._keep(
            num_embeddings=num_embeddings,
            embedding_dim=embedding_dim,
            padding_idx=padding_idx,
            max_norm=max_norm,
            norm_type=norm_type,
            scale_grad_by_freq=scale_grad_by_freq,
            sparse=sparse,
        )
        if _weight is None:
            _weight = initializer(Normal(1.0), shape, dtype or float32)
            if padding_idx is not None:
                _weight = _weight.copy()
                _weight[padding_idx] = 0
        self.weight = Parameter(require_shape(_weight, "_weight", shape), "weight", not flag(_freeze, "_freeze"))

    def construct(self, input: Tensor) -> Any:
        rows = F.embedding(input, self.weight, self.padding_idx, self.max_norm, self.norm_type, self.scale_grad_by_freq)
        return rows if self._float_type is None else self._cast_floats(rows)


class PReLU(Layer):
    """Multiplies the negative values by a learnt slope: one, or one for each channel on axis 1."""

    def __init__(self, num_parameters: int = 1, init: float = 0.25, dtype: Type | None = None) -> None:
        self._keep(num_parameters=whole_number(num_parameters, "num_parameters"), init=real_number(init, "init"))
        self.weight = Parameter(initializer(self.init, num_parameters, dtype or float32), "weight")

    def construct(self, input: Tensor) -> Tensor:
        return F.prelu(input, self._cast_floats(self.weight))


__all__ = ["Conv1d", "Conv2d", "Conv3d", "ConvTranspose2d", "Embedding", "Linear", "PReLU"]
