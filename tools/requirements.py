"""Prints one group of the requirements in pyproject.toml: `build`, or the name of an extra."""

import sys
from pathlib import Path

import tomli

if __name__ == "__main__":
    project = tomli.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())
    groups = {"build": project["build-system"]["requires"], **project["project"]["optional-dependencies"]}
    print(*groups[sys.argv[1]], sep="\n")
