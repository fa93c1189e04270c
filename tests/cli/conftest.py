import os
import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def environment():
    """The variables of this process, without those by which an enclosing `sorus run` would help."""
    return {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    return write_file


@pytest.fixture
def python(tmp_path, environment):
    def run_python(*arguments, executable=sys.executable, stdin="", **variables):
        return subprocess.run(
            [executable, *arguments],
            cwd=tmp_path,
            env=environment | variables,
            input=stdin,
            text=True,
            capture_output=True,
            timeout=120,
            check=False,
        )

    return run_python


@pytest.fixture
def bare_environment(tmp_path, python):
    """The interpreter and site-packages of a new environment with no Sorus, but with a stand-in for MindSpore."""
    python("-m", "venv", "--without-pip", "env")
    (packages,) = (tmp_path / "env" / "lib").glob("*/site-packages")
    (packages / "mindspore").mkdir()
    (packages / "mindspore" / "__init__.py").write_text("")
    return tmp_path / "env" / "bin" / "python", packages
