"""The classes of the ops that move pixels between space, channels and the batch."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sorus.ops import functional as F
from sorus.ops._arguments import (
    Ints,
    as_int,
    require_rank,
)
from sorus.ops.image_layout import Margins, quotient, rearranged
from sorus.ops.primitive import Primitive, configurable, plain

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor


@configurable
class DepthToSpace(Primitive):
    """Spreads channels over square blocks of pixels. Unlike in `pixel_shuffle`, the place in a block varies slowest."""

    block_size: int

    def __call__(self, x: Tensor) -> Tensor:
        batch, depth, height, width = require_rank(x, "x", 4).shape
        r = as_int(self.block_size, "block_size", at_least=1)
        channels = quotient(depth, r * r, "number of channels")
        parts = (batch, r, r, channels, height, width)
        return rearranged(x, parts, (0, 3, 4, 1, 5, 2), (batch, channels, height * r, width * r))


@configurable
class SpaceToDepth(Primitive):
    """Undoes `DepthToSpace`."""

    block_size: int

    def __call__(self, x: Tensor) -> Tensor:
        batch, channels, height, width = require_rank(x, "x", 4).shape
        r = as_int(self.block_size, "block_size", at_least=1)
        rows, columns = quotient(height, r, "height"), quotient(width, r, "width")
        parts = (batch, channels, rows, r, columns, r)
        return rearranged(x, parts, (0, 3, 5, 1, 2, 4), (batch, channels * r * r, rows, columns))


@configurable
class ChannelShuffle(Primitive):
    """Splits the channels into groups, and deals them out one from each in turn."""

    group: int

    def __call__(self, x: Tensor) -> Tensor:
        return F.channel_shuffle(x, self.group)


@configurable
class SpaceToBatchND(Primitive):
    """Pads the last axes and cuts them into blocks, each place of which becomes a batch of its own."""

    block_shape: Ints
    paddings: Margins

    def __call__(self, input_x: Tensor) -> Tensor:
        return F.space_to_batch_nd(input_x, self.block_shape, self.paddings)


@configurable
class SpaceToBatch(Primitive):
    """`SpaceToBatchND` for square blocks of images."""

    block_size: int
    paddings: Margins

    def __call__(self, input_x: Tensor) -> Tensor:
        return F.space_to_batch_nd(require_rank(input_x, "input_x", 4), (self.block_size,) * 2, self.paddings)


@configurable
class BatchToSpaceND(Primitive):
    """Undoes `SpaceToBatchND`."""

    block_shape: Ints
    crops: Margins

    def __call__(self, input_x: Tensor) -> Tensor:
        return F.batch_to_space_nd(input_x, self.block_shape, self.crops)


@configurable
class BatchToSpace(Primitive):
    """Undoes `SpaceToBatch`."""

    block_size: int
    crops: Margins

    def __call__(self, input_x: Tensor) -> Tensor:
        return F.batch_to_space_nd(require_rank(input_x, "input_x", 4), (self.block_size,) * 2, self.crops)


BatchToSpaceNDV2 = plain("BatchToSpaceNDV2", F.batch_to_space_nd)


__all__ = [
    "BatchToSpace", "BatchToSpaceND", "BatchToSpaceNDV2", "ChannelShuffle",
    "DepthToSpace", "SpaceToBatch", "SpaceToBatchND", "SpaceToDepth",
]  # fmt: skip
