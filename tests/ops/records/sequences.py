"""Alignment losses are checked against sums over every path, and recurrent layers against loops over steps."""

import itertools

import numpy as np
from scipy import special

from sorus import ops

from ..table import Bad, Case, Op, X, indices
from .layers import REDUCTIONS

TARGETS = np.array([[1, 1], [2, 9], [0, 0]])
SPARSE_LABELS = np.array([[0, 0], [0, 1], [1, 0]]), np.array([1, 1, 0], np.int32)


def ctc(log_probs, labels, blank, merges=True):
    """The loss of one sample, and the share of the paths that go through each class at each step."""
    steps, classes = log_probs.shape
    through = np.zeros_like(log_probs)
    total = 0.0
    for path in itertools.product(range(classes), repeat=steps):
        said = [label for label, _ in itertools.groupby(path)] if merges else path
        if [label for label in said if label != blank] == list(labels):
            chance = np.exp(log_probs[range(steps), path].sum())
            through[range(steps), path] += chance
            total += chance
    return -np.log(total), through / total


def ctc_loss(logits, targets, steps, lengths, blank=0, reduction="mean", zero_infinity=False):
    rows = np.split(targets, np.cumsum(lengths)[:-1]) if targets.ndim == 1 else targets
    log_probs = special.log_softmax(logits, 2)
    losses = np.array([ctc(log_probs[: steps[n], n], row[: lengths[n]], blank)[0] for n, row in enumerate(rows)])
    losses = np.where(zero_infinity & np.isinf(losses), 0, losses)
    return REDUCTIONS[reduction](losses / np.maximum(lengths, 1) if reduction == "mean" else losses)


def on_logits(op, logits, *args, **options):
    log_probs = ops.log_softmax(logits, -1)
    return (op(**options)(log_probs, *args) if isinstance(op, type) else op(log_probs, *args, **options))[0]


def sparse_ctc(logits, places, values, steps, preprocess_collapse_repeated=False, ctc_merge_repeated=True):
    losses, gradient = np.zeros(len(steps)), np.zeros_like(logits)
    for n, count in enumerate(steps):
        labels = values[places[:, 0] == n]
        labels = [label for label, _ in itertools.groupby(labels)] if preprocess_collapse_repeated else labels
        log_probs = special.log_softmax(logits[:count, n], 1)
        losses[n], through = ctc(log_probs, labels, logits.shape[2] - 1, ctc_merge_repeated)
        gradient[:count, n] = np.exp(log_probs) - through
    return losses, gradient


def transducer(acts, labels, steps, lengths, blank_label=0):
    chances = special.softmax(acts, -1)
    losses, through = np.zeros(len(acts)), np.zeros_like(acts)
    for n, (frames, count) in enumerate(zip(steps, lengths, strict=True)):
        for emitting in itertools.combinations(range(frames + count - 1), count):
            t, u, moves = 0, 0, []
            for turn in range(frames + count):
                moves.append((n, t, u, labels[n, u] if turn in emitting else blank_label))
                t, u = (t, u + 1) if turn in emitting else (t + 1, u)
            at = tuple(np.transpose(moves))
            losses[n] += chances[at].prod()
            through[at] += chances[at].prod()
    through /= losses[:, None, None, None]
    return -np.log(losses), chances * through.sum(-1, keepdims=True) - through


def greedy(scores, steps, merge_repeated=True):
    paths = [scores[:count, n].argmax(1) for n, count in enumerate(steps)]
    paths = [[label for label, _ in itertools.groupby(path)] if merge_repeated else path for path in paths]
    rows = [[label for label in path if label != scores.shape[2] - 1] for path in paths]
    places = np.int64([(n, k) for n, row in enumerate(rows) for k in range(len(row))]).reshape(-1, 2)
    totals = np.array([[-scores[:count, n].max(1).sum()] for n, count in enumerate(steps)])
    return places, np.int64([*itertools.chain(*rows)]), np.array([len(rows), max(map(len, rows))]), totals


def sparse_words(*words):
    places = [(n, k) for n, word in enumerate(words) for k in range(len(word))]
    return np.array(places), np.array([*"".join(words).encode()]), np.array([len(words), max(map(len, words))])


WORDS = *sparse_words("kitten", "", "flaw", "ab", ""), *sparse_words("sitting", "abc", "lawn", "", "")


def no_repeats(tokens, scores, ngram_size=1):
    for beam in np.ndindex(tokens.shape[:2]):
        said = tokens[beam].tolist()
        grams = [said[start : start + ngram_size] for start in range(len(said) - ngram_size + 1)]
        for token in range(scores.shape[2]):
            if [*said, token][-ngram_size:] in grams:
                scores[beam][token] = -np.inf
    return scores


def banned_as_infinite(op, tokens, scores, **options):
    result = op(**options)(tokens, scores)
    return ops.where(result < -1e4, -np.inf, result)


def confusion(labels, predictions, weights=None, num_classes=0, dtype="int32"):
    counts = np.bincount(labels * num_classes + predictions, weights, num_classes**2)
    return counts.reshape(num_classes, -1).astype(dtype)


def lstm_cell(x, h, c, w, b, forget_bias=1.0):
    i, j, f, o = np.split(np.hstack([x, h]) @ w + b, 4, 1)
    i, j, f, o = special.expit(i), np.tanh(j), special.expit(f + forget_bias), special.expit(o)
    c = f * c + i * j
    return c, o * np.tanh(c), i, j, f, o, np.tanh(c)


def dynamic_rnn(xs, w, b, lengths, h, c, forget_bias=0.0):
    h, c, steps = h[0], c[0], []
    for t, x in enumerate(xs):
        runs = True if lengths is None else t < lengths[:, None]
        next_c, next_h, *gates = lstm_cell(x, h, c, w, b, forget_bias)
        h, c = np.where(runs, next_h, h), np.where(runs, next_c, c)
        steps.append((h * runs, h, c, *(gate * runs for gate in gates)))
    return tuple(map(np.stack, zip(*steps, strict=True)))


def dynamic_gru(xs, w_input, w_hidden, b_input, b_hidden, lengths, h, gate_order="rzh", time_major=True):
    steps = []
    for x in xs if time_major else xs.swapaxes(0, 1):
        own = dict(zip(gate_order, np.split(x @ w_input + (0 if b_input is None else b_input), 3, 1), strict=True))
        old = dict(zip(gate_order, np.split(h @ w_hidden + (0 if b_hidden is None else b_hidden), 3, 1), strict=True))
        z, r = (special.expit(own[gate] + old[gate]) for gate in "zr")
        new = np.tanh(own["h"] + r * old["h"])
        h = (1 - z) * new + z * h
        steps.append((h, h, z, r, new, old["h"]))
    return tuple(np.stack(each, 0 if time_major else 1) for each in zip(*steps, strict=True))


def flat_lstm(xs, h, c, w, input_size, hidden_size, num_layers, has_bias, bidirectional, dropout, proj_size=0):
    supply, directions, width, gates = iter(w.ravel()), 1 + bidirectional, h.shape[2], 4 * hidden_size

    def take(*shape):
        return np.fromiter(supply, float, np.prod(shape)).reshape(shape)

    w_input = [take(gates, input_size if n < directions else directions * width) for n in range(len(h))]
    w_hidden = [take(gates, width) for _ in h]
    projections = [take(proj_size, hidden_size) if proj_size else np.eye(width) for _ in h]
    biases = [take(gates) if has_bias else 0 for _ in h]
    for layer in range(num_layers):
        ys = np.zeros((*xs.shape[:2], directions, width))
        for direction, n in enumerate(range(layer * directions, (layer + 1) * directions)):
            for t in range(len(xs))[:: -1 if direction else 1]:
                i, f, g, o = np.split(xs[t] @ w_input[n].T + h[n] @ w_hidden[n].T + biases[n], 4, 1)
                c[n] = special.expit(f) * c[n] + special.expit(i) * np.tanh(g)
                ys[t, :, direction] = h[n] = special.expit(o) * np.tanh(c[n]) @ projections[n].T
        xs = ys.reshape(*xs.shape[:2], -1)
    return xs, h, c, np.zeros((1, 1)), np.zeros((1, 1))


def small(*shape):
    return X(*shape, low=-1.0, high=1.0)


LAYER = {"input_size": 3, "hidden_size": 2, "dropout": 0.0}
DEEP = {**LAYER, "num_layers": 2, "has_bias": True, "bidirectional": True}
PROJECTED = {**LAYER, "num_layers": 1, "has_bias": False, "bidirectional": False, "proj_size": 1}
OPS = [
    Op(
        "ctc_loss",
        ctc_loss,
        [
            Case(X(4, 3, 3), TARGETS, (4, 3, 2), (2, 1, 0)),
            Case(X(3, 2, 3), np.array([0, 1, 1]), np.array([3, 2]), np.array([2, 1]), 2, "sum"),
            Case(X(2, 3, 3), TARGETS, (2, 2, 0), (2, 1, 0), reduction="none", zero_infinity=True),
        ],
        call=on_logits,
        errors=[
            Bad(IndexError, Case(X(4, 3, 3), TARGETS, (4, 4, 4), (2, 2, 2)), "labels", "9"),
            Bad(IndexError, Case(X(4, 3, 3), TARGETS, (5, 4, 4), (1, 1, 1)), "'input_lengths'", "5"),
            Bad(ValueError, Case(X(4, 3, 3), TARGETS, (4, 4, 4), (1, 1, 1), 3), "'blank'"),
        ],
    ),
    Op(
        "CTCLossV2",
        lambda *args, **options: ctc_loss(*args, reduction="none", **options),
        [Case(X(3, 2, 3), indices(2, 2, 2), (3, 2), (2, 1), blank=2)],
        call=on_logits,
    ),
    Op(
        "CTCLoss",
        sparse_ctc,
        [
            Case(X(4, 2, 3), *SPARSE_LABELS, np.array([4, 2])),
            Case(X(2, 2, 3), *SPARSE_LABELS, np.array([2, 2]), preprocess_collapse_repeated=True),
            Case(X(3, 2, 3), *SPARSE_LABELS, np.array([3, 2]), ctc_merge_repeated=False),
        ],
        ("float32", "float64"),
        errors=[Bad(ValueError, Case(X(2, 2, 3), *SPARSE_LABELS, np.array([1, 2])), "2 labels for 1 steps")],
    ),
    Op(
        "RNNTLoss",
        transducer,
        [Case(X(2, 3, 3, 3), np.array([[0, 2], [2, 7]]), np.array([3, 2]), np.array([2, 1]), blank_label=1)],
    ),
    Op(
        "ctc_greedy_decoder",
        greedy,
        [Case(X(7, 3, 3), np.array([7, 4, 0])), Case(X(7, 2, 3), np.array([7, 4]), merge_repeated=False)],
        also=["CTCGreedyDecoder"],
        differentiable=False,
    ),
    Op(
        "EditDistance",
        lambda *_, normalize=True: np.float32([3 / 7, 1, 0.5, np.inf, 0] if normalize else [3, 3, 2, 2, 0]),
        [Case(*WORDS), Case(*WORDS, normalize=False)],
        differentiable=False,
    ),
    Op(
        "NoRepeatNGram",
        no_repeats,
        [Case(indices(3, 2, 2, 7), X(2, 2, 4), ngram_size=size) for size in (1, 2, 3, 8)],
        differentiable=False,
        call=banned_as_infinite,
    ),
    Op(
        "ConfusionMatrix",
        confusion,
        [
            Case(indices(3, 9), indices(2, 9), num_classes=3),
            Case(indices(3, 9), indices(2, 9), indices(5, 9), num_classes=4, dtype="float32"),
        ],
        differentiable=False,
        errors=[Bad(IndexError, Case(np.array([0]), np.array([2]), num_classes=2), "predictions", "2")],
    ),
    Op("BasicLSTMCell", lstm_cell, [Case(X(2, 3), X(2, 2), X(2, 2), small(5, 8), X(8))]),
    Op(
        "DynamicRNN",
        dynamic_rnn,
        [
            Case(X(3, 2, 3), small(5, 8), X(8), None, X(1, 2, 2), X(1, 2, 2)),
            Case(X(3, 3, 1), small(3, 8), X(8), np.array([3, 1, 0]), X(1, 3, 2), X(1, 3, 2), forget_bias=1.0),
        ],
        errors=[
            Bad(
                NotImplementedError,
                Case(X(1, 1, 1), X(2, 4), X(4), None, X(1, 1, 1), X(1, 1, 1), cell_clip=1.0),
                "cell_clip",
            )
        ],
    ),
    Op(
        "DynamicGRUV2",
        dynamic_gru,
        [
            Case(X(3, 2, 3), small(3, 6), small(2, 6), X(6), X(6), None, X(2, 2)),
            Case(X(2, 3, 1), small(1, 6), small(2, 6), None, None, None, X(2, 2), gate_order="zrh", time_major=False),
        ],
    ),
    Op(
        "LSTM",
        flat_lstm,
        [
            Case(X(3, 2, 3), X(4, 2, 2), X(4, 2, 2), small(208, 1, 1), **DEEP),
            Case(X(3, 2, 3), X(1, 2, 1), X(1, 2, 2), small(34, 1, 1), **PROJECTED),
        ],
        errors=[Bad(ValueError, Case(X(3, 2, 3), X(4, 2, 2), X(4, 2, 2), X(9, 1, 1), **DEEP), "208", "(9, 1, 1)")],
    ),
]
