undula_gpu_test(store_test undula_api GTest::gmock)
target_link_libraries(store_test PRIVATE undula_c)
target_link_libraries(store_test_emulated PRIVATE undula_c)
