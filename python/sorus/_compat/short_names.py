"""What MindSpore's op modules import for themselves, and programs then take from them."""

from sorus.common.seed import set_seed
from sorus.common.tensor import Tensor
from sorus.ops import functional as F
from sorus.ops import operations as P
from sorus.ops.higher_order import constexpr as _primexpr

__all__ = ["F", "P", "Tensor", "_primexpr", "set_seed"]
