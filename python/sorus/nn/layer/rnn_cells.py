"""Single steps of the recurrent layers."""

from typing import Any

from sorus import _core
from sorus._compat.missing import missing_names
from sorus.common.dtype import Type, float32
from sorus.common.initializer import Uniform, initializer
from sorus.common.tensor import Tensor
from sorus.nn._checks import choice, whole_number
from sorus.nn.layer._recurrence import NONLINEARITIES, Elman, Gated, LongShortTerm, Recurrence

__all__ = ["GRUCell", "LSTMCell", "RNNCell"]


class RNNCellBase(Recurrence):
    """The parameters of one step with `num_chunks` gates: `weight_ih`, `weight_hh`, `bias_ih` and `bias_hh`."""

    def __init__(
        self, input_size: int, hidden_size: int, has_bias: bool, num_chunks: int, dtype: Type = float32
    ) -> None:
        super().__init__(input_size, hidden_size, has_bias)
        self._gate_count = whole_number(num_chunks, "num_chunks")
        self._add_parameters({"": self.input_size}, dtype)
        if not has_bias:
            self.bias_ih = self.bias_hh = None

    def reset_parameters(self) -> None:
        """Draws every parameter anew, uniform within 1 / sqrt(hidden_size)."""
        for parameter in self.get_parameters():
            parameter.set_data(initializer(Uniform(self.hidden_size**-0.5), parameter.shape, parameter.dtype))


class _Step(RNNCellBase):
    def __init__(self, input_size: int, hidden_size: int, has_bias: bool = True, dtype: Type = float32) -> None:
        super().__init__(input_size, hidden_size, has_bias, self._gate_count, dtype)

    def _step(self, x: Tensor, hx: Any) -> list[Tensor]:
        """A state of one row serves the whole batch."""
        self._check_input(x, "batch")
        shape = (x.shape[0], self.hidden_size)
        given = self._given_states(hx, shape, (1, self.hidden_size))
        first = [state if state.shape == shape else _core.broadcast_to(state, shape) for state in given]
        return [_core.reshape(state, shape) for state in self._run("", x[None], first)]


class RNNCell(Elman, _Step):
    """One step of `RNN`, from an input (batch, input_size) and a state (batch, hidden_size) to the next state."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        has_bias: bool = True,
        nonlinearity: str = "tanh",
        dtype: Type = float32,
    ) -> None:
        super().__init__(input_size, hidden_size, has_bias, dtype)
        self.nonlinearity = choice(nonlinearity, "nonlinearity", NONLINEARITIES)

    def construct(self, x: Tensor, hx: Tensor) -> Tensor:
        return self._step(x, hx)[0]


class GRUCell(Gated, _Step):
    """One step of `GRU`, from an input (batch, input_size) and a state (batch, hidden_size) to the next state."""

    def construct(self, x: Tensor, hx: Tensor) -> Tensor:
        return self._step(x, hx)[0]


class LSTMCell(LongShortTerm, _Step):
    """One step of `LSTM`, from an input (batch, input_size) and `(h, c)`, each (batch, hidden_size), to the next."""

    def construct(self, x: Tensor, hx: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        hidden, cell = self._step(x, hx)
        return hidden, cell


__getattr__ = missing_names(__name__)
