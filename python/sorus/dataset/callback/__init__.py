"""Callbacks that a `map` calls as its rows pass."""

from sorus._compat.missing import missing_names
from sorus.dataset.callback.ds_callback import DSCallback, WaitedDSCallback

__all__ = ["DSCallback", "WaitedDSCallback"]
__getattr__ = missing_names(__name__)
