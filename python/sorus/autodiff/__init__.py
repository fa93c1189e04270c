"""Gradients of functions and Cells."""

from sorus.autodiff.custom import call_with_bprop
from sorus.autodiff.kept import call_keeping_tape
from sorus.autodiff.linear import derivative, jacfwd, jacrev, jet, jvp, linearize, vjp
from sorus.autodiff.mapping import vmap
from sorus.autodiff.modes import _no_grad
from sorus.autodiff.transforms import GradOperation, get_grad, grad, value_and_grad

__all__ = [
    "GradOperation", "_no_grad", "call_keeping_tape", "call_with_bprop", "derivative", "get_grad", "grad", "jacfwd",
    "jacrev", "jet", "jvp", "linearize", "value_and_grad", "vjp", "vmap",
]  # fmt: skip
