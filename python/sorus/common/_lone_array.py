"""MindSpore needs NumPy 1, so its programs call `float` on arrays of one element. From 2.4, NumPy refuses that."""

from typing import Any

import numpy as np

NUMPY_REFUSES = tuple(map(int, np.__version__.split(".")[:2])) >= (2, 4)


class LoneArray(np.ndarray):
    """An array of one element that converts to a number. It prints and pickles as a plain one."""

    def _plain(self) -> np.ndarray:
        return self.view(np.ndarray)

    def _number(self) -> Any:
        return self.item() if self.size == 1 else self._plain()

    def __float__(self) -> float:
        return float(self._number())

    def __int__(self) -> int:
        return int(self._number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        plain = array.view(np.ndarray)
        if return_scalar:
            return plain[()]
        if array is self:  # an operator that worked in place
            return self
        return plain.view(LoneArray) if plain.size == 1 and plain.ndim else plain

    def __repr__(self) -> str:
        return repr(self._plain())

    def __reduce_ex__(self, protocol: Any, /) -> Any:
        return self._plain().__reduce_ex__(protocol)
