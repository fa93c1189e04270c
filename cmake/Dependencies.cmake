# Defines sorus::dnnl and sorus::xsimd. By default they come from the Python packages that pyproject.toml requires
# for the build, so that a C++ compiler is all that a machine needs.

option(SORUS_SYSTEM_LIBRARIES "Use the system's oneDNN and xsimd even where their Python packages are installed" OFF)

function(sorus_locate result distribution ending)
  set(path "")
  if(Python_EXECUTABLE AND NOT SORUS_SYSTEM_LIBRARIES)
    execute_process(COMMAND "${Python_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/cmake/locate.py" ${distribution} ${ending}
                    OUTPUT_VARIABLE path)
    cmake_path(NORMAL_PATH path)
  endif()
  set(${result} "${path}" PARENT_SCOPE)
endfunction()

add_library(sorus::dnnl INTERFACE IMPORTED)
sorus_locate(dnnl_header onednn-devel-cpu-gomp include/dnnl.h)
sorus_locate(SORUS_BUNDLED_DNNL onednn-cpu-gomp libdnnl.so.3)
if(dnnl_header AND SORUS_BUNDLED_DNNL)
  cmake_path(GET dnnl_header PARENT_PATH dnnl_include)
  target_include_directories(sorus::dnnl INTERFACE "${dnnl_include}")
  target_link_libraries(sorus::dnnl INTERFACE "${SORUS_BUNDLED_DNNL}")
else()
  set(SORUS_BUNDLED_DNNL "")
  find_package(dnnl 3 CONFIG)
  if(NOT dnnl_FOUND)
    message(FATAL_ERROR "Sorus needs oneDNN 3: the Python package onednn-devel-cpu-gomp on x86-64 Linux, "
                        "or else an installation that CMake finds, such as conda-forge's onednn.")
  endif()
  target_link_libraries(sorus::dnnl INTERFACE DNNL::dnnl)
endif()

add_library(sorus::xsimd INTERFACE IMPORTED)
sorus_locate(xsimd_header pythran pythran/xsimd/xsimd.hpp)
if(xsimd_header)
  cmake_path(GET xsimd_header PARENT_PATH xsimd_folder)
  cmake_path(GET xsimd_folder PARENT_PATH xsimd_include)
  target_include_directories(sorus::xsimd INTERFACE "${xsimd_include}")
else()
  find_package(xsimd 14 CONFIG REQUIRED)
  target_link_libraries(sorus::xsimd INTERFACE xsimd)
endif()

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
