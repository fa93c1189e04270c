"""Makes `import mindspore` give Sorus.

`sorus link` copies this text into the environment, where it may outlive Sorus. So it stands alone, imports next to
nothing until it is asked for `mindspore`, and steps aside where there is no Sorus.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from importlib.machinery import ModuleSpec
    from importlib.metadata import Distribution, DistributionFinder
    from types import ModuleType


class AliasLoader:
    """Loads a module by handing over the one that `target` describes."""

    def __init__(self, target: ModuleSpec) -> None:
        self.target = target

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        __import__(self.target.name)
        module = sys.modules[self.target.name]
        self.own_spec = module.__spec__
        return module

    def exec_module(self, module: ModuleType) -> None:
        module.__spec__ = self.own_spec  # the import system has just replaced it with the alias's


def alias_spec(name: str, target: ModuleSpec, loader: type[AliasLoader] = AliasLoader) -> ModuleSpec:
    from importlib.machinery import ModuleSpec

    spec = ModuleSpec(name, loader(target), origin=target.origin)  # type: ignore[arg-type]
    spec.submodule_search_locations = target.submodule_search_locations
    return spec


def find_sorus() -> ModuleSpec | None:
    from importlib.util import find_spec

    spec = find_spec("sorus")
    # A folder that is merely called "sorus" is found too, as a namespace package with no origin.
    return spec if spec and spec.origin and spec.submodule_search_locations else None


class SorusAsMindSpore:
    """Finds the top-level package. Once imported, Sorus finds the submodules itself."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        sorus = find_sorus() if name == "mindspore" else None
        return alias_spec(name, sorus) if sorus else None

    def find_distributions(self, context: DistributionFinder.Context | None = None) -> Iterator[Distribution]:
        """Answers `importlib.metadata.version("mindspore")`, but stays out of the listings that installers read."""
        if context is None or (context.name or "").lower() != "mindspore" or "path" in vars(context):
            return
        if find_sorus():
            from sorus._compat.distribution import ApiLevel

            yield ApiLevel()


def install() -> None:
    # By name, because a link and `sorus run` each bring their own copy of the class.
    if all(type(finder).__name__ != SorusAsMindSpore.__name__ for finder in sys.meta_path):
        sys.meta_path.insert(0, SorusAsMindSpore())
