"""A model that fits a plane to six points, in three steps an epoch."""

import numpy as np

import sorus.dataset as ds
from sorus import nn
from sorus.train import Model

X = np.arange(12, dtype=np.float32).reshape(6, 2) / 10
Y = X.sum(1, keepdims=True)


def rows():
    return ds.NumpySlicesDataset({"x": X, "y": Y}, shuffle=False).batch(2)


def line_model(rate=0.1, **options):
    net = nn.Dense(2, 1, "ones", "ones")
    return Model(net, nn.MSELoss(), nn.Momentum(net.trainable_params(), rate, 0.5), **options)
