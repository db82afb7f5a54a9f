# The two shared libraries. Each is whole by itself, so a program links one or the other.

function(trivet_shared_library name file)
  add_library(trivet_${name}_shared SHARED ${ARGN})
  add_library(trivet::${name} ALIAS trivet_${name}_shared)
  target_link_libraries(trivet_${name}_shared PRIVATE fmt::fmt PkgConfig::xxhash ${runtime_libraries})
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  set_target_properties(trivet_${name}_shared PROPERTIES
                        OUTPUT_NAME ${file} EXPORT_NAME ${name} LINK_DEPENDS ${exports}
                        VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_include_directories(trivet_${name}_shared INTERFACE
                             $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_features(trivet_${name}_shared INTERFACE cxx_std_20)
  target_link_options(trivet_${name}_shared PRIVATE
                      LINKER:--version-script=${exports},-Bsymbolic-functions
                      $<$<CONFIG:Release>:LINKER:--no-undefined>)  # a sanitiser's are the program's
endfunction()

trivet_shared_library(runtime trivet_runtime $<TARGET_OBJECTS:trivet_runtime>)
trivet_shared_library(trivet trivet $<TARGET_OBJECTS:trivet_runtime> $<TARGET_OBJECTS:trivet>)
target_link_libraries(trivet_trivet_shared PRIVATE ${zip_LINK_LIBRARIES})

# Gold folds the copies of templates that came out alike, which keeps the run-only library small.
include(CheckLinkerFlag)
set(folding -fuse-ld=gold -Wl,--icf=safe)
check_linker_flag(CXX "${folding}" TRIVET_HAS_GOLD)
if(TRIVET_HAS_GOLD AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_link_options(trivet_runtime_shared PRIVATE $<$<CONFIG:Release>:${folding}>)
endif()
