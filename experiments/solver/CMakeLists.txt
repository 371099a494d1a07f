undula_library(undula_solver undula_core OpenMP::OpenMP_CXX)
