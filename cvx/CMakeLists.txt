undula_library(undula_cvx undula_cpu_pipeline OpenMP::OpenMP_CXX)
