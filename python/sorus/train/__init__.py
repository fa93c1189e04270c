"""Training: saving and loading checkpoints."""

from sorus._compat.missing import missing_names
from sorus.train.serialization import load_checkpoint, load_param_into_net, save_checkpoint

__all__ = ["load_checkpoint", "load_param_into_net", "save_checkpoint"]

__getattr__ = missing_names(__name__)
