"""The arguments and layouts that convolutions, pools and other ops on images share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

from sorus import _core
from sorus._errors import error
from sorus.ops._arguments import Ints, as_ints, choose, per_axis, require_rank

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor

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


def spatial(setting: Ints, count: int, argument: str, data_format: str = "NC") -> tuple[int, ...]:
    """A setting for each of `count` spatial axes, which may also come with ones for the batch and the channels."""
    values = as_ints(setting, argument)
    if len(values) == count + 2 and values[0] == 1:
        if values[-1] == 1 and data_format.endswith("HWC"):
            return values[1:-1]
        if values[1] == 1:
            return values[2:]
    return per_axis(setting, count, argument)


def spans_of(kernel: Sequence[int], gaps: Sequence[int]) -> list[int]:
    """How many pixels a dilated kernel reaches over."""
    return [(size - 1) * gap + 1 for size, gap in zip(kernel, gaps, strict=True)]


def channels_last(x: Tensor) -> Tensor:
    """Moves axis 1 to the end."""
    return _core.permute(x, (0, *range(2, x.ndim), 1))


def channels_first(x: Tensor) -> Tensor:
    """Undoes `channels_last`."""
    return _core.permute(x, (0, x.ndim - 1, *range(1, x.ndim - 1)))


def from_format(x: Tensor, data_format: str, count: int, argument: str = "x") -> Tensor:
    """A batch of `count` spatial axes in `data_format`, with its channels first."""
    axes = "DHW"[-count:]
    require_rank(x, argument, count + 2)
    return channels_first(x) if choose("data_format", data_format, {f"NC{axes}": False, f"N{axes}C": True}) else x


def to_format(x: Tensor, data_format: str) -> Tensor:
    """Undoes `from_format`."""
    return channels_last(x) if data_format.endswith("C") else x


def not_from_the_end(indices: Tensor, size: int) -> Tensor:
    """Moves negative indices out of the range in which a gather or a scatter would count them from the end."""
    return _core.select(indices < 0, indices - size, indices)
