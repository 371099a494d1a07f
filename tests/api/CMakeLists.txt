undula_test(api_test undula_c undula_api GTest::gmock)
add_subdirectory(gpu)
