"""`Cell`, the base class of layers and networks."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, ValuesView
from typing import Any, TypeVar

from sorus import _core, autodiff
from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus._graph import scope
from sorus._graph.jit import JitConfig
from sorus._graph.markers import InputSignature
from sorus.common import dtype as mstype
from sorus.common.parameter import Parameter, ParameterTuple
from sorus.common.tensor import Tensor
from sorus.nn._checks import flag
from sorus.nn._hooks import Hook, HookHandle, call_with_hooks
from sorus.nn._members import Members, SetByInit, raise_uninitialised
from sorus.nn._state_dict import IncompatibleKeys, load_state, state_entries

__all__ = ["Cell"]

_Self = TypeVar("_Self", bound="Cell")

_TABLES = ("_params", "_cells", "_buffers")
_DECIDE_THE_CALL = frozenset(("requires_grad", "bprop", "_float_type", "_forward_hooks", "_signature"))
_FLOAT_FLAGS = {"fp16": mstype.float16, "fp32": mstype.float32, "bf16": mstype.bfloat16}
_FLOAT_TYPES = (*_FLOAT_FLAGS.values(), mstype.float64)


def _join(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


class Cell:
    """A layer or a network. A subclass assigns its parts in `__init__` and computes in `construct`.

    Assigning a Cell to an attribute renames its parameters to their path from this cell, unless `auto_prefix` is off.
    """

    # True while a call is nothing but `construct`.
    _plain = False
    _signature: InputSignature | None = None
    _params: Members = SetByInit()  # type: ignore[assignment]
    _cells: Members = SetByInit()  # type: ignore[assignment]
    _buffers: Members = SetByInit()  # type: ignore[assignment]

    training: bool
    requires_grad: bool
    _auto_prefix: bool
    _flags: dict[str, Any]
    _float_type: mstype.Type | None
    _forward_hooks: tuple[Hook, ...]
    _transient_buffers: frozenset[str]
    _unnamed_members: int

    def __init__(self, auto_prefix: bool = True, flags: Mapping[str, Any] | None = None) -> None:
        self.__dict__.update(
            {table: Members(self) for table in _TABLES},
            training=False,
            requires_grad=False,
            _auto_prefix=auto_prefix,
            _flags={},
            _float_type=None,
            _forward_hooks=(),
            _transient_buffers=frozenset(),
            _unnamed_members=0,
        )
        self._choose_call()
        if flags:
            self.add_flags(**flags)

    # Calling

    def construct(self, *args: Any, **kwargs: Any) -> Any:
        """The computation, which a subclass defines."""
        hint = " Rename 'forward' to 'construct'." if hasattr(self, "forward") else ""
        raise AttributeError(f"For '{self.cls_name}', the method 'construct' is not defined.{hint}")

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if self._plain and not scope.possible:
            return self.construct(*args, **kwargs)
        return self._call_in_full(args, kwargs)

    def _call_in_full(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if "_cells" not in self.__dict__:
            raise_uninitialised(self)
        if scope.must_open():
            history = self.__dict__.setdefault("_history", _core.DeferralHistory())
            return scope.run_deferred(history.call, self._call_outermost, args, kwargs)
        run = self.construct if self._plain else self._cast_and_run
        if self.requires_grad or (self.training and _core.is_deferring()):
            return autodiff.call_keeping_tape(self, run, args, kwargs)
        return run(*args, **kwargs)

    def _call_outermost(self, /, *args: Any, **kwargs: Any) -> Any:
        """Its scope ends with it, so without `set_grad` no gradient could use a kept tape."""
        return self._call_in_full(args, kwargs) if self.requires_grad else self._cast_and_run(*args, **kwargs)

    def _cast_and_run(self, /, *args: Any, **kwargs: Any) -> Any:
        if self._signature is not None:
            self._signature.check(args, kwargs)
        if self._float_type is not None:
            args, kwargs = self._cast_floats(args), self._cast_floats(kwargs)
        run = self._run_with_bprop if hasattr(self, "bprop") else self.construct
        if self._forward_hooks:
            return call_with_hooks(self, run, args, kwargs)
        return run(*args, **kwargs)

    def _run_with_bprop(self, /, *args: Any, **kwargs: Any) -> Any:
        return autodiff.call_with_bprop(self.construct, self.bprop, args, kwargs)  # type: ignore[attr-defined]

    def _cast_floats(self, value: Any) -> Any:
        """Gives the floating-point tensors in `value` the type that `to_float` chose."""
        if isinstance(value, Tensor):
            target = self._float_type
            keep = target is None or value.dtype == target or value.dtype not in _FLOAT_TYPES
            return value if keep else _core.cast(value, target)  # type: ignore[arg-type]
        if type(value) in (tuple, list):
            return type(value)(map(self._cast_floats, value))
        if type(value) is dict:
            return {key: self._cast_floats(entry) for key, entry in value.items()}
        return value

    def _choose_call(self) -> None:
        extras = self.requires_grad or self._forward_hooks or self._float_type is not None or hasattr(self, "bprop")
        self.__dict__["_plain"] = not extras and self._signature is None

    def set_inputs(self, *inputs: Any, **kwargs: Any) -> None:
        """Declares the inputs' dtypes and shapes, with None for a size that varies. Each call is checked against them.

        Shapes may change without it: it never affects what is compiled.
        """
        self._signature = InputSignature(self.construct, inputs, kwargs)

    def get_inputs(self) -> Any:
        """What `set_inputs` declared, or None."""
        return None if self._signature is None else self._signature.declared

    def set_jit_config(self, jit_config: JitConfig) -> None:
        """Accepts settings for MindSpore's compiler, which change nothing here."""
        if not isinstance(jit_config, JitConfig):
            raise error(TypeError, f"the 'jit_config' must be a JitConfig, but got {type(jit_config).__name__}.")
        self.jit_config_dict = jit_config.jit_config_dict

    def register_forward_pre_hook(
        self, hook_fn: Callable[..., Any], *, prepend: bool = False, with_kwargs: bool = False
    ) -> HookHandle:
        """Calls `hook_fn(cell, inputs)` before each call. A result other than None replaces the inputs."""
        return self._add_hook(Hook(hook_fn, True, with_kwargs), prepend)

    def register_forward_hook(
        self,
        hook_fn: Callable[..., Any],
        *,
        prepend: bool = False,
        with_kwargs: bool = False,
        always_call: bool = False,
    ) -> HookHandle:
        """Calls `hook_fn(cell, inputs, output)` after each call. A result other than None replaces the output."""
        return self._add_hook(Hook(hook_fn, False, with_kwargs, always_call), prepend)

    def _add_hook(self, hook: Hook, prepend: bool) -> HookHandle:
        self._forward_hooks = (hook, *self._forward_hooks) if prepend else (*self._forward_hooks, hook)
        return HookHandle(self, hook)

    # Attributes

    def __setattr__(self, name: str, value: Any) -> None:
        initialised = "_cells" in self.__dict__
        if isinstance(value, Parameter) and not (initialised and name in self._buffers):
            self.insert_param_to_cell(name, value, check_name_contain_dot=False)
        elif isinstance(value, Cell):
            self._set_child(name, value)
            if self._auto_prefix:
                value.update_parameters_name(name + ".")
        elif initialised and (table := self._table_of(name)) is not None:
            self._set_member(table, name, value)
        else:
            if isinstance(value, ParameterTuple):
                self._register_tuple(value)
            object.__setattr__(self, name, value)
            if initialised and name in _DECIDE_THE_CALL:
                self._choose_call()

    def __delattr__(self, name: str) -> None:
        table = self._table_of(name)
        if table is None:
            object.__delattr__(self, name)
            self._choose_call()
        else:
            del table[name]

    def _table_of(self, name: str) -> Members | None:
        for table in (self._params, self._cells, self._buffers):
            if name in table and table.is_attribute(name):
                return table
        return None

    def _set_member(self, table: Members, name: str, value: Any) -> None:
        if value is None or (table is self._buffers and isinstance(value, Tensor)):
            table[name] = value
        elif table[name] is None:
            del table[name]
            setattr(self, name, value)
        elif table is self._params and isinstance(value, Tensor):
            table[name].set_data(value)
        else:
            held = "a Cell" if table is self._cells else "a Parameter" if table is self._params else "a buffer"
            raise TypeError(
                f"For '{self.cls_name}', the attribute '{name}' holds {held}, "
                f"so a value of type {type(value).__name__} cannot be assigned to it."
            )

    def _claim(self, table: Members, name: str) -> None:
        """Makes sure that no other table holds the attribute `name`."""
        holder = self._table_of(name)
        if holder is None or holder is table:
            return
        if holder[name] is not None:
            raise KeyError(
                f"For '{self.cls_name}', the attribute '{name}' already holds a {type(holder[name]).__name__}: "
                "delete it first, or choose another name."
            )
        del holder[name]

    def _set_child(self, name: str, child: Cell | None) -> None:
        self._claim(self._cells, name)
        self._cells[name] = child

    def _register_tuple(self, parameters: ParameterTuple) -> None:
        seen: dict[str, Parameter] = {}
        for parameter in parameters:
            if parameter._is_unnamed:
                self._unnamed_members += 1
                parameter.name = f"Parameter${self._unnamed_members}"
            name = parameter.name
            other = self._params[name] if self._params.is_attribute(name) else seen.get(name)
            if other is not None and other is not parameter:
                raise error(ValueError, f"two parameters are named '{name}': give each a name of its own.")
            seen[name] = parameter
            self._params.add_unlisted(name, parameter)

    def insert_param_to_cell(
        self, param_name: str, param: Parameter | None, check_name_contain_dot: bool = True
    ) -> None:
        """Adds a parameter as the attribute `param_name`, which also names it if it has no name yet."""
        _check_member(param_name, param, Parameter, check_name_contain_dot)
        self._claim(self._params, param_name)
        if param is not None and param._is_unnamed:
            param.name = param_name
        self._params[param_name] = param

    def insert_child_to_cell(self, child_name: str, child_cell: Cell | None) -> None:
        """Adds a child as the attribute `child_name`, and leaves the names of its parameters alone."""
        _check_member(child_name, child_cell, Cell)
        self._set_child(child_name, child_cell)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Adds a tensor that is state but no parameter. A persistent one is part of `state_dict`."""
        _check_member(name, tensor, Tensor)
        if hasattr(self, name) and name not in self._buffers:
            raise error(KeyError, f"the attribute '{name}' already exists.")
        self._buffers[name] = tensor
        self._transient_buffers = self._transient_buffers - {name} if persistent else self._transient_buffers | {name}

    @property
    def cls_name(self) -> str:
        """The name of this cell's class."""
        return type(self).__name__

    # Traversal

    def name_cells(self) -> OrderedDict[str, Cell]:
        """The direct children by name. One that has several names is listed under the first."""
        first_names: dict[int, tuple[str, Cell]] = {}
        for name, child in self._cells.items():
            if child is not None:
                first_names.setdefault(id(child), (name, child))
        return OrderedDict(first_names.values())

    def cells(self) -> ValuesView[Cell]:
        """The direct children."""
        return self.name_cells().values()

    def cells_and_names(self, cells: set[Cell] | None = None, name_prefix: str = "") -> Iterator[tuple[str, Cell]]:
        """Yields this cell and all below it, each once, with its path. Those in `cells` are skipped."""
        seen = set() if cells is None else cells
        if self in seen:
            return
        seen.add(self)
        yield name_prefix, self
        for name, child in list(self._cells.items()):
            if child is not None:
                yield from child.cells_and_names(seen, _join(name_prefix, name))

    def _members(self, table: str, prefix: str, recurse: bool, once: bool = True) -> Iterator[tuple[str, Any]]:
        seen = set()
        for path, cell in self.cells_and_names(name_prefix=prefix) if recurse else [(prefix, self)]:
            for name, member in list(getattr(cell, table).items()):
                if member is not None and not (once and id(member) in seen):
                    seen.add(id(member))
                    yield _join(path, name), member

    def parameters_and_names(self, name_prefix: str = "", expand: bool = True) -> Iterator[tuple[str, Parameter]]:
        """Yields each parameter once, with its attribute path."""
        return self._members("_params", name_prefix, expand)

    def get_parameters(self, expand: bool = True) -> Iterator[Parameter]:
        """Yields each parameter once, frozen ones too."""
        for _, parameter in self.parameters_and_names(expand=expand):
            yield parameter

    def trainable_params(self, recurse: bool = True) -> list[Parameter]:
        """The parameters whose `requires_grad` is true."""
        return [parameter for parameter in self.get_parameters(expand=recurse) if parameter.requires_grad]

    def untrainable_params(self, recurse: bool = True) -> list[Parameter]:
        """The parameters whose `requires_grad` is false."""
        return [parameter for parameter in self.get_parameters(expand=recurse) if not parameter.requires_grad]

    def parameters_dict(self, recurse: bool = True) -> OrderedDict[str, Parameter]:
        """The parameters by their `name`, which is how checkpoints know them."""
        return OrderedDict((parameter.name, parameter) for parameter in self.get_parameters(expand=recurse))

    def update_parameters_name(self, prefix: str = "", recurse: bool = True) -> None:
        """Renames each parameter to `prefix` followed by its attribute path."""
        if not isinstance(prefix, str):
            raise error(TypeError, f"the 'prefix' must be a str, but got {type(prefix).__name__}.")
        for path, parameter in self.parameters_and_names(expand=recurse):
            parameter.name = prefix + path

    def init_parameters_data(self, auto_parallel_mode: bool = False) -> dict[Parameter, Parameter]:
        """Draws now the initial values that would otherwise be drawn on first use."""
        if auto_parallel_mode:
            raise error(NotImplementedError, "'auto_parallel_mode' is not supported.")
        return {parameter: parameter.init_data() for parameter in self.get_parameters()}

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        """Yields each buffer with its attribute path."""
        return self._members("_buffers", prefix, recurse, remove_duplicate)

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        """Yields each buffer once."""
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def get_sub_cell(self, target: str) -> Cell:
        """The cell at a dotted path."""
        cell = self
        for name in target.split(".") if target else ():
            if cell._cells.get(name) is None:
                raise error(AttributeError, f"{cell.cls_name} has no child '{name}', which '{target}' needs.")
            cell = cell._cells[name]
        return cell

    def get_buffer(self, target: str) -> Tensor:
        """The buffer at a dotted path."""
        path, _, name = target.rpartition(".")
        buffers: dict[str, Tensor] = self.get_sub_cell(path)._buffers
        if name not in buffers:
            raise error(AttributeError, f"there is no buffer '{target}'.")
        return buffers[name]

    def apply(self: _Self, fn: Callable[[Cell], Any]) -> _Self:
        """Calls `fn` on every cell, children before their parent."""
        for child in self.cells():
            child.apply(fn)
        fn(self)
        return self

    def state_dict(
        self, *, destination: dict[str, Any] | None = None, prefix: str = "", keep_vars: bool = False
    ) -> dict[str, Any]:
        """The parameters and persistent buffers by attribute path. They are never copies, whatever `keep_vars` is."""
        state = OrderedDict() if destination is None else destination
        state.update(state_entries(self, prefix))
        return state

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True) -> IncompatibleKeys:
        """Copies values in by attribute path. If `strict`, the keys must be exactly those of `state_dict()`."""
        return load_state(self, state_dict, strict)

    # Modes

    def add_flags(self: _Self, **flags: Any) -> _Self:
        """Sets attributes on this cell. `fp16`, `bf16` and `fp32` choose its floating-point type."""
        self._flags = {**self._flags, **flags}
        for name, value in flags.items():
            setattr(self, name, value)
            if name in _FLOAT_FLAGS and (value or self._float_type == _FLOAT_FLAGS[name]):
                self._float_type = _FLOAT_FLAGS[name] if value else None
        return self

    def add_flags_recursive(self: _Self, **flags: Any) -> _Self:
        """Calls `add_flags` on this cell and all below it."""
        for _, cell in self.cells_and_names():
            cell.add_flags(**flags)
        return self

    def get_flags(self) -> dict[str, Any]:
        """What `add_flags` has set."""
        return self._flags

    def set_train(self: _Self, mode: bool = True) -> _Self:
        """Puts this cell and all below it in training mode, or takes them out of it."""
        for _, cell in self.cells_and_names():
            cell.training = mode
        return self

    def set_grad(self: _Self, requires_grad: bool = True) -> _Self:
        """Makes each call keep its record, so that a gradient taken next on the same inputs need not run it again."""
        self.requires_grad = flag(requires_grad, "requires_grad")
        if not requires_grad:
            self.__dict__.pop("_kept_tape", None)
        return self

    def to_float(self: _Self, dst_type: mstype.Type) -> _Self:
        """Makes this cell and all below it compute in `dst_type`. Parameters keep their own dtype."""
        if dst_type not in _FLOAT_FLAGS.values():
            raise error(ValueError, f"the 'dst_type' must be float32, float16 or bfloat16, but got {dst_type}.")
        return self.add_flags_recursive(**{name: dtype == dst_type for name, dtype in _FLOAT_FLAGS.items()})

    # Printing and copying

    def extend_repr(self) -> str:
        """The settings that `repr` shows, which a subclass may supply."""
        return ""

    def __repr__(self) -> str:
        settings = self.extend_repr()
        if not self._cells:
            return f"{self.cls_name}({settings})"
        lines = [settings] if settings else []
        lines += [f"({name}): {child!r}".replace("\n", "\n  ") for name, child in self._cells.items()]
        return f"{self.cls_name}(\n  " + "\n  ".join(lines) + "\n)"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_kept_tape"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.__dict__.update({table: Members(self, state[table]) for table in _TABLES})


def _check_member(name: Any, member: Any, kind: type, refuse_dots: bool = True) -> None:
    if not isinstance(name, str):
        raise error(TypeError, f"the name of a {kind.__name__} must be a str, but got {type(name).__name__}.")
    if not name or (refuse_dots and "." in name):
        raise error(KeyError, f"the name of a {kind.__name__} must not be empty or contain '.', but got '{name}'.")
    if member is not None and not isinstance(member, kind):
        raise error(TypeError, f"'{name}' must be a {kind.__name__} or None, but got {type(member).__name__}.")


__getattr__ = missing_names(__name__)
