find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(undula_cli ${sources})
set_target_properties(undula_cli PROPERTIES OUTPUT_NAME undula)
target_compile_definitions(undula_cli PRIVATE UNDULA_PROGRAM_VERSION="${PROJECT_VERSION}")
target_link_libraries(undula_cli PRIVATE undula_experiments undula_api undula_io CLI11::CLI11 nlohmann_json::nlohmann_json)
# Their libraries run once and take long to optimize.
set_source_files_properties(arguments.cpp record.cpp PROPERTIES COMPILE_OPTIONS -O0)
undula_join_folders(undula_cli)
