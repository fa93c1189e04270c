"""The settings for training on several devices. Sorus runs one process, for which they change nothing."""

from sorus._compat.missing import missing_names
from sorus.parallel.algo_parameter_config import get_algo_parameters, reset_algo_parameters, set_algo_parameters

__all__ = ["get_algo_parameters", "reset_algo_parameters", "set_algo_parameters"]
__getattr__ = missing_names(__name__)
