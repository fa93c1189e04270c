"""What `mindspore.version` holds."""

from sorus import __version__

__all__ = ["__version__"]
