add_library(trivet_fuzz_targets STATIC files.cpp protocol.cpp targets.cpp)
target_include_directories(trivet_fuzz_targets PUBLIC ..)
target_link_libraries(trivet_fuzz_targets PUBLIC trivet_io)
add_dependencies(trivet_fuzz_targets trivet_device)
trivet_link_devices(${CMAKE_CURRENT_BINARY_DIR})

add_executable(fuzz_test findings_test.cpp)
target_link_libraries(fuzz_test PRIVATE trivet_fuzz_targets trivet_test_support)
target_compile_definitions(fuzz_test PRIVATE TRIVET_FINDINGS="${CMAKE_CURRENT_SOURCE_DIR}/findings")
gtest_discover_tests(fuzz_test DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120 LABELS fuzz)

if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(fuzzer fuzzer.cpp)
  target_link_libraries(fuzzer PRIVATE trivet_fuzz_targets -fsanitize=fuzzer)
else()
  add_library(fuzzer OBJECT EXCLUDE_FROM_ALL fuzzer.cpp)  # for clang-tidy
  target_link_libraries(fuzzer PRIVATE trivet_fuzz_targets)
endif()
