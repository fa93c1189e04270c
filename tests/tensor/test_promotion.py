"""The dtype of arithmetic on mixed operands."""

import itertools

import pytest

import sorus as ms
from sorus import Tensor, ops

NAMES = {
    "b": ms.bool_, "i8": ms.int8, "i16": ms.int16, "i32": ms.int32, "i64": ms.int64, "u8": ms.uint8, "u16": ms.uint16,
    "u32": ms.uint32, "u64": ms.uint64, "f16": ms.float16, "bf": ms.bfloat16, "f32": ms.float32, "f64": ms.float64,
    "c64": ms.complex64, "c128": ms.complex128, "-": None,
}  # fmt: skip

# A row is a Tensor. A column is a Tensor of the dtype of the row of its number, and then True, 1 and 1.5.
TABLE = """
b    i8   i16  i32  i64  u8   u16  u32  u64  f16  bf   f32  f64  c64  c128 b    i64  f32
i8   i8   i16  i32  i64  i16  -    -    -    f16  bf   f32  f64  c64  c128 i8   i8   f32
i16  i16  i16  i32  i64  i16  -    -    -    f16  bf   f32  f64  c64  c128 i16  i16  f32
i32  i32  i32  i32  i64  i32  -    -    -    f16  bf   f32  f64  c64  c128 i32  i32  f32
i64  i64  i64  i64  i64  i64  -    -    -    f16  bf   f32  f64  c64  c128 i64  i64  f32
u8   i16  i16  i32  i64  u8   -    -    -    f16  bf   f32  f64  c64  c128 u8   u8   f32
u16  -    -    -    -    -    u16  -    -    -    -    -    -    -    -    u16  u16  f32
u32  -    -    -    -    -    -    u32  -    -    -    -    -    -    -    u32  u32  f32
u64  -    -    -    -    -    -    -    u64  -    -    -    -    -    -    u64  u64  f32
f16  f16  f16  f16  f16  f16  -    -    -    f16  f32  f32  f64  c64  c128 f16  f16  f16
bf   bf   bf   bf   bf   bf   -    -    -    f32  bf   f32  f64  c64  c128 bf   bf   bf
f32  f32  f32  f32  f32  f32  -    -    -    f32  f32  f32  f64  c64  c128 f32  f32  f32
f64  f64  f64  f64  f64  f64  -    -    -    f64  f64  f64  f64  c128 c128 f64  f64  f64
c64  c64  c64  c64  c64  c64  -    -    -    c64  c64  c64  c128 c64  c128 c64  c64  c64
c128 c128 c128 c128 c128 c128 -    -    -    c128 c128 c128 c128 c128 c128 c128 c128 c128
"""
ROWS = [[NAMES[name] for name in line.split()] for line in TABLE.strip().splitlines()]
DTYPES = ROWS[0][: len(ROWS)]


@pytest.mark.parametrize(("dtype", "row"), list(zip(DTYPES, ROWS, strict=True)), ids=list(map(str, DTYPES)))
def test_the_whole_table(dtype, row):
    x = Tensor([1], dtype)
    # A 0-d Tensor counts as much as any other.
    for other, promoted in zip([*(Tensor(1, each) for each in DTYPES), True, 1, 1.5], row, strict=True):
        for a, b in itertools.permutations((x, other)):
            if promoted is None:
                with pytest.raises(TypeError, match=str(dtype)):
                    a + b
            else:
                assert (a + b).dtype is promoted, f"{a!r} + {b!r}"


def test_two_numbers_take_the_default_dtypes():
    assert [ops.add(1, other).dtype for other in (True, 2, 2.5, 1j)] == [ms.int64, ms.int64, ms.float32, ms.complex128]


def test_integers_divide_to_float32_but_average_by_truncation():
    x = Tensor([-3, -4], ms.int32)
    assert ((x / 2).dtype, (x / 2).tolist()) == (ms.float32, [-1.5, -2])
    assert (x.mean().dtype, x.mean().item()) == (ms.int32, -3)


def test_a_number_is_not_rounded_before_it_must_be():
    assert (Tensor([1.0], ms.float64) * 0.1).item() == 0.1
    assert (Tensor([2**60]) + 1).item() == 2**60 + 1
    assert (Tensor([2**63], ms.uint64) + (2**63 - 1)).item() == 2**64 - 1
    assert (Tensor([2**53 + 1]) == 2**53).tolist() == [False]


def test_a_gradient_has_the_dtype_of_its_input():
    inputs = Tensor([2], ms.float16), Tensor([3], ms.float64), Tensor([4], ms.int32)
    gradients = ms.grad(lambda a, b, c: a * b * c, (0, 1, 2))(*inputs)
    assert [(each.dtype, each.item()) for each in gradients] == [(ms.float16, 12), (ms.float64, 8), (ms.int32, 6)]
