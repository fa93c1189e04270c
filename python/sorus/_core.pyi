"""The native module. Arguments are positional, and a bad one raises an error that names the public caller.

Natives check their own arguments, so wrappers need not. Sizes and axes may be ints, whole floats, NumPy integers or
one-element Tensors; axes may be negative.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from sorus.common.dtype import Type
from sorus.common.tensor import Tensor

_Number: TypeAlias = bool | int | float | complex
# A Tensor, or a number that adapts to the other operand's dtype, or anything that Tensor() takes.
_Operand: TypeAlias = Any
# One int, a sequence of them, or a 1-D Tensor.
_Dims: TypeAlias = Any

class TensorBase:
    """Holds a variable. Without one it asks `self._stand_in` for `shape`, `dtype` and, when used, `materialize()`."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> Type: ...
    @property
    def ndim(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def _has_value(self) -> bool: ...
    def _share(self, other: Tensor, /) -> None:
        """Becomes another name of `other`: writes and gradients pass both ways."""
    def _hold_weight(self, value: Tensor, /) -> None:
        """Takes a fresh copy of `value` as a leaf that no gradient leaves. Earlier views keep the old values."""
    def __add__(self, other: _Operand, /) -> Tensor: ...
    def __radd__(self, other: _Operand, /) -> Tensor: ...
    def __sub__(self, other: _Operand, /) -> Tensor: ...
    def __rsub__(self, other: _Operand, /) -> Tensor: ...
    def __mul__(self, other: _Operand, /) -> Tensor: ...
    def __rmul__(self, other: _Operand, /) -> Tensor: ...
    def __truediv__(self, other: _Operand, /) -> Tensor: ...
    def __rtruediv__(self, other: _Operand, /) -> Tensor: ...
    def __floordiv__(self, other: _Operand, /) -> Tensor: ...
    def __rfloordiv__(self, other: _Operand, /) -> Tensor: ...
    def __mod__(self, other: _Operand, /) -> Tensor: ...
    def __rmod__(self, other: _Operand, /) -> Tensor: ...
    def __pow__(self, other: _Operand, /) -> Tensor: ...
    def __rpow__(self, other: _Operand, /) -> Tensor: ...
    def __and__(self, other: _Operand, /) -> Tensor: ...
    def __rand__(self, other: _Operand, /) -> Tensor: ...
    def __or__(self, other: _Operand, /) -> Tensor: ...
    def __ror__(self, other: _Operand, /) -> Tensor: ...
    def __xor__(self, other: _Operand, /) -> Tensor: ...
    def __rxor__(self, other: _Operand, /) -> Tensor: ...
    def __lshift__(self, other: _Operand, /) -> Tensor: ...
    def __rshift__(self, other: _Operand, /) -> Tensor: ...
    def __matmul__(self, other: _Operand, /) -> Tensor: ...
    def __neg__(self) -> Tensor: ...
    def __pos__(self) -> Tensor: ...
    def __abs__(self) -> Tensor: ...
    def __invert__(self) -> Tensor: ...
    def __eq__(self, other: _Operand, /) -> Tensor: ...  # type: ignore[override]
    def __ne__(self, other: _Operand, /) -> Tensor: ...  # type: ignore[override]
    def __lt__(self, other: _Operand, /) -> Tensor: ...
    def __le__(self, other: _Operand, /) -> Tensor: ...
    def __gt__(self, other: _Operand, /) -> Tensor: ...
    def __ge__(self, other: _Operand, /) -> Tensor: ...
    def __hash__(self) -> int: ...
    def __getitem__(self, index: Any, /) -> Tensor: ...
    def __setitem__(self, index: Any, value: _Operand, /) -> None: ...

# Set-up
def register_dtypes(dtypes: Sequence[Type], /) -> None: ...
def register_tensor_class(cls: type, /) -> None: ...
def instruction_set() -> str: ...
def memory_usage() -> tuple[int, int, int, int]:
    """The bytes in use and reserved, and then the peak of each."""

def reset_memory_peaks(in_use: bool, reserved: bool, /) -> None: ...
def trim_memory() -> None: ...
def kernel_threads() -> int: ...
def set_kernel_threads(count: int, /) -> None:
    """For the calling thread alone."""

# Host data
def from_array(array: np.ndarray | np.generic, share: bool, /) -> Tensor: ...
def to_array(x: Tensor, /) -> np.ndarray:
    """Shares memory with `x`, unless `x` is a view."""

def item(x: Tensor, /) -> Any:
    """The one element, as a Python number."""

def strides(x: Tensor, /) -> tuple[int, ...]:
    """In elements, as if the base were row-major."""

def offset(x: Tensor, /) -> int:
    """Where the first element lies, counted as `strides` are."""

def base(x: Tensor, /) -> Tensor:
    """The Tensor that `x` is a view of, at any remove, or else another name of `x`."""

def is_addressable(x: Tensor, /) -> bool:
    """Whether forward strides can address the elements in the memory of the base."""

def dlpack_producer(x: Tensor, /) -> Any:
    """An object with `__dlpack__`. It shares memory with `x`, even a view, if that `is_addressable`."""

def from_dlpack(capsule: object, /) -> Tensor:
    """Shares the memory, in any strides, unless it is read-only or not aligned."""

def result_type(a: _Operand, b: _Operand, /) -> Type: ...

# Creation. Without a dtype, numbers give bool, int64, float32 or complex128.
def full(shape: _Dims, value: _Operand, dtype: Type | None, /) -> Tensor: ...
def arange(start: _Number, stop: _Number, step: _Number, dtype: Type | None, /) -> Tensor: ...
def one_hot(indices: Tensor, depth: int, on: _Operand, off: _Operand, axis: int, /) -> Tensor:
    """An index outside [0, depth) gives a row of `off`."""

# Random numbers. A key is (seed, stream); None takes the next stream of the process's generator.
_Key: TypeAlias = tuple[int, int] | None

def seed(value: int, /) -> None: ...
def uniform(shape: _Dims, dtype: Type, key: _Key, /) -> Tensor: ...
def normal(shape: _Dims, dtype: Type, key: _Key, /) -> Tensor: ...
def randint(shape: _Dims, low: int, high: int, dtype: Type, key: _Key, /) -> Tensor: ...
def dropout(x: Tensor, rate: float, key: _Key, /) -> tuple[Tensor, Tensor]:
    """Gives the scaled values, and the bool mask of those kept."""

def random_state() -> tuple[int, int]: ...
def set_random_state(state: tuple[int, int], /) -> None: ...

# Draws without gradients, in float64 or int64: one for each element of the parameters, unless a count is given.
def random_gamma(alpha: Tensor, key: _Key, /) -> Tensor: ...
def random_poisson(rate: Tensor, key: _Key, /) -> Tensor: ...
def truncated_normal(low: Tensor, high: Tensor, key: _Key, /) -> Tensor: ...
def categorical(weights: Tensor, count: int, key: _Key, /) -> Tensor: ...
def permutation(count: int, key: _Key, /) -> Tensor: ...
def candidates(count: int, range_max: int, log_uniform: bool, unique: bool, key: _Key, /) -> tuple[Tensor, Tensor]:
    """Gives classes below `range_max`, and how many draws it took to find them."""

# Elementwise, with broadcasting and promotion. Functions of real analysis take integers to float32.
_Unary: TypeAlias = Callable[[_Operand], Tensor]
_Binary: TypeAlias = Callable[[_Operand, _Operand], Tensor]
neg: _Unary
abs: _Unary
sign: _Unary
square: _Unary
reciprocal: _Unary
sqrt: _Unary
rsqrt: _Unary
exp: _Unary
expm1: _Unary
log: _Unary
log1p: _Unary
log2: _Unary
log10: _Unary
sin: _Unary
cos: _Unary
tan: _Unary
asin: _Unary
acos: _Unary
atan: _Unary
sinh: _Unary
cosh: _Unary
tanh: _Unary
asinh: _Unary
acosh: _Unary
atanh: _Unary
erf: _Unary
erfc: _Unary
floor: _Unary
ceil: _Unary
round: _Unary
trunc: _Unary
sigmoid: _Unary
relu: _Unary
silu: _Unary
gelu: _Unary
gelu_tanh: _Unary
softplus: _Unary
isnan: _Unary
isinf: _Unary
isfinite: _Unary
logical_not: _Unary
bitwise_not: _Unary
conj: _Unary
real: _Unary
imag: _Unary
add: _Binary
sub: _Binary
mul: _Binary
div: _Binary
trunc_div: _Binary
floor_div: _Binary
mod: _Binary
fmod: _Binary
pow: _Binary
maximum: _Binary
minimum: _Binary
atan2: _Binary
equal: _Binary
not_equal: _Binary
less: _Binary
less_equal: _Binary
greater: _Binary
greater_equal: _Binary
logical_and: _Binary
logical_or: _Binary
logical_xor: _Binary
bitwise_and: _Binary
bitwise_or: _Binary
bitwise_xor: _Binary
left_shift: _Binary
right_shift: _Binary
make_complex: _Binary
exp2: _Unary
lgamma: _Unary
erfinv: _Unary
bessel_i0: _Unary
bessel_i0e: _Unary
bessel_i1: _Unary
bessel_i1e: _Unary
bessel_j0: _Unary
bessel_j1: _Unary
bessel_y0: _Unary
bessel_y1: _Unary
bessel_k0: _Unary
bessel_k0e: _Unary
bessel_k1: _Unary
bessel_k1e: _Unary
population_count: _Unary
polygamma: _Binary
zeta: _Binary
igamma: _Binary
igammac: _Binary
hypot: _Binary
copysign: _Binary
nextafter: _Binary
gcd: _Binary

def betainc(a: _Operand, b: _Operand, x: _Operand, /) -> Tensor: ...
def define_formula(
    operand_count: int,
    constants: Sequence[_Number],
    steps: Sequence[tuple[str, Sequence[int]]],
    slopes: Sequence[int],
    keeps_integers: bool,
    /,
) -> int:
    """Gives a handle, which lasts as long as the process. See `sorus.ops._formula`."""

def apply_formula(formula: int, operands: Sequence[_Operand], /) -> Tensor: ...
def select(condition: Tensor, a: _Operand, b: _Operand, /) -> Tensor: ...
def cast(x: Tensor, dtype: Type, /) -> Tensor:
    """Shares with `x` if the dtype is the same."""

def bitcast(x: Tensor, dtype: Type, /) -> Tensor: ...
def copy(x: Tensor, /) -> Tensor: ...

# Views, written through both ways
def reshape(x: Tensor, shape: _Dims, /) -> Tensor: ...
def permute(x: Tensor, order: _Dims, /) -> Tensor: ...
def swap_axes(x: Tensor, a: int, b: int, /) -> Tensor: ...
def expand_dims(x: Tensor, axis: int, /) -> Tensor: ...
def squeeze(x: Tensor, axes: _Dims | None, /) -> Tensor: ...
def flatten(x: Tensor, first: int, last: int, /) -> Tensor: ...
def narrow(x: Tensor, axis: int, start: int, length: int, /) -> Tensor: ...
def broadcast_to(x: Tensor, shape: _Dims, /) -> Tensor:
    """-1 keeps a size."""

def as_strided(x: Tensor, shape: _Dims, strides: _Dims, offset: int, /) -> Tensor: ...
def stop_gradient(x: Tensor, /) -> Tensor: ...

# Writes
def assign(target: Tensor, value: _Operand, /) -> None:
    """Broadcasts `value`, and casts it to the dtype of `target`."""

# Movement. `mode` is "set", "add", "mul", "max" or "min". Indices may be negative.
def concat(tensors: Sequence[Tensor], axis: int, /) -> Tensor: ...
def stack(tensors: Sequence[Tensor], axis: int, /) -> Tensor: ...
def tile(x: Tensor, repeats: _Dims, /) -> Tensor: ...
def flip(x: Tensor, axes: _Dims, /) -> Tensor: ...
def pad(x: Tensor, before: _Dims, after: _Dims, value: _Number, /) -> Tensor:
    """One entry an axis; negative ones crop."""

def gather(x: Tensor, indices: Sequence[Tensor], axis: int, /) -> Tensor:
    """The indices, broadcast together, replace as many axes, from `axis` on."""

def scatter(x: Tensor, indices: Sequence[Tensor], updates: Tensor, axis: int, mode: str, /) -> Tensor:
    """A new tensor: `x`, with `updates` merged in where `gather` would read."""

def scatter_into(x: Tensor, indices: Sequence[Tensor], updates: Tensor, axis: int, mode: str, /) -> None:
    """`scatter` as a write to `x`."""

def gather_elements(x: Tensor, index: Tensor, axis: int, /) -> Tensor: ...
def scatter_elements(x: Tensor, index: Tensor, updates: Tensor, axis: int, mode: str, /) -> Tensor: ...
def nonzero(x: Tensor, /) -> Tensor: ...
def sparse_matmul(values: Tensor, dense: Tensor, rows: Tensor, columns: Tensor, height: int, /) -> Tensor:
    """The matrix of `height` rows that holds the floating `values` at (`rows`, `columns`), times `dense`."""

# Along axes. None means all axes, and an empty sequence none. The dtype is kept, and indices are int64.
_Reduction: TypeAlias = Callable[[Tensor, _Dims | None, bool], Tensor]  # x, axes, keep_dims
sum: _Reduction
prod: _Reduction
mean: _Reduction
amax: _Reduction
amin: _Reduction
all: _Reduction
any: _Reduction
logsumexp: _Reduction

def variance(x: Tensor, axes: _Dims | None, keep_dims: bool, correction: float, /) -> Tensor: ...
def argmax(x: Tensor, axis: int | None, keep_dims: bool, /) -> Tensor: ...
def argmin(x: Tensor, axis: int | None, keep_dims: bool, /) -> Tensor: ...
def cumsum(x: Tensor, axis: int, /) -> Tensor: ...
def cumprod(x: Tensor, axis: int, /) -> Tensor: ...
def sort(x: Tensor, axis: int, descending: bool, /) -> tuple[Tensor, Tensor]: ...
def top_k(x: Tensor, k: int, axis: int, largest: bool, /) -> tuple[Tensor, Tensor]: ...
def logcumsumexp(x: Tensor, axis: int, /) -> Tensor: ...
def cummax(x: Tensor, axis: int, /) -> tuple[Tensor, Tensor]: ...
def cummin(x: Tensor, axis: int, /) -> tuple[Tensor, Tensor]: ...
def order_statistic(x: Tensor, places: Tensor, axis: int, /) -> tuple[Tensor, Tensor]:
    """The values that sorting would put at `places`, and their positions. The axis stays, with size one."""

def histogram(x: Tensor, bins: int, ends: Tensor, /) -> Tensor: ...
def search_sorted(ascending: Tensor, values: Tensor, after_equals: bool, /) -> Tensor: ...

# Dense and windows. Images are (batch, channels, *spatial), and window arguments have one entry a spatial axis.
# `padding` is "same" (MindSpore's), or (before, after).
_Padding: TypeAlias = str | tuple[_Dims, _Dims]

def matmul(a: Tensor, b: Tensor, /) -> Tensor: ...
def linear(x: Tensor, weight: Tensor, bias: Tensor | None, /) -> Tensor: ...
def conv(
    x: Tensor, weight: Tensor, bias: Tensor | None, stride: _Dims, padding: _Padding, dilation: _Dims, groups: int, /
) -> Tensor: ...
def conv_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: _Dims,
    padding: _Padding,
    dilation: _Dims,
    groups: int,
    output_padding: _Dims,
    /,
) -> Tensor:
    """`weight` is (in, out / groups, *kernel)."""

def max_pool(
    x: Tensor, kernel: _Dims, stride: _Dims, padding: _Padding, dilation: _Dims, ceil_mode: bool, /
) -> tuple[Tensor, Tensor]:
    """Gives the values, and their int32 positions in the flattened spatial axes."""

def avg_pool(
    x: Tensor, kernel: _Dims, stride: _Dims, padding: _Padding, ceil_mode: bool, count_padding: bool, divisor: int, /
) -> Tensor:
    """A `divisor` of 0 divides by the size of each window."""

def adaptive_avg_pool(x: Tensor, sizes: _Dims, /) -> Tensor: ...
def resize(x: Tensor, sizes: _Dims, method: str, coordinates: str, scales: Sequence[float], /) -> Tensor:
    """`method` is "nearest" or "linear"; `coordinates` is "asymmetric", "half_pixel" or "align_corners".

    Any `scales` place the pixels instead of the ratio of the sizes.
    """

def patches(x: Tensor, kernel: _Dims, stride: _Dims, padding: _Padding, dilation: _Dims, /) -> Tensor:
    """What each window sees, as (batch, channels, *kernel, *windows)."""

def add_patches(x: Tensor, sizes: _Dims, kernel: _Dims, stride: _Dims, padding: _Padding, dilation: _Dims, /) -> Tensor:
    """The transpose of `patches`."""

def blend(x: Tensor, pixels: Tensor, weights: Tensor, axis: int, /) -> Tensor:
    """Element i along `axis` sums `weights[i, k] * x[pixels[i, k]]`. Pixels are clamped; weights get no gradient."""

def sample(x: Tensor, points: Tensor, mode: str, padding_mode: str, units: str, /) -> Tensor:
    """As `grid_sample`. `units` is "pixels", or what -1 and 1 mean: the corner pixels' "centres" or "edges"."""

def window_argmax(x: Tensor, ranges: Sequence[Tensor], /) -> Tensor:
    """Flat positions in (planes, depth, height, width). A range is (planes or 1, windows, [first, last])."""

def roi_align(x: Tensor, boxes: Tensor, bins: _Dims, samples: int, /) -> Tensor:
    """A box is (image, left, top, right, bottom), in pixels. With 0 `samples`, a bin takes about one a pixel."""

def suppress(x: Tensor, threshold: float, given_overlaps: bool, /) -> Tensor:
    """Which of (batch, boxes, 4) corners, or (batch, boxes, boxes) overlaps, outlast those before them."""

def shared_area(a: Tensor, b: Tensor, /) -> Tensor:
    """Of rectangles given as (x, y, width, height, angle), which broadcast."""

# Linear algebra over the last two axes, computed in double precision. `vectors` is "none", "thin" or "full".
def cholesky(a: Tensor, /) -> Tensor: ...
def lu(a: Tensor, /) -> list[Tensor]:
    """L and U packed together, and the int32 row, counted from zero, with which each row was swapped."""

def row_order(pivots: Tensor, rows: int, /) -> Tensor:
    """For each row after those swaps, its place before them."""

def solve(a: Tensor, b: Tensor, /) -> Tensor: ...
def solve_triangular(a: Tensor, b: Tensor, lower: bool, unit_diagonal: bool, /) -> Tensor: ...
def reflectors(a: Tensor, /) -> list[Tensor]: ...
def qr(a: Tensor, vectors: str, /) -> list[Tensor]: ...
def svd(a: Tensor, vectors: str, /) -> list[Tensor]: ...
def eigh(a: Tensor, vectors: str, /) -> list[Tensor]: ...
def eig(a: Tensor, vectors: str, /) -> list[Tensor]: ...
def matrix_exp(a: Tensor, /) -> Tensor: ...
def matrix_log(a: Tensor, /) -> Tensor: ...
def distances(a: Tensor, b: Tensor, order: float, /) -> Tensor: ...
def assignment(costs: Tensor, /) -> Tensor:
    """The column for each row that makes the total cost least."""

def fourier(x: Tensor, axis: int, n: int, count: int, scale: float, inverse: bool, hermitian: bool, /) -> Tensor:
    """The first `count` values of a transform of length `n`. A `hermitian` x is half a signal, with a real result."""

# Coarse
def softmax(x: Tensor, axis: int, /) -> Tensor: ...
def log_softmax(x: Tensor, axis: int, /) -> Tensor: ...
def cross_entropy(logits: Tensor, labels: Tensor, ignored: int | None, /) -> Tensor:
    """One loss for each row of (rows, classes) logits and (rows,) integer labels; 0 where the label is `ignored`."""

def layer_norm(x: Tensor, gamma: Tensor | None, beta: Tensor | None, first_axis: int, eps: float, /) -> Tensor: ...
def group_norm(x: Tensor, gamma: Tensor | None, beta: Tensor | None, groups: int, eps: float, /) -> Tensor: ...
def batch_norm(
    x: Tensor,
    gamma: Tensor | None,
    beta: Tensor | None,
    mean: Tensor,
    variance: Tensor,
    training: bool,
    momentum: float,
    eps: float,
    /,
) -> Tensor:
    """In training it writes `mean` and `variance`, giving the new statistics the weight `momentum`."""

def lstm(gates: Tensor, weight_hh: Tensor, h0: Tensor, c0: Tensor, /) -> tuple[Tensor, Tensor]:
    """Takes the input's share of the gates (i, f, g, o) as (steps, batch, 4 * width). Gives each step's h and c."""

def gru(gates: Tensor, weight_hh: Tensor, h0: Tensor, bias_hh: Tensor, /) -> Tensor:
    """Takes the input's share of the gates (r, z, n) as (steps, batch, 3 * width). Gives each step's h."""

def rnn(sums: Tensor, weight_hh: Tensor, h0: Tensor, relu: bool, /) -> Tensor:
    """Takes the input's share of the sums as (steps, batch, width). Gives each step's h, their tanh or relu."""

# Sequences
def bounded(x: Tensor, limit: int, name: str, /) -> Tensor:
    """The integers as int64. Unless all are in [0, limit), computing them fails with an error about `name`."""

def path_sums(moves: Tensor, /) -> Tensor:
    """The log of the total weight of the paths from state 0 to each state, as (batch, steps + 1, states).

    `moves[b, t, k, s]` is the log weight of going from state s - k to state s in step t.
    """

def edit_distances(differs: Tensor, /) -> Tensor:
    """Levenshtein distances between all prefixes, as (batch, n + 1, m + 1), from (batch, n, m) comparisons."""

# Deferred execution
class DeferralHistory:
    """How well one function's segments have repeated."""

    @property
    def misses(self) -> int: ...
    def call(self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], /) -> Any:
        """Calls the function with its kernels postponed, and flushes."""

def call_explained(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], /) -> Any:
    """Like `DeferralHistory.call`, but it compiles every segment, and gives the result and a row for each."""

def is_deferring() -> bool: ...
def flush() -> None: ...

# Optimizer steps, which write the weights and their state. A rate is a one-element Tensor or a number.
def adam_step(
    weights: Sequence[Tensor],
    grads: Sequence[Tensor],
    first_moments: Sequence[Tensor],
    second_moments: Sequence[Tensor],
    rate: _Operand,
    beta1: float,
    beta2: float,
    eps: float,
    nesterov: bool,
    /,
) -> None:
    """Subtracts rate * m / (sqrt(v) + eps): any bias correction belongs in `rate`."""

# Gradients
class Tape:
    """Records, between `__enter__` and `__exit__` and on that thread, the ops that depend on what it watches."""

    def __enter__(self) -> Tape: ...
    def __exit__(self, *exception: object) -> None: ...
    def watch(self, tensors: Sequence[Tensor], /) -> list[int]:
        """Gives a slot for each."""
    def find(self, tensors: Sequence[Tensor], /) -> list[int]:
        """Gives the slot of each, or -1."""
    def hook(self, x: Tensor, hook: Callable[[list[Tensor]], Sequence[Tensor]], /) -> None:
        """Passes the whole gradient of `x`, if this tape tracks it, through `hook`."""
    def backward(
        self, outputs: Sequence[int], seeds: Sequence[Tensor | None], targets: Sequence[int], /
    ) -> list[Tensor]:
        """Consumes the tape. A seed of None is ones, and a target that nothing reaches gets zeros."""
    def copy(self) -> Tape: ...

class Mapping:
    """Within `call`, an op on stand-ins for examples runs on the batches behind them, whose first axis is mapped."""

    def __init__(self, size: int, /) -> None: ...
    @property
    def was_read(self) -> bool:
        """Whether anything asked for the values of a stand-in, which raises."""
    def example_of(self, batch: Tensor, /) -> Tensor: ...
    def maps(self, x: Tensor, /) -> bool: ...
    def batch_of(self, x: Tensor, /) -> Tensor:
        """Repeats an `x` that is no stand-in."""
    def call(self, function: Callable[[], Any], /) -> Any: ...

def recording_tapes() -> int:
    """How many tapes record on this thread."""

def hide_tapes() -> int:
    """Stops this thread's present tapes from recording, until `show_tapes` is given the result."""

def show_tapes(state: int, /) -> None: ...
def alias(x: Tensor, /) -> Tensor:
    """A separate Tensor with the same values, through which gradients pass."""

def version(x: Tensor, /) -> int:
    """A number that changes whenever Sorus writes to `x`."""

def attach_backward(
    inputs: Sequence[Tensor], outputs: Sequence[Tensor], backward: Callable[[list[Tensor]], Sequence[Tensor | None]], /
) -> list[Tensor]:
    """Gives aliases of `outputs`, whose gradients `backward` maps to those of `inputs`."""

def hook_gradient(x: Tensor, hook: Callable[[list[Tensor]], Sequence[Tensor]], /) -> None:
    """`Tape.hook` on each tape that records now."""

class CustomKernel: ...

def load_custom(library: str, symbol: str, attributes: dict[str, Any], /) -> CustomKernel:
    """An attribute is a str, a number, a list of numbers or a list of such lists."""

def custom_shape(kernel: CustomKernel, inputs: Sequence[Tensor], /) -> tuple[int, ...] | None:
    """What the library's `InferShape` gives, if it has one."""

def custom_type_id(kernel: CustomKernel, type_ids: Sequence[int], /) -> int | None:
    """What the library's `InferType` gives, if it has one."""

def custom_call(
    kernel: CustomKernel, inputs: Sequence[Tensor], outputs: Sequence[tuple[_Dims, Type] | int], /
) -> list[Tensor]:
    """Runs a compiled kernel on the inputs' own memory. An output given as an int is that input."""

# Checkpoint files. A failure of the system raises the OSError for its errno, and an unsound file a ValueError.
def save_checkpoint(path: str, values: dict[str, Tensor | str], checksum: bool, /) -> None: ...

class CheckpointReader:
    """Checks the structure of the whole file as it opens, and reads values on request."""

    def __init__(self, path: str, /) -> None: ...
    def names(self) -> list[str]: ...
    def read(self, index: int, /) -> Tensor | str: ...
    def has_checksum(self) -> bool: ...
    def verify_checksum(self) -> None: ...

# Data pipelines. A plan is immutable; a step rewrites one row, or makes it from its index.
class DataStep:
    def apply(self, inputs: tuple[Any, ...], /) -> list[Any]: ...

class DataReader:
    @property
    def size(self) -> int: ...
    @property
    def step(self) -> DataStep: ...

class DataWorker: ...

class DataPlan:
    def map(self, step: DataStep, threads: int, seed: int, /) -> DataPlan:
        """For native steps. Threads are used only if rows turn out slow."""
    def map_on_workers(self, workers: Sequence[DataWorker], seed: int, /) -> DataPlan: ...
    def shuffle(self, buffer_size: int, seed: int, /) -> DataPlan: ...
    def batch(self, size: int, drop_remainder: bool, columns: Sequence[str], /) -> DataPlan: ...
    def repeat(self, count: int, /) -> DataPlan: ...
    def take(self, count: int, /) -> DataPlan: ...
    def skip(self, count: int, /) -> DataPlan: ...

class DataEpoch:
    """One pass over a plan, which starts at once on threads of its own."""

    def __init__(self, plan: DataPlan, number: int, prefetch: int, as_tensors: bool, /) -> None: ...
    def next(self) -> list[Any] | None: ...
    def stop(self, wait_milliseconds: int, /) -> None: ...

def data_register_bridge(bridge: Any, /) -> None: ...
def data_sample(size: int, shuffled: bool, replaces: bool, seed: int, shards: int, shard: int, /) -> DataPlan: ...
def data_python_iterable(start: Callable[[], Any], columns: Sequence[str], /) -> DataPlan:
    """Without columns, the items are the rows' indices."""

def data_python_reader(read: Callable[[Any], Any], columns: Sequence[str], /) -> DataStep: ...
def data_python_function(function: Callable[..., Any], /) -> DataStep: ...
def data_read_slices(columns: list[np.ndarray], /) -> DataReader: ...
def data_read_in_turn(parts: Sequence[DataReader], /) -> DataReader: ...
def data_read_mnist(
    images: bytes, image_content: bytes | None, labels: bytes, label_content: bytes | None, /
) -> DataReader: ...
def data_chain(steps: Sequence[DataStep], /) -> DataStep: ...
def data_pick(picked: Sequence[int], aside: Sequence[int], /) -> DataStep: ...
def data_merge(outputs: Sequence[str], order: Sequence[int], /) -> DataStep: ...
def data_type_cast(dtype: Type, /) -> DataStep: ...
def data_rescale(scale: float, shift: float, /) -> DataStep: ...
def data_normalize(mean: Sequence[float], std: Sequence[float], is_hwc: bool, /) -> DataStep: ...
def data_hwc_to_chw() -> DataStep: ...
def data_to_unit_chw(dtype: Type, /) -> DataStep: ...
def data_thread_worker(step: DataStep, /) -> DataWorker: ...
def data_process_worker(pid: int, socket: int, /) -> DataWorker:
    """Takes over the socket's descriptor."""

def data_serve(parent: int, socket: int, step: DataStep, begin_pass: Callable[[int], None], /) -> None: ...
def data_pause_user_code() -> None: ...
def data_resume_user_code() -> None: ...
def data_settle_threads() -> None: ...
def data_thread_count() -> int: ...
