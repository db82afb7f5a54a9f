# Builds the examples: within Trivet, or by itself against an installed one.
cmake_minimum_required(VERSION 3.18)
project(trivet_examples LANGUAGES C CXX)

if(NOT TARGET trivet::trivet)
  find_package(trivet REQUIRED)
endif()

add_executable(classify c/classify.c)
target_link_libraries(classify PRIVATE trivet::runtime)

add_executable(compile_once cpp/compile_once.cpp)
target_link_libraries(compile_once PRIVATE trivet::trivet)

add_executable(running_mean cpp/running_mean.cpp)
target_link_libraries(running_mean PRIVATE trivet::trivet)
