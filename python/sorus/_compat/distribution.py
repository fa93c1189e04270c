"""The package metadata that programs see when they ask which version of MindSpore is installed."""

from importlib.metadata import Distribution
from pathlib import Path
from typing import Any

import sorus


class ApiLevel(Distribution):
    def read_text(self, filename: str) -> str | None:
        if filename != "METADATA":
            return None
        return f"Metadata-Version: 2.1\nName: mindspore\nVersion: {sorus.__version__}\nSummary: Provided by Sorus\n"

    def locate_file(self, path: Any) -> Any:
        return Path(sorus.__file__).parent.parent / path
