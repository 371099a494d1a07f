# The shipped solution files become one string, so the library reads nothing from its installation.
file(GLOB solution_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/solutions/*.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${solution_files})
set(solutions "")
foreach(file ${solution_files})
  file(READ ${file} text)
  string(APPEND solutions "${text}\n")
endforeach()
file(CONFIGURE OUTPUT built_in_solutions.inc CONTENT "R\"solutions(@solutions@)solutions\"\n" @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp store/*.cpp)
add_library(undula_api STATIC ${sources})
undula_join_sources(undula_api)
target_include_directories(undula_api PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(undula_api PUBLIC undula_gpu undula_cpu_pipeline undula_cvx)

# The C interface, apart from the shared library so that tests can also link it with the test layer.
add_library(undula_c OBJECT public/store.cpp public/structs.cpp public/undula.cpp)
undula_join_sources(undula_c)
target_compile_definitions(undula_c PRIVATE UNDULA_VERSION="${PROJECT_VERSION}")

add_library(undula SHARED)
add_library(undula::undula ALIAS undula)
target_link_libraries(undula PRIVATE undula_c undula_api)
target_include_directories(undula INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_options(undula PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/public/exports.map)
# A wheel cannot hold the links that go with a version.
if(NOT SKBUILD)
  set_target_properties(undula PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
endif()
