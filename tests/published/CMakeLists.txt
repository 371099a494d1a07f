undula_test(published_tests undula_reference undula_io)
add_subdirectory(gpu)
