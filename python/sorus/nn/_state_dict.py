"""A Cell's parameters and buffers as one mapping, keyed by attribute path."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from sorus import _core
from sorus._errors import error
from sorus.common.parameter import Parameter
from sorus.common.tensor import Tensor

if TYPE_CHECKING:
    from sorus.nn.cell import Cell


class IncompatibleKeys(NamedTuple):
    """What `load_state_dict` could not match."""

    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if not self.missing_keys and not self.unexpected_keys:
            return "<All keys matched successfully>"
        return f"_IncompatibleKeys(missing_keys={self.missing_keys}, unexpected_keys={self.unexpected_keys})"


def state_entries(cell: "Cell", prefix: str) -> Iterator[tuple[str, Tensor]]:
    """Yields a shared tensor once for each path to it."""
    for name, tensor in (*cell._params.items(), *cell._buffers.items()):
        if tensor is not None and name not in cell._transient_buffers:
            yield prefix + name, tensor
    for name, child in cell._cells.items():
        if child is not None:
            yield from state_entries(child, f"{prefix}{name}.")


def load_state(cell: "Cell", state: Mapping[str, Any], strict: bool) -> IncompatibleKeys:
    """Checks every entry, and only then writes."""
    if not isinstance(state, Mapping):
        raise error(TypeError, f"the 'state_dict' must be a mapping, but got {type(state).__name__}.")
    targets = dict(state_entries(cell, ""))
    keys = IncompatibleKeys([key for key in targets if key not in state], [key for key in state if key not in targets])
    matched = {key: target for key, target in targets.items() if key in state}

    problems = []
    if strict and keys.missing_keys:
        problems.append(f"Missing key(s) in state_dict: {keys.missing_keys}")
    if strict and keys.unexpected_keys:
        problems.append(f"Unexpected key(s) in state_dict: {keys.unexpected_keys}")
    for key, target in matched.items():
        if not isinstance(state[key], Tensor):
            problems.append(f"'{key}' must be a Tensor, but is a {type(state[key]).__name__}")
        elif state[key].shape != target.shape:
            problems.append(f"size mismatch for {key}: {state[key].shape} is given, and the cell has {target.shape}")
    if problems:
        raise error(RuntimeError, "the state_dict does not fit, so nothing was loaded:\n  " + "\n  ".join(problems))

    for key, target in matched.items():
        if isinstance(target, Parameter):
            target.set_data(state[key])
        else:
            _core.assign(target, state[key])
    return keys
