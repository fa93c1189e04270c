"""The classes that describe pipelines."""

from sorus._compat.missing import missing_names
from sorus.dataset.engine._sources import MappableDataset, SourceDataset
from sorus.dataset.engine.datasets import (
    BatchDataset,
    Dataset,
    MapDataset,
    RepeatDataset,
    ShuffleDataset,
    SkipDataset,
    TakeDataset,
)
from sorus.dataset.engine.datasets_user_defined import GeneratorDataset, NumpySlicesDataset
from sorus.dataset.engine.datasets_vision import FashionMnistDataset, MnistDataset

__all__ = [
    "BatchDataset", "Dataset", "FashionMnistDataset", "GeneratorDataset", "MapDataset", "MappableDataset",
    "MnistDataset", "NumpySlicesDataset", "RepeatDataset", "ShuffleDataset", "SkipDataset", "SourceDataset",
    "TakeDataset",
]  # fmt: skip
__getattr__ = missing_names(__name__)
