"""The classes of the ops for control flow and debugging. As the Python always runs, a loop is Python's own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from sorus import _core
from sorus._errors import describe, error
from sorus.ops._arguments import as_int, is_tensor, require_tensors
from sorus.ops.control import move_to, tensordump
from sorus.ops.primitive import Primitive, configurable, plain

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def _function(value: Any, argument: str) -> Any:
    if not callable(value):
        raise error(TypeError, f"the '{argument}' must be a function, but got {describe(value)}.")
    return value


def _while_loop(cond_func: Callable[[Any], Any], loop_func: Callable[[Any], Any], init_val: Any) -> Any:
    """Replaces the value by `loop_func(value)` for as long as `cond_func(value)` holds."""
    goes_on, step = _function(cond_func, "cond_func"), _function(loop_func, "loop_func")
    while goes_on(init_val):
        init_val = step(init_val)
    return init_val


def _fori_loop(lower: int, upper: int, loop_func: Callable[[Any, Any], Any], init_val: Any, unroll: bool = True) -> Any:
    """Replaces the value by `loop_func(index, value)` for each index from `lower` up to `upper`."""
    step = _function(loop_func, "loop_func")
    for offset in range(as_int(upper, "upper") - as_int(lower, "lower")):
        init_val = step(lower + offset, init_val)
    return init_val


def _scan(
    loop_func: Callable[[Any, Any], Any], init: Any, xs: Any, length: int | None = None, unroll: bool = True
) -> tuple[Any, list[Any]]:
    """Calls `carry, y = loop_func(carry, x)` for each of `xs`, or `length` times. Gives `carry` and the ys."""
    step, results = _function(loop_func, "loop_func"), []
    entries = [None] * as_int(length, "length", at_least=0) if xs is None else xs
    if not isinstance(entries, (tuple, list)) and not is_tensor(entries):
        raise error(TypeError, f"the 'xs' must be a tuple, a list, a Tensor or None, but got {describe(xs)}.")
    if length is not None and as_int(length, "length") != len(entries):
        raise error(ValueError, f"the 'length' is {length}, but 'xs' has {len(entries)} entries.")
    for entry in entries:
        pair = step(init, entry)
        if not isinstance(pair, (tuple, list)) or len(pair) != 2:
            raise error(ValueError, f"the 'loop_func' must return (carry, y), but gave {describe(pair)}.")
        init = pair[0]
        results.append(pair[1])
    return init, results


WhileLoop = plain("WhileLoop", _while_loop)
ForiLoop = plain("ForiLoop", _fori_loop)
Scan = plain("Scan", _scan)
MoveTo = plain("MoveTo", move_to)


class Assert(Primitive):
    """If the condition is false, prints the first `summarize` elements of each tensor and raises RuntimeError."""

    def __init__(self, summarize: int = 3) -> None:
        self.summarize = as_int(summarize, "summarize")

    def __call__(self, condition: Tensor | bool, input_data: Sequence[Tensor]) -> None:
        if not isinstance(condition, bool) and not is_tensor(condition):
            raise error(TypeError, f"the 'condition' must be a bool or a Tensor, but got {describe(condition)}.")
        require_tensors(input_data, "input_data")
        if not condition:
            shown = [_core.reshape(x, (-1,))[: self.summarize if self.summarize >= 0 else None] for x in input_data]
            print("For 'Assert' condition is false.", *(f"input data: {x}" for x in shown), sep="\n")
            raise error(RuntimeError, f"assert failed, with the data {', '.join(map(str, shown))}.")


@configurable
class TensorDump(Primitive):
    """`tensordump`, with its mode as a setting."""

    input_output: str = "out"

    def __call__(self, file: str, input_x: Tensor) -> None:
        tensordump(file, input_x, self.input_output)


class Morph(Primitive):
    """Calls `fn`, whose gradient is `bprop_fn(*inputs, out, dout)` if that is given. No inference is needed."""

    def __init__(
        self, fn: Callable[..., Any], infer_shape: Any, infer_dtype: Any, bprop_fn: Callable[..., Any] | None = None
    ) -> None:
        self._fn, self._bprop = _function(fn, "fn"), bprop_fn and _function(bprop_fn, "bprop_fn")

    def __call__(self, *args: Any) -> Any:
        from sorus.autodiff import call_with_bprop

        return self._fn(*args) if self._bprop is None else call_with_bprop(self._fn, self._bprop, args, {})


def _passing_gradient(value: Any, change: Callable[[Any], Any]) -> Any:
    from sorus.autodiff import call_with_bprop

    def _backward(_value: Any, _out: Any, gradient: Any) -> tuple[Any]:
        changed = change(gradient)
        return (gradient if changed is None else changed,)

    return call_with_bprop(lambda same: same, _backward, (value,), {})


class InsertGradientOf(Primitive):
    """Gives its input back, and replaces the gradient that passes by `f(gradient)`, unless that is None."""

    def __init__(self, f: Callable[[Any], Any]) -> None:
        self._f = _function(f, "f")

    def __call__(self, input_x: Any) -> Any:
        return _passing_gradient(input_x, self._f)


class HookBackward(Primitive):
    """Gives its inputs back, and shows the tuple of their gradients to `hook_fn`, which may return others."""

    def __init__(self, hook_fn: Callable[[Any], Any], cell_id: str = "") -> None:
        self._hook, self.cell_id = _function(hook_fn, "hook_fn"), cell_id

    def __call__(self, *inputs: Any) -> Any:
        outputs = _passing_gradient(inputs, self._hook)
        return outputs[0] if len(outputs) == 1 else outputs


__all__ = [
    "Assert", "ForiLoop", "HookBackward", "InsertGradientOf", "Morph", "MoveTo",
    "Scan", "TensorDump",
    "WhileLoop",
]  # fmt: skip
