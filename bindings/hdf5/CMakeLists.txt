# HDF5 tries every library of a plugin folder, so this one has a folder to itself. It stays loaded, because
# OpenMP's threads outlive HDF5's closing of its plugins.
add_library(undula_hdf5 MODULE filter.cpp host.cpp)
undula_join_sources(undula_hdf5)
target_link_libraries(undula_hdf5 PRIVATE undula_api ${CMAKE_DL_LIBS})
target_link_options(undula_hdf5 PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
set_target_properties(undula_hdf5 PROPERTIES OUTPUT_NAME h5undula
                                             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/hdf5/plugin)
