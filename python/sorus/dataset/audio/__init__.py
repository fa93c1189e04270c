"""Transforms of waveforms and spectrograms."""

from sorus._compat.missing import gathered_names, missing_names
from sorus.dataset.audio.transforms import *  # noqa: F403
from sorus.dataset.audio.utils import *  # noqa: F403

__all__ = gathered_names(globals())
__getattr__ = missing_names(__name__)
