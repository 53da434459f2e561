// A module's way through LLVM: from the runtime's bitcode to PTX or an object file.
#include "codegen/unit.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

// The heaviest method would otherwise set every method's registers, and so the number of warps.
// Arrays in registers are worth half of the warps.
enum { MAX_REGISTERS = 64, MAX_REGISTERS_WITH_ARRAYS = 128 };
// Where shared memory limits the warps anyway.
enum { MAX_REGISTERS_WITH_YOUNG = 96 };

static bool fail(Unit *unit, const char *what, char *message) {
  if (!unit->error)
    unit->error = arena_printf(unit->arena, "%s: %s", what, message);
  LLVMDisposeMessage(message);
  return false;
}

static void diagnose(LLVMDiagnosticInfoRef info, void *context) {
  if (LLVMGetDiagInfoSeverity(info) == LLVMDSError)
    fail(context, "LLVM reports an error", LLVMGetDiagInfoDescription(info));
}

static const char *runtime_path(const Unit *unit, const char *name) {
  return arena_printf(unit->arena, "%s/%s", unit->options->runtime_dir, name);
}

static LLVMMemoryBufferRef read_file(Unit *unit, const char *path) {
  LLVMMemoryBufferRef buffer = NULL;
  char *message = NULL;
  if (LLVMCreateMemoryBufferWithContentsOfFile(path, &buffer, &message))
    fail(unit, arena_printf(unit->arena, "cannot read '%s'", path), message);
  return buffer;
}

// A lazy module reads only the functions that are linked.
static LLVMModuleRef read_bitcode(Unit *unit, const char *name, bool is_lazy) {
  const char *path = runtime_path(unit, name);
  LLVMMemoryBufferRef buffer = read_file(unit, path);
  if (!buffer)
    return NULL;
  LLVMModuleRef module = NULL;
  bool has_failed = is_lazy ? LLVMGetBitcodeModuleInContext2(unit->context, buffer, &module)
                            : LLVMParseBitcodeInContext2(unit->context, buffer, &module);
  if (!is_lazy)
    LLVMDisposeMemoryBuffer(buffer);
  if (has_failed)
    unit->error = arena_printf(unit->arena, "cannot read '%s': %s", path, unit->error);
  return has_failed ? NULL : module;
}

static bool create_machine(Unit *unit) {
  const char *triple = LLVMGetTarget(unit->module);
  LLVMTargetRef target = NULL;
  char *message = NULL;
  if (LLVMGetTargetFromTriple(triple, &target, &message))
    return fail(unit, "this LLVM lacks a target", message);
  const char *cpu = strncmp(triple, "x86_64", strlen("x86_64")) == 0 ? "x86-64-v2" : "generic";
  LLVMCodeGenOptLevel level = unit->opt_level ? LLVMCodeGenLevelDefault
                              : unit->is_gpu  ? LLVMCodeGenLevelLess
                                              : LLVMCodeGenLevelNone;
  unit->machine = LLVMCreateTargetMachine(
      target, triple, unit->is_gpu ? "sm_75" : cpu, unit->is_gpu ? "+ptx70" : "", level,
      unit->is_gpu ? LLVMRelocDefault : LLVMRelocPIC, LLVMCodeModelDefault);
  return true;
}

bool unit_open(Unit *unit, const Plan *plan, const CodegenOptions *options, bool is_gpu) {
  LLVMContextRef context = LLVMContextCreate();
  *unit = (Unit){.plan = plan,
                 .options = options,
                 .arena = plan->arena,
                 .is_gpu = is_gpu,
                 .opt_level = !is_gpu && options->is_cpu_unoptimised ? 0 : options->opt_level,
                 .context = context,
                 .builder = LLVMCreateBuilderInContext(context),
                 .i1 = LLVMInt1TypeInContext(context),
                 .i8 = LLVMInt8TypeInContext(context),
                 .i32 = LLVMInt32TypeInContext(context),
                 .i64 = LLVMInt64TypeInContext(context),
                 .pointer = LLVMPointerTypeInContext(context, 0),
                 .heap_pointer = LLVMPointerTypeInContext(context, is_gpu ? GLOBAL_SPACE : 0)};
  LLVMContextSetDiagnosticHandler(context, diagnose, unit);
  LLVMContextSetDiscardValueNames(context, options->output != CODEGEN_LLVM);
  unit->module = read_bitcode(unit, is_gpu ? "gpu.bc" : "cpu.bc", false);
  if (!unit->module)
    return false;
  const char name[] = "program"; // Not the path of the bitcode, which differs between machines.
  LLVMSetModuleIdentifier(unit->module, name, strlen(name));
  LLVMSetSourceFileName(unit->module, name, strlen(name));
  return create_machine(unit);
}

bool unit_open_copy(Unit *unit, LLVMMemoryBufferRef bitcode) {
  unit->context = LLVMContextCreate();
  unit->builder = LLVMCreateBuilderInContext(unit->context);
  unit->machine = NULL;
  LLVMContextSetDiagnosticHandler(unit->context, diagnose, unit);
  LLVMContextSetDiscardValueNames(unit->context, true);
  return !LLVMParseBitcodeInContext2(unit->context, bitcode, &unit->module) && create_machine(unit);
}

// Only what the program uses is linked, as all of it is made linkonce.
static bool link_math(Unit *unit) {
  LLVMModuleRef math = read_bitcode(unit, unit->is_gpu ? "math-gpu.bc" : "math-cpu.bc", true);
  if (!math)
    return false;
  for (LLVMValueRef at = LLVMGetFirstFunction(math); at; at = LLVMGetNextFunction(at))
    if (!LLVMIsDeclaration(at) && LLVMGetLinkage(at) == LLVMExternalLinkage)
      LLVMSetLinkage(at, LLVMLinkOnceODRLinkage);
  return !LLVMLinkModules2(unit->module, math);
}

static void keep_kernel(const Unit *unit, const char *name, bool runs_methods) {
  LLVMValueRef kernel = LLVMGetNamedFunction(unit->module, name);
  LLVMSetLinkage(kernel, LLVMExternalLinkage);
  LLVMSetFunctionCallConv(kernel, LLVMPTXKernelCallConv);
  if (!runs_methods)
    return;
  unsigned registers = unit->plan->layout.young_class ? MAX_REGISTERS_WITH_YOUNG : MAX_REGISTERS;
  if (unit->plan->has_local_arrays)
    registers = MAX_REGISTERS_WITH_ARRAYS;
  LLVMValueRef note[] = {kernel, LLVMMDStringInContext(unit->context, "maxnreg", strlen("maxnreg")),
                         LLVMConstInt(unit->i32, registers, false)};
  LLVMAddNamedMetadataOperand(unit->module, "nvvm.annotations",
                              LLVMMDNodeInContext(unit->context, note, 3));
  // Where later versions of LLVM look for it.
  add_text_attribute(unit, kernel, "nvvm.maxnreg", arena_printf(unit->arena, "%u", registers));
}

static void keep_kernels(const Unit *unit) {
  const Plan *plan = unit->plan;
  keep_kernel(unit, "act_run", true);
  keep_kernel(unit, "act_deliver", false);
  for (const Method *at = plan->methods.items + plan->first_pipeline;
       at < plan->methods.items + plan->methods.count; at++)
    keep_kernel(unit, pipeline_name(unit, at), at->traits & ACT_TRAIT_HEAVY);
  LLVMSetExternallyInitialized(LLVMGetNamedGlobal(unit->module, "act_gpu"), true);
}

static void internalise(const Unit *unit) {
  for (LLVMValueRef at = LLVMGetFirstFunction(unit->module); at; at = LLVMGetNextFunction(at)) {
    if (LLVMIsDeclaration(at))
      continue;
    LLVMSetLinkage(at, LLVMInternalLinkage);
    if (unit->options->sanitize_threads && !unit->is_gpu)
      add_attribute(unit, at, "sanitize_thread");
  }
  if (unit->is_gpu)
    keep_kernels(unit);
  for (uint32_t i = 0; i < unit->entries.count; i++)
    LLVMSetLinkage(unit->entries.items[i], LLVMExternalLinkage);
}

bool unit_optimise(Unit *unit) {
  if (unit->uses_math && !link_math(unit))
    return false;
  internalise(unit);
  if (unit->is_gpu && unit->opt_level)
    halves_mark(unit);
  char *message = NULL;
  if (LLVMVerifyModule(unit->module, LLVMReturnStatusAction, &message))
    return fail(unit, "a bug in actc made invalid LLVM IR", message);
  LLVMDisposeMessage(message);
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMPassBuilderOptionsSetLoopVectorization(options, !unit->is_gpu);
  LLVMPassBuilderOptionsSetLoopInterleaving(options, !unit->is_gpu);
  LLVMErrorRef error = LLVMRunPasses(unit->module, llvm_passes(unit), unit->machine, options);
  LLVMDisposePassBuilderOptions(options);
  if (error) {
    message = LLVMGetErrorMessage(error);
    unit->error = arena_printf(unit->arena, "LLVM cannot optimise the program: %s", message);
    LLVMDisposeErrorMessage(message);
  }
  return !unit->error;
}

// At each call of a private function the GPU's back end looks at all its other calls, which would
// take quadratic time. Only a private name may need rewriting for PTX.
static void publish_much_called(const Unit *unit) {
  enum { MAX_PRIVATE_CALLS = 1000 };
  for (LLVMValueRef at = LLVMGetFirstFunction(unit->module); at; at = LLVMGetNextFunction(at)) {
    uint32_t calls = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(at); use; use = LLVMGetNextUse(use))
      calls++;
    size_t length = 0;
    const char *name = LLVMGetValueName2(at, &length);
    if (calls > MAX_PRIVATE_CALLS && strspn(name, "abcdefghijklmnopqrstuvwxyz_") == length)
      LLVMSetLinkage(at, LLVMExternalLinkage);
  }
}

// With -g, LLVM puts labels around scopes. Nothing refers to them, but they change how ptxas lays
// out the code. Returns the new length.
static size_t drop_scope_labels(char *ptx) {
  char *to = ptx;
  for (const char *line = ptx; *line;) {
    const char *end = strchrnul(line, '\n');
    size_t length = (size_t)(end - line) + (*end != 0);
    bool is_label = strncmp(line, "$L__tmp", strlen("$L__tmp")) == 0 ||
                    strncmp(line, "$L__func_", strlen("$L__func_")) == 0;
    if (!is_label)
      to = (char *)memmove(to, line, length) + length;
    line += length;
  }
  *to = 0;
  return (size_t)(to - ptx);
}

// Takes the buffer.
static void append(const Unit *unit, CodegenResult *result, LLVMMemoryBufferRef buffer) {
  size_t length = LLVMGetBufferSize(buffer);
  char *bytes = arena_alloc(unit->arena, result->length + length + 1);
  if (result->length)
    memcpy(bytes, result->bytes, result->length);
  memcpy(bytes + result->length, LLVMGetBufferStart(buffer), length);
  LLVMDisposeMemoryBuffer(buffer);
  result->bytes = bytes;
  result->length += length;
  if (unit->is_gpu && unit->options->has_debug_info)
    result->length = drop_scope_labels(bytes);
}

bool unit_emit_module(Unit *unit, CodegenResult *result) {
  LLVMMemoryBufferRef buffer = NULL;
  char *message = NULL;
  if (LLVMTargetMachineEmitToMemoryBuffer(unit->machine, unit->module,
                                          unit->is_gpu ? LLVMAssemblyFile : LLVMObjectFile,
                                          &message, &buffer))
    return fail(unit, "LLVM cannot generate code", message);
  append(unit, result, buffer);
  return !unit->error;
}

bool unit_emit(Unit *unit, CodegenResult *result) {
  if (!unit->is_gpu)
    return unit_emit_module(unit, result);
  publish_much_called(unit);
  hint_frequencies(unit);
  if (!(unit->opt_level ? halves_emit(unit, result) : unit_emit_module(unit, result)))
    return false;
  // The kernels that are the same for every program were compiled when actc was built.
  LLVMMemoryBufferRef kernels = read_file(unit, runtime_path(unit, "kernels.ptx"));
  if (kernels)
    append(unit, result, kernels);
  return !unit->error;
}

const char *unit_text(const Unit *unit) {
  char *text = LLVMPrintModuleToString(unit->module);
  const char *copy = arena_strndup(unit->arena, text, strlen(text));
  LLVMDisposeMessage(text);
  return copy;
}

void unit_remark(const Unit *unit, const IrFunction *function, const char *pass, const char *text) {
  if (unit->options->remark)
    unit->options->remark(unit->options->context, &unit->plan->module->sites.items[function->site],
                          pass, arena_printf(unit->arena, "'%s' %s", function->name, text));
}

void unit_close(Unit *unit) {
  if (!unit->context)
    return;
  LLVMDisposeBuilder(unit->builder);
  if (unit->module)
    LLVMDisposeModule(unit->module);
  if (unit->machine)
    LLVMDisposeTargetMachine(unit->machine);
  LLVMContextDispose(unit->context);
  unit->context = NULL;
}
