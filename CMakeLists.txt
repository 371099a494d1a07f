cmake_minimum_required(VERSION 3.22)
project(undula VERSION 1.0.0 LANGUAGES C CXX)

option(UNDULA_BUILD_TESTS "Build the tests" ON)
set(UNDULA_BUILD_PYTHON auto CACHE STRING "Build the Python package: auto, ON or OFF")

include(cmake/settings.cmake)
include(cmake/gpu.cmake)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_subdirectory(core)
add_subdirectory(reference_cpu)
add_subdirectory(gpu)
add_subdirectory(api)
add_subdirectory(io)
add_subdirectory(experiments/solver)
add_subdirectory(bindings/hdf5)
add_subdirectory(bindings/python)

if(UNDULA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
