"""Prints the path of one file of an installed distribution, or nothing: locate.py DISTRIBUTION PATH_ENDING."""

import sys
from importlib import metadata


def locate(distribution: str, ending: str) -> str:
    try:
        files = metadata.files(distribution) or []
    except metadata.PackageNotFoundError:
        return ""
    return next((str(file.locate()) for file in files if file.as_posix().endswith(ending)), "")


if __name__ == "__main__":
    print(locate(*sys.argv[1:]), end="")
