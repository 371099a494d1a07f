find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(undula_cli ${sources})
set_target_properties(undula_cli PROPERTIES OUTPUT_NAME undula)
target_compile_definitions(undula_cli PRIVATE UNDULA_PROGRAM_VERSION="${PROJECT_VERSION}")
target_link_libraries(undula_cli PRIVATE undula_experiments undula_api undula_io CLI11::CLI11)
# CLI11 runs once and takes long to optimize.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)
undula_join_folders(undula_cli)
