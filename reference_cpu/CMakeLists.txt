undula_library(undula_reference undula_core OpenMP::OpenMP_CXX)
