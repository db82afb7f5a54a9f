# A script that writes the OpenCL files in FOLDER to OUTPUT, as a list of File{name, text}. Their
# comments and indentation are left out, to keep the library small.

file(GLOB files ${FOLDER}/*)
set(list "")
foreach(file ${files})
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  string(REGEX REPLACE "//[^\n]*" "" text "${text}")
  string(REGEX REPLACE " *\n[ \n]*" "\n" text "${text}")
  string(REGEX REPLACE "  +" " " text "${text}")
  string(APPEND list "File{\"${name}\", R\"cl(${text})cl\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${list}")
