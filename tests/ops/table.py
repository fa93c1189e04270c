"""The vocabulary of the op table. Each op has one record in `records/`, and `test_table.py` checks all of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

FLOATS = ("float16", "bfloat16", "float32", "float64")
SIGNED = ("int8", "int16", "int32", "int64")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
COMPLEX = ("complex64", "complex128")
INTEGERS = SIGNED + UNSIGNED
REALS = INTEGERS + FLOATS
NUMBERS = REALS + COMPLEX
ORDERED = ("bool", *REALS)
EVERY = ("bool", *NUMBERS)

# Enough elements to be split over threads, in sizes that are no multiple of a SIMD width.
LARGE = (7, 131, 127)


class X:
    """An input that takes the dtype under test, with values in [low, high]. A `state` is not differentiated."""

    def __init__(self, *shape, low=-3.0, high=3.0, state=False):
        self.shape, self.low, self.high, self.state = shape, low, high, state

    def __repr__(self):
        return f"X{self.shape}"


class Case:
    """The arguments of one call. An array becomes a Tensor; a primitive's constructor takes the keywords."""

    def __init__(self, *args, **keywords):
        self.args, self.keywords = args, keywords

    def __repr__(self):
        return f"Case({self.args}, {self.keywords})"[:300]


class State(tuple):
    """Outputs that an op wrote on the side. Their values are checked, but they have no gradient."""

    __slots__ = ()


class Bad:
    """A call that must raise `kind`, with a message that names the op and holds each of `fragments`."""

    def __init__(self, kind, case, *fragments):
        self.kind, self.case, self.fragments = kind, case, fragments


@dataclass
class Op:
    """What is known of one op.

    `name` is its name in `sorus.ops`, or begins with "Tensor." or "mint."; `also` lists other names that take the
    same calls. `reference` takes those calls with arrays, floating ones in float64, and its results' dtypes say what
    the op's must be. `call(op, ...)` stands in where simply calling the op would not show what it does.
    """

    name: str
    reference: Callable
    cases: Sequence[Case]
    dtypes: Sequence[str] = FLOATS
    also: Sequence[str] = ()
    differentiable: bool = True
    errors: Sequence[Bad] = ()
    call: Callable | None = None


@dataclass
class Draw:
    """A random op: `case` gives independent values of `dtype` that follow `distribution`, one of SciPy's."""

    name: str
    case: Case
    distribution: object
    dtype: str
    seed_keyword: str | None = "seed"
    errors: Sequence[Bad] = ()
    call: Callable | None = None


def indices(high, *shape, low=0, dtype=np.int64):
    return np.random.default_rng(high + len(shape)).integers(low, high, shape).astype(dtype)


def mask(*shape):
    return np.random.default_rng(len(shape)).random(shape) < 0.5


def inexact(function):
    """A reference that reads integers as reals."""
    return lambda *args: function(*(np.asarray(each, np.result_type(each, np.float64)) for each in args))


def same_dtype(function):
    """A reference whose result has the dtype of its first argument."""
    return lambda x, *args, **keywords: np.asarray(function(x, *args, **keywords)).astype(x.dtype)
