"""Checks of the arguments that MindRecord's readers and writers share."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from sorus._errors import describe, error
from sorus.mindrecord.common.exceptions import ParamValueError

Path = str | os.PathLike[str]
MOST_SHARDS = 1000
# MindSpore opens no file whose name has one of these.
_FORBIDDEN = "\\:*?\"<>|`&';"


def path_of(value: object, name: str, kind: type[Exception] = ParamValueError) -> str:
    if not isinstance(value, (str, os.PathLike)) or not os.fspath(value):
        raise error(kind, f"the '{name}' must be a path, but got {describe(value)}.")
    return os.path.expanduser(os.fsdecode(value))


def paths_of(value: object, name: str, kind: type[Exception] = ParamValueError) -> str | list[str]:
    if not isinstance(value, (list, tuple)):
        return os.path.abspath(path_of(value, name, kind))
    if not value:
        raise error(kind, f"the '{name}' must name at least one file, but the list is empty.")
    return [os.path.abspath(path_of(each, name, kind)) for each in value]


def new_path(value: object, name: str, kind: type[Exception] = ParamValueError) -> str:
    """The absolute path of a file that is to be written."""
    path = path_of(value, name, kind)
    base = os.path.basename(path)
    if not base:
        raise error(kind, f"the '{name}' must name a file, but '{path}' ends with '/'.")
    if base != base.strip() or any(letter in _FORBIDDEN for letter in base):
        raise error(
            kind, f"the '{name}' cannot start or end with a space, or hold any of {_FORBIDDEN}, but is '{base}'."
        )
    return os.path.abspath(path)


def count_of(value: Any, name: str, least: int, most: int = 2**63 - 1, kind: type[Exception] = ParamValueError) -> int:
    if isinstance(value, bool) or not isinstance(value, (int, np.integer)):
        raise error(kind, f"the '{name}' must be an int, but got {describe(value)}.")
    if not least <= value <= most:
        raise error(kind, f"the '{name}' must be in [{least}, {most}], but got {value}.")
    return int(value)


def names_of(value: object, name: str, kind: type[Exception] = ParamValueError) -> list[str]:
    if not isinstance(value, (list, tuple)) or not all(isinstance(each, str) for each in value):
        raise error(kind, f"the '{name}' must be a list of str, but got {describe(value)}.")
    return list(value)
