"""Vocabularies, vectors and options for text transforms, and conversions between str and bytes."""

import numpy as np

from sorus._compat.missing import missing_names
from sorus.dataset._declared import require
from sorus.dataset.text._jieba import JiebaMode
from sorus.dataset.text._normalizers import NormalizeForm
from sorus.dataset.text._sentencepiece import (
    SentencePieceModel,
    SentencePieceVocab,
    SPieceTokenizerLoadType,
    SPieceTokenizerOutType,
)
from sorus.dataset.text._vectors import CharNGram, FastText, GloVe, Vectors
from sorus.dataset.text._vocab import Vocab


def _holds(array: np.ndarray, kind: str) -> bool:
    is_text = isinstance(array, np.ndarray) and array.dtype.kind in "SU"
    require(is_text, f"the 'array' must be a NumPy array of str or bytes, but got {array!r:.80}.", TypeError)
    return array.dtype.kind == kind


def to_bytes(array: np.ndarray, encoding: str = "utf8") -> np.ndarray:
    """Encodes each string. An array of bytes stays as it is."""
    return array if _holds(array, "S") else np.char.encode(array, encoding)


def to_str(array: np.ndarray, encoding: str = "utf8") -> np.ndarray:
    """Decodes each item. An array of str stays as it is."""
    return array if _holds(array, "U") else np.char.decode(array, encoding)


__all__ = [
    "CharNGram", "FastText", "GloVe", "JiebaMode", "NormalizeForm", "SPieceTokenizerLoadType", "SPieceTokenizerOutType",
    "SentencePieceModel", "SentencePieceVocab", "Vectors", "Vocab", "to_bytes", "to_str",
]  # fmt: skip
__getattr__ = missing_names(__name__)
