# A script that writes the files in FOLDER to OUTPUT, as a list of File{name, text}. Whatever follows
# two slashes is left out, as is indentation, to keep the library small.

file(GLOB files ${FOLDER}/*)
set(list "")
foreach(file ${files})
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  string(REGEX REPLACE "//[^\n]*" "" text "${text}")
  string(REGEX REPLACE " *\n[ \n]*" "\n" text "${text}")
  string(REGEX REPLACE "  +" " " text "${text}")
  string(APPEND list "File{\"${name}\", R\"file(${text})file\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${list}")
