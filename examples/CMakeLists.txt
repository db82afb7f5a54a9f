# Builds the examples: within Trivet, or by itself against an installed one.
cmake_minimum_required(VERSION 3.18)
project(trivet_examples LANGUAGES C CXX)

if(NOT TARGET trivet::trivet)
  find_package(trivet REQUIRED)
endif()

add_executable(classify c/classify.c)
target_link_libraries(classify PRIVATE trivet::runtime)

foreach(example compile_once continue_text custom_operator detect_stream running_mean spot_keywords)
  add_executable(${example} cpp/${example}.cpp)
  target_link_libraries(${example} PRIVATE trivet::trivet)
endforeach()
