"""Composites of elementwise ops that the engine runs in one sweep over memory, as it does each of their gradients.

A formula is a function of `Term`s, which is called once, on first use, to learn its steps. The tests of
`tests/ops/records` check each slope against differences of the value.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from sorus import _core
from sorus.ops._arguments import Operand

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def _operator(native: str, *, reflected: bool = False) -> Callable[[Term, Term | float], Term]:
    return lambda a, b: Term(native, b, a) if reflected else Term(native, a, b)


class Term:
    """An operand of a formula, or an op on terms and numbers. Every elementwise native is a method: `x.exp()`."""

    def __init__(self, native: str = "", *operands: Term | float) -> None:
        self.native, self.operands = native, operands

    def __getattr__(self, native: str) -> Callable[..., Term]:
        return lambda *others: Term(native, self, *others)

    def __neg__(self) -> Term:
        return Term("neg", self)

    __add__ = __radd__ = _operator("add")
    __mul__ = __rmul__ = _operator("mul")
    __sub__, __rsub__ = _operator("sub"), _operator("sub", reflected=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", reflected=True)
    __lt__, __gt__ = _operator("less"), _operator("less", reflected=True)
    __le__, __ge__ = _operator("less_equal"), _operator("less_equal", reflected=True)
    __and__, __or__ = _operator("bitwise_and"), _operator("bitwise_or")


def where(condition: Term, a: Term | float, b: Term | float) -> Term:
    """`a` where `condition` holds, and `b` elsewhere."""
    return Term("select", condition, a, b)


def _define(function: Callable[..., Term], slopes: list[int], keeps_integers: bool) -> int:
    operands = [Term() for _ in range(function.__code__.co_argcount)]
    constants: list[float] = []
    steps: list[Term] = []

    def gather(term: Term | float) -> None:
        if not isinstance(term, Term):
            constants.extend([] if term in constants else [term])
        elif term.native and term not in steps:
            for operand in term.operands:
                gather(operand)
            steps.append(term)

    gather(function(*operands))
    values: list[Any] = [*operands, *constants, *steps]
    numbered = [(step.native, [values.index(operand) for operand in step.operands]) for step in steps]
    return _core.define_formula(len(operands), constants, numbered, slopes, keeps_integers)


def formula(
    value: Callable[..., Term], *slopes: Callable[..., Term], keeps_integers: bool = False
) -> Callable[..., Tensor]:
    """The op that computes `value` of its operands, which broadcast and promote.

    Each of `slopes` gives the gradient of one of the leading operands, from the cotangent and all the operands. Other
    operands, complex values and higher orders are differentiated step by step.
    """
    handle = None

    def _apply(*operands: Operand) -> Tensor:
        nonlocal handle
        if handle is None:
            handle = _define(value, [_define(slope, [], False) for slope in slopes], keeps_integers)
        return _core.apply_formula(handle, operands)

    return _apply
