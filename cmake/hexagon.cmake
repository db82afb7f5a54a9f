# trivet-device-hexagon: the device's server and kernels for a Hexagon v67 under Linux. It needs
# Clang 19 or later and lld; without them there is no target `trivet_device_hexagon`.
#
# CMake has one compiler for a language, so these sources go through custom commands.

function(trivet_is_recent_clang result program)
  execute_process(COMMAND ${program} -dumpversion OUTPUT_VARIABLE version
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT version VERSION_GREATER_EQUAL 19)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_program(TRIVET_HEXAGON_COMPILER NAMES clang++-19 clang++-20 clang++-21 clang++-22 clang++
             VALIDATOR trivet_is_recent_clang)
find_program(TRIVET_HEXAGON_LINKER NAMES ld.lld-19 ld.lld-20 ld.lld-21 ld.lld-22 ld.lld)
if(NOT TRIVET_HEXAGON_COMPILER OR NOT TRIVET_HEXAGON_LINKER)
  return()
endif()

set(hexagon_folder ${PROJECT_BINARY_DIR}/hexagon)
# -G0 keeps constants out of small-data sections, whose copies lld does not merge.
set(hexagon_flags
    --target=hexagon-unknown-linux-musl -mv67 -mhvx -mhvx-length=128b -G0 -std=c++20 -O2 -DNDEBUG
    -ffreestanding -nostdinc++ -nostdlibinc -fno-exceptions -fno-rtti -fno-pic -fno-stack-protector
    -ffp-contract=off -fno-math-errno -ffunction-sections -fdata-sections
    -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
    -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_SOURCE_DIR}/tests)
if(TRIVET_WERROR)
  list(APPEND hexagon_flags -Werror)
endif()

# The freestanding headers of the host's libstdc++ suit any processor, once this one no longer
# brings in the host's C library.
file(CONFIGURE OUTPUT ${hexagon_folder}/include/bits/os_defines.h CONTENT "")
set(library_folders ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
list(FILTER library_folders INCLUDE REGEX "/c\\+\\+/")
foreach(folder ${hexagon_folder}/include ${library_folders})
  list(APPEND hexagon_flags -isystem${folder})
endforeach()

# This Clang may lack the processor, or the host's library may be another.
execute_process(COMMAND ${TRIVET_HEXAGON_COMPILER} ${hexagon_flags} -w -fsyntax-only -x c++
                        ${PROJECT_SOURCE_DIR}/src/device/hexagon/workers.h
                RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
if(failed)
  message(STATUS "No trivet-device-hexagon: ${TRIVET_HEXAGON_COMPILER} cannot compile for Hexagon "
                 "with this C++ library's headers")
  return()
endif()

# For clang-tidy.
list(JOIN hexagon_flags "\n" lines)
file(CONFIGURE OUTPUT ${hexagon_folder}/compile_flags.txt CONTENT "${lines}\n" @ONLY)

# Compiles the sources, and sets `result` to their objects.
function(trivet_hexagon_objects result)
  set(objects)
  foreach(source ${ARGN})
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE name)
    set(object ${hexagon_folder}/${name}.o)
    cmake_path(GET object PARENT_PATH folder)
    file(MAKE_DIRECTORY ${folder})
    add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d
                       COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${TRIVET_HEXAGON_COMPILER}
                               ${hexagon_flags} -MD -MF ${object}.d -c ${source} -o ${object}
                       COMMENT "Building ${name} for Hexagon" VERBATIM)
    list(APPEND objects ${object})
  endforeach()
  set(${result} ${objects} PARENT_SCOPE)
endfunction()

# Links the sources with `hexagon_runtime`. A target in another folder must depend on
# `trivet_device_hexagon`, which builds that.
function(trivet_hexagon_program target program)
  trivet_hexagon_objects(objects ${ARGN})
  add_custom_command(OUTPUT ${program} DEPENDS ${objects} ${hexagon_runtime}
                     COMMAND ${TRIVET_HEXAGON_LINKER} --static --gc-sections -o ${program}
                             ${objects} ${hexagon_runtime}
                     COMMENT "Linking ${target}" VERBATIM)
  add_custom_target(${target} ALL DEPENDS ${program})
endfunction()

trivet_sources(sources src kernels simd/hexagon device/hexagon)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
trivet_hexagon_objects(hexagon_runtime ${sources})

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/device/*.cpp)
trivet_hexagon_program(trivet_device_hexagon ${PROJECT_BINARY_DIR}/trivet-device-hexagon
                       ${sources} ${PROJECT_SOURCE_DIR}/src/device/hexagon/main.cpp)
