if(UNDULA_GPU_PLATFORM STREQUAL off)
  add_library(undula_runtime STATIC platform/absent.cpp)
else()
  add_library(undula_runtime STATIC)
  undula_add_kernels(undula_runtime ${UNDULA_GPU_PLATFORM} platform/runtime.hip)
  list(JOIN UNDULA_GPU_TARGETS " " targets)
  target_compile_definitions(undula_runtime PRIVATE UNDULA_GPU_ARCHITECTURES="${targets}")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.hip)
list(FILTER sources EXCLUDE REGEX ^platform/)
# The transforms take minutes to compile, so they have units of their own, which build side by side.
set_source_files_properties(ans/quantizer_general.hip PROPERTIES UNDULA_UNIT general)
set_source_files_properties(ans/quantizer_dct.hip ans/quantizer_inverse.hip PROPERTIES UNDULA_UNIT ans)
set_source_files_properties(lapped/slices_forward.hip lapped/slices_inverse.hip PROPERTIES UNDULA_UNIT slices)
set_source_files_properties(lapped/blocks_forward.hip lapped/blocks_inverse.hip lapped/lines.hip lapped/outliers.hip
                            PROPERTIES UNDULA_UNIT lapped)
set_source_files_properties(published/coders.hip published/quantizer.hip PROPERTIES UNDULA_UNIT published)
undula_gpu_library(undula_gpu SOURCES ${sources} LIBRARIES undula_core)
