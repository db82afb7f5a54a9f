cmake_minimum_required(VERSION 3.25)
project(trivet VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "An inference runtime for trained neural networks")

option(TRIVET_TESTS "Build the C++ tests" OFF)
option(TRIVET_PYTHON "Build the Python package into python/ in the build folder" OFF)
option(TRIVET_WERROR "Treat warnings as errors" OFF)
option(TRIVET_PRECOMPILE "Precompile the common headers, for a build that ccache cannot serve" OFF)
option(TRIVET_EMULATE_EXTENSIONS "For tests: run the VNNI and bf16 kernels on any x86" OFF)
set(TRIVET_LLAMA_CPP "" CACHE PATH "A llama.cpp source tree, to build libggml-trivet.so against")

include(cmake/settings.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(cpuinfo REQUIRED IMPORTED_TARGET libcpuinfo)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(zip REQUIRED minizip zlib)
if(SKBUILD)
  # A wheel must not bring a shared zlib, which would stand in for Python's own.
  set(zip_LINK_LIBRARIES -l:libminizip.a -l:libz.a)
endif()
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_path(JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)
find_path(OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)  # the library itself is found at run time
find_program(FLATC flatc REQUIRED)

# The readers, writers and verifiers of .trivet files, of TFLite files, and of their metadata.
trivet_schema(file src/program/file/schema.fbs)
trivet_schema(tflite src/import/tflite/schema.fbs)
trivet_schema(tflite src/import/tflite/metadata.fbs)
trivet_embed(opencl/kernel_files.inc src/backend/opencl/kernels)
trivet_embed(report/page_files.inc src/analysis/report/page)
add_custom_target(trivet_schemas DEPENDS ${schema_headers})

# What loads and runs a Program.
trivet_sources(sources src base kernels simd threads device graph ops memory backend program runtime
               text c_api)
list(FILTER sources EXCLUDE REGEX "/src/(simd/hexagon|device/(hexagon|linux))/[^/]*$")
add_library(trivet_runtime STATIC ${sources})
target_include_directories(trivet_runtime PUBLIC include src)
add_dependencies(trivet_runtime trivet_schemas)
target_include_directories(trivet_runtime SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR}
                           ${FLATBUFFERS_INCLUDE_DIR} ${OPENCL_INCLUDE_DIR} ${generated})
set(runtime_libraries hwy::hwy PkgConfig::cpuinfo PkgConfig::pcre2 Threads::Threads)
target_link_libraries(trivet_runtime PUBLIC fmt::fmt PkgConfig::xxhash PRIVATE ${runtime_libraries})
set_source_files_properties(src/base/version.cpp PROPERTIES
                            COMPILE_DEFINITIONS TRIVET_VERSION="${PROJECT_VERSION}")
# These run once for a program, a plan or a call, or are plain loops, and the library is to stay
# small. Those that pack weights, or that have the longest loops, keep their speed.
trivet_sources(sources src graph ops backend program runtime text c_api)
set(packing form packing integer_packing spills winograd)
set(longest command_list runs scalar moved inference convolution matmul selection
            floats stream colours converter planes resampler control_flow frame loop_memory)
string(JOIN | fast ${packing} ${longest})
list(FILTER sources EXCLUDE REGEX "/(${fast})\\.cpp$")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)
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

# What makes a Program, and studies it.
trivet_sources(sources src import compiler analysis)
add_library(trivet STATIC ${sources})
target_include_directories(trivet SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR} ${FLATBUFFERS_INCLUDE_DIR}
                                                 ${JSON_INCLUDE_DIR} ${generated})
target_link_libraries(trivet PUBLIC trivet_runtime PRIVATE ${zip_LINK_LIBRARIES})

if(TRIVET_PRECOMPILE)
  set(headers <algorithm> <chrono> <filesystem> <fmt/format.h> <functional> <future> <map> <memory>
              <optional> <ranges> <span> <string> <unordered_map> <vector>)
  target_precompile_headers(trivet_runtime PRIVATE ${headers})
  target_precompile_headers(trivet PRIVATE ${headers})
  # Such a build is not optimised, but its tests spend their time in these.
  file(GLOB_RECURSE sources src/kernels/plain_*.cpp)
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
endif()

include(cmake/shared.cmake)
include(cmake/devices.cmake)
include(cmake/tools.cmake)
include(cmake/licences.cmake)
if(SKBUILD OR TRIVET_PYTHON)
  add_subdirectory(python)
endif()
if(TRIVET_LLAMA_CPP)
  add_subdirectory(integrations/ggml)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  include(cmake/install.cmake)
endif()

if(TRIVET_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
