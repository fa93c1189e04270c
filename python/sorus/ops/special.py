"""The gamma, zeta and Bessel functions and their kin. Bools and integers give float32."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from sorus import _core
from sorus.common.dtype import float32, float64
from sorus.ops._arguments import Operand, as_int, require_tensor
from sorus.ops.arithmetic import written

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


def erfinv(input: Tensor) -> Tensor:
    """The inverse of `erf`: infinite at -1 and 1, and NaN beyond them."""
    return _core.erfinv(input)


def erfinv_(input: Tensor) -> Tensor:
    """`erfinv`, written to `input`."""
    return written(input, _core.erfinv(input))


def lgamma(input: Tensor) -> Tensor:
    """The logarithm of the magnitude of the gamma function."""
    return _core.lgamma(input)


def digamma(input: Tensor) -> Tensor:
    """The derivative of `lgamma`."""
    return _core.polygamma(0, require_tensor(input))


def polygamma(n: int | Tensor, input: Tensor) -> Tensor:
    """The `n`-th derivative of `digamma`."""
    return _core.polygamma(as_int(n, "n", at_least=0), require_tensor(input))


def mvlgamma(input: Tensor, p: int) -> Tensor:
    """The logarithm of the gamma function of `p` dimensions, for elements above `(p - 1) / 2`."""
    order = as_int(p, "p", at_least=1)
    halves = _core.arange(0, order, 1, float64 if require_tensor(input).dtype is float64 else float32) / 2
    terms = _core.lgamma(_core.expand_dims(input, -1) - halves)
    total = _core.sum(terms, -1, False) + order * (order - 1) / 4 * math.log(math.pi)
    return _core.cast(total, _core.result_type(input, 1.0))


def zeta(input: Operand, other: Operand) -> Tensor:
    """Hurwitz's zeta function: the sum of `(other + k) ** -input` over k = 0, 1, 2 and so on."""
    return _core.zeta(input, other)


def igamma(input: Tensor, other: Tensor) -> Tensor:
    """The share of the gamma function's integral for `input` that lies below `other`."""
    return _core.igamma(input, other)


def igammac(input: Tensor, other: Tensor) -> Tensor:
    """`1 - igamma(input, other)`, accurate where that is small."""
    return _core.igammac(input, other)


def i0(input: Tensor) -> Tensor:
    """Another name for `bessel_i0`."""
    return _core.bessel_i0(input)


def bessel_i0(x: Tensor) -> Tensor:
    """The modified Bessel function of the first kind and order 0."""
    return _core.bessel_i0(x)


def bessel_i0e(x: Tensor) -> Tensor:
    """`bessel_i0(x) * exp(-abs(x))`, which does not overflow."""
    return _core.bessel_i0e(x)


def bessel_i1(x: Tensor) -> Tensor:
    """The modified Bessel function of the first kind and order 1."""
    return _core.bessel_i1(x)


def bessel_i1e(x: Tensor) -> Tensor:
    """`bessel_i1(x) * exp(-abs(x))`, which does not overflow."""
    return _core.bessel_i1e(x)


def bessel_j0(x: Tensor) -> Tensor:
    """The Bessel function of the first kind and order 0."""
    return _core.bessel_j0(x)


def bessel_j1(x: Tensor) -> Tensor:
    """The Bessel function of the first kind and order 1."""
    return _core.bessel_j1(x)


def bessel_k0(x: Tensor) -> Tensor:
    """The modified Bessel function of the second kind and order 0."""
    return _core.bessel_k0(x)


def bessel_k0e(x: Tensor) -> Tensor:
    """`bessel_k0(x) * exp(x)`, which does not underflow."""
    return _core.bessel_k0e(x)


def bessel_k1(x: Tensor) -> Tensor:
    """The modified Bessel function of the second kind and order 1."""
    return _core.bessel_k1(x)


def bessel_k1e(x: Tensor) -> Tensor:
    """`bessel_k1(x) * exp(x)`, which does not underflow."""
    return _core.bessel_k1e(x)


def bessel_y0(x: Tensor) -> Tensor:
    """The Bessel function of the second kind and order 0."""
    return _core.bessel_y0(x)


def bessel_y1(x: Tensor) -> Tensor:
    """The Bessel function of the second kind and order 1."""
    return _core.bessel_y1(x)


__all__ = [
    "bessel_i0", "bessel_i0e", "bessel_i1", "bessel_i1e", "bessel_j0", "bessel_j1", "bessel_k0", "bessel_k0e",
    "bessel_k1", "bessel_k1e", "bessel_y0", "bessel_y1", "digamma", "erfinv", "erfinv_", "i0", "igamma", "igammac",
    "lgamma", "mvlgamma", "polygamma", "zeta",
]  # fmt: skip
