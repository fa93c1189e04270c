"""`sorus run` is `python`, with another `mindspore`."""

import signal
import subprocess
import sys
from importlib.metadata import version

import pytest

import sorus
from sorus.cli import main

RUN = ("-m", "sorus", "run")
PROGRAM = """
    import sys
    print(__name__, globals().get("__file__"), sys.argv, sys.path, sys.flags, "sorus" in sys.modules)
    if "fail" in sys.argv:
        raise KeyError("failed")
    sys.exit(7)
"""


@pytest.mark.parametrize(
    "arguments",
    [
        ["tools/program.py", "--help", "-I", "--", "two words"],
        ["tools/program.py", "fail"],
        ["-O", "-W", "ignore::ImportWarning", "-m", "tools.program", "--version", "-S"],
        ["-", "fail"],
        ["absent.py"],
    ],
    ids=" ".join,
)
def test_behaves_as_python_does(python, write, arguments):
    text = write("tools/program.py", PROGRAM).read_text()
    plain, ours = python(*arguments, stdin=text), python(*RUN, *arguments, stdin=text)
    assert (ours.returncode, ours.stdout, ours.stderr) == (plain.returncode, plain.stdout, plain.stderr)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signals_reach_the_program(environment, number):
    code = "import signal, sys; signal.signal(2, signal.default_int_handler); print(flush=True); sys.stdin.read()"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, *RUN, "-c", code], env=environment, **pipes) as process:
        process.stdout.readline()
        process.send_signal(number)
        assert process.wait(60) == -number


def test_children_get_sorus_although_mindspore_is_installed(python, write, tmp_path):
    write("site/mindspore/__init__.py", "")
    write("site/sitecustomize.py", "import builtins; builtins.customised = True")
    write(
        "parent.py",
        """
        import multiprocessing, subprocess, sys

        def report():
            import mindspore, sitecustomize
            print(mindspore.__name__, customised, hasattr(sitecustomize, "builtins"), flush=True)

        if __name__ == "__main__":
            report()
            subprocess.run([sys.executable, "-c", "import parent; parent.report()"])
            child = multiprocessing.get_context("spawn").Process(target=report)
            child.start()
            child.join()
        """,
    )
    result = python(*RUN, "parent.py", PYTHONPATH=str(tmp_path / "site"))
    assert (result.stdout, result.stderr) == ("sorus True True\n" * 3, "")


def test_a_python_without_sorus_is_left_as_it_was(python, bare_environment):
    executable, _ = bare_environment
    code = "import os, sys; os.mkdir('sorus'); import mindspore; print(mindspore.__name__)"
    result = python(*RUN, "-c", f"import subprocess; subprocess.run([{str(executable)!r}, '-c', {code!r}])")
    assert (result.stdout, result.stderr) == ("mindspore\n", "")


@pytest.mark.parametrize("options", [["-I"], ["-uE"], ["-X", "dev", "-S"]])
def test_options_that_would_run_the_real_mindspore_are_refused(python, options):
    result = python(*RUN, *options, "-c", "print('ran')")
    assert (result.returncode, result.stdout) == (2, "")
    assert f"with -{options[-1][-1]}," in result.stderr


def test_version_and_usage(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"sorus {version('sorus')}, with the API of MindSpore {sorus.__version__}\n"
    assert main([]) == 2
    assert "unlink" in capsys.readouterr().err
    assert main(["run"]) == 2
    assert "name the program" in capsys.readouterr().err
    with pytest.raises(SystemExit, match="2"):
        main(["train.py"])
    assert "invalid choice: 'train.py'" in capsys.readouterr().err
