# Builds math-gpu.bc and math-cpu.bc from one module: our C files and what they need of libclc. Only
# IEEE operations are left in it, so every target computes the same bits.

find_file(LIBCLC_BITCODE NAMES nvptx64--.bc HINTS ${LLVM_PREFIX}/share/clc ${LLVM_PREFIX}/lib/clc
          PATHS /usr/lib/clc /usr/lib64/clc /usr/share/clc REQUIRED)

set(rewrite ${CMAKE_CURRENT_SOURCE_DIR}/Rewrite.cmake)
set(gpu ${ACTC_RUNTIME_DIR}/math-gpu.bc)
set(cpu ${ACTC_RUNTIME_DIR}/math-cpu.bc)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(fused_features +avx,+fma)
endif()

# Nothing is optimised for a target before the repairs, nor unrolled or vectorised after them.
actc_add_bitcode(math-own OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/own.bc
                 SOURCES elementary.c exact.c gamma.c
                 FLAGS ${ACTC_GPU_BITCODE_FLAGS} -ffp-contract=off -fno-math-errno
                       -Xclang -disable-llvm-passes)
add_custom_command(
  OUTPUT portable.ll
  COMMAND ${LLVM_LINK} --suppress-warnings --only-needed --internalize own.bc ${LIBCLC_BITCODE}
          -S -o linked.ll
  COMMAND ${CMAKE_COMMAND} -DSTEP=repair -DIN=linked.ll -DOUT=repaired.ll -P ${rewrite}
  COMMAND ${LLVM_OPT} -passes=function\(sroa\),cgscc\(inline\),function\(sroa,early-cse,simplifycfg\),globaldce
          repaired.ll -S -o portable.ll
  DEPENDS math-own ${CMAKE_CURRENT_BINARY_DIR}/own.bc ${LIBCLC_BITCODE} ${rewrite}
  VERBATIM)

add_custom_command(
  OUTPUT ${gpu}
  COMMAND ${CMAKE_COMMAND} -DSTEP=gpu -DIN=portable.ll -DOUT=gpu.ll -P ${rewrite}
  COMMAND ${LLVM_OPT} gpu.ll -o ${gpu}
  DEPENDS portable.ll
  VERBATIM)

add_custom_command(
  OUTPUT ${cpu}
  COMMAND ${LLVM_CLANG} ${ACTC_BITCODE_FLAGS} ${ACTC_CPU_BITCODE_FLAGS} -S -emit-llvm
          ${CMAKE_CURRENT_SOURCE_DIR}/dispatch.c -o dispatch.ll
  COMMAND ${CMAKE_COMMAND} -DSTEP=cpu -DIN=portable.ll -DOUT=plain.ll -DLIKE=dispatch.ll
          -DPREFIX=acti_math_plain_ -P ${rewrite}
  COMMAND ${CMAKE_COMMAND} -DSTEP=cpu -DIN=portable.ll -DOUT=fused.ll -DLIKE=dispatch.ll
          -DPREFIX=acti_math_fused_ -DFEATURES=${fused_features} -P ${rewrite}
  COMMAND ${LLVM_LINK} dispatch.ll plain.ll fused.ll -o both.bc
  COMMAND ${LLVM_OPT} -passes=constmerge both.bc -o ${cpu}
  DEPENDS portable.ll dispatch.c functions.h
  VERBATIM)

add_custom_target(math-bitcode ALL DEPENDS ${gpu} ${cpu})
add_dependencies(runtime math-bitcode)
