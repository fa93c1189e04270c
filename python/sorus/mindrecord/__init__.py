"""MindRecord, MindSpore's format for datasets: writing, reading, and converting to it."""

from enum import Enum

from sorus._compat.missing import missing_names
from sorus.mindrecord.common.exceptions import *  # noqa: F403
from sorus.mindrecord.config import set_dec_mode, set_enc_key, set_enc_mode
from sorus.mindrecord.converters import Cifar10ToMR, Cifar100ToMR, CsvToMR, ImageNetToMR, MnistToMR, TFRecordToMR
from sorus.mindrecord.filereader import FileReader
from sorus.mindrecord.filewriter import FileWriter
from sorus.mindrecord.mindpage import MindPage


class MSRStatus(Enum):
    """The outcomes that older programs import. A failure is always an exception."""

    SUCCESS = 0
    FAILED = 1


SUCCESS, FAILED = MSRStatus.SUCCESS, MSRStatus.FAILED

__all__ = [
    "FAILED", "SUCCESS", "Cifar10ToMR", "Cifar100ToMR", "CsvToMR", "FileReader", "FileWriter", "ImageNetToMR",
    "MindPage", "MnistToMR", "TFRecordToMR", "set_dec_mode", "set_enc_key", "set_enc_mode",
]  # fmt: skip
__getattr__ = missing_names(__name__)
