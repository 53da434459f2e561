// The order of work: plan the program, build the GPU's module and the process's, and optimise and
// emit the two side by side.
#include "codegen/unit.h"

#include <llvm-c/Target.h>
#include <llvm/Config/llvm-config.h>
#include <pthread.h>
#include <string.h>

const char *codegen_llvm_version(void) { return LLVM_VERSION_STRING; }

// Inline assembly needs the parsers.
static void start_llvm(void) {
  LLVMInitializeAllTargetInfos();
  LLVMInitializeAllTargets();
  LLVMInitializeAllTargetMCs();
  LLVMInitializeAllAsmPrinters();
  LLVMInitializeAllAsmParsers();
}

static bool build(Unit *unit, const Plan *plan, const CodegenOptions *options, bool is_gpu) {
  if (!unit_open(unit, plan, options, is_gpu))
    return false;
  if (options->has_debug_info)
    debug_open(unit);
  define_constant(unit, "act_layout", &plan->layout, sizeof plan->layout, 0);
  compile_functions(unit, is_gpu ? SIDE_GPU : SIDE_CPU);
  if (is_gpu) {
    define_gpu_steps(unit);
    remark_on_shortcuts(unit);
    for (uint32_t i = plan->first_pipeline; i < plan->methods.count; i++)
      define_pipeline(unit, &plan->methods.items[i]);
  } else {
    compile_functions(unit, SIDE_HOST);
    define_program(unit);
  }
  if (unit->debug)
    debug_finish(unit);
  return true;
}

typedef struct {
  Unit unit;
  CodegenResult code;
} Job;

static void *finish(void *context) {
  Job *job = context;
  Unit *unit = &job->unit;
  if (!unit_optimise(unit))
    return NULL;
  if (unit->options->output == CODEGEN_LLVM) {
    job->code.bytes = unit_text(unit);
    job->code.length = strlen(job->code.bytes);
  } else {
    unit_emit(unit, &job->code);
  }
  unit_close(unit);
  return NULL;
}

// The GPU's module usually takes longer, so it goes on while the other is built. Without a second
// thread, one follows the other.
static void finish_both(Job *gpu, Job *process) {
  const Plan *plan = gpu->unit.plan;
  const CodegenOptions *options = gpu->unit.options;
  Arena own = {0};
  gpu->unit.arena = &own;
  pthread_t thread;
  bool has_thread = pthread_create(&thread, NULL, finish, gpu) == 0;
  if (build(&process->unit, plan, options, false))
    finish(process);
  if (has_thread)
    pthread_join(thread, NULL);
  else
    finish(gpu);
  gpu->unit.arena = plan->arena;
  if (gpu->unit.error)
    gpu->unit.error = arena_printf(plan->arena, "%s", gpu->unit.error);
  if (gpu->code.bytes)
    gpu->code.bytes = arena_strndup(plan->arena, gpu->code.bytes, gpu->code.length);
  arena_drop(&own);
}

static CodegenResult generate(Job *gpu, Job *process, const Plan *plan,
                              const CodegenOptions *options) {
  if (!build(&gpu->unit, plan, options, true))
    return (CodegenResult){.error = gpu->unit.error};
  if (options->output == CODEGEN_PTX)
    finish(gpu);
  else
    finish_both(gpu, process);
  if (gpu->unit.error || process->unit.error)
    return (CodegenResult){.error = gpu->unit.error ? gpu->unit.error : process->unit.error};
  if (options->output == CODEGEN_PTX)
    return gpu->code;
  if (options->output == CODEGEN_OBJECT)
    return (CodegenResult){process->code.bytes, process->code.length, .ptx = gpu->code.bytes};
  const char *text = arena_printf(plan->arena, "%s\n%s", gpu->code.bytes, process->code.bytes);
  return (CodegenResult){.bytes = text, .length = strlen(text)};
}

CodegenResult codegen_run(const IrModule *module, const CodegenOptions *options) {
  Plan plan;
  CodegenResult result = {.error = plan_program(&plan, module)};
  if (result.error)
    return result;
  if (options->opt_level) {
    plan_sprinters(&plan);
    plan_shortcuts(&plan);
  }
  start_llvm();
  Job gpu = {0}, process = {0};
  result = generate(&gpu, &process, &plan, options);
  unit_close(&gpu.unit);
  unit_close(&process.unit);
  return result;
}
