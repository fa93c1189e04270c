"""Named unknown sizes."""

from sorus._errors import describe, error


class Symbol:
    """An open size in a placeholder's shape, like None. Its bounds are hints for MindSpore's compiler."""

    def __init__(self, max: int = 0, min: int = 1, divisor: int = 1, remainder: int = 0, unique: bool = False) -> None:
        for name, value in (("max", max), ("min", min), ("divisor", divisor), ("remainder", remainder)):
            if type(value) is not int:
                raise error(TypeError, f"the '{name}' must be an int, but got {describe(value)}.")
        if min < 1 or 0 < max < min or not 0 <= remainder < divisor:
            raise error(
                ValueError,
                "1 <= min <= max and 0 <= remainder < divisor must hold, but got "
                f"min={min}, max={max}, remainder={remainder} and divisor={divisor}.",
            )
        self.max, self.min, self.divisor, self.remainder, self.unique = max, min, divisor, remainder, unique
