"""Installs the alias, then gives way to the `sitecustomize` that this one hides, if there is one.

Every Python that a program starts runs this file, so it keeps to syntax that all versions read.
"""

import os
import sys

if __name__ == "sitecustomize":
    if sys.version_info >= (3, 10):  # noqa: UP036
        __import__("_sorus_alias").install()

    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != folder]
    this_module = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as problem:
        if getattr(problem, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this_module)
