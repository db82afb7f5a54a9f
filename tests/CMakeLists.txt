find_package(GTest REQUIRED)
include(GoogleTest)

# Tests compile faster unoptimised, and spend their time in the library.
add_compile_options(-O0)

trivet_sources(sources tests support)
add_library(trivet_test_support STATIC ${sources})
target_include_directories(trivet_test_support PUBLIC .)
target_link_libraries(trivet_test_support PUBLIC trivet_runtime GTest::gmock GTest::gmock_main)

add_dependencies(trivet_test_support trivet_device)
trivet_link_devices(${CMAKE_CURRENT_BINARY_DIR})
if(TARGET trivet_device_hexagon)
  add_subdirectory(hexagon)
endif()

if(TRIVET_LLAMA_CPP)
  add_subdirectory(ggml)
endif()

# One program for each folder of tests, which mirrors a folder of src/.
function(trivet_test folder)
  trivet_sources(sources tests ${folder})
  if(sources)
    add_executable(${folder}_test ${sources})
    target_link_libraries(${folder}_test PRIVATE trivet_test_support ${ARGN})
    gtest_discover_tests(${folder}_test DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${folder})
    if(TRIVET_PRECOMPILE)
      target_precompile_headers(${folder}_test PRIVATE <gmock/gmock.h> <future> <filesystem>)
    endif()
  endif()
endfunction()

foreach(folder base simd threads graph ops memory)
  trivet_test(${folder})
endforeach()
foreach(folder kernels backend program runtime text c_api import compiler analysis)
  trivet_test(${folder} trivet)
endforeach()
file(GLOB cases CONFIGURE_DEPENDS backend/*_cases.cpp)
target_sources(kernels_test PRIVATE ${cases})
target_sources(text_test PRIVATE runtime/allocations.cpp)
target_include_directories(runtime_test SYSTEM PRIVATE ${FLATBUFFERS_INCLUDE_DIR} ${generated})
target_compile_definitions(program_test PRIVATE
                           TRIVET_DEFAULTS="${CMAKE_CURRENT_SOURCE_DIR}/program/defaults.txt")
trivet_test(io trivet_io)
add_subdirectory(fuzz)

add_test(NAME Examples.RunningMean COMMAND running_mean)
set_tests_properties(Examples.RunningMean PROPERTIES PASS_REGULAR_EXPRESSION "mean 2\nmean 5\n")
set(demo ${PROJECT_SOURCE_DIR}/examples/demo)
add_test(NAME Examples.CompileOnce
         COMMAND compile_once ${demo}/fashion.onnx fashion.trivet ${demo}/t-shirt.raw)
set_tests_properties(Examples.CompileOnce PROPERTIES PASS_REGULAR_EXPRESSION "^class 0\n$"
                                                     FIXTURES_SETUP compiled_demo)
add_test(NAME Examples.Classify COMMAND classify fashion.trivet ${demo}/t-shirt.raw)
set_tests_properties(Examples.Classify PROPERTIES PASS_REGULAR_EXPRESSION "^class 0, "
                                                  FIXTURES_REQUIRED compiled_demo)
add_test(NAME Examples.CustomOperator COMMAND custom_operator ${demo}/swish.onnx)
set_tests_properties(Examples.CustomOperator PROPERTIES
                     PASS_REGULAR_EXPRESSION "^-1.07577\n-0.755081\n0\n1.24492\n$")

add_executable(counted_stream ../examples/cpp/detect_stream.cpp examples/report_allocations.cpp
                              runtime/allocations.cpp)
target_include_directories(counted_stream PRIVATE .)
target_link_libraries(counted_stream PRIVATE trivet)
add_test(NAME Examples.DetectStream
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples/detect_stream.sh $<TARGET_FILE:counted_stream>)
set_tests_properties(Examples.DetectStream PROPERTIES SKIP_RETURN_CODE 77)
if(TARGET trivet_device_hexagon)
  add_test(NAME Examples.SpotKeywords
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples/spot_keywords.sh $<TARGET_FILE:spot_keywords>)
  set_tests_properties(Examples.SpotKeywords PROPERTIES SKIP_RETURN_CODE 77)
endif()

# A second implementation of OpenCL, which interprets the kernels, and reports what they do wrong.
find_library(OCLGRIND oclgrind-rt PATH_SUFFIXES oclgrind)
if(OCLGRIND)
  add_test(NAME SmallOpenCl.UnderOclgrind COMMAND backend_test --gtest_filter=SmallOpenCl.*)
  # It cannot read what its compiler makes of structs when that optimises.
  set(settings TRIVET_OPENCL_LIBRARY=${OCLGRIND} OCLGRIND_BUILD_OPTIONS=-cl-opt-disable
               OCLGRIND_DATA_RACES=1 OCLGRIND_CHECK_API=1)
  set_tests_properties(SmallOpenCl.UnderOclgrind PROPERTIES ENVIRONMENT "${settings}"
                       FAIL_REGULAR_EXPRESSION "Kernel: |Oclgrind|OCLGRIND")
endif()
