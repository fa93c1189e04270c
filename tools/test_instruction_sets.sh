#!/usr/bin/env bash
# Runs the op table on the narrower instruction sets, and the core's tests on an emulated processor without AVX,
# which would stop at any wider instruction that leaked into shared code. Needs qemu-user, and an x86-64 machine.
set -euo pipefail
cd "$(dirname "$0")/.."

SORUS_ISA=avx2 ONEDNN_MAX_CPU_ISA=AVX2 .venv/bin/pytest -q tests/ops tests/nn tests/graph/test_fused_layers.py
SORUS_ISA=baseline ONEDNN_MAX_CPU_ISA=SSE41 .venv/bin/pytest -q tests/ops tests/nn tests/graph/test_fused_layers.py
qemu-x86_64 -cpu Nehalem build/dev/core_tests --gtest_brief=1
qemu-x86_64 -cpu Haswell build/dev/core_tests --gtest_brief=1 2> >(grep -v "TCG doesn't support" >&2)
