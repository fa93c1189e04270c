"""PyTorch's way to load data: a dataset of samples, a sampler, and a `DataLoader` that batches them."""

from sorus._compat.missing import missing_names
from sorus.dataset.dataloader._utils.collate import default_collate, default_convert
from sorus.dataset.dataloader._workers import get_worker_info
from sorus.dataset.dataloader.dataloader import DataLoader
from sorus.dataset.dataloader.dataset import Dataset, IterableDataset, TensorDataset
from sorus.dataset.dataloader.distributed import DistributedSampler
from sorus.dataset.dataloader.sampler import BatchSampler, RandomSampler, Sampler, SequentialSampler

__all__ = [
    "BatchSampler", "DataLoader", "Dataset", "DistributedSampler", "IterableDataset", "RandomSampler", "Sampler",
    "SequentialSampler", "TensorDataset", "default_collate", "default_convert", "get_worker_info",
]  # fmt: skip
__getattr__ = missing_names(__name__)
