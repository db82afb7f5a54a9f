find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

trivet_sources(sources python native)
nanobind_add_module(trivet_python NB_SUPPRESS_WARNINGS ${sources})
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(trivet_python PRIVATE trivet Python::NumPy)
target_link_options(trivet_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(trivet_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY trivet)

if(SKBUILD)
  # The wheel brings every library that it needs, but for the C and C++ runtimes.
  set_target_properties(trivet_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  set_target_properties(trivet_cli trivet_device PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  install(TARGETS trivet_python trivet_cli trivet_device RUNTIME_DEPENDENCY_SET libraries
          LIBRARY DESTINATION trivet RUNTIME DESTINATION trivet/bin)
  install(RUNTIME_DEPENDENCY_SET libraries
          PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so"
          LIBRARY DESTINATION trivet/lib)
  install(PROGRAMS ${optional_devices} DESTINATION trivet/bin)
  install(FILES _trivet_command.py DESTINATION .)
  trivet_install_licences(${SKBUILD_METADATA_DIR}/licenses)
else()
  # Links to the sources and the command make this folder fit for PYTHONPATH.
  set(package ${CMAKE_CURRENT_BINARY_DIR}/trivet)
  file(MAKE_DIRECTORY ${package}/bin)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/trivet ${package}/bin/trivet SYMBOLIC)
  trivet_link_devices(${package}/bin)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/_trivet_command.py
       ${CMAKE_CURRENT_BINARY_DIR}/_trivet_command.py SYMBOLIC)
  file(GLOB modules CONFIGURE_DEPENDS trivet/*.py trivet/*.pyi trivet/py.typed
       trivet/onnxruntime)
  foreach(module ${modules})
    cmake_path(GET module FILENAME name)
    file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
