find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# The libraries of these two files run once and take long to optimize.
set(unoptimized arguments.cpp record.cpp)
add_library(undula_cli_text OBJECT ${unoptimized})
target_compile_options(undula_cli_text PRIVATE -O0)
target_compile_definitions(undula_cli_text PRIVATE UNDULA_PROGRAM_VERSION="${PROJECT_VERSION}")
target_link_libraries(undula_cli_text PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
undula_join_sources(undula_cli_text)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources ${unoptimized})
add_executable(undula_cli ${sources})
set_target_properties(undula_cli PROPERTIES OUTPUT_NAME undula)
target_link_libraries(undula_cli PRIVATE undula_cli_text undula_experiments undula_api undula_io)
undula_join_sources(undula_cli)
