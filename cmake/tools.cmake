# File formats for tensors and pictures, and the command line.

find_package(CLI11 REQUIRED)
pkg_check_modules(formats REQUIRED IMPORTED_TARGET libexif stb)

trivet_sources(sources src io)
add_library(trivet_io STATIC ${sources})
target_link_libraries(trivet_io PUBLIC trivet PRIVATE PkgConfig::formats)

trivet_sources(sources src cli)
add_executable(trivet_cli ${sources})
set_target_properties(trivet_cli PROPERTIES OUTPUT_NAME trivet)
target_link_libraries(trivet_cli PRIVATE trivet_io CLI11::CLI11)
add_dependencies(trivet_cli trivet_device)
# CLI11 and JSON take several times as long to compile optimised, and run for a moment.
set_source_files_properties(src/cli/main.cpp src/cli/shared_options.cpp src/analysis/json.cpp
                            PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

add_executable(rounding_bench EXCLUDE_FROM_ALL bench/rounding.cpp)
target_link_libraries(rounding_bench PRIVATE trivet_runtime)
