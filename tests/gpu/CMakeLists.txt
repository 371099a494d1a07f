undula_gpu_test(gpu_test undula_api GTest::gmock)
