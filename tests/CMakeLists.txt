find_package(GTest REQUIRED)
set(UNDULA_SKIP_TESTS "" CACHE STRING "Folders of tests/ to leave out")

# Tests take longer to compile than to run, above all with sanitizers.
set(test_optimization $<IF:$<CONFIG:Sanitize>,-Og,-O1>)

# The test programs that need no GPU, which the sanitizer build makes and runs.
add_custom_target(host_tests)
function(undula_add_host_test name)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS host)
  add_dependencies(host_tests ${name})
endfunction()

# The test programs that run on the GPU, which check-gpu makes and runs.
add_custom_target(gpu_tests)

# undula_test(NAME [LIBRARY...]): one test program from the .cpp files of this folder.
function(undula_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  undula_join_sources(${name})
  target_compile_options(${name} PRIVATE ${test_optimization})
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gtest_main)
  undula_add_host_test(${name})
endfunction()

# undula_gpu_test(NAME [LIBRARY...]): two test programs from the .cpp and .hip files of this folder. NAME runs its
# kernels on the GPU, and NAME_emulated on the test layer. See emulator/gpu_test.hpp.
function(undula_gpu_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  file(GLOB kernels CONFIGURE_DEPENDS *.hip)
  add_library(${name}_objects OBJECT ${sources})
  undula_join_sources(${name}_objects)
  target_compile_options(${name}_objects PRIVATE ${test_optimization})
  target_link_libraries(${name}_objects PUBLIC ${ARGN} GTest::gtest_main)

  add_executable(${name})
  undula_add_kernels(${name} ${UNDULA_GPU_PLATFORM} ${kernels})
  target_link_libraries(${name} PRIVATE ${name}_objects undula_runtime undula_select_gpu)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS gpu)
  add_dependencies(gpu_tests ${name})

  add_executable(${name}_emulated)
  set_target_properties(${name}_emulated PROPERTIES UNDULA_EMULATED ON)
  undula_add_kernels(${name}_emulated emulated ${kernels})
  target_link_libraries(${name}_emulated PRIVATE ${name}_objects undula_emulator)
  undula_add_host_test(${name}_emulated)
endfunction()

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
foreach(folder ${folders})
  get_filename_component(folder ${folder} DIRECTORY)
  if(NOT folder IN_LIST UNDULA_SKIP_TESTS)
    add_subdirectory(${folder})
  endif()
endforeach()
