# cmake -DIN=FILE -DOUT=FILE -P Kernels.cmake
# Takes from a module of PTX what every program's module already has: the header and `act_gpu`.

file(READ ${IN} text)
string(REGEX REPLACE "^.*\n\\.address_size 64\n" "" text "${text}")
string(REGEX REPLACE "\n\\.extern [^\n]* act_gpu\\[[0-9]+\\];" "" text "${text}")
if(text MATCHES "\n(\\.extern [^\n]*)")
  message(FATAL_ERROR "A kernel that is compiled once can use only act_gpu, but ${IN} has\n"
                      "  ${CMAKE_MATCH_1}\nTake its file out of kernel_sources in rt/CMakeLists.txt.")
endif()
file(WRITE ${OUT} "${text}")
