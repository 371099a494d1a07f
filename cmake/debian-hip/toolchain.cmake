# Compiles the AMD kernels with Debian's clang and its older HIP headers, where there is no ROCm. A ROCm
# installation needs nothing from this folder.
find_program(CMAKE_HIP_COMPILER NAMES clang++-22 clang++-21 clang++-20 REQUIRED)
set(CMAKE_HIP_COMPILER_ROCM_ROOT ${CMAKE_CURRENT_LIST_DIR})
# Debian's device libraries do not know these targets, and the kernels call none of them. Its headers read a
# macro that clang no longer defines.
set(CMAKE_HIP_FLAGS_INIT "--rocm-path=/usr -nogpulib -D__AMDGCN_WAVEFRONT_SIZE=64")
