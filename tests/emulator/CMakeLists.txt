find_package(Threads REQUIRED)
find_path(UNDULA_BOOST_INCLUDE boost/context/detail/fcontext.hpp REQUIRED)
find_library(UNDULA_BOOST_CONTEXT NAMES libboost_context.a boost_context REQUIRED)

add_library(undula_emulator STATIC EXCLUDE_FROM_ALL runtime.cpp scheduler.cpp select_emulated.cpp)
target_include_directories(undula_emulator SYSTEM PRIVATE ${UNDULA_BOOST_INCLUDE})
target_link_libraries(undula_emulator PRIVATE ${UNDULA_BOOST_CONTEXT} Threads::Threads)
# Every thread passes through here at every wave operation, so the sanitizer build optimizes it too.
target_compile_options(undula_emulator PRIVATE -O2)

add_library(undula_select_gpu STATIC EXCLUDE_FROM_ALL select_gpu.cpp)
