"""An error in a tensor's values is found at the flush, but acts as if it had been raised at its line."""

import pytest

import sorus as ms
from sorus import nn, ops

from .helpers import Classifier, assert_same, batch, in_new_thread, random_tensor

X = random_tensor(3, 4)
BAD = ms.Tensor([7])
EACH_KIND_OF_CALL = pytest.mark.parametrize("calls_before", [0, 1, 3], ids=["first", "compiling", "cached"])


@EACH_KIND_OF_CALL
def test_the_error_names_the_line_that_called_the_op(calls_before):
    @ms.jit
    def look_up(indices):
        rows = ops.gather(X * 2, indices, 0)
        return rows + 1

    def run():
        for _ in range(calls_before):
            look_up(ms.Tensor([1]))
        with pytest.raises(IndexError) as raised:
            look_up(BAD)
        assert_same(look_up(ms.Tensor([2])), X[2:] * 2 + 1)
        return str(raised.value)

    message = in_new_thread(run)
    line = look_up.__wrapped__.__code__.co_firstlineno + 2
    for fragment in ("For 'gather'", " 7 ", f'File "{__file__}", line {line}', "rows = ops.gather(X * 2, indices, 0)"):
        assert fragment in message


@EACH_KIND_OF_CALL
@pytest.mark.parametrize("optimizer", [nn.Adam, nn.SGD, nn.AdamWeightDecay])
def test_a_bad_label_leaves_training_as_eager_mode_does(calls_before, optimizer):
    def states(wrap):
        network = Classifier()
        cell = nn.TrainOneStepCell(network, optimizer(network.trainable_params(), learning_rate=0.01))
        step, seen = wrap(lambda *inputs: cell(*inputs)), []
        for number in range(calls_before + 3):
            if number == calls_before:
                with pytest.raises(IndexError, match="17"):
                    step(*batch(number, label=17))
            else:
                seen.append(step(*batch(number)))
            seen += [weight.copy() for weight in cell.get_parameters()]
        return seen

    assert_same(in_new_thread(states, ms.jit), states(lambda function: function))


@pytest.mark.parametrize(
    "write",
    [
        lambda p: ops.assign(p, p * 3),
        lambda p: p[0].fill_(9),
        lambda p: p.set_data(p * 3),
        lambda p: (p.add_(5), p.set_data(p * 3)),
    ],
)
@pytest.mark.parametrize("is_shared", [False, True])
def test_writes_before_the_failure_stay_and_later_ones_do_not(write, is_shared):
    weight = ms.Parameter(ms.Tensor([0.0, 0.0]), name="weight")
    array = weight.asnumpy() if is_shared else None

    @ms.jit
    def fail():
        weight.add_(1)
        X[BAD]
        write(weight)

    for call in (1, 2, 3):
        with pytest.raises(IndexError):
            fail()
        assert weight.tolist() == [call, call]
        assert array is None or array.tolist() == [call, call]


def test_a_value_that_depends_on_the_failed_op_raises_when_used():
    kept = []
    with pytest.raises(IndexError):
        ms.jit(lambda: kept.extend([X + 1, X[BAD] + 1, X + 2]))()
    before, dependent, independent = kept
    assert_same([before, independent], [X + 1, X + 2])
    for use in (lambda x: x.asnumpy(), lambda x: x * 2, ms.jit(lambda x: x * 2)):
        with pytest.raises(IndexError, match="7"):
            use(dependent)


def test_the_earlier_of_two_mistakes_is_raised():
    with pytest.raises(IndexError, match=" 7 "):
        ms.jit(lambda: (X[BAD], X[BAD + 1]))()
    with pytest.raises(IndexError, match=" 7 "):
        ms.jit(lambda: (X[BAD], {}["missing"]))()


def test_a_try_catches_the_error_if_it_holds_the_flush():
    @ms.jit
    def first_or_zero(indices):
        try:
            found = X[indices, 0].item()
        except IndexError:
            found = 0.0
        return X + found

    for _ in range(3):
        assert_same(first_or_zero(BAD), X)
        assert_same(first_or_zero(ms.Tensor([1])), X + X[1, 0])
