# cmake -DROOT=DIR -DSOURCE=FILE -DOUTPUT=FILE -P InlineIncludes.cmake
# An OpenCL driver cannot see the source tree. This writes SOURCE with each quoted #include replaced,
# once, by its file under ROOT, and lists the files that it read in OUTPUT.d.
cmake_minimum_required(VERSION 3.22)

file(READ ${SOURCE} text)
set(files ${SOURCE})
while(text MATCHES "#include \"([^\"]+)\"")
  set(directive "${CMAKE_MATCH_0}")
  set(file ${ROOT}/${CMAKE_MATCH_1})
  set(included "")
  if(NOT file IN_LIST files)
    file(READ ${file} included)
    list(APPEND files ${file})
  endif()
  string(FIND "${text}" "${directive}" start)
  string(LENGTH "${directive}" length)
  math(EXPR end "${start} + ${length}")
  string(SUBSTRING "${text}" 0 ${start} before)
  string(SUBSTRING "${text}" ${end} -1 after)
  set(text "${before}${included}${after}")
endwhile()
string(REPLACE "#pragma once" "" text "${text}")
file(WRITE ${OUTPUT} "${text}")

list(PREPEND files "${OUTPUT}:")
list(TRANSFORM files REPLACE " " "\\\\ ")
list(JOIN files " " rule)
file(WRITE ${OUTPUT}.d "${rule}\n")
