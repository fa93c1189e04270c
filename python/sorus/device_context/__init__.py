"""Settings for each kind of device."""

from sorus._compat.missing import missing_names
from sorus.device_context import ascend, cpu, gpu

__all__ = ["ascend", "cpu", "gpu"]
__getattr__ = missing_names(__name__)
