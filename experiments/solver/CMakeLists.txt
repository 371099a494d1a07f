file(GLOB sources CONFIGURE_DEPENDS *.cpp *.hip)
undula_gpu_library(undula_solver SOURCES ${sources} LIBRARIES undula_core OpenMP::OpenMP_CXX)
