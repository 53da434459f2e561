// Loads the program's machine code or else its PTX, and finds the runtime's kernels in it.
#include "rt/cuda/gpu.h"
#include "rt/cuda/hints.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The driver compiles a module as a whole, which gives the best code but takes seconds more for
// each hundred methods. Its linker compiles each function alone: sooner done, and slower to run.
enum { MOST_METHODS_AS_A_WHOLE = 128 };

// A function that is compiled alone does not know the limit of the kernel that calls it.
static uintptr_t register_limit(const char *ptx) {
  static const char directive[] = ".maxnreg ";
  const char *kernel = strstr(ptx, ".entry act_run(");
  const char *limit = kernel ? strstr(kernel, directive) : NULL;
  return limit ? strtoul(limit + sizeof directive - 1, NULL, 10) : 0;
}

static bool link_and_load(CudaBackend *cuda, const char *doing, uintptr_t registers) {
  const char *ptx = cuda->program->ptx;
  unsigned option = CUDA_JIT_MAX_REGISTERS;
  void *value = (void *)registers; // NOLINT(performance-no-int-to-ptr): as the driver takes it
  void *image = NULL;
  size_t bytes = 0;
  CudaLink link = NULL;
  if (!CUDA_CALL(cuda, doing, cuLinkCreate, 1, &option, &value, &link))
    return false;
  bool is_loaded = CUDA_CALL(cuda, doing, cuLinkAddData, link, CUDA_INPUT_PTX, (void *)ptx,
                             strlen(ptx) + 1, "program", 1, &option, &value) &&
                   CUDA_CALL(cuda, doing, cuLinkComplete, link, &image, &bytes) &&
                   CUDA_CALL(cuda, doing, cuModuleLoadData, &cuda->module, image);
  CudaResult destroyed = cuda->api.cuLinkDestroy(link);
  return is_loaded && acti_cuda_check(cuda, destroyed, doing);
}

// The plain PTX serves if the driver does not take the hints after all.
static CudaResult load_whole(CudaBackend *cuda) {
  const char *ptx = cuda->program->ptx;
  bool may_help = cuda->driver_version >= ACT_CUDA_WITH_HINTS && acti_has_hints(ptx);
  char *hinted = may_help ? strdup(ptx) : NULL;
  if (hinted) {
    acti_enable_hints(hinted);
    CudaResult result = cuda->api.cuModuleLoadData(&cuda->module, hinted);
    free(hinted);
    if (result != CUDA_E_INVALID_PTX && result != CUDA_E_UNSUPPORTED_PTX_VERSION)
      return result;
  }
  return cuda->api.cuModuleLoadData(&cuda->module, ptx);
}

static bool load_embedded(CudaBackend *cuda, const char *doing) {
  const ActProgram *program = cuda->program;
  bool is_large = program->layout.queue_count > MOST_METHODS_AS_A_WHOLE;
  uintptr_t registers = is_large ? register_limit(program->ptx) : 0;
  return registers ? link_and_load(cuda, doing, registers)
                   : acti_cuda_check(cuda, load_whole(cuda), doing);
}

static CudaResult find_kernels(CudaBackend *cuda) {
  CudaFunction *const kernels[] = {&cuda->run,    &cuda->deliver,      &cuda->trace,
                                   &cuda->census, &cuda->take_movable, &cuda->gather};
  static const char *const names[] = {"act_run",    "act_deliver",      "act_trace",
                                      "act_census", "act_take_movable", "act_gather"};
  CudaResult result = CUDA_OK;
  for (size_t i = 0; !result && i < sizeof names / sizeof *names; i++)
    result = cuda->api.cuModuleGetFunction(kernels[i], cuda->module, names[i]);
  return result;
}

// Machine code runs on cards of its own major version, from its minor version on.
static const ActMachineCode *best_machine_code(const CudaBackend *cuda) {
  const ActMachineCode *best = NULL;
  for (const ActMachineCode *code = cuda->program->machine_code; code && code->capability;
       code = (const void *)((const char *)(code + 1) + code->bytes))
    if (code->capability / 10 == cuda->capability / 10 && code->capability <= cuda->capability)
      best = code;
  return best;
}

// A driver that is older than ptxas may refuse the code, and one that loads lazily does so only
// when it is asked for a kernel. Neither is an error, since the PTX remains.
static bool try_machine_code(CudaBackend *cuda) {
  const ActMachineCode *code = best_machine_code(cuda);
  CudaModule module = NULL;
  if (!code || cuda->api.cuModuleLoadData(&module, code + 1) != CUDA_OK)
    return false;
  cuda->module = module;
  return find_kernels(cuda) == CUDA_OK;
}

static bool unload_refused(CudaBackend *cuda) {
  CudaModule module = cuda->module;
  cuda->module = NULL;
  return !module || CUDA_CALL(cuda, "unload the program's machine code", cuModuleUnload, module);
}

bool acti_cuda_load_module(CudaBackend *cuda) {
  const char *path = cuda->opening->options->ptx;
  if (!path && try_machine_code(cuda))
    return true;
  if (!unload_refused(cuda))
    return false;
  char doing[400];
  (void)snprintf(doing, sizeof doing, "load the PTX of %s", path ? path : "the program");
  bool is_loaded =
      path ? CUDA_CALL(cuda, doing, cuModuleLoad, &cuda->module, path) : load_embedded(cuda, doing);
  if (!is_loaded)
    return false;
  (void)snprintf(doing, sizeof doing, "find the kernels in the PTX of %s",
                 path ? path : "the program");
  return acti_cuda_check(cuda, find_kernels(cuda), doing);
}
