"""Operators whose kernels the user wrote."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from sorus import _core
from sorus._compat.missing import missing_names
from sorus._errors import describe, error
from sorus.autodiff import call_with_bprop
from sorus.common import dtype as dtypes
from sorus.common.tensor import Tensor
from sorus.ops.primitive import Primitive


class DataType:
    """The (dtype, format) pairs that `CustomRegOp.dtype_format` takes. Kernels always get row-major memory."""

    None_None = ("", "")
    None_Default = ("", "DefaultFormat")
    BOOL_Default = ("bool", "DefaultFormat")
    I8_Default = ("int8", "DefaultFormat")
    I16_Default = ("int16", "DefaultFormat")
    I32_Default = ("int32", "DefaultFormat")
    I64_Default = ("int64", "DefaultFormat")
    U8_Default = ("uint8", "DefaultFormat")
    U16_Default = ("uint16", "DefaultFormat")
    U32_Default = ("uint32", "DefaultFormat")
    U64_Default = ("uint64", "DefaultFormat")
    F16_Default = ("float16", "DefaultFormat")
    BF16_Default = ("bfloat16", "DefaultFormat")
    F32_Default = ("float32", "DefaultFormat")
    F64_Default = ("float64", "DefaultFormat")
    C64_Default = ("complex64", "DefaultFormat")
    C128_Default = ("complex128", "DefaultFormat")


class CustomRegOp:
    """Describes a kernel's inputs, outputs and dtypes. An output that is named like an input is that input."""

    def __init__(self, op_name: str = "Custom") -> None:
        self._info: dict[str, Any] = {
            "op_name": op_name, "inputs": [], "outputs": [], "attr": [], "fusion_type": "", "dtype_format": [],
        }  # fmt: skip

    def input(
        self, index: int | None = None, name: str | None = None, param_type: str = "required", **kwargs: Any
    ) -> "CustomRegOp":
        """Declares an input."""
        return self._add("inputs", index=index, name=name, paramType=param_type, **kwargs)

    def output(
        self, index: int | None = None, name: str | None = None, param_type: str = "required", **kwargs: Any
    ) -> "CustomRegOp":
        """Declares an output."""
        return self._add("outputs", index=index, name=name, paramType=param_type, **kwargs)

    def attr(
        self,
        name: str | None = None,
        param_type: str | None = None,
        value_type: str | None = None,
        default_value: Any = None,
        **kwargs: Any,
    ) -> "CustomRegOp":
        """Declares an attribute."""
        return self._add("attr", name=name, paramType=param_type, type=value_type, defaultValue=default_value, **kwargs)

    def dtype_format(self, *args: tuple[str, str]) -> "CustomRegOp":
        """Declares one combination that the kernel supports: a `DataType` for each input, then each output."""
        count = len(self._info["inputs"]) + len(self._info["outputs"])
        if len(args) != count:
            raise error(ValueError, f"there are {count} inputs and outputs, but {len(args)} dtypes.")
        self._info["dtype_format"].append(args)
        return self

    def target(self, target: str | None = None) -> "CustomRegOp":
        """Declares the device that the kernel was built for."""
        self._info["target"] = target
        return self

    def get_op_info(self) -> dict[str, Any]:
        """The description, for `Custom(reg_info=...)`."""
        return self._info

    def _add(self, section: str, **entry: Any) -> "CustomRegOp":
        self._info[section].append({key: value for key, value in entry.items() if value is not None})
        return self


class Custom(Primitive):
    """Calls a compiled kernel, given as `"library.so:Function"`, on the memory of its inputs.

    `out_shape` and `out_dtype` are values, or functions of the inputs' shapes and dtypes; tuples of them declare
    several outputs. `bprop(*inputs, out, dout)` gives the inputs' gradients.
    """

    def __init__(
        self,
        func: Any,
        out_shape: Any = None,
        out_dtype: Any = None,
        func_type: str = "pyfunc",
        bprop: Callable[..., Any] | None = None,
        reg_info: Any = None,
    ) -> None:
        if func_type != "aot":
            raise error(NotImplementedError, f"the 'func_type' must be 'aot' in Sorus, but got {func_type!r}.")
        if not isinstance(func, str) or ":" not in func:
            raise error(TypeError, f"the 'func' must be a str like './kernels.so:Function', but got {describe(func)}.")
        library, self._symbol = func.rsplit(":", 1)
        if Path(library).suffix in (".cc", ".cpp", ".cu"):
            raise error(NotImplementedError, f"the 'func' must name a built library, but '{library}' is source code.")
        if out_shape is None or out_dtype is None:
            raise error(NotImplementedError, "'out_shape' and 'out_dtype' must be given: the library is not asked.")
        self.func_type = func_type
        self._library = str(Path(library).absolute())
        self._out_shape, self._out_dtype, self._bprop = out_shape, out_dtype, bprop
        self._info = _info_for_cpu(reg_info)

    def __call__(self, *args: Any) -> Any:
        return call_with_bprop(self._run, self._bprop or self._refuse_gradient, args, {})

    def _refuse_gradient(self, *_: Any) -> None:
        raise error(RuntimeError, f"a gradient passes through the kernel '{self._symbol}', but its 'bprop' is None.")

    def _run(self, *inputs: Tensor) -> Any:
        for value in inputs:
            if not isinstance(value, Tensor):
                raise error(TypeError, f"the inputs of a compiled kernel must be Tensors, but got {describe(value)}.")
        self._check_dtypes(inputs)
        shapes = self._out_shape(*(list(x.shape) for x in inputs)) if callable(self._out_shape) else self._out_shape
        types = self._out_dtype(*(x.dtype for x in inputs)) if callable(self._out_dtype) else self._out_dtype
        several = isinstance(types, (tuple, list))
        if several and len(shapes) != len(types):
            raise error(ValueError, f"'out_dtype' gives {len(types)} outputs, but 'out_shape' gives {shapes}.")
        outputs: list[Any] = list(zip(shapes, types, strict=True)) if several else [(shapes, types)]

        names = [entry.get("name") for entry in self._info.get("inputs", ())]
        for position, entry in enumerate(self._info.get("outputs", ())[: len(outputs)]):
            if "name" in entry and entry["name"] in names:
                outputs[position] = names.index(entry["name"])
        results = _core.custom_call(self._library, self._symbol, inputs, outputs)
        return tuple(results) if several else results[0]

    def _check_dtypes(self, inputs: tuple[Tensor, ...]) -> None:
        """A kernel would read the bytes of another dtype as if they were its own."""
        declared = self._info.get("inputs", ())
        if any(entry.get("paramType") != "required" for entry in declared):
            return
        if declared and len(declared) != len(inputs):
            raise error(TypeError, f"the kernel '{self._symbol}' takes {len(declared)} inputs, but got {len(inputs)}.")
        supported = [[name for name, _ in row[: len(inputs)]] for row in self._info.get("dtype_format", ())]
        if supported and not any(all(map(_is_named, inputs, row)) for row in supported):
            given = ", ".join(str(x.dtype) for x in inputs)
            raise error(TypeError, f"the kernel '{self._symbol}' takes the dtypes {supported}, but got {given}.")


def _is_named(x: Tensor, name: str) -> bool:
    return not name or x.dtype is getattr(dtypes, name, None)


def _info_for_cpu(reg_info: Any) -> dict[str, Any]:
    infos = [] if reg_info is None else reg_info if isinstance(reg_info, (tuple, list)) else [reg_info]
    if not all(isinstance(info, dict) for info in infos):
        raise error(
            TypeError, f"the 'reg_info' must come from CustomRegOp.get_op_info(), but got {describe(reg_info)}."
        )
    usable: list[dict[str, Any]] = [info for info in infos if info.get("target") in (None, "CPU")]
    if infos and not usable:
        raise error(RuntimeError, f"the kernel's 'target' is '{infos[0]['target']}', but Sorus runs on the CPU.")
    if usable and usable[0].get("attr"):
        raise error(NotImplementedError, "the 'reg_info' declares attributes, which Sorus does not pass to kernels.")
    return usable[0] if usable else {}


__all__ = ["Custom", "CustomRegOp", "DataType"]
__getattr__ = missing_names(__name__)
