import numpy as np
from scipy import special

import sorus as ms

from ..table import COMPLEX, EVERY, FLOATS, INTEGERS, LARGE, ORDERED, SIGNED, Bad, Case, Op, X, inexact, same_dtype

POSITIVE = {"low": 0.3, "high": 4.0}
SHARE = {"low": 0.05, "high": 0.95}
EDGES = np.array([np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 1e-20, 30.0], np.float32)
PAIRS = Case(EDGES[:, None], EDGES)
WITH_INT = (*FLOATS, "int32")
WIDE = ("float32", "float64")


def unary(name, reference, dtypes=FLOATS, also=(), edges=EDGES, more=(), errors=(), **domain):
    cases = [Case(X(2, 19, **domain)), Case(X(0, 3)), Case(edges), *more]
    return Op(name, reference, cases, dtypes, also, errors=errors)


def binary(name, reference, dtypes=FLOATS, also=(), left=None, right=None, more=(PAIRS,), **options):
    cases = [Case(X(2, 1, 5, **left or {}), X(3, 1, **right or {})), *more]
    return Op(name, reference, cases, dtypes, also, errors=[Bad(ValueError, Case(X(2), X(3)), "(2,)")], **options)


def predicate(name, reference):
    return Op(name, reference, [Case(X(2, 5)), Case(EDGES)], ORDERED, differentiable=False)


def bessel(kind, **domain):
    edges = EDGES[[0, *range(3, len(EDGES))]]
    also = [f"Bessel{kind.capitalize()}", *(["i0"] if kind == "i0" else [])]
    return unary(f"bessel_{kind}", getattr(special, kind), also=also, edges=edges, **domain or {"low": -12, "high": 12})


def window(name, reference, dtype, *more):
    def expected(length, periodic=True, *settings, dtype=dtype):
        values = reference(length + periodic, *settings)[:length] if length > 1 else np.ones(length)
        return values.astype(np.float32) if dtype is ms.float32 else values

    cases = [Case(7), Case(6, False), Case(1), Case(0), *more]
    errors = [Bad(ValueError, Case(-1), "-1"), Bad(TypeError, Case(3, dtype=ms.int32), "Int32")]
    return Op(name, expected, cases, (str(dtype).lower(),), (), False, errors)


def window_class(name, reference):
    def expected(length, periodic=True):
        return reference(length + periodic)[:length]

    return Op(name, expected, [Case(np.array(7)), Case(np.array(6), periodic=False)], ("float32",), (), False)


def hamming(length, alpha=0.54, beta=0.46):
    return alpha - beta * np.cos(np.linspace(0, 2 * np.pi, length))


def logit(x, eps=None):
    return special.logit(x if eps is None or eps < 0 else np.clip(x, eps, 1 - eps))


def celu(x, alpha=1.0):
    return np.where(x > 0, x, alpha * np.expm1(x / alpha))


def hardshrink(x, lambd=0.5):
    return np.where(np.abs(x) <= lambd, 0, x)


def softshrink(x, lambd=0.5):
    return x - np.clip(x, -lambd, lambd)


def glu(x, axis=-1):
    first, second = np.split(x, 2, axis)
    return first * special.expit(second)


def swiglu(x, dim=-1):
    first, second = np.split(x, 2, dim)
    return first * special.expit(first) * second


def nan_to_num(x, nan=0.0, posinf=None, neginf=None):
    return np.nan_to_num(x, nan=nan, posinf=posinf, neginf=neginf)


def clip_by_norm(x, max_norm, norm_type=2.0):
    if not isinstance(x, list):
        return clip_by_norm([x], max_norm, norm_type)[0]
    norm = np.linalg.norm(np.concatenate([each.ravel() for each in x]), norm_type)
    return [each * min(1, max_norm / (norm + 1e-6)) for each in x]


def in_place(name, reference, *settings, **domain):
    def call(op, x, *rest):
        target = x.copy()
        assert op(target, *rest) is target
        return target

    return Op(name, reference, [Case(X(2, 5, **domain), *settings)], call=call)


def count_bits(x):
    return np.unpackbits(x[..., None].copy().view(np.uint8), axis=-1).sum(-1, dtype=np.uint8)


SELU = same_dtype(lambda x: 1.0507009873554805 * np.where(x > 0, x, 1.6732632423543772 * np.expm1(x)))
WHOLE = {"low": -30, "high": 30}
ODD_HALVES = [Bad(ValueError, Case(X(2, 3)), "(2, 3)")]
NONFINITE = [Case(X(5)), Case(EDGES, nan=1.0, posinf=2.0, neginf=-3.0), Case(EDGES[:1])]

TESTED_ELSEWHERE = {"nextafter", "NextAfter", "eps", "Eps", "float_power"}

OPS = [
    # Special functions
    unary("erfinv", special.erfinv, also=["Erfinv"], low=-0.95, high=0.95),
    unary("lgamma", inexact(special.gammaln), WITH_INT, ["Lgamma"], EDGES[3:], [Case(X(*LARGE, **POSITIVE))], low=0.3),
    unary("digamma", special.digamma, also=["Digamma"], more=[Case(X(5, low=-1.9, high=-1.1))], **POSITIVE),
    Op(
        "polygamma",
        lambda n, x: special.polygamma(n, x),
        [Case(1, X(9, **POSITIVE)), Case(np.array(3), X(5, **POSITIVE)), Case(1, X(3, low=-1.8, high=-1.2))],
        also=["Polygamma"],
        errors=[Bad(ValueError, Case(-1, X(2)), "-1")],
    ),
    Op("mvlgamma", special.multigammaln, [Case(X(2, 3, low=1.5), 3)], errors=[Bad(ValueError, Case(X(2), 0), "0")]),
    Op("Mvlgamma", lambda x, p: special.multigammaln(x, p), [Case(X(3, low=1), p=2)]),
    binary("zeta", special.zeta, WIDE, ["Zeta"], {"low": 1.5}, {"low": 0.7}, [Case(2, X(3, **POSITIVE))]),
    binary("igamma", special.gammainc, WIDE, ["Igamma"], POSITIVE, POSITIVE, [Case(EDGES[5:8], EDGES[3:8, None])]),
    binary("igammac", special.gammaincc, WIDE, ["Igammac"], POSITIVE, POSITIVE, ()),
    Op("Betainc", special.betainc, [Case(X(2, 3, **POSITIVE), X(3, **POSITIVE), X(2, 1, **SHARE))], WIDE),
    *(bessel(kind) for kind in ("i0e", "i1e", "j0", "j1")),
    *(bessel(kind, low=-4, high=4) for kind in ("i0", "i1")),
    *(bessel(kind, low=0.5, high=12) for kind in ("k0", "k0e", "k1", "k1e", "y0", "y1")),
    # Blends and guarded forms
    Op(
        "lerp",
        lambda a, b, w: a + w * (b - a),
        [Case(X(2, 5), X(5), X(2, 1, low=-1, high=1)), Case(X(3), X(3), 0.7), Case(X(*LARGE), X(127), 0.1)],
        (*FLOATS, *COMPLEX),
        ["Lerp", "LerpScalar"],
    ),
    Op(
        "addcmul",
        lambda x, a, b, value=1: x + value * a * b,
        [Case(X(2, 3), X(3), X(2, 1), X()), Case(X(3), X(3), X(3), 2)],
        WITH_INT,
        ["Addcmul"],
    ),
    Op(
        "addcdiv",
        lambda x, a, b, value=1: x + value * a / b,
        [Case(X(2, 3), X(3), X(2, 1, low=1), X()), Case(X(3), X(3), X(3, low=1), 0.5)],
        also=["Addcdiv"],
    ),
    binary("xlogy", special.xlogy, (*FLOATS, *COMPLEX), ["Xlogy"], right=POSITIVE),
    binary("xdivy", lambda x, y: x / np.where(x == 0, 1, y), also=["Xdivy"], right=POSITIVE),
    binary("DivNoNan", lambda x, y: np.where(y == 0, 0, x / y), right=POSITIVE),
    binary("MulNoNan", lambda x, y: np.where(y == 0, 0, x * y), WITH_INT),
    binary("SquaredDifference", lambda x, y: (x - y) ** 2, WITH_INT),
    unary("logit", logit, more=[Case(X(19), 0.2)], **SHARE),
    Op("Logit", logit, [Case(X(5, **SHARE)), Case(X(9), eps=0.2)]),
    binary("logaddexp", np.logaddexp),
    binary("logaddexp2", np.logaddexp2),
    unary("sinc", inexact(np.sinc), WITH_INT, ["Sinc"], more=[Case(X(9, low=-0.1, high=0.1))]),
    unary("exp2", inexact(np.exp2), WITH_INT),
    binary("ldexp", lambda x, y: x * 2.0**y, WITH_INT, more=()),
    binary("hypot", np.hypot, also=["Hypot"]),
    unary("deg2rad", np.deg2rad),
    unary("rad2deg", np.rad2deg),
    binary("fmax", np.fmax, WITH_INT, ["Fmax"]),
    binary("fmin", np.fmin, WITH_INT, ["Fmin"]),
    binary("heaviside", same_dtype(np.heaviside), WITH_INT, ["Heaviside"]),
    Op("nan_to_num", nan_to_num, [*NONFINITE, Case(EDGES[1:2].astype(np.float16))], WITH_INT),
    Op("NanToNum", nan_to_num, NONFINITE),
    unary("frac", lambda x: np.fmod(x, 1), WITH_INT),
    binary("copysign", inexact(np.copysign), WITH_INT),
    Op("subtract", lambda x, y, alpha=1: x - alpha * y, [Case(X(2, 3), X(3), alpha=2), Case(X(3), 1)], WITH_INT),
    binary("true_divide", inexact(np.divide), WITH_INT, right={"low": 1}),
    unary("inv", same_dtype(lambda x: 1 / x), WITH_INT, ["Inv"], low=1),
    unary("positive", np.copy),
    Op("clip_by_norm", clip_by_norm, [Case([X(4), X(2, 3)], 1), Case([X(4)], 100.0), Case(X(3), 0.5, np.inf)]),
    in_place("tanh_", np.tanh),
    in_place("clamp_", np.clip, -1, 1),
    in_place("inplace_sigmoid", special.expit),
    in_place("erfinv_", special.erfinv, **SHARE),
    # Integers and bits
    binary("gcd", np.gcd, INTEGERS, ["Gcd"], WHOLE, WHOLE, (), differentiable=False),
    binary("lcm", np.lcm, SIGNED, ["Lcm"], {"low": -9, "high": 9}, more=(), differentiable=False),
    Op("population_count", count_bits, [Case(X(2, 9, **WHOLE))], INTEGERS, ["PopulationCount"], False),
    Op(
        "CompareAndBitpack",
        lambda x, threshold: np.packbits(x > threshold, -1),
        [Case(X(2, 16), X(low=0, high=1))],
        WITH_INT,
        differentiable=False,
        errors=[Bad(ValueError, Case(X(3), X()), "(3,)")],
    ),
    # Tests
    predicate("signbit", np.signbit),
    predicate("isposinf", np.isposinf),
    predicate("isneginf", np.isneginf),
    Op("isreal", np.isreal, [Case(X(5)), Case(np.array([1, 1j], np.complex64))], EVERY, differentiable=False),
    Op(
        "approximate_equal",
        lambda x, y, tolerance=1e-5: np.abs(x * 1.0 - y) < tolerance,
        [Case(X(9), X(9), 1.5), PAIRS],
        (*WIDE, "uint8"),
        differentiable=False,
    ),
    Op(
        "ApproximateEqual",
        lambda x, y, tolerance: abs(x - y) < tolerance,
        [Case(X(9), X(9), tolerance=2.0)],
        WIDE,
        (),
        False,
    ),
    Op("IsClose", np.isclose, [Case(X(9), X(9), rtol=0.5, atol=1.0)], (*WIDE, *COMPLEX), differentiable=False),
    Op("CheckNumerics", np.copy, [Case(X(3))], errors=[Bad(RuntimeError, Case(EDGES), "1 NaN", "2 Inf")]),
    # Complex numbers
    Op("angle", np.angle, [Case(X(2, 5))], (*WIDE, *COMPLEX), ["Angle"]),
    binary("polar", lambda r, t: r * np.exp(1j * t), WIDE, ["Polar"], more=()),
    Op("view_as_real", lambda z: np.stack([z.real, z.imag], -1), [Case(X(2, 3))], COMPLEX, differentiable=False),
    # Activations
    unary("celu", celu, more=[Case(X(9), 2.0)], errors=[Bad(ValueError, Case(X(2), 0), "0")]),
    Op("CeLU", celu, [Case(X(9), alpha=0.5)]),
    Op("Elu", lambda x, alpha: np.where(x > 0, x, alpha * np.expm1(x)), [Case(X(9), alpha=0.5)]),
    unary("selu", SELU, WITH_INT, ["SeLU"]),
    unary("fast_gelu", lambda x: x * special.expit(1.702 * x), also=["FastGeLU", "FastGelu"]),
    unary(
        "hardtanh",
        same_dtype(lambda x, low=-1, high=1: np.clip(x, low, high)),
        WITH_INT,
        more=[Case(X(9), 0, 2)],
        errors=[Bad(ValueError, Case(X(2), 3, 2), "3 and 2")],
    ),
    Op(
        "threshold",
        same_dtype(lambda x, limit, value: np.where(x <= limit, value, x)),
        [Case(X(19), -0.5, 7.5), Case(EDGES, 1, 2)],
        WITH_INT,
    ),
    unary("hardshrink", hardshrink, more=[Case(X(9), 1)]),
    Op("HShrink", hardshrink, [Case(X(9), lambd=1.5)]),
    unary("softshrink", softshrink, also=["soft_shrink"], errors=[Bad(ValueError, Case(X(2), -1), "-1")]),
    Op("SoftShrink", softshrink, [Case(X(9), lambd=1.5)]),
    unary("tanhshrink", lambda x: x - np.tanh(x)),
    unary("softsign", lambda x: x / (1 + np.abs(x)), also=["Softsign"]),
    Op("glu", glu, [Case(X(3, 10)), Case(X(4, 3), 0), Case(X(0, 2))], errors=ODD_HALVES),
    Op("GLU", glu, [Case(X(4, 3), axis=0)]),
    Op("swiglu", swiglu, [Case(X(3, 10)), Case(X(4, 3), 0)], errors=ODD_HALVES),
    Op("softmin", lambda x, axis=-1: special.softmax(-x, axis), [Case(X(3, 4)), Case(X(3, 4), (0,))]),
    # Windows
    window("bartlett_window", np.bartlett, ms.float32),
    window("blackman_window", np.blackman, ms.float32),
    window("hamming_window", hamming, ms.float32, Case(5, True, 0.6, 0.3)),
    window("hann_window", np.hanning, ms.float64, Case(4, dtype=ms.float32)),
    window("kaiser_window", lambda length, beta=12.0: np.kaiser(length, beta), ms.float64, Case(5, False, 3)),
    window_class("BartlettWindow", np.bartlett),
    window_class("BlackmanWindow", np.blackman),
    window_class("HammingWindow", hamming),
]
