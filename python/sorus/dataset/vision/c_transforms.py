"""MindSpore 1's transforms of arrays. Those that are not here are the present ones."""

from __future__ import annotations

from sorus import _core
from sorus._compat.missing import missing_names
from sorus.dataset import vision
from sorus.dataset._checks import flag
from sorus.dataset.vision.colour_spaces import ConvertColor
from sorus.dataset.vision.utils import ConvertMode


class Decode(vision.Decode):
    """Decodes to an RGB array, or to a BGR one if `rgb` is False."""

    def __init__(self, rgb: bool = True) -> None:
        super().__init__()
        self.rgb = flag(rgb, "rgb")

    def _step(self) -> _core.DataStep:
        decode = super()._step()
        return decode if self.rgb else _core.data_chain([decode, ConvertColor(ConvertMode.COLOR_RGB2BGR)._step()])


__all__ = list(vision.__all__)
__getattr__ = missing_names(__name__)
