"""The loss over a plane through the space of weights."""

from __future__ import annotations

import json
import math
import shutil
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from sorus._errors import describe, error
from sorus.common.dtype import float64
from sorus.common.tensor import Tensor
from sorus.nn._checks import choice, flag, whole_number
from sorus.nn.cell import Cell
from sorus.train.serialization import load_checkpoint, load_param_into_net, save_checkpoint
from sorus.train.summary.summary_record import SummaryRecord, checked_directory, checked_options

__all__ = ["SummaryLandscape"]

_DEFAULTS = {"landscape_size": 40, "unit": "step", "create_landscape": None, "num_samples": 128, "intervals": None}
_MARGIN = 0.2  # of a path's extent, on each side


def _checked_settings(given: Any, defaults: dict[str, Any]) -> dict[str, Any]:
    settings = checked_options(given, "collect_landscape", defaults)
    if whole_number(settings["landscape_size"], "landscape_size", 3) > 256:
        raise error(ValueError, f"the 'landscape_size' must be at most 256, but got {settings['landscape_size']}.")
    choice(settings["unit"], "unit", ("step", "epoch"))
    whole_number(settings["num_samples"], "num_samples")
    kinds = checked_options(settings["create_landscape"], "create_landscape", {"train": True, "result": True})
    settings["create_landscape"] = {name: flag(wanted, name) for name, wanted in kinds.items()}
    intervals = settings["intervals"]
    if intervals is not None:
        if not isinstance(intervals, list) or not all(isinstance(interval, list) for interval in intervals):
            raise error(TypeError, f"the 'intervals' must be a list of lists of ints, but got {describe(intervals)}.")
        settings["intervals"] = [sorted({whole_number(at, "intervals") for at in interval}) for interval in intervals]
        if min(map(len, settings["intervals"]), default=0) < 3:
            raise error(ValueError, f"each of the 'intervals' needs three points or more, but got {intervals}.")
    return settings


class Trajectory:
    """Saves the weights at the steps or epochs that landscapes are to pass through."""

    def __init__(self, summary_dir: Path, settings: Any) -> None:
        self._folder = summary_dir / "ckpt_dir"
        self._settings = _checked_settings(settings, _DEFAULTS)
        self._points: set[int] = set()

    def begin(self, epochs: int, steps_in_epoch: int) -> None:
        last = epochs if self._settings["unit"] == "epoch" else epochs * steps_in_epoch
        spread = sorted({math.ceil(last * tenths / 10) for tenths in range(1, 11)})
        settings = self._settings | {"intervals": self._settings["intervals"] or [spread]}
        self._points = {at for interval in settings["intervals"] for at in interval}
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / "train_metadata.json").write_text(json.dumps(settings))

    def visit(self, unit: str, number: int, network: Cell) -> None:
        if unit == self._settings["unit"] and number in self._points:
            save_checkpoint(network, str(self._folder / f"{unit}_{number}.ckpt"))


class SummaryLandscape:
    """Maps the loss around the checkpoints that a `SummaryCollector` with `collect_landscape` left in `summary_dir`."""

    def __init__(self, summary_dir: str) -> None:
        self._summary_dir = checked_directory(summary_dir, "summary_dir")
        self._folder = self._summary_dir / "ckpt_dir"

    def clean_ckpt(self) -> None:
        """Deletes those checkpoints."""
        if self._folder.exists():
            shutil.rmtree(self._folder)

    def gen_landscapes_with_multi_process(
        self,
        callback_fn: Callable[[], tuple[Any, Cell, Any, dict[str, Any]]],
        collect_landscape: dict[str, Any] | None = None,
        device_ids: list[int] | None = None,
        output: str | None = None,
    ) -> None:
        """Records each landscape as a picture, and as the tensors `x`, `y`, `z` and `path`, in `output` if given.

        `callback_fn` gives a Model, its network, a dataset, and metrics of which the first is mapped. An interval's
        plane is that of its two principal directions. The result's is a random one, scaled like the final weights.
        """
        if not isinstance(device_ids, (list, type(None))):
            raise error(TypeError, f"the 'device_ids' must be a list of ints, but got {describe(device_ids)}.")
        target = self._summary_dir if output is None else checked_directory(output, "output")
        metadata = self._folder / "train_metadata.json"
        if not metadata.exists():
            raise error(FileNotFoundError, f"there is no {metadata}. Train with a 'collect_landscape' first.")
        saved = json.loads(metadata.read_text())
        settings = _checked_settings(collect_landscape, saved)
        unit, intervals, size = (
            settings["unit"],
            settings["intervals"] or saved["intervals"],
            settings["landscape_size"],
        )
        files = {at: self._folder / f"{unit}_{at}.ckpt" for interval in intervals for at in interval}
        if absent := [at for at, file in files.items() if not file.exists()]:
            raise error(ValueError, f"the 'intervals' name the {unit}s {absent}, which {self._folder} does not hold.")

        surveyor = _Surveyor(*callback_fn(), settings["num_samples"])
        with SummaryRecord(str(target), raise_exception=True) as record:
            for interval in intervals if settings["create_landscape"]["train"] else ():
                points = np.stack([surveyor.load(files[at]) for at in interval])
                directions = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2][:2]
                path = (points - points[-1]) @ directions.T
                reach = _MARGIN * np.ptp(path, axis=0)
                axes = np.linspace(path.min(axis=0) - reach, path.max(axis=0) + reach, size).T
                name = f"landscape/{unit}_{interval[0]}_to_{interval[-1]}"
                _add(record, name, axes, surveyor.survey(points[-1], directions, axes), path)
                record.record(interval[-1])
            if settings["create_landscape"]["result"]:
                centre, axes = surveyor.load(files[max(files)]), np.linspace((-1, -1), (1, 1), size).T
                losses = surveyor.survey(centre, surveyor.random_directions(centre), axes)
                _add(record, "landscape/result", axes, losses, np.zeros((1, 2)))
                record.record(max(files))


class _Surveyor:
    """Measures one fixed sample of the data at any weights, which it treats as one vector."""

    def __init__(self, model: Any, network: Cell, dataset: Any, metrics: dict[str, Any], samples: int) -> None:
        from sorus.dataset import GeneratorDataset

        self._model, self._network, self._metric = model, network, next(iter(metrics))
        self._weights = network.trainable_params()
        self._ends = np.cumsum([weight.size for weight in self._weights])[:-1]
        rows = dataset.create_tuple_iterator(num_epochs=1, output_numpy=True)
        batches = [tuple(row) for row in islice(rows, math.ceil(samples / dataset.get_batch_size()))]
        self._sample = GeneratorDataset(batches, dataset.get_col_names(), shuffle=False)

    def load(self, file: Path) -> np.ndarray:
        if lacking := load_param_into_net(self._network, load_checkpoint(str(file)))[0]:
            raise error(ValueError, f"the network is not the one that was trained: {file} lacks {lacking}.")
        return np.concatenate([weight.astype(float64).asnumpy().ravel() for weight in self._weights])

    def random_directions(self, centre: np.ndarray) -> np.ndarray:
        parts = np.split(np.random.default_rng(0).standard_normal((2, centre.size)), self._ends, axis=1)
        lengths = map(np.linalg.norm, np.split(centre, self._ends))
        return np.hstack(
            [p * n / np.linalg.norm(p, axis=1, keepdims=True) for p, n in zip(parts, lengths, strict=True)]
        )

    def survey(self, centre: np.ndarray, directions: np.ndarray, axes: np.ndarray) -> np.ndarray:
        losses = [[self._measure(centre + np.array([x, y]) @ directions) for x in axes[0]] for y in axes[1]]
        self._move_to(centre)
        return np.array(losses)

    def _measure(self, place: np.ndarray) -> float:
        self._move_to(place)
        return float(self._model.eval(self._sample)[self._metric])

    def _move_to(self, place: np.ndarray) -> None:
        for weight, values in zip(self._weights, np.split(place, self._ends), strict=True):
            weight.set_data(Tensor(values.reshape(weight.shape), weight.dtype))


def _add(record: SummaryRecord, name: str, axes: np.ndarray, losses: np.ndarray, path: np.ndarray) -> None:
    """The picture is grey, darker where the loss is lower, with the path's points in red."""
    for part, values in {"x": axes[0], "y": axes[1], "z": losses, "path": path}.items():
        record.add_value("tensor", f"{name}/{part}", Tensor(values))
    ranks = np.searchsorted(np.sort(losses, axis=None), losses)
    picture = np.repeat(ranks[None] / losses.size, 3, axis=0)
    columns, rows = np.abs(path.T[:, :, None] - axes[:, None, :]).argmin(axis=2)
    picture[:, rows, columns] = [[1], [0], [0]]
    record.add_value("image", name, Tensor(picture[None]))
