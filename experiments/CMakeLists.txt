find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
find_path(UNDULA_YAML_INCLUDE yaml-cpp/yaml.h)
# The static library is taken where there is one, so that the program can be copied to a machine without it.
find_library(UNDULA_YAML_LIBRARY NAMES libyaml-cpp.a yaml-cpp)
undula_require(UNDULA_YAML_INCLUDE libyaml-cpp-dev)
undula_require(UNDULA_YAML_LIBRARY libyaml-cpp-dev)

# The kernels of the loops over samples join the solver's, because each unit costs a GPU compiler several seconds.
file(GLOB solver CONFIGURE_DEPENDS solver/*.cpp solver/*.hip)
undula_gpu_library(undula_solver SOURCES ${solver} arrays/parallel.hip LIBRARIES undula_core OpenMP::OpenMP_CXX)

# The commit and the compilers go into each record. The script runs at every build, and touches the file only if it changes.
set(compilers "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
if(NOT UNDULA_GPU_PLATFORM STREQUAL off)
  string(APPEND compilers ", ${UNDULA_GPU_PLATFORM} ${CMAKE_CUDA_COMPILER_VERSION}${CMAKE_HIP_COMPILER_VERSION}")
endif()
set(build_facts ${CMAKE_CURRENT_BINARY_DIR}/build_facts.cpp)
add_custom_target(undula_build_facts BYPRODUCTS ${build_facts} VERBATIM
                  COMMAND ${CMAKE_COMMAND} -Dsource=${PROJECT_SOURCE_DIR} -Dcompilers=${compilers}
                          -Doutput=${build_facts} -P ${CMAKE_CURRENT_SOURCE_DIR}/build_facts.cmake)

# These files have the loops that set the speed of a run. The others compile a quarter faster with -O1.
set(loops arrays/array.cpp fields/formulas.cpp metrics/errors.cpp peers/casts.cpp)
add_library(undula_experiment_loops OBJECT ${loops})
target_link_libraries(undula_experiment_loops PRIVATE undula_api OpenMP::OpenMP_CXX)
undula_join_sources(undula_experiment_loops)

add_library(undula_experiments STATIC $<TARGET_OBJECTS:undula_experiment_loops>)
target_compile_options(undula_experiments PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
foreach(folder . arrays config fields imaging metrics peers runner support sweep validation)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cpp)
  list(REMOVE_ITEM sources ${loops})
  target_sources(undula_experiments PRIVATE ${sources})
endforeach()
undula_join_sources(undula_experiments)
# Each commit changes this file, which must not cause the others to be compiled again.
set_source_files_properties(${build_facts} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_sources(undula_experiments PRIVATE ${build_facts})
add_dependencies(undula_experiments undula_build_facts)

target_include_directories(undula_experiments SYSTEM PRIVATE ${UNDULA_YAML_INCLUDE})
target_link_libraries(undula_experiments
                      PUBLIC undula_solver undula_api undula_io OpenMP::OpenMP_CXX
                      PRIVATE undula_c Eigen3::Eigen nlohmann_json::nlohmann_json ${UNDULA_YAML_LIBRARY} ${CMAKE_DL_LIBS})
