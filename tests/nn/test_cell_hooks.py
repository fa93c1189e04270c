import pytest

import sorus as ms
from sorus import Parameter, Tensor, nn


class Product(nn.Cell):
    def construct(self, a, factor, b):
        return a * b * factor


def test_backward_hooks_see_and_replace_gradients():
    cell, seen = Product(), []
    gradient = ms.grad(lambda a, b: cell(a, 2, b), (0, 1))

    def after(hooked, grad_input, grad_output):
        seen.append((hooked, [g.item() for g in grad_input], [g.item() for g in grad_output]))
        return grad_input[0] + 1, grad_input[1]

    with cell.register_backward_pre_hook(lambda _, grads: grads[0] * 10), cell.register_backward_hook(after):
        assert [g.item() for g in gradient(Tensor(2.0), Tensor(3.0))] == [61, 40]
    assert seen == [(cell, [60, 40], [10])]
    assert [g.item() for g in gradient(Tensor(2.0), Tensor(3.0))] == [6, 4]
    cell.register_backward_hook(lambda _, grads, __: grads[:1])
    with pytest.raises(TypeError, match="2 gradients"):
        gradient(Tensor(2.0), Tensor(3.0))


def test_the_first_layers_backward_hook_runs():
    net, seen = nn.Dense(1, 1, "ones", "zeros"), []
    net.register_backward_hook(lambda _, __, grad_output: seen.append(grad_output[0].item()))
    assert ms.grad(net, None, net.weight)(Tensor([[5.0]])).item() == 5
    assert seen == [1]


class Counting(nn.Cell):
    def __init__(self):
        super().__init__()
        self.weight, self.count = Parameter(Tensor([1.0])), 0

    def get_extra_state(self):
        return self.count

    def set_extra_state(self, state):
        self.count = state


def test_state_dict_hooks_and_extra_state():
    source, target = nn.CellList([Counting()]), nn.CellList([Counting()])
    source[0].register_state_dict_pre_hook(lambda cell, prefix, keep_vars: setattr(cell, "count", 7))
    source[0].register_state_dict_post_hook(
        lambda cell, state, prefix, _: state.update({prefix + "old": Tensor([4.0])})
    )
    state = source.state_dict()
    assert list(state) == ["0.weight", "0._extra_state", "0.old"]
    with pytest.raises(RuntimeError, match=r"nothing was loaded(.|\n)*0\.old"):
        target.load_state_dict(state)
    with target.register_load_state_dict_post_hook(lambda cell, keys: keys.unexpected_keys.clear()):
        target.load_state_dict(state)
    assert target[0].count == 7
    target[0].register_load_state_dict_pre_hook(lambda _, s, at, *rest: s.update({at + "weight": s.pop(at + "old")}))
    target.load_state_dict(state)
    assert target[0].weight.item() == 4
    assert "0.old" in state


def test_to_converts_floating_state_in_place():
    net = nn.Dense(2, 2)
    net.register_buffer("steps", Tensor([1]))
    net.register_buffer("mean", Tensor([1.0]))
    weight = net.weight
    assert net.to("CPU").to(ms.float16).weight is weight
    assert (weight.dtype, net.mean.dtype, net.steps.dtype) == (ms.float16, ms.float16, ms.int64)
    assert net.to(Tensor(1.0)).to_empty().mean.dtype == ms.float32
    with pytest.raises(TypeError, match="Int32"):
        net.to(ms.int32)


def test_names_scopes_and_compiling():
    net = nn.SequentialCell(nn.SequentialCell(nn.Dense(2, 2)))
    net.generate_scope()
    net.update_cell_prefix()
    assert (net[0][0].get_scope(), net[0][0].param_prefix) == ("Default/0-SequentialCell/0-Dense", "0.0")
    net[0][0].bias.name = "0.0.weight"
    with pytest.raises(ValueError, match="both named"):
        net.check_names()
    net.check_names_and_refresh_name()
    assert list(net.parameters_dict()) == ["0.0.weight", "0.0.bias"]
    with pytest.raises(ValueError, match="do not fit"):
        net.compile(1, 2)


def test_a_parameter_hook_changes_what_construct_reads():
    net = nn.SequentialCell(nn.Dense(1, 1, "ones", "ones"))
    net.register_parameter_forward_hook([{"params": [net[0].weight], "hook": lambda weight: weight * 10}])
    output, gradient = ms.value_and_grad(net, None, net[0].weight)(Tensor([[3.0]]))
    assert (output.item(), gradient.item(), net[0].weight.item()) == (31, 30, 1)
