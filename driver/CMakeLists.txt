file(GLOB sources CONFIGURE_DEPENDS *.c fmt/*.c library/*.c log/*.c lsp/*.c run/*.c)
# actc checks pragmas against the runtime's own table of options.
set(option_sources options.c output.c text.c value.c)
list(TRANSFORM option_sources PREPEND ${PROJECT_SOURCE_DIR}/rt/support/)
set(log_sources format.c reader.c)
list(TRANSFORM log_sources PREPEND ${PROJECT_SOURCE_DIR}/rt/replay/)
add_executable(actc ${sources} ${option_sources} ${log_sources} ${PROJECT_SOURCE_DIR}/rt/cuda/api.c)
set_target_properties(actc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
pkg_check_modules(JSON_C REQUIRED IMPORTED_TARGET json-c>=0.15)
target_link_libraries(actc PRIVATE frontend codegen PkgConfig::JSON_C
                                   ${ZSTD_ARCHIVE} ${CMAKE_DL_LIBS})
target_include_directories(actc SYSTEM PRIVATE ${ZSTD_INCLUDE_DIRS})

# With glibc's malloc, LLVM slows down as a large program fragments the heap.
find_library(JEMALLOC_LIBRARY jemalloc)
if(JEMALLOC_LIBRARY AND NOT ACTC_ASAN)
  target_link_libraries(actc PRIVATE ${JEMALLOC_LIBRARY})
endif()

# A sanitized runtime links only with the compiler that built it.
set(default_cc cc)
if(ACTC_SANITIZERS)
  set(default_cc ${CMAKE_C_COMPILER})
endif()
# Only clang can be given a linker's path.
set(sanitizer_linker "")
if(ACTC_SANITIZERS AND CMAKE_C_COMPILER_ID STREQUAL "Clang" AND EXISTS ${LLVM_BINDIR}/ld.lld)
  set(sanitizer_linker ${LLVM_BINDIR}/ld.lld)
endif()
target_compile_definitions(actc PRIVATE ACTC_VERSION="${PROJECT_VERSION}"
                                        ACTC_DEFAULT_CC="${default_cc}"
                                        ACTC_SANITIZERS="${ACTC_SANITIZERS}"
                                        ACTC_SANITIZER_LINKER="${sanitizer_linker}")

# The part of the library that is written in ActGPU.
file(GLOB library CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rt/lib/*.act)
add_custom_command(
  OUTPUT library.stamp
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${ACTC_RUNTIME_DIR}/lib
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/rt/lib ${ACTC_RUNTIME_DIR}/lib
  COMMAND ${CMAKE_COMMAND} -E touch library.stamp
  DEPENDS ${library})
add_custom_target(library DEPENDS library.stamp)
add_dependencies(actc library)

# Once installed, actc must still find an LLVM that lies where the loader does not look.
file(REAL_PATH ${LLVM_LIBRARY} llvm_file)
get_filename_component(llvm_folder ${llvm_file} DIRECTORY)
if(NOT llvm_folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
  set_property(TARGET actc APPEND PROPERTY INSTALL_RPATH ${llvm_folder})
endif()
install(TARGETS actc)

add_subdirectory(package)
