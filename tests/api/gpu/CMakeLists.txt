# The manual's GPU example needs device memory, so it runs here and not with the other examples.
set(manual ${PROJECT_SOURCE_DIR}/docs/api.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
file(READ ${manual} text)
string(REGEX MATCH "<!-- run by tests/api/gpu -->\n```cpp\n([^`]*)```" found "${text}")
file(CONFIGURE OUTPUT manual_example.inc CONTENT "@CMAKE_MATCH_1@" @ONLY)

undula_gpu_test(api_gpu_test undula_api GTest::gmock)
target_include_directories(api_gpu_test_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(api_gpu_test PRIVATE undula_c)
target_link_libraries(api_gpu_test_emulated PRIVATE undula_c)
