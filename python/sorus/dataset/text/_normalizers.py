"""Transforms that rewrite each string."""

import re
import unicodedata
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from sorus.dataset._declared import require
from sorus.dataset.text._base import Rewriting
from sorus.dataset.text._unicode import compiled, fold_case


class NormalizeForm(IntEnum):
    """Unicode's normal forms: composed (C) or decomposed (D), and with K of compatible characters too."""

    NONE = 0
    NFC = 1
    NFKC = 2
    NFD = 3
    NFKD = 4


def normalized(text: str, form: NormalizeForm) -> str:
    name: Any = form.name
    return text if form is NormalizeForm.NONE else unicodedata.normalize(name, text)


@dataclass(eq=False)
class CaseFold(Rewriting):
    """Folds case and compatible characters, so that "Straße" and "ＳＴＲＡＳＳＥ" become equal."""  # noqa: RUF002

    def _rewrite(self, text: str) -> str:
        return fold_case(text)


@dataclass(eq=False)
class NormalizeUTF8(Rewriting):
    """Brings strings into a normal form."""

    normalize_form: NormalizeForm = NormalizeForm.NFKC

    def _rewrite(self, text: str) -> str:
        return normalized(text, self.normalize_form)


@dataclass(eq=False)
class RegexReplace(Rewriting):
    """Replaces the matches of an ICU `pattern`, or the first. In `replace`, "$1" and "${name}" stand for groups."""

    pattern: str
    replace: str
    replace_all: bool = True

    def _prepare(self) -> None:
        def translate(match: re.Match[str]) -> str:
            if group := match[1] or match[2]:
                pattern = compiled(self.pattern)
                exists = int(group) <= pattern.groups if match[1] else group in pattern.groupindex
                require(exists, f"the 'replace' names the group {group}, which {self.pattern!r} lacks.", RuntimeError)
                return f"\\g<{group}>"
            return (chr(int(match[3], 16)) if match[3] else match[4]).replace("\\", "\\\\")

        self._template = re.sub(r"(?s)\$(\d+)|\$\{(\w+)\}|\\u([0-9a-fA-F]{4})|\\(.?)", translate, self.replace)

    def _rewrite(self, text: str) -> str:
        return compiled(self.pattern).sub(self._template, text, 0 if self.replace_all else 1)


_DIGITS = {
    ord("0") + digit: f" {name} "
    for digit, name in enumerate("zero one two three four five six seven eight nine".split())
}


@dataclass(eq=False)
class FilterWikipediaXML(Rewriting):
    """Lines of a Wikipedia dump as lower-case ASCII words: no tags, entities or redirects, and digits spelled out."""

    def _rewrite(self, text: str) -> str:
        if "#redirect" in text.lower():
            return ""
        prose = re.sub("&[^;]*;", " ", re.sub("<.*>", "", text))
        return " ".join(re.findall("[a-zA-Z]+", prose.translate(_DIGITS))).lower()
