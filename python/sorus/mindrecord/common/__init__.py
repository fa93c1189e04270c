"""What the parts of `mindrecord` share."""

from sorus._compat.missing import missing_names

__all__: list[str] = []
__getattr__ = missing_names(__name__)
