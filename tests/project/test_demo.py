import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import sorus as ms

DEMO = [sys.executable, "-m", "sorus", "demo"]


def demo(folder, *arguments):
    return subprocess.run([*DEMO, *arguments], cwd=folder, capture_output=True, text=True, timeout=300)


def steps_in(folder):
    return int(ms.load_checkpoint(folder / "ddpm.ckpt")["global_step"])


def test_ctrl_c_saves_and_resume_goes_on_to_the_picture(tmp_path):
    with subprocess.Popen(DEMO, cwd=tmp_path, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        shown = b""
        while b"loss" not in shown:
            shown += (letter := process.stderr.read(1))
            assert letter, shown
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    assert process.returncode == 130
    assert not (tmp_path / "samples.png").exists()
    done = steps_in(tmp_path)

    resumed = demo(tmp_path, "--resume", "--steps", str(done + 3))
    assert resumed.returncode == 0, resumed.stderr
    assert steps_in(tmp_path) == done + 3
    with Image.open(tmp_path / "samples.png") as picture:
        assert len(np.unique(np.asarray(picture)[:, 110:])) > 100


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--resume"], "no ddpm.ckpt"), (["--data", "nowhere"], "nowhere"), (["--steps", "0"], "at least 1")],
)
def test_bad_input_gets_one_line_about_its_cause(tmp_path, arguments, cause):
    run = demo(tmp_path, *arguments)
    assert run.returncode != 0
    assert cause in run.stderr
    assert "Traceback" not in run.stderr
    assert not list(tmp_path.iterdir())
