"""Data pipelines: described in Python, and run by native threads."""

from sorus._compat.missing import missing_names
from sorus.dataset import config, engine, transforms, vision
from sorus.dataset.config import get_num_parallel_workers, get_seed, set_seed
from sorus.dataset.engine import (
    BatchDataset,
    Dataset,
    FashionMnistDataset,
    GeneratorDataset,
    MapDataset,
    MappableDataset,
    MnistDataset,
    NumpySlicesDataset,
    RepeatDataset,
    ShuffleDataset,
    SkipDataset,
    SourceDataset,
    TakeDataset,
)

__all__ = [
    "BatchDataset", "Dataset", "FashionMnistDataset", "GeneratorDataset", "MapDataset", "MappableDataset",
    "MnistDataset", "NumpySlicesDataset", "RepeatDataset", "ShuffleDataset", "SkipDataset", "SourceDataset",
    "TakeDataset", "config", "engine", "get_num_parallel_workers", "get_seed", "set_seed", "transforms", "vision",
]  # fmt: skip
__getattr__ = missing_names(__name__)
