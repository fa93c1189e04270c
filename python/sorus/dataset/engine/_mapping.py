"""How the columns and operations of a `map` become native stages."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sorus import _core
from sorus.dataset._checks import column_positions
from sorus.dataset.engine._run import Run
from sorus.dataset.transforms.transforms import Compose, native_step, unpack_compositions


@dataclass(frozen=True)
class Mapping:
    operations: list[Callable[..., Any]]
    inputs: list[str] | None
    outputs: list[str] | None
    workers: int | None
    in_processes: bool

    def _sides(self, present: list[str]) -> tuple[list[str], list[str], list[str]]:
        """The columns that go in, that come out, and that are left alone."""
        inputs = self.inputs or present[:1]
        column_positions(inputs, present, "map")
        outputs, others = self.outputs or inputs, [name for name in present if name not in inputs]
        for name in outputs:
            if name in others:
                raise RuntimeError(f"For 'map', the output column '{name}' is already among the columns {present}.")
        return inputs, outputs, others

    def columns_after(self, present: list[str]) -> list[str]:
        """Outputs take their inputs' places if there are as many, and otherwise come first."""
        inputs, outputs, others = self._sides(present)
        if len(inputs) != len(outputs):
            return outputs + others
        renamed = dict(zip(inputs, outputs, strict=True))
        return [renamed.get(name, name) for name in present]

    def build(self, run: Run, plan: _core.DataPlan, present: list[str]) -> _core.DataPlan:
        inputs, outputs, others = self._sides(present)
        pick = _core.data_pick(column_positions(inputs, present, "map"), column_positions(others, present, "map"))
        merge = _core.data_merge(outputs, column_positions(self.columns_after(present), outputs + others, "map"))
        operations = unpack_compositions(self.operations)
        steps = [native_step(operation) for operation in operations]
        in_python = [position for position, step in enumerate(steps) if step is None]
        if not in_python:
            return run.map_native(plan, [pick, *filter(None, steps), merge], self.workers)
        # All from the first Python operation to the last is one call, so any object may pass between them.
        first, last = in_python[0], in_python[-1] + 1
        function = operations[first] if last == first + 1 else Compose(operations[first:last])
        plan = run.map_native(plan, [pick, *filter(None, steps[:first])], self.workers)
        plan = run.map_python(plan, _core.data_python_function(function), self.workers, self.in_processes)
        return run.map_native(plan, [*filter(None, steps[last:]), merge], self.workers)
