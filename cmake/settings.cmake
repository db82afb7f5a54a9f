# The compiler's settings, and the helpers that list and generate sources.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Kernels say where they fuse a multiplication and an addition, so that a result never depends on
# which copy of a loop computed it.
add_compile_options(-ffp-contract=off -fno-math-errno)
# The public functions are called as directly as the others, and the linker drops what is not used.
add_compile_options(-fno-semantic-interposition -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections,--as-needed)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # g++ 12 raises these falsely inside its own strings, optionals and intrinsics.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  add_compile_options(-Wno-psabi)  # notes on how g++ 9 passed some structs
endif()
if(TRIVET_WERROR)
  add_compile_options(-Werror)
endif()

# Sets `result` to the sources in the named folders under `root`.
function(trivet_sources result root)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/${root}/\\1/*.cpp")
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# Has flatc write a schema's header into that folder of `generated`, and adds it to `schema_headers`.
set(generated ${PROJECT_BINARY_DIR}/generated)
function(trivet_schema folder schema)
  cmake_path(GET schema STEM name)
  set(header ${generated}/${folder}/${name}_generated.h)
  add_custom_command(OUTPUT ${header} DEPENDS ${schema}
                     COMMAND ${FLATC} --cpp --scoped-enums --no-warnings -o ${generated}/${folder}
                             ${PROJECT_SOURCE_DIR}/${schema})
  set(schema_headers ${schema_headers} ${header} PARENT_SCOPE)
endfunction()

# The same for a list of a folder's files, as embed.cmake writes it.
function(trivet_embed list folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*)
  add_custom_command(OUTPUT ${generated}/${list} DEPENDS ${files} cmake/embed.cmake
                     COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/${folder}
                             -DOUTPUT=${generated}/${list} -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  set(schema_headers ${schema_headers} ${generated}/${list} PARENT_SCOPE)
endfunction()
