"""Cells that join a network to its loss and its optimizer."""

from typing import Any

from sorus import _core, autodiff
from sorus._compat.missing import missing_names
from sorus.nn._checks import flag, real_number
from sorus.nn.cell import Cell
from sorus.nn.layer.basic import Identity

__all__ = ["TrainOneStepCell", "WithLossCell"]


class WithLossCell(Cell):
    """Computes `loss_fn(backbone(data), label)`."""

    def __init__(self, backbone: Any, loss_fn: Any) -> None:
        super().__init__(auto_prefix=False)
        self._backbone, self._loss_fn = backbone, loss_fn

    @property
    def backbone_network(self) -> Any:
        """The network without its loss."""
        return self._backbone

    def construct(self, data: Any, label: Any) -> Any:
        return self._loss_fn(self._backbone(data), label)


class TrainOneStepCell(Cell):
    """Runs `network`, which returns a loss, and steps `optimizer`. `sens` scales the gradients.

    It returns the loss, and with `return_grad` also a dict of the gradients by parameter name.
    """

    def __init__(self, network: Cell, optimizer: Any, sens: float | None = None, return_grad: bool = False) -> None:
        super().__init__(auto_prefix=False)
        self.network = network.set_grad()
        self.optimizer = optimizer
        self.weights = optimizer.parameters
        self.sense_flag = sens is not None
        self.sens = 1.0 if sens is None else real_number(sens, "sens")
        self.return_grad = flag(return_grad, "return_grad")
        # For subclasses, which write their own step with these.
        self.grad = autodiff.GradOperation(get_by_list=True, sens_param=True)
        self.grad_no_sens = autodiff.GradOperation(get_by_list=True)
        self.reducer_flag = False
        self.grad_reducer = Identity()

    def construct(self, *inputs: Any) -> Any:
        if self.sense_flag:
            loss = self.network(*inputs)
            grads = self.grad(self.network, self.weights)(*inputs, _core.full(loss.shape, self.sens, loss.dtype))
        else:
            loss, grads = autodiff.value_and_grad(self.network, None, self.weights)(*inputs)
        grads = self.grad_reducer(grads)
        self.optimizer(grads)
        if self.return_grad:
            return loss, {weight.name: grad for weight, grad in zip(self.weights, grads, strict=True)}
        return loss


__getattr__ = missing_names(__name__)
