"""Lists the names that MindSpore has, for the errors that Sorus gives about those it lacks.

Run it with a Python that has MindSpore 2.10. It rewrites two files in python/sorus/_compat: one owner a line, then its
names.
"""

import importlib
import pkgutil
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

OUTPUT = Path(__file__).parent.parent / "python" / "sorus" / "_compat"
CLASSES = ["mindspore.Tensor", "mindspore.Parameter", "mindspore.nn.Cell", "mindspore.dataset.Dataset"]
# Importing a module runs it, so the walk enters the library's namespaces and leaves its programs alone.
ENTERED = {"amp", "common", "context", "dataset", "experimental", "log", "mint", "nn", "numpy", "ops", "train"}
ENTERED |= {"communication", "hal", "mindrecord", "parallel", "profiler", "runtime", "scipy", "utils", "version"}
INTERNAL = ("_", "auto_generate", "tensor_method")


def public(owner: object) -> list[str]:
    return [name for name in dir(owner) if not name.startswith("_")]


def offered(module: ModuleType) -> Iterator[str]:
    """Leaves out what a module imported for its own use."""
    home = "mindspore" if hasattr(module, "__path__") else module.__name__
    for name in public(module):
        value = getattr(module, name)
        origin = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        if name in getattr(module, "__all__", ()) or not callable(value) or str(origin).startswith(home):
            is_foreign = origin is not None and not origin.startswith("mindspore")
            if not is_foreign and f"{module.__name__}.{name}" != origin:
                yield name


def walk(name: str) -> Iterator[list[str]]:
    parts = name.split(".")
    if any(part.startswith(INTERNAL) for part in parts) or not ENTERED.issuperset(parts[1:2]):
        yield [name]
        return
    try:
        module = importlib.import_module(name)
    except ImportError:  # it needs other hardware, or an optional package
        yield [name]
        return
    yield [name, *offered(module)]
    for child in pkgutil.iter_modules(getattr(module, "__path__", [])):
        yield from walk(f"{name}.{child.name}")


def write(file_name: str, rows: list[list[str]]) -> None:
    (OUTPUT / file_name).write_text("".join(" ".join(row) + "\n" for row in rows), encoding="ascii")


if __name__ == "__main__":
    write("module_names.txt", list(walk("mindspore")))
    write("class_names.txt", [[path, *public(pkgutil.resolve_name(path))] for path in CLASSES])
