"""How alike vectors are, and sentences."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from sorus.nn._checks import choice, flag, whole_number
from sorus.train.metrics.metric import Array, Metric, rearrange_inputs

__all__ = ["BleuScore", "CosineSimilarity"]


class CosineSimilarity(Metric):
    """The cosine, or the 'dot' product, of each pair of a matrix's rows. `reduction` sums or averages each row."""

    def __init__(self, similarity: str = "cosine", reduction: str = "none", zero_diagonal: bool = True) -> None:
        super().__init__()
        self.similarity = choice(similarity, "similarity", ("cosine", "dot"))
        self.reduction = choice(reduction, "reduction", ("none", "sum", "mean"))
        self.zero_diagonal = flag(zero_diagonal, "zero_diagonal")
        self.clear()

    def clear(self) -> None:
        self._products: Array | None = None

    @rearrange_inputs
    def update(self, inputs: Any) -> None:
        """Takes a matrix, which replaces the earlier one."""
        rows = self._convert_data(inputs)
        if rows.ndim != 2:
            raise self._refusal(ValueError, f"the input must be a matrix, but has the shape {rows.shape}.")
        if self.similarity == "cosine":
            rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        self._products = rows @ rows.T

    def eval(self) -> Any:
        self._require_data(self._products is not None)
        products = np.array(self._products)
        if self.zero_diagonal:
            np.fill_diagonal(products, 0)
        return products if self.reduction == "none" else getattr(products, self.reduction)(axis=1)


def _grams(tokens: Sequence[Hashable], length: int) -> Counter[tuple[Hashable, ...]]:
    return Counter(tuple(tokens[start : start + length]) for start in range(len(tokens) - length + 1))


class BleuScore(Metric):
    """The BLEU score of a corpus, on runs of up to `n_gram` tokens. `smooth` adds one to every count of runs."""

    def __init__(self, n_gram: int = 4, smooth: bool = False) -> None:
        super().__init__()
        self.n_gram = whole_number(n_gram, "n_gram")
        if n_gram > 4:
            raise self._refusal(ValueError, f"the 'n_gram' must be from 1 to 4, but got {n_gram}.")
        self.smooth = flag(smooth, "smooth")
        self.clear()

    def clear(self) -> None:
        self._matched, self._offered = np.zeros(self.n_gram), np.zeros(self.n_gram)
        self._reference_length = 0
        self._is_update = False

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Takes translations, each a list of tokens, and for each of them a list of references."""
        candidates, references = self._counted(inputs, "candidate_corpus", "reference_corpus")
        if len(candidates) != len(references):
            raise self._refusal(
                ValueError, f"{len(candidates)} translations got {len(references)} lists of references."
            )
        for number, (candidate, choices) in enumerate(zip(candidates, references, strict=True)):
            if len(choices) == 0:
                raise self._refusal(ValueError, f"translation {number} has no reference.")
            gaps = [abs(len(reference) - len(candidate)) for reference in choices]
            self._reference_length += len(choices[gaps.index(min(gaps))])
            for length in range(1, self.n_gram + 1):
                offered, allowed = _grams(candidate, length), _grams((), length)
                for reference in choices:
                    allowed |= _grams(reference, length)
                self._matched[length - 1] += (offered & allowed).total()
                self._offered[length - 1] += offered.total()
        self._is_update = True

    def eval(self) -> Any:
        self._require_data(self._is_update)
        if not self._matched.all():
            return np.array(0.0)
        precisions = (self._matched + self.smooth) / (self._offered + self.smooth)
        return np.exp(np.log(precisions).mean() + min(0, 1 - self._reference_length / self._offered[0]))
