"""Event files for TensorBoard."""

from sorus._compat.missing import missing_names
from sorus.train.summary.summary_record import SummaryRecord

__all__ = ["SummaryRecord"]

__getattr__ = missing_names(__name__)
