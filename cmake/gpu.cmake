# Chooses the GPU compiler, and builds .hip files with it and for the test layer.
set(UNDULA_GPU auto CACHE STRING "GPU compiler: auto, hip, cuda or off")
set_property(CACHE UNDULA_GPU PROPERTY STRINGS auto hip cuda off)
set(UNDULA_GPU_ARCHITECTURES "" CACHE STRING "GPU targets; empty for gfx90a;gfx942;gfx950 or sm_90")

include(${CMAKE_CURRENT_LIST_DIR}/gpu_choice.cmake)
undula_choose_gpu(UNDULA_GPU_PLATFORM)
set(UNDULA_GPU_TARGETS ${UNDULA_GPU_ARCHITECTURES})

# Both branches keep IEEE arithmetic: no contraction, no flushing, exact division and square root.
if(UNDULA_GPU_PLATFORM STREQUAL hip)
  if(NOT UNDULA_GPU_TARGETS)
    set(CMAKE_HIP_ARCHITECTURES gfx90a gfx942)
    enable_language(HIP)
    if(CMAKE_HIP_COMPILER_VERSION VERSION_GREATER_EQUAL 20)
      list(APPEND CMAKE_HIP_ARCHITECTURES gfx950)
    endif()
    set(UNDULA_GPU_TARGETS ${CMAKE_HIP_ARCHITECTURES})
  else()
    set(CMAKE_HIP_ARCHITECTURES ${UNDULA_GPU_TARGETS})
    enable_language(HIP)
  endif()
  # CMake takes the runtime's folder for one that the loader searches, which holds only if ROCm's installer saw to it.
  list(APPEND CMAKE_BUILD_RPATH ${CMAKE_HIP_COMPILER_ROCM_ROOT}/lib)
  set(CMAKE_HIP_STANDARD 20)
  set(CMAKE_HIP_VISIBILITY_PRESET hidden)
  set(flags -ffp-contract=off -fno-gpu-flush-denormals-to-zero -fhip-fp32-correctly-rounded-divide-sqrt
            -fno-strict-aliasing -Wall -Wextra)
  # Each of these would spend on vectors or hoisted constants the registers that hold a line, and spill it.
  list(APPEND flags -fno-slp-vectorize "SHELL:-mllvm -disable-promote-alloca-to-vector" "SHELL:-mllvm -disable-machine-licm")
  add_compile_options("$<$<COMPILE_LANGUAGE:HIP>:${flags}>")
elseif(UNDULA_GPU_PLATFORM STREQUAL cuda)
  if(NOT UNDULA_GPU_TARGETS)
    set(UNDULA_GPU_TARGETS sm_90)
  endif()
  string(REPLACE sm_ "" CMAKE_CUDA_ARCHITECTURES "${UNDULA_GPU_TARGETS}")
  set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
  enable_language(CUDA)
  # CMake knows nvcc's C++20 flag only from 3.25.2 on.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_EXTENSIONS OFF)
  set(CMAKE_CUDA_FLAGS_RELEASE ${CMAKE_CXX_FLAGS_RELEASE})  # nvcc applies -O to the host code alone
  set(flags --fmad=false --ftz=false --prec-div=true --prec-sqrt=true --expt-relaxed-constexpr
            -Xcompiler=-ffp-contract=off,-fvisibility=hidden)
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${flags}>")
endif()
message(STATUS "GPU: ${UNDULA_GPU_PLATFORM} ${UNDULA_GPU_TARGETS}")

# A static library does not wait for what it links, so a program builds only the kernels that it runs.
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)

# undula_add_kernels(TARGET hip|cuda|off|emulated FILE...)
# Compiles generated files that include the sources, because a source has only one language in CMake. Each source has
# a unit of its own. Under UNDULA_UNITY they share one, but for those whose property UNDULA_UNIT names another.
# Without a GPU compiler no kernel's body is compiled, so that property does not apply.
function(undula_add_kernels target platform)
  set(units "")
  foreach(file ${ARGN})
    get_source_file_property(unit ${file} UNDULA_UNIT)
    get_filename_component(file ${file} ABSOLUTE)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${file})
    if(NOT UNDULA_UNITY)
      string(MAKE_C_IDENTIFIER ${name} unit)
    elseif(NOT unit OR platform STREQUAL off)
      set(unit common)
    endif()
    string(APPEND text_of_${unit} "#include \"${name}\"\n")
    list(APPEND units ${unit})
  endforeach()
  list(REMOVE_DUPLICATES units)
  set(extension cpp)
  if(platform STREQUAL hip)
    set(extension hip)
  elseif(platform STREQUAL cuda)
    set(extension cu)
  endif()
  foreach(unit ${units})
    set(file ${PROJECT_BINARY_DIR}/kernels/${target}/${unit}.${extension})
    file(CONFIGURE OUTPUT ${file} CONTENT "${text_of_${unit}}")
    target_sources(${target} PRIVATE ${file})
  endforeach()
  if(platform STREQUAL emulated)
    target_compile_definitions(${target} PRIVATE UNDULA_EMULATED)
    target_compile_options(${target} PRIVATE -O1)
  endif()
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-strict-aliasing>)
endfunction()

# All kernels for the GPU, without the programs that run them.
add_custom_target(kernels)

# undula_gpu_library(NAME SOURCES FILE... [LIBRARIES LIBRARY...]): a library of .hip and .cpp files that anything
# may link. A program gets its kernels for the GPU, or for the test layer if its property UNDULA_EMULATED is set.
# Its .cpp files, and all that links it, are compiled once for both.
function(undula_gpu_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  set(kernels ${arg_SOURCES})
  list(FILTER kernels INCLUDE REGEX "\\.hip$")
  list(FILTER arg_SOURCES EXCLUDE REGEX "\\.hip$")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/kernels/empty.cpp CONTENT "")
  add_library(${name}_host OBJECT ${arg_SOURCES} ${PROJECT_BINARY_DIR}/kernels/empty.cpp)
  undula_join_sources(${name}_host)
  target_link_libraries(${name}_host PRIVATE ${arg_LIBRARIES})

  add_library(${name}_device STATIC $<TARGET_OBJECTS:${name}_host>)
  undula_add_kernels(${name}_device ${UNDULA_GPU_PLATFORM} ${kernels})
  target_link_libraries(${name}_device PUBLIC ${arg_LIBRARIES} undula_runtime)
  add_dependencies(kernels ${name}_device undula_runtime)

  add_library(${name} INTERFACE)
  if(UNDULA_BUILD_TESTS)
    add_library(${name}_emulated STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:${name}_host>)
    undula_add_kernels(${name}_emulated emulated ${kernels})
    target_link_libraries(${name}_emulated PUBLIC ${arg_LIBRARIES} undula_emulator)
    set(emulated $<BOOL:$<TARGET_PROPERTY:UNDULA_EMULATED>>)
    target_link_libraries(${name} INTERFACE $<IF:${emulated},${name}_emulated,${name}_device>)
  else()
    target_link_libraries(${name} INTERFACE ${name}_device)
  endif()
  if(NOT UNDULA_GPU_PLATFORM STREQUAL off)
    target_compile_definitions(${name} INTERFACE UNDULA_HAS_GPU)
  endif()
endfunction()
