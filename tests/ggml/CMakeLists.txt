# The backend is loaded as an application loads it, and reads its setting once in a process.

trivet_sources(sources tests ggml)
add_executable(ggml_test ${sources})
target_include_directories(ggml_test PRIVATE ..)
target_link_libraries(ggml_test PRIVATE ggml GTest::gmock GTest::gmock_main)
target_compile_definitions(ggml_test PRIVATE TRIVET_GGML_LIBRARY="$<TARGET_FILE:ggml-trivet>")

add_library(load_backends MODULE load_backends.c)
target_include_directories(load_backends SYSTEM PRIVATE ${TRIVET_LLAMA_CPP}/ggml/include)
add_dependencies(ggml_test ggml-trivet load_backends)

foreach(backend cpu device)
  add_test(NAME Ggml.${backend} COMMAND ggml_test)
  set_tests_properties(Ggml.${backend} PROPERTIES LABELS ggml
                                                  ENVIRONMENT TRIVET_GGML_BACKEND=${backend})
endforeach()
