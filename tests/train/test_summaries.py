import io
import struct
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sorus as ms
from sorus import Tensor, nn, ops

KINDS = {2: "scalar", 4: "image", 5: "histogram", 8: "tensor"}


def varint(stream):
    byte = stream.read(1)[0]
    return byte if byte < 128 else byte - 128 + (varint(stream) << 7)


def fields(message):
    stream, found = io.BytesIO(message), defaultdict(list)
    while stream.tell() < len(message):
        number, kind = divmod(varint(stream), 8)
        if kind in (1, 5):
            found[number] += struct.unpack("<d", stream.read(8)) if kind == 1 else struct.unpack("<f", stream.read(4))
        else:
            found[number].append(varint(stream) if kind == 0 else stream.read(varint(stream)))
    return found


def decoded(kind, value):
    if kind == "scalar":
        return value
    parts = fields(value)
    if kind == "image":
        return np.asarray(Image.open(io.BytesIO(parts[4][0])))
    if kind == "histogram":
        return [parts[number][0] for number in range(1, 6)], np.frombuffer(parts[6][0]), np.frombuffer(parts[7][0])
    if parts[8]:
        return parts[8][0].decode()
    shape = [fields(axis)[1][0] for axis in fields(parts[2][0])[2]]
    return np.frombuffer(parts[4][0], {1: "f4", 2: "f8", 9: "i8"}[parts[1][0]]).reshape(shape)


def checksum(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)


def read(folder):
    """Gives {tag: {step: value}}."""
    found = defaultdict(dict)
    for path in Path(folder).glob("*tfevents*"):
        stream, events = io.BytesIO(path.read_bytes()), []
        while header := stream.read(8):
            assert stream.read(4) == checksum(header)
            event = stream.read(*struct.unpack("<Q", header))
            assert stream.read(4) == checksum(event)
            events.append(fields(event))
        assert events[0][3] == [b"brain.Event:2"]
        for event in events[1:]:
            for value in map(fields, fields(event[5][0])[1]):
                (number,) = KINDS.keys() & value.keys()
                found[value[1][0].decode()][event[2][0]] = decoded(KINDS[number], value[number][0])
    return dict(found)


def test_every_kind_of_value_is_read_back(tmp_path):
    images = np.random.default_rng(0).integers(256, size=(9, 3, 2, 4))
    images[0, 0, 0, :2] = 0, 255
    with ms.SummaryRecord(tmp_path, network=nn.Dense(2, 3), export_options={"tensor_format": "npy"}) as record:
        record.add_value("scalar", "loss", Tensor([1.5], ms.bfloat16))
        record.add_value("tensor", "../t", Tensor([[1, 2, 3], [4, 5, 6]]).T)
        record.add_value("histogram", "h", Tensor([0, 0, 3, np.nan, np.inf]))
        record.add_value("histogram", "loss", Tensor([1e30, 1e30]))
        record.add_value("image", "rgb", Tensor(images))
        record.add_value("image", "unit", Tensor([[[[0, 0.5]]]]))
        record.add_value("image", "signed", Tensor([[[[-3.0, 1.0]]]]))
        ops.ImageSummary()("features", ops.ones((1, 5, 2, 2)))
        assert record.record(300)
        found = {tag: steps[300] for tag, steps in read(tmp_path).items()}
    assert found["loss"] == 1.5
    assert found["../t"].tolist() == [[1, 4], [2, 5], [3, 6]]
    np.testing.assert_array_equal(np.load(*tmp_path.glob("export_*/tensor/*_300.npy")), found["../t"])
    totals, limits, counts = found["h"]
    assert (totals, limits[-1], counts[0], counts[-1], counts.sum()) == ([0, 3, 3, 3, 9], 3, 2, 1, 3)
    assert found["loss/histogram"][2].tolist() == [2]
    assert found["rgb"].shape == (4, 32, 3)
    np.testing.assert_array_equal(found["rgb"][2:, :4], images[8].transpose(1, 2, 0))
    assert (found["unit"][0, :, 0].tolist(), found["signed"][0, :, 0].tolist()) == ([0, 128], [0, 255])
    assert "features" not in found
    assert "Dense" in found["graph"]
    assert not record.record(301)


@pytest.mark.parametrize("wrap", [lambda function: function, ms.jit], ids=["eager", "graph"])
def test_the_ops_record_the_values_that_they_were_called_with(tmp_path, wrap):
    weight = ms.Parameter(Tensor([1.0, 2.0]))

    def loss(x):
        ops.TensorSummary()("weight", weight)
        ops.HistogramSummary()("spread", weight)
        ops.ImageSummary()("picture", x.reshape(1, 1, 1, 2))
        total = (weight * x).sum()
        ops.ScalarSummary()("total", total)
        return total

    @wrap
    def step(x):
        ops.assign_sub(weight, ms.grad(loss, None, weight)(x))

    with ms.SummaryRecord(tmp_path) as record:
        for number in range(4):
            step(ops.ones(2))
            record.record(number)
        record.set_mode("eval")
        assert len(ms.explain(step)(ops.ones(2)).segments) == 1
        record.record(4)
    found = read(tmp_path)
    assert found["total"] == {0: 3, 1: 1, 2: -1, 3: -3}
    assert [each.tolist() for each in found["weight"].values()] == [[1, 2], [0, 1], [-1, 0], [-2, -1]]
    assert list(found["spread"]) == list(found["picture"]) == [0, 1, 2, 3]


def test_under_vmap_the_last_example_is_recorded(tmp_path):
    def double(x):
        ops.ScalarSummary()("total", x.sum())
        return x * 2

    with ms.SummaryRecord(tmp_path) as record:
        assert ms.vmap(double)(Tensor([[1.0, 2.0], [3.0, 4.0]])).tolist() == [[2, 4], [6, 8]]
        record.record(1)
    assert read(tmp_path) == {"total": {1: 7}}


def test_a_file_stays_within_its_limit(tmp_path):
    quiet, strict = (ms.SummaryRecord(tmp_path, max_file_size=200, raise_exception=raises) for raises in (False, True))
    with quiet, strict:
        ops.TensorSummary()("big", ops.ones(100))
        assert not quiet.record(1)
        with pytest.raises(RuntimeError, match="'max_file_size' of 200"):
            strict.record(1)
    assert quiet.log_dir != strict.log_dir
    assert read(tmp_path) == {}


def training():
    ms.set_seed(0)
    rng = np.random.default_rng(0)
    rows = (rng.random((12, 1, 2, 2), np.float32), rng.integers(2, size=12, dtype=np.int32))
    net = nn.SequentialCell(nn.Flatten(), nn.Dense(4, 2))
    metrics = {"loss": nn.Loss()}
    model = ms.Model(net, nn.CrossEntropyLoss(), nn.SGD(net.trainable_params(), 0.5), metrics)
    return model, net, ms.dataset.NumpySlicesDataset(rows, shuffle=False).batch(4), metrics


def test_the_collector_follows_training_and_evaluation(tmp_path):
    model, _, data, _ = training()
    losses = []
    keep = ms.train.LambdaCallback(on_train_step_end=lambda run: losses.append(run.original_args().net_outputs.item()))
    collector = ms.SummaryCollector(tmp_path, 2, custom_lineage_data={"run": "first"})
    model.fit(2, data, data, callbacks=[collector, keep])
    score = model.eval(data, [collector])["loss"]
    found = read(tmp_path)
    assert found["loss/auto"] == {step: losses[step - 1] for step in (1, 2, 4, 6)}
    assert list(found["input_data/auto"]) == list(found["1.weight/auto"]) == [1, 2, 4, 6]
    assert sorted(found["eval/loss"]) == [3, 6]
    assert found["eval/loss"][6] == pytest.approx(score)
    assert "run: first" in found["custom_lineage_data"][1]
    assert "BatchDataset" in found["dataset_graph"][1]
    assert "optimizer: SGD" in found["train_lineage"][6]


def test_the_collector_keeps_to_what_is_asked(tmp_path):
    model, _, data, _ = training()
    wanted = {"collect_metric": True, "histogram_regular": ".*bias"}
    model.train(1, data, ms.SummaryCollector(tmp_path, collect_specified_data=wanted, keep_default_action=False))
    assert set(read(tmp_path)) == {"loss/auto", "1.bias/auto"}


def test_a_landscape_passes_through_the_final_weights(tmp_path):
    model, _, data, _ = training()
    wanted = {"collect_landscape": {"landscape_size": 3, "unit": "epoch", "intervals": [[1, 2, 3]]}}
    model.train(3, data, ms.SummaryCollector(tmp_path, collect_specified_data=wanted))
    landscape = ms.SummaryLandscape(tmp_path)
    landscape.gen_landscapes_with_multi_process(training, output=tmp_path / "maps")
    found = read(tmp_path / "maps")
    assert found["landscape/result/z"][3][1, 1] == pytest.approx(model.eval(data)["loss"])
    assert np.ptp(found["landscape/result/z"][3]) > 0
    weights = [ms.load_checkpoint(str(tmp_path / f"ckpt_dir/epoch_{epoch}.ckpt")).values() for epoch in (1, 3)]
    travelled = sum((a - b).square().sum() for a, b in zip(*weights, strict=True)).sqrt().item()
    assert np.linalg.norm(found["landscape/epoch_1_to_3/path"][3][0]) == pytest.approx(travelled, rel=1e-5)
    with pytest.raises(ValueError, match=r"epochs \[4\]"):
        landscape.gen_landscapes_with_multi_process(training, {"intervals": [[2, 3, 4]]})
    landscape.clean_ckpt()
    assert not (tmp_path / "ckpt_dir").exists()


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda _: ops.ScalarSummary()("s", ops.ones((2, 2))), ValueError, r"For 'ScalarSummary'.*\(2, 2\)"),
        (lambda _: ops.ScalarSummary()("s", 1.0), TypeError, "Tensor"),
        (lambda _: ops.HistogramSummary()("h", ops.ones(2, ms.complex64)), TypeError, "must be real"),
        (lambda _: ops.TensorSummary()("", ops.ones(2)), ValueError, "'name'"),
        (lambda _: ops.ImageSummary()("i", ops.ones((4, 4, 3))), ValueError, r"\(4, 4, 3\)"),
        (lambda _: ms.SummaryRecord(__file__), NotADirectoryError, "is a file"),
        (lambda d: ms.SummaryRecord(d, "../up"), ValueError, "'file_prefix'"),
        (lambda d: ms.SummaryRecord(d, export_options={"tensor_format": "csv"}), ValueError, "'csv'"),
        (lambda d: ms.SummaryRecord(d).add_value("audio", "a", ops.ones(2)), ValueError, "'audio'"),
        (lambda d: ms.SummaryRecord(d).record(1.5), TypeError, "'step'"),
        (lambda d: ms.SummaryCollector(d, 0), ValueError, "'collect_freq'"),
        (lambda d: ms.SummaryCollector(d, collect_specified_data={"loss": True}), ValueError, "'loss'"),
        (lambda d: ms.SummaryCollector(d, collect_specified_data={"histogram_regular": "*"}), ValueError, "regular"),
        (lambda d: ms.SummaryLandscape(d).gen_landscapes_with_multi_process(training), FileNotFoundError, "Train"),
    ],
)
def test_mistakes_are_explained(tmp_path, call, kind, words):
    with pytest.raises(kind, match=words):
        call(tmp_path)
