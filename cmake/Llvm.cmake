# Finds LLVM 19 or later through llvm-config. Defines the target `llvm` (the C API and the shared
# library), LLVM_VERSION, LLVM_PREFIX, LLVM_BINDIR, and the matching tools LLVM_CLANG, LLVM_LINK,
# LLVM_OPT and LLVM_LLC.

find_program(LLVM_CONFIG NAMES llvm-config-19 llvm-config-20 llvm-config-21 llvm-config-22
                               llvm-config DOC "llvm-config of LLVM 19 or later")
if(NOT LLVM_CONFIG)
  message(FATAL_ERROR "LLVM 19 or later is needed: run ./dev build, or pass -DLLVM_CONFIG=PATH")
endif()

function(llvm_query variable)
  execute_process(COMMAND ${LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE answer
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()

llvm_query(LLVM_VERSION --version)
if(LLVM_VERSION VERSION_LESS 19)
  message(FATAL_ERROR "${LLVM_CONFIG} is LLVM ${LLVM_VERSION}, but 19 or later is needed: "
                      "run ./dev build, or pass -DLLVM_CONFIG=PATH")
endif()
llvm_query(LLVM_PREFIX --prefix)
llvm_query(LLVM_BINDIR --bindir)
llvm_query(LLVM_INCLUDEDIR --includedir)
llvm_query(LLVM_LIBRARY --link-shared --libfiles)

# LLVM cannot read the bitcode of a newer clang, so no other folder is searched.
find_program(LLVM_CLANG clang PATHS ${LLVM_BINDIR} NO_DEFAULT_PATH REQUIRED)
find_program(LLVM_LINK llvm-link PATHS ${LLVM_BINDIR} NO_DEFAULT_PATH REQUIRED)
find_program(LLVM_OPT opt PATHS ${LLVM_BINDIR} NO_DEFAULT_PATH REQUIRED)
find_program(LLVM_LLC llc PATHS ${LLVM_BINDIR} NO_DEFAULT_PATH REQUIRED)

add_library(llvm INTERFACE)
target_include_directories(llvm SYSTEM INTERFACE ${LLVM_INCLUDEDIR})
target_link_libraries(llvm INTERFACE ${LLVM_LIBRARY})
