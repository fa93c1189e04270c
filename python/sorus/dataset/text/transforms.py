"""Every text transform, under the path that MindSpore has for them."""

from sorus._compat.missing import missing_names
from sorus.dataset.text._base import TextTensorOperation as TextTensorOperation
from sorus.dataset.text._jieba import JiebaTokenizer
from sorus.dataset.text._normalizers import CaseFold, FilterWikipediaXML, NormalizeUTF8, RegexReplace
from sorus.dataset.text._sentencepiece import SentencePieceTokenizer
from sorus.dataset.text._sequences import AddToken, Ngram, SlidingWindow, ToNumber, Truncate, TruncateSequencePair
from sorus.dataset.text._tokenizers import (
    BasicTokenizer,
    BertTokenizer,
    PythonTokenizer,
    RegexTokenizer,
    UnicodeCharTokenizer,
    UnicodeScriptTokenizer,
    WhitespaceTokenizer,
    WordpieceTokenizer,
)
from sorus.dataset.text._vectors import ToVectors
from sorus.dataset.text._vocab import Lookup

__all__ = [
    "AddToken", "BasicTokenizer", "BertTokenizer", "CaseFold", "FilterWikipediaXML", "JiebaTokenizer", "Lookup",
    "Ngram", "NormalizeUTF8", "PythonTokenizer", "RegexReplace", "RegexTokenizer", "SentencePieceTokenizer",
    "SlidingWindow", "ToNumber", "ToVectors", "Truncate", "TruncateSequencePair", "UnicodeCharTokenizer",
    "UnicodeScriptTokenizer", "WhitespaceTokenizer", "WordpieceTokenizer",
]  # fmt: skip
__getattr__ = missing_names(__name__)
