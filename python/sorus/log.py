"""The logger that programs share with the framework. `GLOG_v`, from 0 for debug to 4 for critical, sets its level.

With `GLOG_logtostderr=0` it writes to files under `GLOG_log_dir`, and to the standard error only from the level
`GLOG_stderrthreshold` up.
"""

import functools
import logging as logging
import os
from collections.abc import Callable, Collection
from typing import Any, ClassVar

from sorus._compat.missing import missing_names

_LEVELS = {"0": logging.DEBUG, "1": logging.INFO, "2": logging.WARNING, "3": logging.ERROR, "4": logging.CRITICAL}


def _variable(name: str, default: str, options: Collection[str] = ()) -> str:
    value = os.environ.get(name, default)
    if not value.isdecimal() or (options and value not in options):
        wanted = f"one of {list(options)}" if options else "a whole number"
        raise ValueError(f"The variable {name} must be {wanted}, but is {value!r}.")
    return value


@functools.cache
def _config() -> dict[str, Any]:
    level = _variable("GLOG_v", "2", _LEVELS)
    if _variable("GLOG_logtostderr", "1", ("0", "1")) == "1":
        return {"GLOG_v": level, "GLOG_logtostderr": "1"}
    if not (folder := os.environ.get("GLOG_log_dir")):  # noqa: SIM112
        raise ValueError("With GLOG_logtostderr=0, the variable GLOG_log_dir must name a folder.")
    return {
        "GLOG_v": level,
        "GLOG_logtostderr": "0",
        "GLOG_log_dir": os.path.realpath(folder),
        "logger_maxBytes": int(_variable("logger_maxBytes", str(50 << 20))),
        "logger_backupCount": int(_variable("logger_backupCount", "30")),
        "GLOG_stderrthreshold": _variable("GLOG_stderrthreshold", "2", _LEVELS),
    }


def _file_handler(config: dict[str, Any]) -> logging.Handler:
    from logging.handlers import RotatingFileHandler

    folder = os.path.join(config["GLOG_log_dir"], "rank_0", "logs")
    os.makedirs(folder, exist_ok=True)
    path = os.path.join(folder, f"mindspore.log.{os.getpid()}")
    return RotatingFileHandler(path, "a", config["logger_maxBytes"], config["logger_backupCount"], "utf-8")


@functools.cache
def _get_logger() -> logging.Logger:
    config, logger = _config(), logging.getLogger("sorus")
    handlers: list[logging.Handler] = [logging.StreamHandler()]
    if config["GLOG_logtostderr"] == "0":
        handlers[0].setLevel(_LEVELS[config["GLOG_stderrthreshold"]])
        handlers.append(_file_handler(config))
    for handler in handlers:
        handler.setFormatter(logging.Formatter("[%(levelname)s] %(asctime)s [%(filename)s:%(lineno)d] %(message)s"))
        logger.addHandler(handler)
    logger.setLevel(_LEVELS[config["GLOG_v"]])
    logger.propagate = False
    return logger


def _writer(level: int) -> Callable[..., None]:
    def write(msg: object, *args: Any, **kwargs: Any) -> None:
        """Logs `msg % args` with the caller's line."""
        _get_logger().log(level, msg, *args, **{**kwargs, "stacklevel": kwargs.get("stacklevel", 1) + 1})

    return write


debug, info, warning, error, critical = map(_writer, _LEVELS.values())


def get_level() -> str:
    """The level, as `GLOG_v` spells it."""
    return str(max(_get_logger().level // 10 - 1, 0))


def get_log_config() -> dict[str, Any]:
    """The level and the destination, as MindSpore's variables spell them."""
    return {**_config(), "GLOG_v": get_level()}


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
