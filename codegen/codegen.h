// Typed IR in, PTX and a host object out, through the LLVM C API.
#pragma once
#include "frontend/ir/ir.h"

// The object's sections for ActProgram's `ptx` and `machine_code`. They hold only zeros, and the
// caller fills them, so that the object need not wait for the GPU's code.
#define CODEGEN_PTX_SECTION ".rodata.act_ptx"
#define CODEGEN_MACHINE_CODE_SECTION ".rodata.act_machine_code"

typedef enum {
  CODEGEN_OBJECT, // The whole program: main(), the Host, CPU code and tables.
  CODEGEN_PTX,
  CODEGEN_LLVM, // The device module's optimised text, then the host module's.
} CodegenOutput;

typedef struct {
  CodegenOutput output;
  int opt_level;           // 0 to 3.
  bool contract_fp;        // -ffp-contract=fast.
  bool has_debug_info;     // -g.
  bool is_cpu_unoptimised; // By LLVM, so that a debugger finds every variable.
  bool sanitize_threads;   // Instruments host code for ThreadSanitizer.
  const char *runtime_dir; // Holds gpu.bc, cpu.bc, math-gpu.bc, math-cpu.bc and kernels.ptx.
  // Told, as by a pass, what is done for the GPU's sake. May be NULL.
  void (*remark)(void *context, const IrSite *site, const char *pass, const char *text);
  void *context;
  uint64_t source, compiler; // As in ActProgram.
  const char *mark;          // A line for the object's .comment section, or NULL.
  // If the module has exports: what the names of its C functions start with, and what one returns.
  const char *library_name;
  uint64_t fingerprint;
} CodegenOptions;

// In the module's arena. `error` is NULL on success.
typedef struct {
  const char *bytes;
  size_t length;
  const char *ptx; // Goes with an object.
  const char *error;
} CodegenResult;

// The module has been through all the passes.
CodegenResult codegen_run(const IrModule *module, const CodegenOptions *options);

// As "19.1.7".
const char *codegen_llvm_version(void);
