# What `cmake --install` copies: into a prefix for C and C++, or into the Python package for a wheel.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

if(SKBUILD)
  set(programs undula/bin)
  set(plugins undula/plugin)
  set(data undula/share)
  install(TARGETS undula_python DESTINATION undula)
  install(TARGETS undula DESTINATION undula/lib)
  install(DIRECTORY include/undula DESTINATION undula/include)
else()
  set(programs ${CMAKE_INSTALL_BINDIR})
  set(plugins ${CMAKE_INSTALL_LIBDIR}/hdf5/plugin)
  set(data ${CMAKE_INSTALL_DATADIR}/undula)
endif()
install(TARGETS undula_cli DESTINATION ${programs})
install(TARGETS undula_hdf5 DESTINATION ${plugins})
install(DIRECTORY configs analysis DESTINATION ${data} PATTERN __pycache__ EXCLUDE)
if(SKBUILD)
  return()
endif()

# The preset `program` builds this, so that `cmake --install` works after it.
add_custom_target(installed_files)
add_dependencies(installed_files undula_cli undula undula_hdf5 cvxcompress)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/undula)
install(TARGETS undula EXPORT undula INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/undula TYPE INCLUDE)
install(EXPORT undula NAMESPACE undula:: FILE undulaConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(undulaConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/undulaConfigVersion.cmake DESTINATION ${package_folder})

# Paths are relative to the file, so that it holds under `--prefix` and after a move.
file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(CONFIGURE OUTPUT undula.pc @ONLY CONTENT [[
fortran_module=${pcfiledir}/@headers@/undula/undula.f90

Name: undula
Description: Lossy compression of seismic wavefields
Version: @PROJECT_VERSION@
Cflags: -I${pcfiledir}/@headers@
Libs: -L${pcfiledir}/.. -lundula
]])
install(FILES ${PROJECT_BINARY_DIR}/undula.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
