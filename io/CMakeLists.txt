find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY NAMES libzstd.a zstd REQUIRED)

undula_library(undula_io undula_core OpenMP::OpenMP_CXX ${ZSTD_LIBRARY})
target_include_directories(undula_io SYSTEM PRIVATE ${ZSTD_INCLUDE_DIR})
