"""Layers and containers."""

from typing import TYPE_CHECKING

from sorus._compat.missing import missing_names
from sorus.nn.layer import (
    activation,
    attention,
    basic,
    combined,
    container,
    conv,
    dense,
    embedding,
    image,
    math,
    normalization,
    padding,
    pooling,
    recurrent,
    resizing,
    rnn_cells,
    transformer,
    uneven_pooling,
)
from sorus.nn.layer.activation import *  # noqa: F403
from sorus.nn.layer.attention import *  # noqa: F403
from sorus.nn.layer.basic import *  # noqa: F403
from sorus.nn.layer.combined import *  # noqa: F403
from sorus.nn.layer.container import *  # noqa: F403
from sorus.nn.layer.conv import *  # noqa: F403
from sorus.nn.layer.dense import *  # noqa: F403
from sorus.nn.layer.embedding import *  # noqa: F403
from sorus.nn.layer.image import *  # noqa: F403
from sorus.nn.layer.math import *  # noqa: F403
from sorus.nn.layer.normalization import *  # noqa: F403
from sorus.nn.layer.padding import *  # noqa: F403
from sorus.nn.layer.pooling import *  # noqa: F403
from sorus.nn.layer.recurrent import *  # noqa: F403
from sorus.nn.layer.resizing import *  # noqa: F403
from sorus.nn.layer.rnn_cells import *  # noqa: F403
from sorus.nn.layer.transformer import *  # noqa: F403
from sorus.nn.layer.uneven_pooling import *  # noqa: F403

if not TYPE_CHECKING:  # type checkers follow the star imports, but cannot read a computed list
    __all__ = [
        *activation.__all__,
        *attention.__all__,
        *basic.__all__,
        *container.__all__,
        *conv.__all__,
        *combined.__all__,
        *dense.__all__,
        *embedding.__all__,
        *math.__all__,
        *transformer.__all__,
        *normalization.__all__,
        *image.__all__,
        *padding.__all__,
        *pooling.__all__,
        *recurrent.__all__,
        *resizing.__all__,
        *rnn_cells.__all__,
        *uneven_pooling.__all__,
    ]
__getattr__ = missing_names(__name__)
