"""Ranks and groups. This process is rank 0 of 1."""

import os

from sorus._compat.missing import missing_names
from sorus._errors import describe, error

HCCL_WORLD_COMM_GROUP = "hccl_world_group"
MCCL_WORLD_COMM_GROUP = "mccl_world_group"
NCCL_WORLD_COMM_GROUP = "nccl_world_group"

_WORLDS = {"hccl": HCCL_WORLD_COMM_GROUP, "mccl": MCCL_WORLD_COMM_GROUP, "nccl": NCCL_WORLD_COMM_GROUP}
# Where launchers put the number of processes: Open MPI, MPICH, msrun, Ascend's scripts, srun and torchrun.
_SIZE_VARIABLES = (
    "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MS_WORKER_NUM", "RANK_SIZE", "SLURM_STEP_NUM_TASKS", "WORLD_SIZE",
)  # fmt: skip

_groups: set[str] = set()


class GlobalComm:
    """The backend, the name of the group of all processes, and whether `init` was called."""

    DEFAULT_BACKEND = BACKEND = "hccl"
    WORLD_COMM_GROUP = HCCL_WORLD_COMM_GROUP
    INITED = False


def init(backend_name: str | None = None) -> None:
    """Joins the group of one. It is an error if a launcher started several, which would each train alone."""
    backend = "mccl" if backend_name is None else backend_name
    if not isinstance(backend, str):
        raise error(TypeError, f"the 'backend_name' must be a str, but got {describe(backend)}.")
    if backend not in _WORLDS:
        raise error(RuntimeError, f"the 'backend_name' must be one of {list(_WORLDS)}, but got {backend!r}.")
    for variable in _SIZE_VARIABLES:
        size = os.environ.get(variable, "").strip()
        if size.isdecimal() and int(size) > 1:
            raise error(
                RuntimeError,
                f"{variable}={size} asks for several processes, but Sorus does not yet connect them, and each would "
                "train alone. Start the program once, without a launcher: it uses all the cores.",
            )
    GlobalComm.BACKEND, GlobalComm.WORLD_COMM_GROUP, GlobalComm.INITED = backend, _WORLDS[backend], True


def release() -> None:
    """Undoes `init`, and forgets the groups."""
    _groups.clear()
    GlobalComm.INITED = False


def _is_initialized() -> bool:
    return GlobalComm.INITED


def _exists(group: str) -> bool:
    if not isinstance(group, str):
        raise error(TypeError, f"the 'group' must be a str, but got {describe(group)}.")
    return group in _groups or group in _WORLDS.values()


def _member(group: str, rank: int = 0) -> int:
    if not _exists(group):
        raise error(ValueError, f"there is no group {group!r}.")
    if type(rank) is not int:
        raise error(TypeError, f"a rank must be an int, but got {describe(rank)}.")
    if rank != 0:
        raise error(ValueError, f"the only rank is 0, but got {rank}.")
    return rank


def get_rank(group: str = HCCL_WORLD_COMM_GROUP) -> int:
    """This process's number in a group."""
    return _member(group)


def get_local_rank(group: str = HCCL_WORLD_COMM_GROUP) -> int:
    """This process's number among the group's processes on this machine."""
    return _member(group)


def get_process_group_ranks(group: str = HCCL_WORLD_COMM_GROUP) -> list[int]:
    """The numbers of a group's processes among all."""
    return [_member(group)]


def get_group_size(group: str = HCCL_WORLD_COMM_GROUP) -> int:
    """How many processes a group has."""
    return len(get_process_group_ranks(group))


def get_local_rank_size(group: str = HCCL_WORLD_COMM_GROUP) -> int:
    """How many processes a group has on this machine."""
    return get_group_size(group)


def get_world_rank_from_group_rank(group: str, group_rank_id: int) -> int:
    """A process's number among all, from its number in a group."""
    return _member(group, group_rank_id)


def get_group_rank_from_world_rank(world_rank_id: int, group: str) -> int:
    """A process's number in a group, from its number among all."""
    return _member(group, world_rank_id)


def get_comm_name(group: str = HCCL_WORLD_COMM_GROUP) -> str:
    """The name by which the backend knows a group, which is the group's own."""
    _member(group)
    return group


def create_group(group: str, rank_ids: list[int], options: object = None) -> None:
    """Names a group of processes. `options` tune an accelerator's library, and change nothing."""
    if not isinstance(rank_ids, list):
        raise error(TypeError, f"the 'rank_ids' must be a list, but got {describe(rank_ids)}.")
    exists = _exists(group)
    if rank_ids != [0]:
        raise error(ValueError, f"there is one process, so the 'rank_ids' must be [0], but got {rank_ids}.")
    if not exists:
        _groups.add(group)


def destroy_group(group: str) -> None:
    """Forgets a group that `create_group` made."""
    _member(group)
    if group not in _groups:
        raise error(ValueError, f"the group of all processes, {group!r}, cannot be destroyed.")
    _groups.remove(group)


__all__ = [
    "HCCL_WORLD_COMM_GROUP", "MCCL_WORLD_COMM_GROUP", "NCCL_WORLD_COMM_GROUP", "GlobalComm", "create_group",
    "destroy_group", "get_comm_name", "get_group_rank_from_world_rank", "get_group_size", "get_local_rank",
    "get_local_rank_size", "get_process_group_ranks", "get_rank", "get_world_rank_from_group_rank", "init", "release",
]  # fmt: skip
__getattr__ = missing_names(__name__)
