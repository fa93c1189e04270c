"""The optimizers' steps for a gradient of only the rows at `indices`. The gradients of a repeated row add up."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sorus._errors import error
from sorus.ops import update_rules as rules
from sorus.ops._arguments import as_number
from sorus.ops.primitive import Primitive, configurable
from sorus.ops.update_rules import Setting, States, dense_gradient, update, update_rows

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def _require_signs(positive: dict[str, float], not_negative: dict[str, float]) -> None:
    for name, value in (positive | not_negative).items():
        if as_number(value, name) < 0 or (value == 0 and name in positive):
            raise error(
                ValueError, f"'{name}' must be {'above' if name in positive else 'at least'} 0, but got {value}."
            )


@configurable
class SparseApplyAdagrad(Primitive):
    """`ApplyAdagrad` on some rows."""

    lr: float
    update_slots: bool = True
    use_locking: bool = False

    def __call__(self, var: Tensor, accum: Tensor, grad: Tensor, indices: Tensor) -> States:
        return update_rows(rules.adagrad, (var, accum), grad, indices, self.lr, 0, self.update_slots)


@configurable
class SparseApplyAdagradV2(Primitive):
    """`ApplyAdagradV2` on some rows."""

    lr: float
    epsilon: float
    use_locking: bool = False
    update_slots: bool = True

    def __call__(self, var: Tensor, accum: Tensor, grad: Tensor, indices: Tensor) -> States:
        return update_rows(rules.adagrad, (var, accum), grad, indices, self.lr, self.epsilon, self.update_slots)


@configurable
class SparseApplyProximalAdagrad(Primitive):
    """`ApplyProximalAdagrad` on some rows."""

    use_locking: bool = False

    def __call__(
        self, var: Tensor, accum: Tensor, lr: Setting, l1: Setting, l2: Setting, grad: Tensor, indices: Tensor
    ) -> States:
        return update_rows(rules.proximal_adagrad, (var, accum), grad, indices, lr, l1, l2)


class FusedSparseProximalAdagrad(SparseApplyProximalAdagrad):
    """Another name of `SparseApplyProximalAdagrad`."""


@configurable
class SparseApplyAdadelta(Primitive):
    """`ApplyAdadelta` on some rows."""

    epsilon: float
    use_locking: bool = False

    def __call__(
        self, var: Tensor, accum: Tensor, accum_update: Tensor, lr: Setting, rho: Setting, grad: Tensor, indices: Tensor
    ) -> States:
        return update_rows(rules.adadelta, (var, accum, accum_update), grad, indices, lr, rho, self.epsilon)


@configurable
class SparseApplyRMSProp(Primitive):
    """`ApplyRMSProp` on some rows. `ms` stays as it is where the gradient is zero."""

    rho: float
    momentum: float
    epsilon: float
    use_locking: bool = False

    def __post_init__(self) -> None:
        _require_signs(positive={"epsilon": self.epsilon}, not_negative={"rho": self.rho, "momentum": self.momentum})

    def __call__(self, var: Tensor, ms: Tensor, mom: Tensor, lr: Setting, grad: Tensor, indices: Tensor) -> States:
        return update_rows(
            rules.lazy_rms_prop, (var, ms, mom), grad, indices, lr, self.rho, self.momentum, self.epsilon
        )


@configurable
class SparseApplyFtrl(Primitive):
    """`ApplyFtrl` on some rows."""

    lr: float
    l1: float
    l2: float
    lr_power: float
    use_locking: bool = False

    def __post_init__(self) -> None:
        _require_signs({"lr": self.lr}, {"l1": self.l1, "l2": self.l2, "-lr_power": -self.lr_power})

    def __call__(self, var: Tensor, accum: Tensor, linear: Tensor, grad: Tensor, indices: Tensor) -> States:
        return update_rows(rules.ftrl, (var, accum, linear), grad, indices, self.lr, self.l1, self.l2, self.lr_power)


class FusedSparseFtrl(SparseApplyFtrl):
    """Another name of `SparseApplyFtrl`."""


@configurable
class SparseApplyFtrlV2(Primitive):
    """`SparseApplyFtrl` with a second penalty, which joins the gradient but not its squares."""

    lr: float
    l1: float
    l2: float
    l2_shrinkage: float
    lr_power: float
    use_locking: bool = False

    def __post_init__(self) -> None:
        _require_signs({"lr": self.lr}, {"l1": self.l1, "l2": self.l2, "-lr_power": -self.lr_power})

    def __call__(self, var: Tensor, accum: Tensor, linear: Tensor, grad: Tensor, indices: Tensor) -> States:
        settings = self.lr, self.l1, self.l2, self.lr_power, self.l2_shrinkage
        return update_rows(rules.ftrl, (var, accum, linear), grad, indices, *settings)


@configurable
class FusedSparseAdam(Primitive):
    """`Adam` on all rows, of which the others have a gradient of zero."""

    use_locking: bool = False
    use_nesterov: bool = False

    def __call__(
        self,
        var: Tensor,
        m: Tensor,
        v: Tensor,
        beta1_power: Setting,
        beta2_power: Setting,
        lr: Setting,
        beta1: Setting,
        beta2: Setting,
        epsilon: Setting,
        gradient: Tensor,
        indices: Tensor,
    ) -> States:
        settings = beta1_power, beta2_power, lr, beta1, beta2, epsilon, self.use_nesterov
        return update(rules.adam, (var, m, v), dense_gradient(var, gradient, indices), *settings)


@configurable
class FusedSparseLazyAdam(Primitive):
    """`Adam` on some rows. The others keep their weights and their moments."""

    use_locking: bool = False
    use_nesterov: bool = False

    def __call__(
        self,
        var: Tensor,
        m: Tensor,
        v: Tensor,
        beta1_power: Setting,
        beta2_power: Setting,
        lr: Setting,
        beta1: Setting,
        beta2: Setting,
        epsilon: Setting,
        gradient: Tensor,
        indices: Tensor,
    ) -> States:
        settings = beta1_power, beta2_power, lr, beta1, beta2, epsilon, self.use_nesterov
        return update_rows(rules.adam, (var, m, v), gradient, indices, *settings)


__all__ = [
    "FusedSparseAdam", "FusedSparseFtrl", "FusedSparseLazyAdam", "FusedSparseProximalAdagrad", "SparseApplyAdadelta",
    "SparseApplyAdagrad", "SparseApplyAdagradV2", "SparseApplyFtrl", "SparseApplyFtrlV2", "SparseApplyProximalAdagrad",
    "SparseApplyRMSProp",
]  # fmt: skip
