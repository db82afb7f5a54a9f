# The programs that the `device` and `hexagon` backends start. The library finds them beside itself.

trivet_sources(sources src device/linux)
add_executable(trivet_device ${sources})
set_target_properties(trivet_device PROPERTIES OUTPUT_NAME trivet-device)
target_link_libraries(trivet_device PRIVATE trivet_runtime)

include(cmake/hexagon.cmake)
set(optional_devices)
if(TARGET trivet_device_hexagon)
  add_dependencies(trivet_device trivet_device_hexagon)
  set(optional_devices ${PROJECT_BINARY_DIR}/trivet-device-hexagon)
endif()

# Links to them, for programs in that folder which hold the library.
function(trivet_link_devices folder)
  foreach(program trivet-device trivet-device-hexagon)
    file(CREATE_LINK ${PROJECT_BINARY_DIR}/${program} ${folder}/${program} SYMBOLIC)
  endforeach()
endfunction()
