"""Shares tensors with other libraries, without a copy, through DLPack."""

from sorus._compat.missing import missing_names
from sorus.common.tensor_storage import from_dlpack, to_dlpack

__all__ = ["from_dlpack", "to_dlpack"]
__getattr__ = missing_names(__name__)
