# One freestanding program for Hexagon, which runs under QEMU.

trivet_sources(sources tests hexagon)
set(program ${PROJECT_BINARY_DIR}/tests/hexagon_test)
trivet_hexagon_program(hexagon_test ${program} ${sources})
add_dependencies(hexagon_test trivet_device_hexagon)

find_program(TRIVET_HEXAGON_EMULATOR NAMES qemu-hexagon qemu-hexagon-static)
if(TRIVET_HEXAGON_EMULATOR)
  add_test(NAME Hexagon.KernelsAndPlatform COMMAND ${TRIVET_HEXAGON_EMULATOR} ${program})
  set_tests_properties(Hexagon.KernelsAndPlatform PROPERTIES TIMEOUT 300)
endif()
