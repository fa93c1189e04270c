"""A function with a gradient of its own, written as a class."""

from typing import Any

from sorus import _core
from sorus._errors import error
from sorus._tree import map_tensors
from sorus.autodiff.custom import call_with_bprop
from sorus.common.tensor import Tensor


class _Function:
    """A subclass defines the static methods `forward(ctx, *inputs)` and `backward(ctx, *douts)`; `apply` calls it."""

    saved_tensors: tuple[Any, ...] = ()
    needs_input_grad: tuple[bool, ...] = ()

    def save_for_backward(self, *tensors: Any) -> None:
        """Keeps the present values, as `saved_tensors`."""
        self.saved_tensors = map_tensors(_core.alias, tensors)

    @staticmethod
    def forward(ctx: Any, *args: Any, **kwargs: Any) -> Any:
        """Computes the outputs."""
        raise error(NotImplementedError, f"{type(ctx).__name__} must define forward.")

    @staticmethod
    def backward(ctx: Any, *douts: Any) -> Any:
        """Gives a gradient, or None, for each input."""
        raise error(NotImplementedError, f"{type(ctx).__name__} must define backward.")

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        """Runs `forward`, with `backward` as its gradient."""
        ctx = cls()
        ctx.needs_input_grad = tuple(isinstance(value, Tensor) for value in args)

        def _backward(*given: Any) -> Any:
            return cls.backward(ctx, *given[-1]) if isinstance(given[-1], tuple) else cls.backward(ctx, given[-1])

        return call_with_bprop(lambda *inputs: cls.forward(ctx, *inputs, **kwargs), _backward, args, {})
