undula_library(undula_core)
