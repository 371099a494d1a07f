undula_test(fast_cpu_test undula_api)
