find_package(GTest REQUIRED)

# undula_test(NAME [LIBRARY...]): one test program from the .cpp files of this folder. They are compiled
# as one unit, because parsing GoogleTest costs more than the tests themselves.
function(undula_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${name} PRIVATE -O1)
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# undula_gpu_test(NAME [LIBRARY...]): two test programs from the .cpp and .hip files of this folder. NAME runs its
# kernels on the GPU, and NAME_emulated on the CPU layer. See emulator/gpu_test.hpp.
function(undula_gpu_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  file(GLOB kernels CONFIGURE_DEPENDS *.hip)
  add_library(${name}_objects OBJECT ${sources})
  set_target_properties(${name}_objects PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${name}_objects PRIVATE -O1)
  target_link_libraries(${name}_objects PUBLIC ${ARGN} GTest::gtest_main)

  add_executable(${name})
  undula_add_kernels(${name} ${UNDULA_GPU_PLATFORM} ${kernels})
  target_link_libraries(${name} PRIVATE ${name}_objects undula_runtime undula_select_gpu)
  add_test(NAME ${name} COMMAND ${name})

  add_executable(${name}_emulated)
  set_target_properties(${name}_emulated PROPERTIES UNDULA_EMULATED ON)
  undula_add_kernels(${name}_emulated emulated ${kernels})
  target_link_libraries(${name}_emulated PRIVATE ${name}_objects undula_emulator)
  add_test(NAME ${name}_emulated COMMAND ${name}_emulated)
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder ${folders})
  get_filename_component(folder ${folder} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
