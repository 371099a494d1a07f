undula_library(undula_cpu_pipeline undula_reference undula_fast OpenMP::OpenMP_CXX)
# GCC vectorizes a selection between sums only if it may compute one that is not selected. That changes no value.
set_source_files_properties(correlation.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
