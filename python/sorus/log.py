"""The logger that programs share with the framework. `GLOG_v`, from 0 for debug to 4 for critical, sets its level."""

import functools
import logging as logging
import os
from collections.abc import Callable
from typing import Any, ClassVar

from sorus._compat.missing import missing_names

_LEVELS = {"0": logging.DEBUG, "1": logging.INFO, "2": logging.WARNING, "3": logging.ERROR, "4": logging.CRITICAL}


@functools.cache
def _get_logger() -> logging.Logger:
    level = os.environ.get("GLOG_v", "2")  # noqa: SIM112
    if level not in _LEVELS:
        raise ValueError(f"The variable GLOG_v must be one of {list(_LEVELS)}, but is {level!r}.")
    logger = logging.getLogger("sorus")
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("[%(levelname)s] %(asctime)s [%(filename)s:%(lineno)d] %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(_LEVELS[level])
    logger.propagate = False
    return logger


def _writer(level: int) -> Callable[..., None]:
    def write(msg: object, *args: Any, **kwargs: Any) -> None:
        """Logs `msg % args` to the standard error, with the caller's line."""
        _get_logger().log(level, msg, *args, **{**kwargs, "stacklevel": kwargs.get("stacklevel", 1) + 1})

    return write


debug, info, warning, error, critical = map(_writer, _LEVELS.values())


def get_level() -> str:
    """The level, as `GLOG_v` spells it."""
    return str(max(_get_logger().level // 10 - 1, 0))


def get_log_config() -> dict[str, str]:
    """The level and the destination, as MindSpore's variables spell them."""
    return {"GLOG_v": get_level(), "GLOG_logtostderr": "1"}


class _LogActionOnce:
    """A decorator that silences `logger.warning` in all but the first call of the functions that share `key`."""

    is_logged: ClassVar[set[str]] = set()

    def __init__(self, logger: Any, key: str, no_warning: bool = False) -> None:
        self.logger, self.key, self.no_warning = logger, key, no_warning

    def __call__(self, func: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(func)
        def _quieted(*args: Any, **kwargs: Any) -> Any:
            warn = self.logger.warning
            if self.no_warning or self.key in self.is_logged:
                self.logger.warning = lambda *_, **__: None
            self.is_logged.add(self.key)
            try:
                return func(*args, **kwargs)
            finally:
                self.logger.warning = warn

        return _quieted


__all__ = ["critical", "debug", "error", "get_level", "get_log_config", "info", "warning"]
__getattr__ = missing_names(__name__)
