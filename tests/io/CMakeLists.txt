undula_test(io_test undula_io)
