find_path(ZSTD_INCLUDE_DIR zstd.h)
find_library(ZSTD_LIBRARY NAMES libzstd.a zstd)
undula_require(ZSTD_INCLUDE_DIR libzstd-dev)
undula_require(ZSTD_LIBRARY libzstd-dev)

undula_library(undula_io undula_core OpenMP::OpenMP_CXX ${ZSTD_LIBRARY})
target_include_directories(undula_io SYSTEM PRIVATE ${ZSTD_INCLUDE_DIR})
