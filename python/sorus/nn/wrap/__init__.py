"""Cells that join a network to its loss, its gradients and its optimizer."""

from typing import TYPE_CHECKING

from sorus._compat.missing import missing_names
from sorus.nn.wrap import cell_wrapper, grad_reducer, gradients, loss_scale
from sorus.nn.wrap.cell_wrapper import *  # noqa: F403
from sorus.nn.wrap.grad_reducer import *  # noqa: F403
from sorus.nn.wrap.gradients import *  # noqa: F403
from sorus.nn.wrap.loss_scale import *  # noqa: F403

if not TYPE_CHECKING:  # type checkers follow the star imports, but cannot read a computed list
    __all__ = [*cell_wrapper.__all__, *grad_reducer.__all__, *gradients.__all__, *loss_scale.__all__]
__getattr__ = missing_names(__name__)
