// Opens the driver and a device, and closes the device.
#include "rt/cuda/gpu.h"

// What PTX 7.0 for sm_75 needs.
enum { OLDEST_DRIVER = 11000, OLDEST_CAPABILITY = 75 };

bool acti_cuda_check(CudaBackend *cuda, CudaResult result, const char *doing) {
  if (result == CUDA_OK)
    return true;
  const char *name = NULL, *text = NULL;
  if (cuda->api.cuGetErrorName(result, &name) != CUDA_OK)
    name = "unknown to the driver";
  if (cuda->api.cuGetErrorString(result, &text) != CUDA_OK)
    text = "an error";
  if (result == CUDA_E_UNSUPPORTED_PTX_VERSION)
    text = "the CUDA driver is too old for this PTX";
  if (!cuda->opening)
    acti_fail(cuda->output, "cannot %s: %s (%s)", doing, text, name);
  return acti_refuse(cuda->opening, "cannot %s: %s (%s)", doing, text, name);
}

static bool attribute(CudaBackend *cuda, unsigned which, int *value) {
  return CUDA_CALL(cuda, "query the GPU", cuDeviceGetAttribute, value, which, cuda->device);
}

static bool find_device(CudaBackend *cuda) {
  ActOpening *opening = cuda->opening;
  int version = 0, count = 0;
  if (!acti_cuda_api_load(&cuda->api, opening->reason, sizeof opening->reason) ||
      !CUDA_CALL(cuda, "query the CUDA driver", cuDriverGetVersion, &version))
    return false;
  cuda->driver_version = version;
  if (version < OLDEST_DRIVER)
    return acti_refuse(opening, "the CUDA driver is too old: it is %d.%d, and 11.0 is needed",
                       version / 1000, version % 1000 / 10);
  if (!CUDA_CALL(cuda, "start the CUDA driver", cuInit, 0) ||
      !CUDA_CALL(cuda, "count the GPUs", cuDeviceGetCount, &count))
    return false;
  if (opening->options->gpu >= (uint32_t)count)
    return acti_refuse(opening, "there is no GPU %u: the CUDA driver sees %d",
                       opening->options->gpu, count);
  // A machine's ranks take its GPUs in turn.
  ActSeat seat = opening->seat;
  uint32_t ordinal = (opening->options->gpu + seat.local_rank) % (uint32_t)count;
  cuda->sharers = (seat.local_count - (seat.local_rank % (uint32_t)count) + (uint32_t)count - 1) /
                  (uint32_t)count;
  return CUDA_CALL(cuda, "open the GPU", cuDeviceGet, &cuda->device, (int)ordinal) &&
         CUDA_CALL(cuda, "query the GPU", cuDeviceGetName, cuda->name, sizeof cuda->name,
                   cuda->device);
}

// A library holds one more reference for good, so that its next instance need not make the context.
static bool keep_context(CudaBackend *cuda) {
  static bool is_kept[ACT_MAX_GPUS]; // Atomic. Instances that race only hold more references.
  bool *flag = &is_kept[cuda->opening->options->gpu];
  CudaContext same = NULL;
  if (!__atomic_load_n(flag, __ATOMIC_RELAXED) &&
      !CUDA_CALL(cuda, "keep the GPU's context", cuDevicePrimaryCtxRetain, &same, cuda->device))
    return false;
  __atomic_store_n(flag, true, __ATOMIC_RELAXED);
  return true;
}

bool acti_cuda_open_device(CudaBackend *cuda) {
  int major = 0, minor = 0, is_cooperative = 0, processors = 0;
  if (!find_device(cuda) || !attribute(cuda, CUDA_DEVICE_COMPUTE_CAPABILITY_MAJOR, &major) ||
      !attribute(cuda, CUDA_DEVICE_COMPUTE_CAPABILITY_MINOR, &minor) ||
      !attribute(cuda, CUDA_DEVICE_COOPERATIVE_LAUNCH, &is_cooperative) ||
      !attribute(cuda, CUDA_DEVICE_MULTIPROCESSOR_COUNT, &processors))
    return false;
  cuda->capability = (uint32_t)((major * 10) + minor);
  if (cuda->capability < OLDEST_CAPABILITY)
    return acti_refuse(cuda->opening, "the GPU (%s) has compute capability %d.%d; 7.5 is needed",
                       cuda->name, major, minor);
  if (!is_cooperative)
    return acti_refuse(cuda->opening, "the GPU (%s) does not support cooperative launches",
                       cuda->name);
  cuda->processors = (uint32_t)processors;
  return CUDA_CALL(cuda, "create a context on the GPU", cuDevicePrimaryCtxRetain, &cuda->context,
                   cuda->device) &&
         CUDA_CALL(cuda, "use the GPU's context", cuCtxSetCurrent, cuda->context) &&
         (!cuda->is_guest || keep_context(cuda));
}

// Each call is tried, and a failure ignored: a context that has failed frees nothing before its
// end.
void acti_cuda_close_device(CudaBackend *cuda) {
  const CudaApi *api = &cuda->api;
  const CudaPointer blocks[] = {cuda->scratch.at, cuda->tables, cuda->image};
  (void)api->cuCtxSetCurrent(cuda->context);
  for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
    if (blocks[i])
      (void)api->cuMemFree(blocks[i]);
  if (cuda->pinned)
    (void)api->cuMemFreeHost(cuda->pinned);
  if (cuda->module)
    (void)api->cuModuleUnload(cuda->module);
  (void)api->cuDevicePrimaryCtxRelease(cuda->device);
}
