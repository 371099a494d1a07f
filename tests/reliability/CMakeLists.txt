undula_gpu_test(reliability_test undula_api undula_io GTest::gmock)
target_sources(reliability_test_objects PRIVATE ../format/format_test.cpp)
# They read committed streams by paths from the root, so that the programs can be carried to another machine.
set_tests_properties(reliability_test reliability_test_emulated PROPERTIES
                     WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} ENVIRONMENT OMP_WAIT_POLICY=passive)
