# Only Highway's headers are used. Without UNDULA_SIMD, or on other processors, `--backend cpu` runs the oracle.
find_path(UNDULA_HIGHWAY_INCLUDE hwy/highway.h)
if(UNDULA_SIMD)
  undula_require(UNDULA_HIGHWAY_INCLUDE libhwy-dev "-DUNDULA_SIMD=OFF builds without it, with a far slower CPU backend.")
endif()

add_library(undula_fast STATIC kernels.cpp)
target_link_libraries(undula_fast PUBLIC undula_core)

# undula_fast_target(NAME [DEFINITION...]): the kernels, compiled for one instruction set.
function(undula_fast_target name)
  add_library(undula_fast_${name} OBJECT target.cpp lapped/slices.cpp)
  undula_join_sources(undula_fast_${name})
  target_include_directories(undula_fast_${name} SYSTEM PRIVATE ${UNDULA_HIGHWAY_INCLUDE})
  # Highway's debug checks, AES and half floats would need its library or more of the processor.
  target_compile_definitions(undula_fast_${name} PRIVATE
    UNDULA_TARGET=${name}_target UNDULA_TARGET_NAME="${name}" ${ARGN}
    HWY_COMPILE_ONLY_STATIC HWY_IS_DEBUG_BUILD=0 HWY_DISABLE_PCLMUL_AES HWY_DISABLE_F16C)
  target_sources(undula_fast PRIVATE $<TARGET_OBJECTS:undula_fast_${name}>)
  string(TOUPPER ${name} capitals)
  target_compile_definitions(undula_fast PRIVATE UNDULA_FAST_${capitals})
endfunction()

if(NOT UNDULA_SIMD)
  message(STATUS "UNDULA_SIMD is off, so the CPU backend runs the oracle")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  undula_fast_target(avx2 HWY_BASELINE_TARGETS=HWY_AVX2)
  # With -funsigned-char, GCC 12 compiles a byte blend to its first operand, whatever the mask.
  target_compile_options(undula_fast_avx2 PRIVATE -fsigned-char)
  # Sanitizers make it slow to compile. So they do not check the branches for a `wide_factor` of 2.
  if(NOT CMAKE_BUILD_TYPE MATCHES "Sanitize|Fuzz")
    undula_fast_target(avx512 HWY_BASELINE_TARGETS=HWY_AVX3)
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  undula_fast_target(neon "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
endif()
