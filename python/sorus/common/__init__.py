"""Tensors, parameters, dtypes and the random seed."""

from typing import TYPE_CHECKING

from sorus._compat.missing import missing_names
from sorus.common import dtype as dtype
from sorus.common.dtype import *  # noqa: F403
from sorus.common.generator import Generator as Generator
from sorus.common.generator import default_generator as default_generator
from sorus.common.generator import get_rng_state as get_rng_state
from sorus.common.generator import initial_seed as initial_seed
from sorus.common.generator import manual_seed as manual_seed
from sorus.common.generator import set_rng_state as set_rng_state
from sorus.common.parameter import Parameter as Parameter
from sorus.common.parameter import ParameterTuple as ParameterTuple
from sorus.common.seed import get_seed as get_seed
from sorus.common.seed import set_seed as set_seed
from sorus.common.sparse_tensor import COOTensor as COOTensor
from sorus.common.sparse_tensor import CSRTensor as CSRTensor
from sorus.common.sparse_tensor import RowTensor as RowTensor
from sorus.common.sparse_tensor import SparseTensor as SparseTensor
from sorus.common.symbol import Symbol as Symbol
from sorus.common.tensor import Tensor as Tensor
from sorus.common.tensor import from_numpy as from_numpy
from sorus.common.tensor import is_tensor as is_tensor
from sorus.common.tensor import tensor as tensor
from sorus.common.tensor_storage import UntypedStorage as UntypedStorage
from sorus.common.tensor_storage import from_dlpack as from_dlpack
from sorus.common.tensor_storage import to_dlpack as to_dlpack

if not TYPE_CHECKING:  # type checkers follow the star import, but cannot read a computed list
    __all__ = [
        *dtype.__all__, "Parameter", "ParameterTuple", "Tensor", "dtype", "from_numpy", "get_seed", "is_tensor",
        "set_seed", "tensor", "Generator", "default_generator", "get_rng_state", "initial_seed", "manual_seed",
        "set_rng_state", "UntypedStorage", "from_dlpack", "to_dlpack",
        "COOTensor", "CSRTensor", "RowTensor", "SparseTensor", "Symbol",
    ]  # fmt: skip
__getattr__ = missing_names(__name__)
