cmake_minimum_required(VERSION 3.25)
project(trivet VERSION 0.1.0 LANGUAGES CXX)

option(TRIVET_TESTS "Build the C++ tests" OFF)
option(TRIVET_WERROR "Treat warnings as errors" OFF)
option(TRIVET_EMULATE_EXTENSIONS "For tests: run the VNNI and bf16 kernels on any x86" OFF)

include(cmake/settings.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(cpuinfo REQUIRED IMPORTED_TARGET libcpuinfo)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_program(FLATC flatc REQUIRED)

# What runs a Program.
trivet_sources(sources src base kernels simd threads graph ops memory backend program runtime)
add_library(trivet_runtime STATIC ${sources})
target_include_directories(trivet_runtime PUBLIC include src)
target_link_libraries(trivet_runtime PUBLIC fmt::fmt PkgConfig::xxhash
                                     PRIVATE hwy::hwy PkgConfig::cpuinfo Threads::Threads)
set_source_files_properties(src/base/version.cpp PROPERTIES
                            COMPILE_DEFINITIONS TRIVET_VERSION="${PROJECT_VERSION}")
# Highway would also compile passes for instruction sets that have no micro-kernels.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(passes HWY_COMPILE_ONLY_STATIC
             "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
else()
  set(passes "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4)"
             $<$<BOOL:${TRIVET_EMULATE_EXTENSIONS}>:TRIVET_EMULATE_EXTENSIONS>)
endif()
trivet_sources(sources src simd)
set_source_files_properties(${sources} PROPERTIES COMPILE_DEFINITIONS "${passes}")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # Otherwise g++ parks addresses in the vector registers, whose ports are the busy ones.
  set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS
               -mtune-ctrl=^inter_unit_moves_to_vec,^inter_unit_moves_from_vec)
  # An activation is a long chain of dependent steps. This interleaves those of several vectors.
  set_property(SOURCE src/simd/highway/elementwise.cpp src/simd/highway/reductions.cpp
               APPEND PROPERTY COMPILE_OPTIONS -fschedule-insns -fsched-pressure)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # On Arm, g++ would load all of a tile's rows ahead, and spill sums to make room.
  set_property(SOURCE src/simd/highway/products.cpp src/simd/highway/integer_products.cpp
               APPEND PROPERTY COMPILE_OPTIONS -fno-schedule-insns)
endif()

# The readers and verifiers of TFLite files, and of their metadata.
set(generated ${PROJECT_BINARY_DIR}/generated)
set(schemas ${PROJECT_SOURCE_DIR}/src/import/tflite/schema.fbs
            ${PROJECT_SOURCE_DIR}/src/import/tflite/metadata.fbs)
set(readers ${generated}/tflite/schema_generated.h ${generated}/tflite/metadata_generated.h)
add_custom_command(OUTPUT ${readers} DEPENDS ${schemas}
                   COMMAND ${FLATC} --cpp --scoped-enums --no-warnings -o ${generated}/tflite
                           ${schemas})
add_custom_target(trivet_schemas DEPENDS ${readers})

# What makes a Program, and studies it.
trivet_sources(sources src import compiler analysis)
add_library(trivet STATIC ${sources})
add_dependencies(trivet trivet_schemas)
target_include_directories(trivet SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR} ${FLATBUFFERS_INCLUDE_DIR}
                                                 ${generated})
target_link_libraries(trivet PUBLIC trivet_runtime PRIVATE PkgConfig::zip)

include(cmake/tools.cmake)

if(TRIVET_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
