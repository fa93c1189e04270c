"""The settings of parameter servers. Scripts may read them and turn them off, but not on."""

from typing import Any

from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.parallel._settings import Settings

_DEFAULTS = {
    "client_password": "", "config_file_path": "", "enable_ps": False, "enable_ssl": False, "ms_role": "MS_WORKER",
    "scheduler_manage_port": 11202, "server_password": "",
}  # fmt: skip
_settings = Settings(_DEFAULTS)


def set_ps_context(**kwargs: Any) -> None:
    """Keeps the settings, but refuses `enable_ps=True`."""
    if kwargs.get("enable_ps") is True:
        raise error(NotImplementedError, "'enable_ps' is not supported: Sorus has no parameter servers.")
    _settings.update(kwargs)


def get_ps_context(attr_key: str) -> Any:
    """The value of one setting."""
    return _settings.get(attr_key)


def reset_ps_context() -> None:
    """Gives each setting its default."""
    _settings.reset()


__all__ = ["get_ps_context", "reset_ps_context", "set_ps_context"]
__getattr__ = missing_names(__name__)
