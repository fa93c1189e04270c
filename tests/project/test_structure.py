import ast
import re
import subprocess
import sys
from pathlib import Path

import sorus

ROOT = Path(__file__).parents[2]


def test_a_folder_includes_only_those_listed_before_it():
    layers = re.findall(r"^\| `src/(\w+)`", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    assert sorted(layers) == sorted(folder.name for folder in (ROOT / "src").iterdir())
    for position, layer in enumerate(layers):
        for source in (ROOT / "src" / layer).rglob("*.*"):
            text = source.read_text()
            assert set(re.findall(r'#include "(\w+)/', text)) <= set(layers[: position + 1]), source
            assert layer == "bindings" or not re.search(r"#include <(nanobind|Python)", text), source


def test_the_stub_declares_only_what_the_native_module_has():
    declared = set()
    for node in ast.parse((ROOT / "python/sorus/_core.pyi").read_text()).body:
        if isinstance(node, (ast.FunctionDef, ast.ClassDef, ast.AnnAssign)):
            declared.add(node.target.id if isinstance(node, ast.AnnAssign) else node.name)
    assert {name for name in declared if not name.startswith("_")} <= set(dir(sorus._core))


def test_importing_starts_no_thread_and_loads_nothing_heavy():
    program = (
        "import numpy, os, sys; before = len(os.listdir('/proc/self/task')); import sorus.nn, sorus.ops;"
        "print(len(os.listdir('/proc/self/task')) - before, sorted({'PIL', 'tqdm', 'ml_dtypes'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "0 []"
