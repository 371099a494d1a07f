# undula._core once more, with its kernels on the test layer. test_gpu_arrays.py runs it under a stand-in for CuPy.
if(NOT TARGET undula_python)
  return()
endif()
get_target_property(module undula_python SOURCES)
list(TRANSFORM module PREPEND ${PROJECT_SOURCE_DIR}/bindings/python/)
add_library(undula_python_emulated MODULE ${module} emulated/allocate.cpp)
set_target_properties(undula_python_emulated PROPERTIES UNDULA_EMULATED ON UNITY_BUILD ${UNDULA_UNITY} PREFIX "" OUTPUT_NAME _core
                                                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/emulated)
target_compile_options(undula_python_emulated PRIVATE -O0)
target_compile_definitions(undula_python_emulated PRIVATE UNDULA_VERSION="${PROJECT_VERSION}")
target_link_libraries(undula_python_emulated PRIVATE nanobind-static undula_api undula_emulator)
