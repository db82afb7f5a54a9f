# What `cmake --install` puts in place, wherever that is, and the .deb that `cpack` makes of it.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS trivet_runtime_shared trivet_trivet_shared EXPORT trivet
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS trivet_cli trivet_device)
install(PROGRAMS ${optional_devices} TYPE BIN)
install(DIRECTORY include/trivet TYPE INCLUDE)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)
install(FILES README.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(PROGRAMS bench/board.py DESTINATION ${CMAKE_INSTALL_DATADIR}/trivet)
trivet_install_licences(${CMAKE_INSTALL_DOCDIR}/licences)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/trivet)
install(EXPORT trivet NAMESPACE trivet:: FILE trivet-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(trivet-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/trivet-config-version.cmake DESTINATION ${package_folder})

function(trivet_install_pkg_config package library description)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
             OUTPUT_VARIABLE includes_from_libraries)
  configure_file(cmake/trivet.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
trivet_install_pkg_config(trivet trivet "${PROJECT_DESCRIPTION}")
trivet_install_pkg_config(trivet-runtime trivet_runtime "Runs .trivet files, and compiles nothing")

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Trivet project")
set(CPACK_PACKAGE_DESCRIPTION "The command, the devices' programs, both libraries and their headers.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE amd64)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
endif()
# dpkg-shlibdeps cannot work these out for another architecture. tests/packages checks them.
set(dependencies "libc6 (>= 2.36)" "libstdc++6 (>= 12)" libgcc-s1 libcpuinfo0 libexif12 libfmt9
                 libminizip1 libpcre2-8-0 libstb0 libxxhash0)
list(JOIN dependencies ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ocl-icd-libopencl1, qemu-user")
include(CPack)
