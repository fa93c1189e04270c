import sorus as ms
from sorus import nn, ops


def trained_weights():
    ms.set_seed(3)
    net = nn.SequentialCell(
        nn.Conv2d(3, 32, 3), nn.BatchNorm2d(32), nn.ReLU(), nn.Conv2d(32, 32, 3), nn.Conv2d(32, 32, 3, 2, group=32),
        nn.Dropout(p=0.2), nn.Flatten(), nn.Dense(32 * 8 * 8, 10),
    )  # fmt: skip
    step = nn.TrainOneStepCell(nn.WithLossCell(net, nn.MSELoss()), nn.Adam(net.trainable_params())).set_train()
    for _ in range(4):
        step(ops.randn(16, 3, 16, 16), ops.randn(16, 10))
    return [parameter.asnumpy().tobytes() for parameter in net.get_parameters()]


def test_the_same_seed_and_thread_count_give_the_same_bits(mode):
    assert trained_weights() == trained_weights()
