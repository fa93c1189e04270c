"""What the text transforms share."""

import os
from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

import numpy as np

from sorus.dataset._bridge import to_array
from sorus.dataset._declared import DeclaredOperation, require

Span: TypeAlias = tuple[int, int]


class TextTensorOperation(DeclaredOperation):
    """A transform of strings or of sequences of tokens."""


class Rewriting(TextTensorOperation):
    """One that changes each string of an array by itself."""

    def _rewrite(self, text: str) -> str:
        raise NotImplementedError

    def __call__(self, *inputs: Any) -> Any:
        array = strings(inputs)
        return np.array([self._rewrite(text) for text in array.ravel().tolist()], str).reshape(array.shape)


class Splitting(TextTensorOperation):
    """A tokenizer of one string. Offsets count bytes of UTF-8, and a string without tokens gives one empty token."""

    def _normalized(self, text: str) -> str:
        return text

    def _spans(self, text: str) -> Iterable[Span]:
        raise NotImplementedError

    def __call__(self, *inputs: Any) -> Any:
        text = self._normalized(strings(inputs, 0).item())
        spans = list(self._spans(text)) or [(0, 0)]
        tokens = np.array([text[start:end] for start, end in spans], str)
        if not vars(self)["with_offsets"]:
            return tokens
        cuts = pairwise([0, *(cut for span in spans for cut in span)])
        offsets = np.array(list(accumulate(len(text[start:end].encode()) for start, end in cuts)), np.uint32)
        return tokens, offsets[::2].copy(), offsets[1::2].copy()


def column(inputs: tuple[Any, ...], *ranks: int) -> np.ndarray:
    """The only input, which must have one of the `ranks` if any are given."""
    require(len(inputs) == 1, f"the input should be one column, but got {len(inputs)}.", RuntimeError)
    array = to_array(inputs[0])
    wanted = " or ".join(f"{rank}-D" if rank else "a scalar" for rank in ranks)
    require(
        not ranks or array.ndim in ranks,
        f"the input should be {wanted}, but has the shape {array.shape}.",
        RuntimeError,
    )
    return array


def strings(inputs: tuple[Any, ...], *ranks: int) -> np.ndarray:
    array = column(inputs)
    hint = " Decode it with text.to_str." if array.dtype.kind == "S" else ""
    is_text = array.dtype.kind == "U" or not array.size
    require(is_text, f"the input must be of type string, but got the dtype {array.dtype}.{hint}", RuntimeError)
    return column((array,), *ranks)


def existing_file(path: Any, name: str, kind: type[Exception] = ValueError) -> str:
    require(isinstance(path, (str, os.PathLike)), f"the '{name}' must be a path, but got {path!r}.", TypeError)
    require(os.path.isfile(path), f"the '{name}' must be a file, but '{path}' does not exist or is a folder.", kind)
    return str(os.fspath(path))
