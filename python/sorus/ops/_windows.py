"""The padding arguments of convolutions and pools."""

from __future__ import annotations

from typing import TypeAlias

from sorus._errors import error
from sorus.ops._arguments import Ints, as_ints, choose, per_axis

Sides: TypeAlias = tuple[tuple[int, ...], tuple[int, ...]]


def padding_sides(padding: Ints, count: int) -> Sides:
    """(before, after) of `count` axes, from one amount, one an axis, or a pair an axis."""
    if isinstance(padding, (tuple, list)) and len(padding) == 2 * count:
        amounts = as_ints(padding, "padding")
        return amounts[::2], amounts[1::2]
    amounts = per_axis(padding, count, "padding")
    return amounts, amounts


def padding_by_mode(pad_mode: str, padding: Ints, count: int) -> str | Sides:
    """The padding as natives take it, from a mode of "valid", "same" or "pad" in either case."""
    mode = pad_mode.lower() if isinstance(pad_mode, str) else pad_mode
    sides = padding_sides(padding, count)
    if not choose("pad_mode", mode, {"valid": False, "same": False, "pad": True}) and any(sides[0] + sides[1]):
        raise error(ValueError, f"the padding must be 0 unless 'pad_mode' is 'pad', but got {padding} with '{mode}'.")
    return mode if mode == "same" else sides
