"""Tools that belong to no other namespace."""

from sorus._compat.missing import missing_names
from sorus.utils.dlpack import from_dlpack, to_dlpack

__all__ = ["from_dlpack", "to_dlpack"]
__getattr__ = missing_names(__name__)
