# libggml-trivet.so. It links the shared library, so it can use nothing but the public API.

if(NOT EXISTS ${TRIVET_LLAMA_CPP}/ggml/src/ggml-backend-impl.h)
  message(FATAL_ERROR "TRIVET_LLAMA_CPP must name a llama.cpp source tree, but "
                      "${TRIVET_LLAMA_CPP} has no ggml/src/ggml-backend-impl.h")
endif()

# Only libggml-base is built, and with ggml's own options. An application's copy takes its place.
get_directory_property(own_options COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
block()
  set(BUILD_SHARED_LIBS ON)
  set(CMAKE_CXX_VISIBILITY_PRESET default)
  set(GGML_CCACHE OFF)
  set(GGML_CPU ${TRIVET_TESTS})
  add_subdirectory(${TRIVET_LLAMA_CPP}/ggml ggml EXCLUDE_FROM_ALL SYSTEM)
endblock()
add_compile_options(${own_options})

trivet_sources(sources integrations ggml)
add_library(ggml-trivet MODULE ${sources})
target_include_directories(ggml-trivet PRIVATE ..)
target_include_directories(ggml-trivet SYSTEM PRIVATE ${TRIVET_LLAMA_CPP}/ggml/src)
target_compile_definitions(ggml-trivet PRIVATE GGML_BACKEND_BUILD GGML_BACKEND_DL GGML_BACKEND_SHARED)
target_link_libraries(ggml-trivet PRIVATE trivet::trivet ggml-base)
target_link_options(ggml-trivet PRIVATE LINKER:--no-undefined)
add_dependencies(ggml-trivet trivet_device)
set_target_properties(ggml-trivet PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                             INSTALL_RPATH $ORIGIN)

include(GNUInstallDirs)
install(TARGETS ggml-trivet LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
