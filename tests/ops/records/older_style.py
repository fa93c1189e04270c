# These are in test_older_style.py, or with the custom ops.
TESTED_ELSEWHERE = {
    "Assert", "CpuRegOp", "CustomOpBuilder", "ForiLoop", "HookBackward", "InsertGradientOf", "Morph",
    "MoveTo", "PrimitiveWithCheck", "PrimitiveWithInfer", "PyFunc", "RegOp", "Scan", "TensorDump",
    "UpdateCache", "WhileLoop", "add_flags", "custom_info_register", "get_vm_impl_fn", "hyper_add",
    "is_sequence_value_unknown", "isconstant", "kernel", "make_list", "make_tuple", "mixed_precision_cast",
    "move_to", "op_info_register", "prim_arg_register", "print_", "recompute_block", "scalar_cast", "tail",
    "tensordump", "vm_impl_registry", "zip_operation",
    "HistogramSummary", "ImageSummary", "ScalarSummary", "TensorSummary",  # in tests/train
}  # fmt: skip
