"""The classes that describe pipelines."""

from sorus._compat.missing import missing_names
from sorus.dataset.engine._sources import MappableDataset, SourceDataset
from sorus.dataset.engine.cache_client import DatasetCache
from sorus.dataset.engine.datasets import (
    AudioBaseDataset,
    BatchDataset,
    BatchInfo,
    BucketBatchByLengthDataset,
    ConcatDataset,
    Dataset,
    FilterDataset,
    MapDataset,
    PaddedBatchDataset,
    ProjectDataset,
    RenameDataset,
    RepeatDataset,
    ShuffleDataset,
    SkipDataset,
    SyncWaitDataset,
    TakeDataset,
    TextBaseDataset,
    TransferDataset,
    UnionBaseDataset,
    VisionBaseDataset,
    ZipDataset,
)
from sorus.dataset.engine.datasets import zip_datasets as zip
from sorus.dataset.engine.datasets_mindrecord import MindDataset, OBSMindDataset
from sorus.dataset.engine.datasets_user_defined import GeneratorDataset, NumpySlicesDataset
from sorus.dataset.engine.datasets_vision import FashionMnistDataset, MnistDataset
from sorus.dataset.engine.samplers import (
    BuiltinSampler,
    DistributedSampler,
    PKSampler,
    RandomSampler,
    Sampler,
    SequentialSampler,
    SubsetRandomSampler,
    SubsetSampler,
    WeightedRandomSampler,
)
from sorus.dataset.engine.serializer_deserializer import compare, deserialize, serialize, show
from sorus.dataset.engine.shuffling import Shuffle

__all__ = [
    "AudioBaseDataset",
    "BatchDataset",
    "BatchInfo",
    "BucketBatchByLengthDataset",
    "BuiltinSampler",
    "ConcatDataset",
    "Dataset",
    "DatasetCache",
    "DistributedSampler",
    "FashionMnistDataset",
    "FilterDataset",
    "GeneratorDataset",
    "MapDataset",
    "MappableDataset",
    "MindDataset",
    "MnistDataset",
    "NumpySlicesDataset",
    "OBSMindDataset",
    "PKSampler",
    "PaddedBatchDataset",
    "ProjectDataset",
    "RandomSampler",
    "RenameDataset",
    "RepeatDataset",
    "Sampler",
    "SequentialSampler",
    "Shuffle",
    "ShuffleDataset",
    "SkipDataset",
    "SourceDataset",
    "SubsetRandomSampler",
    "SubsetSampler",
    "SyncWaitDataset",
    "TakeDataset",
    "TextBaseDataset",
    "TransferDataset",
    "UnionBaseDataset",
    "VisionBaseDataset",
    "WeightedRandomSampler",
    "ZipDataset",
    "compare",
    "deserialize",
    "serialize",
    "show",
    "zip",
]  # fmt: skip
__getattr__ = missing_names(__name__)
