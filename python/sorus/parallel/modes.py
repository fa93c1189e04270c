"""How training is spread over devices. With one process, every mode computes the same."""

import functools
import warnings
from collections.abc import Callable
from typing import Any, ClassVar

from sorus._compat.missing import missing_names
from sorus.parallel._settings import Settings


class ParallelMode:
    """The values of `parallel_mode`."""

    STAND_ALONE = "stand_alone"
    DATA_PARALLEL = "data_parallel"
    HYBRID_PARALLEL = "hybrid_parallel"
    SEMI_AUTO_PARALLEL = "semi_auto_parallel"
    AUTO_PARALLEL = "auto_parallel"
    MODE_LIST: ClassVar[list[str]] = [STAND_ALONE, DATA_PARALLEL, HYBRID_PARALLEL, SEMI_AUTO_PARALLEL, AUTO_PARALLEL]


_DEFAULTS: dict[str, Any] = {
    "all_reduce_fusion_config": [], "auto_parallel_search_mode": "recursive_programming", "auto_pipeline": False,
    "comm_fusion": {}, "communi_parallel_mode": "all_group_parallel", "dataset_strategy": "data_parallel",
    "device_num": 1, "dump_device_local_norm": False, "dump_local_norm": False, "dump_local_norm_path": "",
    "enable_alltoall": False, "enable_parallel_optimizer": False, "force_fp32_communication": False,
    "full_batch": False, "global_rank": 0, "grad_accumulation_step": 1, "gradient_fp32_sync": True,
    "gradients_mean": False, "group_ckpt_save_file": "", "loss_repeated_mean": True,
    "optimizer_weight_shard_aggregated_save": False, "optimizer_weight_shard_size": -1,
    "parallel_mode": ParallelMode.STAND_ALONE, "parallel_optimizer_config": {}, "parameter_broadcast": False,
    "pipeline_config": {}, "pipeline_interleave": False, "pipeline_result_broadcast": False,
    "pipeline_scheduler": "1f1b", "pipeline_segments": 1, "pipeline_stages": 1, "search_mode": "recursive_programming",
    "sharding_propagation": False, "strategy_ckpt_load_file": "", "strategy_ckpt_save_file": "",
    "strategy_ckpt_config": {"load_file": "", "save_file": "", "only_trainable_params": True},
}  # fmt: skip
_SEARCHES = ("dynamic_programming", "recursive_programming", "sharding_propagation")
_COUNT = range(1, 2**31)
_ALLOWED: dict[str, Any] = {
    "auto_parallel_search_mode": _SEARCHES, "device_num": _COUNT, "global_rank": range(2**31),
    "grad_accumulation_step": _COUNT, "parallel_mode": ParallelMode.MODE_LIST, "pipeline_segments": _COUNT,
    "pipeline_stages": _COUNT, "search_mode": _SEARCHES,
}  # fmt: skip
_settings = Settings(_DEFAULTS, _ALLOWED, {"dataset_strategy": (str, tuple)})
_were_set: set[str] = set()


def set_auto_parallel_context(**kwargs: Any) -> None:
    """Keeps the settings. `device_num` stays 1 and `global_rank` 0, with a warning if others are asked for."""
    _settings.check(kwargs)
    _were_set.update(kwargs)
    for key in ("device_num", "global_rank"):
        if (wanted := kwargs.pop(key, _DEFAULTS[key])) != _DEFAULTS[key]:
            warnings.warn(f"This program asks for {key}={wanted}; Sorus runs it as rank 0 of 1.", stacklevel=2)
    _settings.update(kwargs)


def get_auto_parallel_context(attr_key: str) -> Any:
    """The value of one setting."""
    return _settings.get(attr_key)


def reset_auto_parallel_context() -> None:
    """Gives each setting its default."""
    _settings.reset()
    _were_set.clear()


class _AutoParallelContext:
    """The settings as methods: `get_device_num()`, `set_gradients_mean(True)`, `get_device_num_is_set()` and so on."""

    reset = staticmethod(reset_auto_parallel_context)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        verb, _, key = name.partition("_")
        if verb == "get" and key in _DEFAULTS:
            return lambda: _settings.get(key)
        if verb == "set" and key in _DEFAULTS:
            return lambda value: set_auto_parallel_context(**{key: value})
        if verb == "get" and key.removesuffix("_is_set") in _DEFAULTS:
            return lambda: key.removesuffix("_is_set") in _were_set
        raise AttributeError(f"The parallel context has no method '{name}'.")

    def set_all_reduce_fusion_split_indices(self, indices: list[int], group: str = "") -> None:
        """Sets `all_reduce_fusion_config`, which all groups share."""
        set_auto_parallel_context(all_reduce_fusion_config=indices)

    def get_all_reduce_fusion_split_indices(self, group: str = "") -> Any:
        """The `all_reduce_fusion_config`."""
        return _settings.get("all_reduce_fusion_config")


@functools.cache
def auto_parallel_context() -> _AutoParallelContext:
    """The object through which the settings are also read and written."""
    return _AutoParallelContext()


__all__ = [
    "ParallelMode", "auto_parallel_context", "get_auto_parallel_context", "reset_auto_parallel_context",
    "set_auto_parallel_context",
]  # fmt: skip
__getattr__ = missing_names(__name__)
