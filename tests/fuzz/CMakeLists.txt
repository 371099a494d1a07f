# The inputs in kept/ are replayed by tests/reliability in every build. Only the preset `fuzz` links the program.
add_executable(undula_fuzz EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(undula_fuzz PRIVATE undula_experiments)
# At a random address, the program can collide with the memory that older sanitizers reserve.
target_link_options(undula_fuzz PRIVATE -fsanitize=fuzzer -no-pie)

function(undula_fuzz_options options)
  foreach(library ${ARGN})
    if(CMAKE_BUILD_TYPE STREQUAL Fuzz AND TARGET ${library})
      target_compile_options(${library} PRIVATE ${options})
    endif()
  endforeach()
endfunction()

# Tracing comparisons guides the search through headers, and only slows the loops over a block.
undula_fuzz_options(-fno-sanitize-coverage=trace-cmp undula_reference undula_cvx undula_cpu_pipeline undula_fast_avx2 undula_fast_avx512 undula_fast_neon)
# These are linked, and no target runs them.
undula_fuzz_options("-O0;-fno-sanitize=all" undula_gpu_host undula_gpu_device undula_solver_device)
# With both sanitizers, clang takes minutes to optimize these.
undula_fuzz_options(-O0 undula_experiments)
if(CMAKE_BUILD_TYPE STREQUAL Fuzz)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/cvx/transform.cpp TARGET_DIRECTORY undula_cvx
                              PROPERTIES COMPILE_OPTIONS -O0)
endif()
