import signal
import subprocess

import pytest

import sorus as ms


@pytest.fixture(params=["eager", "graph"])
def mode(request):
    """Runs a test in each mode."""
    ms.set_context(mode=ms.GRAPH_MODE if request.param == "graph" else ms.PYNATIVE_MODE)
    yield request.param
    ms.set_context(mode=ms.PYNATIVE_MODE)


@pytest.fixture(scope="session")
def kernels(request, tmp_path_factory):
    """The path of a library of custom kernels."""
    library = tmp_path_factory.mktemp("custom kernels") / "kernels.so"
    source = request.config.rootpath / "tests/autodiff/kernels.c"
    subprocess.run(["c++", "-xc", "-shared", "-fPIC", source, "-o", library], check=True)
    return library


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_works():
    """A shell starts background jobs with Ctrl-C ignored, and the tests that send one would wait for ever."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
