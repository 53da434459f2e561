# Compiles C to LLVM bitcode, which actc links into each program so that it can be inlined.

set(ACTC_BITCODE_FLAGS -std=c11 -D_GNU_SOURCE -I${PROJECT_SOURCE_DIR} ${ACTC_WARNINGS}
                       -O2 -fno-strict-aliasing)
set(ACTC_CPU_BITCODE_FLAGS -fPIC)
# The oldest architecture and PTX version that actc supports.
set(ACTC_GPU_BITCODE_FLAGS --target=nvptx64-nvidia-cuda -march=sm_75
                           -Xclang -target-feature -Xclang +ptx70 -ffreestanding)

# actc_add_bitcode(TARGET OUTPUT file SOURCES file... FLAGS flag...)
function(actc_add_bitcode target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "OUTPUT" "SOURCES;FLAGS")
  set(parts)
  foreach(source IN LISTS ARG_SOURCES)
    get_filename_component(source ${source} ABSOLUTE)
    get_filename_component(name ${source} NAME_WE)
    set(part ${CMAKE_CURRENT_BINARY_DIR}/${target}-${name}.bc)
    add_custom_command(
      OUTPUT ${part}
      COMMAND ${LLVM_CLANG} ${ACTC_BITCODE_FLAGS} ${ARG_FLAGS} -emit-llvm -MD -MF ${part}.d
              -c ${source} -o ${part}
      DEPENDS ${source}
      DEPFILE ${part}.d
      VERBATIM)
    list(APPEND parts ${part})
  endforeach()
  add_custom_command(OUTPUT ${ARG_OUTPUT} COMMAND ${LLVM_LINK} ${parts} -o ${ARG_OUTPUT}
                     DEPENDS ${parts} VERBATIM)
  add_custom_target(${target} ALL DEPENDS ${ARG_OUTPUT})
endfunction()

# actc_add_kernels(TARGET OUTPUT file SOURCES file...) makes PTX that actc appends to each program's.
function(actc_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "OUTPUT" "SOURCES")
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${target})
  set(machine -mcpu=sm_75 -mattr=+ptx70)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Kernels.cmake)
  actc_add_bitcode(${target}-bitcode OUTPUT ${stem}.bc SOURCES ${ARG_SOURCES}
                   FLAGS ${ACTC_GPU_BITCODE_FLAGS})
  add_custom_command(
    OUTPUT ${ARG_OUTPUT}
    COMMAND ${LLVM_OPT} ${machine} -O2 ${stem}.bc -o ${stem}-optimised.bc
    COMMAND ${LLVM_LLC} ${machine} -asm-verbose=0 ${stem}-optimised.bc -o ${stem}.ptx
    COMMAND ${CMAKE_COMMAND} -DIN=${stem}.ptx -DOUT=${ARG_OUTPUT} -P ${script}
    DEPENDS ${target}-bitcode ${stem}.bc ${script}
    VERBATIM)
  add_custom_target(${target} ALL DEPENDS ${ARG_OUTPUT})
endfunction()
