"""Layers that normalise to zero mean and unit variance, then scale by `gamma` and shift by `beta`."""

from collections.abc import Sequence
from typing import Any

from sorus import _core
from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.common.dtype import Type, float32
from sorus.common.initializer import initializer
from sorus.common.parameter import Parameter
from sorus.common.tensor import Tensor
from sorus.nn._checks import choice, flag, rank_error, real_number, whole_number
from sorus.nn.cell import Cell

__all__ = ["BatchNorm1d", "BatchNorm2d", "BatchNorm3d", "GroupNorm", "LayerNorm"]


class _BatchNorm(Cell):
    _ranks: Sequence[int] = range(2, 6)
    _layout = "(batch, channels, ...)"

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float = 0.9,
        affine: bool = True,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
        moving_mean_init: Any = "zeros",
        moving_var_init: Any = "ones",
        use_batch_statistics: bool | None = None,
        data_format: str = "NCHW",
        dtype: Type = float32,
    ) -> None:
        super().__init__()
        self.num_features = whole_number(num_features, "num_features")
        self.eps = real_number(eps, "eps", "[0, inf)")
        # As in MindSpore, the attribute weighs the new statistics although the argument weighs the old.
        self.momentum = 1.0 - real_number(momentum, "momentum", "[0, 1]")
        self.format = choice(data_format, "data_format", ("NCHW",))
        if use_batch_statistics is not None:
            flag(use_batch_statistics, "use_batch_statistics")
        self.use_batch_statistics = use_batch_statistics
        self.moving_mean = Parameter(initializer(moving_mean_init, num_features, dtype), "mean", False)
        self.moving_variance = Parameter(initializer(moving_var_init, num_features, dtype), "variance", False)
        self.gamma = Parameter(initializer(gamma_init, num_features, dtype), "gamma", flag(affine, "affine"))
        self.beta = Parameter(initializer(beta_init, num_features, dtype), "beta", affine)

    def construct(self, x: Tensor) -> Tensor:
        if isinstance(x, Tensor) and x.ndim not in self._ranks:
            raise rank_error(x.shape, self._layout)
        training = bool(self.training) if self.use_batch_statistics is None else self.use_batch_statistics
        return _core.batch_norm(
            x, self.gamma, self.beta, self.moving_mean, self.moving_variance, training, self.momentum, self.eps
        )

    def extend_repr(self) -> str:
        return (
            f"num_features={self.num_features}, eps={self.eps}, momentum={1.0 - self.momentum}, gamma={self.gamma}, "
            f"beta={self.beta}, moving_mean={self.moving_mean}, moving_variance={self.moving_variance}"
        )


class BatchNorm1d(_BatchNorm):
    """`BatchNorm2d` for inputs of (batch, channels) or (batch, channels, length)."""

    _ranks = (2, 3)
    _layout = "(batch, channels) or (batch, channels, length)"


class BatchNorm2d(_BatchNorm):
    """Normalises each channel by the batch's statistics in training, and by their moving averages otherwise.

    `momentum` is the weight of the old average. `use_batch_statistics` overrides the mode.
    """

    _ranks = (4,)
    _layout = "(batch, channels, height, width)"


class BatchNorm3d(Cell):
    """`BatchNorm2d` for volumes. Its parameters are those of the child `bn2d`, as checkpoints expect."""

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float = 0.9,
        affine: bool = True,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
        moving_mean_init: Any = "zeros",
        moving_var_init: Any = "ones",
        use_batch_statistics: bool | None = None,
        dtype: Type = float32,
    ) -> None:
        super().__init__()
        inits = (gamma_init, beta_init, moving_mean_init, moving_var_init)
        self.bn2d = BatchNorm2d(num_features, eps, momentum, affine, *inits, use_batch_statistics, "NCHW", dtype)

    def construct(self, x: Tensor) -> Tensor:
        if isinstance(x, Tensor) and x.ndim != 5:
            raise rank_error(x.shape, "(batch, channels, depth, height, width)")
        return _core.reshape(self.bn2d(_core.flatten(x, 2, 3)), x.shape)


class GroupNorm(Cell):
    """Normalises each sample over each group of channels, together with the spatial axes."""

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
        dtype: Type = float32,
    ) -> None:
        super().__init__()
        self.num_groups = whole_number(num_groups, "num_groups")
        self.num_channels = whole_number(num_channels, "num_channels")
        if num_channels % num_groups:
            raise error(ValueError, f"the 'num_groups' {num_groups} must divide the 'num_channels' {num_channels}.")
        self.eps = real_number(eps, "eps", "[0, inf)")
        self.affine = flag(affine, "affine")
        self.gamma = Parameter(initializer(gamma_init, num_channels, dtype), "gamma", affine)
        self.beta = Parameter(initializer(beta_init, num_channels, dtype), "beta", affine)

    def construct(self, x: Tensor) -> Tensor:
        return _core.group_norm(x, self.gamma, self.beta, self.num_groups, self.eps)

    def extend_repr(self) -> str:
        return f"num_groups={self.num_groups}, num_channels={self.num_channels}"


class LayerNorm(Cell):
    """Normalises over the axes from `begin_norm_axis` on. The parameters span those from `begin_params_axis` on."""

    def __init__(
        self,
        normalized_shape: Sequence[int],
        begin_norm_axis: int = -1,
        begin_params_axis: int = -1,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
        epsilon: float = 1e-7,
        dtype: Type = float32,
    ) -> None:
        super().__init__()
        if not isinstance(normalized_shape, (tuple, list)):
            raise error(TypeError, f"the 'normalized_shape' must be a tuple or a list, but got {normalized_shape!r}.")
        self.normalized_shape = normalized_shape
        self.begin_norm_axis = whole_number(begin_norm_axis, "begin_norm_axis", None)
        self.begin_params_axis = whole_number(begin_params_axis, "begin_params_axis", None)
        self.epsilon = real_number(epsilon, "epsilon", "[0, inf)")
        self.gamma = Parameter(initializer(gamma_init, normalized_shape, dtype), "gamma")
        self.beta = Parameter(initializer(beta_init, normalized_shape, dtype), "beta")

    def construct(self, input_x: Tensor) -> Tensor:
        first, gamma = self.begin_norm_axis, self.gamma
        if first != self.begin_params_axis and isinstance(input_x, Tensor):
            spanned = input_x.shape[self.begin_params_axis :]
            if spanned != gamma.shape:
                raise rank_error(input_x.shape, f"{gamma.shape} from its axis {self.begin_params_axis} on")
            if spanned != input_x.shape[first:]:
                normal = _core.layer_norm(input_x, None, None, first, self.epsilon)
                return _core.cast(normal * gamma + self.beta, input_x.dtype)
        return _core.layer_norm(input_x, gamma, self.beta, first, self.epsilon)

    def extend_repr(self) -> str:
        return (
            f"normalized_shape={self.normalized_shape}, begin_norm_axis={self.begin_norm_axis}, "
            f"begin_params_axis={self.begin_params_axis}, gamma{self.gamma}, beta={self.beta}"
        )


__getattr__ = missing_names(__name__)
