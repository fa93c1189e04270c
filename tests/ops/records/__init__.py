"""Gathers the records of every file here, or of those that SORUS_FAMILIES lists with commas between."""

import importlib
import os
import pkgutil

CHOSEN = [name for name in os.environ.get("SORUS_FAMILIES", "").split(",") if name]
_NAMES = CHOSEN or [module.name for module in pkgutil.iter_modules(__path__)]
_FAMILIES = [importlib.import_module(f".{name}", __name__) for name in _NAMES]

OPS = [record for family in _FAMILIES for record in getattr(family, "OPS", ())]
DRAWS = [record for family in _FAMILIES for record in getattr(family, "DRAWS", ())]
TESTED_ELSEWHERE = {name for family in _FAMILIES for name in getattr(family, "TESTED_ELSEWHERE", ())}
