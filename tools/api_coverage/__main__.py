"""Prints how many of MindSpore's public names Sorus has with the same parameters, as a Markdown table.

    sorus run tools/api_coverage/__main__.py [--missing] PYTHON

PYTHON is an interpreter that has MindSpore 2.10.
"""

import argparse
import os
import pickle
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import catalog
import signatures

Entry = tuple[str, str, signatures.Signature | None]  # the row, the name, and what it takes

_SAMPLES: dict[str, Callable[[Any], object]] = {
    "Tensor": lambda ms: ms.Tensor([1.0]),
    "Parameter": lambda ms: ms.Parameter(ms.Tensor([1.0])),
    "nn.Cell": lambda ms: ms.nn.Cell(),
}


def record(file: Path) -> None:
    names = catalog.public_names()
    entries = [(row, name, signatures.read(name, thing)) for row, name, thing in names if catalog.counts(name)]
    file.write_bytes(pickle.dumps(entries))


def expected_entries(python: str) -> list[Entry]:
    # `sorus run` uses PYTHONPATH to give Sorus to child processes too.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "SORUS"))}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "entries")
        subprocess.run([python, "-B", "-W", "ignore", __file__, "--record", file, python], env=environment, check=True)
        return pickle.loads(file.read_bytes())


def fault_of(name: str, expected: signatures.Signature | None) -> str | None:
    owner, _, member = name.rpartition(".")
    try:
        found = signatures.read(name, catalog.resolve(name))
    except ImportError:  # a property there may be a plain attribute here
        return None if owner in _SAMPLES and hasattr(_SAMPLES[owner](catalog.resolve("")), member) else "absent"
    return None if signatures.accepts(found, expected) else f"has {signatures.show(found)}"


def package_of(row: str) -> str:
    """Small namespaces are counted with their package."""
    return row if row in ("mint.nn", "mint.optim", "mint.distributed") else row.partition(".")[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("python", metavar="PYTHON")
    parser.add_argument("--missing", action="store_true", help="also list each name that is absent or different")
    parser.add_argument("--record", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.record:
        return record(arguments.record)

    faults: dict[str, list[str | None]] = {package_of(row): [] for row in catalog.ROWS}
    for row, name, expected in expected_entries(arguments.python):
        faults[package_of(row)].append(fault := fault_of(name, expected))
        if fault and arguments.missing:
            print(f"{name}: {fault}")
    faults["all"] = [fault for row in faults.values() for fault in row]
    print("| Namespace | Sorus | MindSpore |\n|---|---|---|")
    for row, found in faults.items():
        if found:
            print(f"| {row} | {found.count(None)} | {len(found)} |")
    return None


if __name__ == "__main__":
    main()
