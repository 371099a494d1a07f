# What every target shares: language level, exact arithmetic, warnings and output folders.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_program(UNDULA_CCACHE ccache)
if(UNDULA_CCACHE)
  foreach(language C CXX CUDA HIP)
    set(CMAKE_${language}_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${UNDULA_CCACHE})
  endforeach()
endif()

# A fused multiply-add rounds once where the source rounds twice, which would change stream bytes.
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-ffp-contract=off;-Wall;-Wextra>")
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)

# undula_require(VARIABLE PACKAGE [ADVICE]): stops unless a find_path or find_library has set the variable.
function(undula_require variable package)
  if(NOT ${variable})
    message(FATAL_ERROR "${variable} was not found. Install ${package}, which is the package's name on Debian and "
                        "Ubuntu, or name the place with -D${variable}=PATH. ${ARGN}")
  endif()
endfunction()

# undula_join_sources(TARGET): under UNDULA_UNITY, compiles its C++ files as one unit, because the standard headers and
# their templates cost more than most files do. CMake leaves a file with options of its own apart.
function(undula_join_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${UNDULA_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# undula_library(NAME [DEPENDENCY...]): a static library of every .cpp file in and below this folder.
function(undula_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  undula_join_sources(${name})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()
