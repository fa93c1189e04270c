"""The ops that hand a value to every open `SummaryRecord`. With none open, they only check their arguments."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar

from sorus import _core
from sorus._errors import describe, error
from sorus.ops._arguments import require_tensor
from sorus.ops.primitive import Primitive

if TYPE_CHECKING:
    from sorus.common.tensor import Tensor

__all__ = ["HistogramSummary", "ImageSummary", "ScalarSummary", "TensorSummary"]

# Those of the open records, by the record's id. Each holds the latest value for a plugin and a name.
inboxes: dict[int, dict[tuple[str, str], Any]] = {}


def can_be_shown(plugin: str, name: str, value: Tensor) -> bool:
    """A wrong rank raises. Any other misfit is only a warning, as programs that have one do run on MindSpore."""
    shape = require_tensor(value, "value").shape
    if plugin != "tensor" and value.is_complex():
        raise error(TypeError, f"the {plugin} {name!r} must be real, but has the dtype {value.dtype}.")
    if plugin == "scalar" and value.size != 1:
        wanted, is_wrong = "one element", len(shape) > 1
    elif plugin == "image" and (len(shape) != 4 or shape[1] not in (1, 3) or value.size == 0):
        wanted, is_wrong = "the shape (N, 1, H, W) or (N, 3, H, W)", len(shape) != 4
    else:
        return True
    detail = f"the {plugin} {name!r} must have {wanted}, but has the shape {shape}."
    if is_wrong:
        raise error(ValueError, detail)
    _warn_once(detail)
    return False


@lru_cache(maxsize=256)
def _warn_once(detail: str) -> None:
    from sorus import log

    log.warning(f"A summary is left out: {detail}")


def snapshot(value: Tensor) -> Tensor:
    """The present values, which later writes do not change. Nothing is read, so a deferred segment goes on."""
    _core.require_unmapped(value)
    return _core.copy(_core.stop_gradient(value))


class _Summary(Primitive):
    _plugin: ClassVar[str]

    def __init__(self) -> None:
        pass

    def __call__(self, name: str, value: Tensor) -> None:
        if not isinstance(name, str) or not name:
            kind = ValueError if isinstance(name, str) else TypeError
            raise error(kind, f"the 'name' must be a str that is not empty, but got {describe(name)}.")
        if can_be_shown(self._plugin, name, value):
            for inbox in tuple(inboxes.values()):
                inbox[self._plugin, name] = snapshot(value)


class ScalarSummary(_Summary):
    """Records a tensor of one element as a point of the curve `name`."""

    _plugin = "scalar"


class ImageSummary(_Summary):
    """Records a batch of grey or RGB images (N, C, H, W) as one picture."""

    _plugin = "image"


class TensorSummary(_Summary):
    """Records a whole tensor."""

    _plugin = "tensor"


class HistogramSummary(_Summary):
    """Records how a tensor's finite values are distributed."""

    _plugin = "histogram"
