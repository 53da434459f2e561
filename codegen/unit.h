// One LLVM module: the GPU's, or the process's. It starts as the runtime's bitcode.
#pragma once
#include "codegen/codegen.h"
#include "codegen/plan.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

// A function is compiled once for each side that can run it.
typedef enum { SIDE_GPU, SIDE_CPU, SIDE_HOST, SIDE_COUNT } Side;

enum { GLOBAL_SPACE = 1, SHARED_SPACE = 3, CONSTANT_SPACE = 4 };

typedef struct {
  LLVMValueRef start, resume; // The second goes on from a frame.
} Compiled;

typedef struct Debug Debug;

typedef struct {
  const Plan *plan;
  const CodegenOptions *options;
  Arena *arena;
  bool is_gpu, uses_math;
  int opt_level; // LLVM's.
  Debug *debug;  // NULL without -g.
  const char *error;
  LLVMContextRef context;
  LLVMModuleRef module;
  LLVMBuilderRef builder;
  LLVMTargetMachineRef machine;
  LLVMTypeRef i1, i8, i32, i64, pointer, heap_pointer;
  Compiled *compiled[SIDE_COUNT]; // By IrFunction.id.
  LLVMValueRef alias_root, *buffer_aliases, **field_aliases;
  LIST(LLVMValueRef) entries; // The functions that the process's linker sees.
} Unit;

// Each of these returns false, with `error` set, if it fails. A unit is closed either way.
bool unit_open(Unit *unit, const Plan *plan, const CodegenOptions *options, bool is_gpu);
// Opens a unit that can only be emitted. Its first fields are set already.
bool unit_open_copy(Unit *unit, LLVMMemoryBufferRef bitcode);
bool unit_optimise(Unit *unit);
// Assembly text for the GPU, and an object file for the process.
bool unit_emit(Unit *unit, CodegenResult *result);
// Just what LLVM makes of the module.
bool unit_emit_module(Unit *unit, CodegenResult *result);
const char *unit_text(const Unit *unit);
// The text follows the function's name.
void unit_remark(const Unit *unit, const IrFunction *function, const char *pass, const char *text);
// Closing it again does nothing.
void unit_close(Unit *unit);

// frequencies.c

// Of the GPU's module, once it is optimised.
void hint_frequencies(const Unit *unit);

// inline_join.c

// Those of the CPU too.
void remark_on_shortcuts(const Unit *unit);

// halves.c

// Before the GPU's module is optimised: marks the functions that may get the program's code.
void halves_mark(const Unit *unit);
bool halves_emit(Unit *unit, CodegenResult *result);

// llvm_passes.c

// What optimises the unit, as LLVMRunPasses() takes it.
const char *llvm_passes(const Unit *unit);

// debug.c

// These come before and after all of the unit's functions.
void debug_open(Unit *unit);
void debug_finish(Unit *unit);

// declare.c

// The type of a scalar in a register. A bool is a byte in memory.
LLVMTypeRef scalar_type(const Unit *unit, const IrType *type);
LLVMAttributeRef attribute(const Unit *unit, const char *name);
void add_attribute(const Unit *unit, LLVMValueRef function, const char *name);
void add_text_attribute(const Unit *unit, LLVMValueRef function, const char *name,
                        const char *value);
// A function that is private to the module. `name` may be in any script, and need not be unique.
LLVMValueRef add_function(const Unit *unit, const char *name, LLVMTypeRef type);
// Whether it comes from the program, and not from the runtime's bitcode.
bool is_generated(LLVMValueRef function);
// Gives a constant that the runtime's bitcode declares its value.
void define_constant(const Unit *unit, const char *name, const void *words, size_t bytes,
                     unsigned space);
LLVMValueRef constant_words(const Unit *unit, const void *words, size_t bytes);

// function.c

void compile_functions(Unit *unit, Side side);
// It takes an ActSprint, whether the lane is active, and the rest of what a start does.
LLVMValueRef compile_in_lockstep(Unit *unit, const IrFunction *function);
// It takes an ActDrain and the actor.
LLVMValueRef compile_drain(Unit *unit, const IrFunction *function);

// dispatch.c

// An ActRunner for all methods, but for those that sprint on the GPU.
LLVMValueRef define_runner(Unit *unit);
LLVMValueRef define_host_resumer(Unit *unit);
// What libffi calls.
LLVMValueRef define_host_entry(Unit *unit, const Method *method);

// steps.c

void define_gpu_steps(Unit *unit);

// pipeline.c

const char *pipeline_name(const Unit *unit, const Method *method);
// Its kernel, or its loop for a CPU worker.
LLVMValueRef define_pipeline(Unit *unit, const Method *method);

// library.c

void define_library(Unit *unit, LLVMValueRef program);

// tables.c

// Defines main(), or a library's functions, and the ActProgram, all but its PTX.
void define_program(Unit *unit);
