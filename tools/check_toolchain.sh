#!/bin/sh
# Says which package is missing before a build fails for lack of it: check_toolchain.sh PYTHON COMPILER
python=$1
compiler=$2

missing() {
  echo "Sorus needs $1. Install it with: apt install $2 (Debian, Ubuntu), or dnf install $3 (Fedora)." >&2
  exit 1
}

"$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null ||
  missing "Python 3.10 or later, and '$python' is not (choose another with make PYTHON=...)" python3 python3
"$python" -c 'import ensurepip, venv' 2>/dev/null || missing "Python's venv module" python3-venv python3-pip
"$python" -c 'import os, sys, sysconfig; sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' ||
  missing "Python's headers" python3-dev python3-devel
printf '#include <bit>\n#include <span>\nint main() { return std::bit_cast<int>(0.0F); }\n' |
  $compiler -std=c++20 -xc++ -fsyntax-only - 2>/dev/null ||
  missing "a C++20 compiler (GCC 11 or later), and '$compiler' is not one" g++ gcc-c++
echo '#include <omp.h>' | $compiler -fopenmp -xc++ -fsyntax-only - 2>/dev/null ||
  missing "OpenMP for '$compiler'" libomp-dev libomp-devel
