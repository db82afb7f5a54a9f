# The licences of the libraries whose code a package holds, as Debian records them.

function(trivet_install_licences folder)
  foreach(package libcli11-dev libcpuinfo-dev libdlpack-dev libexif-dev libflatbuffers-dev
                  libfmt-dev libhwy-dev libminizip-dev libpcre2-dev libprotozero-dev libstb-dev
                  libxxhash-dev nlohmann-json3-dev opencl-c-headers zlib1g-dev)
    install(FILES ${CMAKE_SYSROOT}/usr/share/doc/${package}/copyright
            DESTINATION ${folder} RENAME ${package}.txt OPTIONAL)
  endforeach()
endfunction()
