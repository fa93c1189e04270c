"""Tools for looking at datasets and reading their files."""

from sorus._compat.missing import missing_names
from sorus.dataset._line_reader import LineReader
from sorus.dataset.utils.browse_dataset import imshow_det_bbox

__all__ = ["LineReader", "imshow_det_bbox"]
__getattr__ = missing_names(__name__)
