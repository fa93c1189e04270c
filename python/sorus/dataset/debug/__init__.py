"""Hooks that watch the operations of each `map` in debug mode."""

from sorus._compat.missing import missing_names
from sorus.dataset.debug.debug_hook import DebugHook, PrintDataHook, PrintMetaDataHook

__all__ = ["DebugHook", "PrintDataHook", "PrintMetaDataHook"]
__getattr__ = missing_names(__name__)
