"""The ways in which a source that is spread over files can be shuffled."""

from enum import Enum

from sorus._compat.missing import missing_names


class Shuffle(str, Enum):
    """What a source mixes: all its rows, the order of its files, the rows within each file, or nearby rows."""

    FALSE = "false"
    GLOBAL = "global"
    FILES = "files"
    INFILE = "infile"
    PARTIAL = "partial"
    ADAPTIVE = "adaptive"


__all__ = ["Shuffle"]
__getattr__ = missing_names(__name__)
