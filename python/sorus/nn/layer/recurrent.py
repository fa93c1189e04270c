"""Recurrent layers."""

import math
from typing import Any

from sorus import _core
from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.common.dtype import Type, float32, int32, int64
from sorus.common.initializer import Uniform, initializer
from sorus.common.parameter import Parameter
from sorus.common.tensor import Tensor
from sorus.nn._checks import flag, rank_error, real_number, whole_number
from sorus.nn.cell import Cell
from sorus.nn.layer.basic import Dropout

__all__ = ["LSTM"]


class _Steps:
    """Which steps of a (steps, batch, features) tensor belong to its sequences: all, or the first `lengths`."""

    def __init__(self, steps: int, batch: int, lengths: Tensor | None) -> None:
        self._lengths = lengths
        if lengths is None:
            return
        if not isinstance(lengths, Tensor) or lengths.dtype not in (int32, int64):
            found = lengths.dtype if isinstance(lengths, Tensor) else type(lengths).__name__
            raise error(TypeError, f"the 'seq_length' must be a Tensor of int32 or int64, but got {found}.")
        if lengths.shape != (batch,):
            raise error(ValueError, f"the 'seq_length' must have the shape {(batch,)}, but got {lengths.shape}.")
        if _core.item(_core.any((lengths < 0) | (lengths > steps), None, False)):
            raise error(ValueError, f"each 'seq_length' must be in [0, {steps}], but got {lengths}.")
        position = _core.arange(0, steps, 1, lengths.dtype)[:, None]
        self._sequence = _core.arange(0, batch, 1, lengths.dtype)
        self._within = (position < lengths)[:, :, None]
        self._mirrored = _core.select(position < lengths, lengths - 1 - position, position)

    def reverse(self, x: Tensor) -> Tensor:
        """Turns each sequence round, and leaves its padding at the end."""
        return _core.flip(x, 0) if self._lengths is None else _core.gather(x, (self._mirrored, self._sequence), 0)

    def clear_padding(self, x: Tensor) -> Tensor:
        return x if self._lengths is None else _core.select(self._within, x, 0)

    def last(self, states: Tensor, first: Tensor) -> Tensor:
        """The state in which each sequence ends. An empty one stays in `first`."""
        if self._lengths is None:
            return states[-1]
        final = _core.gather(states, (self._lengths - 1, self._sequence), 0)
        return _core.select((self._lengths > 0)[:, None], final, first)


class LSTM(Cell):
    """Stacked long short-term memory. A call gives `output, (h_n, c_n)`.

    The weights hold the gates in the order input, forget, cell, output, and start uniform within
    1 / sqrt(hidden_size). `dropout` acts between layers. Past a sequence's `seq_length`, the output is zero and the
    states stay as they were. It computes in the input's dtype.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        has_bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        dtype: Type = float32,
    ) -> None:
        super().__init__()
        self.input_size = whole_number(input_size, "input_size")
        self.hidden_size = whole_number(hidden_size, "hidden_size")
        self.num_layers = whole_number(num_layers, "num_layers")
        self.has_bias = flag(has_bias, "has_bias")
        self.batch_first = flag(batch_first, "batch_first")
        self.dropout = real_number(dropout, "dropout", "[0, 1)")
        self.bidirectional = flag(bidirectional, "bidirectional")
        self.dropout_op = Dropout(p=self.dropout)
        self._directions = ("", "_reverse") if bidirectional else ("",)

        start = Uniform(1 / math.sqrt(hidden_size))
        for kind in ("weight_ih", "weight_hh", *(("bias_ih", "bias_hh") if has_bias else ())):
            for layer in range(num_layers):
                inputs = hidden_size * len(self._directions) if layer else input_size
                columns = {"weight_ih": (inputs,), "weight_hh": (hidden_size,)}.get(kind, ())
                for direction in self._directions:
                    name = f"{kind}_l{layer}{direction}"
                    setattr(self, name, Parameter(initializer(start, (4 * hidden_size, *columns), dtype), name))

    def construct(
        self, x: Tensor, hx: tuple[Tensor, Tensor] | None = None, seq_length: Tensor | None = None
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        if not isinstance(x, Tensor):
            raise error(TypeError, f"the input must be a Tensor, but got {type(x).__name__}.")
        if x.ndim != 3 or x.shape[2] != self.input_size:
            raise rank_error(x.shape, f"({'batch, steps' if self.batch_first else 'steps, batch'}, {self.input_size})")
        if not x.is_floating_point():
            raise error(TypeError, f"the input must be of a floating-point dtype, but got {x.dtype}.")
        if self.batch_first:
            x = _core.swap_axes(x, 0, 1)
        first_hidden, first_cell = self._first_states(hx, x)
        steps = _Steps(x.shape[0], x.shape[1], seq_length)
        x = steps.clear_padding(x)  # a NaN there would otherwise reach the weights' gradients

        last_hidden: list[Tensor] = []
        last_cell: list[Tensor] = []
        for layer in range(self.num_layers):
            if layer:
                x = self.dropout_op(x)
            outputs = []
            for direction in self._directions:
                h0, c0 = first_hidden[len(last_hidden)], first_cell[len(last_cell)]
                hidden, cells = self._run(f"l{layer}{direction}", steps.reverse(x) if direction else x, h0, c0)
                last_hidden.append(steps.last(hidden, h0))
                last_cell.append(steps.last(cells, c0))
                outputs.append(steps.reverse(hidden) if direction else hidden)
            x = _core.concat(outputs, 2) if self.bidirectional else outputs[0]
        x = steps.clear_padding(x)
        if self.batch_first:
            x = _core.swap_axes(x, 0, 1)
        return x, (_core.stack(last_hidden, 0), _core.stack(last_cell, 0))

    def _first_states(self, hx: Any, x: Tensor) -> tuple[Tensor, Tensor]:
        shape = (self.num_layers * len(self._directions), x.shape[1], self.hidden_size)
        if hx is None:
            zeros = _core.full(shape, 0, x.dtype)
            return zeros, zeros
        if not (isinstance(hx, (tuple, list)) and len(hx) == 2 and all(isinstance(state, Tensor) for state in hx)):
            found = [type(state).__name__ for state in hx] if isinstance(hx, (tuple, list)) else type(hx).__name__
            raise error(TypeError, f"the 'hx' must be a pair of Tensors (h_0, c_0), but got {found}.")
        if hx[0].shape != shape or hx[1].shape != shape:
            raise error(
                ValueError, f"both states in 'hx' must have the shape {shape}, but got {hx[0].shape} and {hx[1].shape}."
            )
        return hx[0], hx[1]

    def _run(self, suffix: str, x: Tensor, h0: Tensor, c0: Tensor) -> tuple[Tensor, Tensor]:
        """One direction of one layer. Gives the hidden state and the cell at every step."""

        def parameter(kind: str) -> Tensor:
            return _core.cast(getattr(self, f"{kind}_{suffix}"), x.dtype)

        bias = parameter("bias_ih") + parameter("bias_hh") if self.has_bias else None
        return _core.lstm(_core.linear(x, parameter("weight_ih"), bias), parameter("weight_hh"), h0, c0)


__getattr__ = missing_names(__name__)
