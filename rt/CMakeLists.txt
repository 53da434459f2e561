# Fills lib/actc with all that actc needs to build a program. The target `runtime` makes it all.
add_custom_target(runtime)

# Programs link libffi, zstd and, if they use tasks, libuv statically, from copies, so that lib/actc
# is complete on another machine. xxHash is all in its header.
pkg_check_modules(FFI REQUIRED libffi)
find_library(FFI_ARCHIVE NAMES libffi_pic.a libffi.a HINTS ${FFI_LIBRARY_DIRS} REQUIRED)
configure_file(${FFI_ARCHIVE} ${ACTC_RUNTIME_DIR}/libffi.a COPYONLY)
pkg_check_modules(ZSTD REQUIRED libzstd libxxhash)
find_library(ZSTD_ARCHIVE NAMES libzstd.a HINTS ${ZSTD_LIBRARY_DIRS} REQUIRED)
configure_file(${ZSTD_ARCHIVE} ${ACTC_RUNTIME_DIR}/libzstd.a COPYONLY)
pkg_check_modules(UV REQUIRED libuv)
find_library(UV_ARCHIVE NAMES libuv_a.a libuv.a HINTS ${UV_LIBRARY_DIRS} REQUIRED)
configure_file(${UV_ARCHIVE} ${ACTC_RUNTIME_DIR}/libuv.a COPYONLY)

configure_file(gdb.py ${ACTC_RUNTIME_DIR}/gdb.py COPYONLY)
configure_file(embed/binding.py ${ACTC_RUNTIME_DIR}/binding.py COPYONLY)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.c)
list(FILTER sources EXCLUDE REGEX "^gpu/|^math/|\\.bc\\.c$")
add_library(actrt STATIC ${sources})
set_target_properties(actrt PROPERTIES POSITION_INDEPENDENT_CODE ON
                                       ARCHIVE_OUTPUT_DIRECTORY ${ACTC_RUNTIME_DIR})
target_compile_options(actrt PRIVATE -O2 -fno-strict-aliasing -ffunction-sections -fdata-sections)
target_include_directories(actrt SYSTEM PRIVATE ${FFI_INCLUDE_DIRS} ${ZSTD_INCLUDE_DIRS}
                                                ${UV_INCLUDE_DIRS})
target_link_libraries(actrt PUBLIC ${FFI_ARCHIVE} ${ZSTD_ARCHIVE} m Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(actrt PUBLIC ${ACTC_SANITIZER_FLAGS})
target_link_options(actrt PUBLIC ${ACTC_SANITIZER_FLAGS})
add_dependencies(runtime actrt)

# These kernels are the same for every program, so they are compiled to PTX once.
set(kernel_sources gpu/collect.c gpu/movable.c)
actc_add_kernels(gpu-kernels OUTPUT ${ACTC_RUNTIME_DIR}/kernels.ptx SOURCES ${kernel_sources})
add_dependencies(runtime gpu-kernels)

file(GLOB gpu_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} gpu/*.c)
list(REMOVE_ITEM gpu_sources ${kernel_sources})
actc_add_bitcode(gpu-bitcode OUTPUT ${ACTC_RUNTIME_DIR}/gpu.bc SOURCES ${gpu_sources}
                 FLAGS ${ACTC_GPU_BITCODE_FLAGS})
add_dependencies(runtime gpu-bitcode)

file(GLOB cpu_sources CONFIGURE_DEPENDS */*.bc.c)
actc_add_bitcode(cpu-bitcode OUTPUT ${ACTC_RUNTIME_DIR}/cpu.bc SOURCES ${cpu_sources}
                 FLAGS ${ACTC_CPU_BITCODE_FLAGS})
add_dependencies(runtime cpu-bitcode)

add_subdirectory(math)
