// Chooses the stack, the grid and the heap, and lays out the device's memory.
#include "rt/cuda/gpu.h"

#include <errno.h>
#include <string.h>

enum {
  DEFAULT_BLOCK_SIZE = 128,
  MAX_DEFAULT_STACK_BYTES = 64 << 10,
  MOST_WARPS_WITH_YOUNG = 16, // On each processor. Such programs are no faster with more.
  RUNTIME_STACK_BYTES = 1024, // For the runtime's own functions, below the deepest method.
  // Each warp sets pages aside, and goes on allocating for a while after the budget is spent.
  HEAP_BYTES_EACH = 256 << 10,
  SMALLEST_DEFAULT_HEAP = 16 << 20,
  TABLE_ALIGN = 256,
};

// Ranks that share the GPU may or may not have taken their parts yet.
static bool free_memory(CudaBackend *cuda, size_t *bytes) {
  size_t total = 0;
  if (!CUDA_CALL(cuda, "query the GPU's memory", cuMemGetInfo, bytes, &total))
    return false;
  *bytes = acti_min_u64(*bytes, total / cuda->sharers);
  return true;
}

bool acti_cuda_reserve_stacks(CudaBackend *cuda) {
  size_t limit = 0;
  if (cuda->is_guest &&
      !CUDA_CALL(cuda, "query the GPU's context", cuCtxGetLimit, &limit, CUDA_LIMIT_STACK_SIZE))
    return false;
  return limit >= cuda->stack_limit ||
         CUDA_CALL(cuda, "reserve the GPU's stacks (try a smaller --act-stack)", cuCtxSetLimit,
                   CUDA_LIMIT_STACK_SIZE, cuda->stack_limit);
}

// The driver reserves the stack for every thread that the card can hold.
static bool choose_stack(CudaBackend *cuda) {
  if (!cuda->program->layout.is_recursive)
    return true;
  size_t available = 0;
  int threads = 0, kernel_bytes = 0;
  if (!free_memory(cuda, &available) ||
      !CUDA_CALL(cuda, "query the GPU", cuDeviceGetAttribute, &threads,
                 CUDA_DEVICE_MAX_THREADS_PER_MULTIPROCESSOR, cuda->device) ||
      !CUDA_CALL(cuda, "query the kernel", cuFuncGetAttribute, &kernel_bytes,
                 CUDA_FUNC_LOCAL_SIZE_BYTES, cuda->run))
    return false;
  uint64_t bytes = available / 8 / ((uint64_t)threads * cuda->processors);
  bytes = bytes < MAX_DEFAULT_STACK_BYTES ? bytes : MAX_DEFAULT_STACK_BYTES;
  if (cuda->opening->options->stack_bytes)
    bytes = cuda->opening->options->stack_bytes;
  cuda->backend.small_stack_bytes = cuda->gpu.stack_bytes = (uint32_t)bytes;
  bytes += (uint64_t)kernel_bytes + cuda->program->device_frame_bytes + RUNTIME_STACK_BYTES;
  cuda->stack_limit = (bytes + 15) & ~15ULL;
  return acti_cuda_reserve_stacks(cuda);
}

static bool choose_block(CudaBackend *cuda) {
  uint32_t wanted = cuda->opening->options->block_size;
  int limit = 0;
  if (!CUDA_CALL(cuda, "query the GPU", cuDeviceGetAttribute, &limit,
                 CUDA_DEVICE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, cuda->device))
    return false;
  cuda->warp_shared_bytes = acti_near_words(&cuda->program->layout) * sizeof(uint32_t);
  uint32_t most = (uint32_t)limit / cuda->warp_shared_bytes * ACT_WARP_LANES;
  cuda->block_size = wanted ? wanted : acti_min(DEFAULT_BLOCK_SIZE, most);
  if (!most || cuda->block_size > most)
    return acti_refuse(cuda->opening,
                       "the GPU's shared memory holds blocks of at most %u threads of this program",
                       most);
  int bytes = (int)acti_cuda_shared_bytes(cuda);
  return CUDA_CALL(cuda, "reserve shared memory", cuFuncSetAttribute, cuda->run,
                   CUDA_FUNC_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes) &&
         CUDA_CALL(cuda, "reserve shared memory", cuFuncSetAttribute, cuda->deliver,
                   CUDA_FUNC_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes);
}

static size_t far_bytes_each(const CudaBackend *cuda) {
  return acti_far_words(&cuda->program->layout) * sizeof(uint32_t);
}

// The warps wait for each other, so all of them must be on the card at once.
static bool choose_grid(CudaBackend *cuda, uint64_t heap_bytes, size_t available) {
  uint32_t block_warps = cuda->block_size / ACT_WARP_LANES, wanted = cuda->opening->options->blocks;
  int each = 0;
  if (!CUDA_CALL(cuda, "size the grid", cuOccupancyMaxActiveBlocksPerMultiprocessor, &each,
                 cuda->run, (int)cuda->block_size, acti_cuda_shared_bytes(cuda)))
    return false;
  uint32_t most = (uint32_t)each * cuda->processors;
  if (!most || wanted > most)
    return acti_refuse(cuda->opening, "the GPU holds at most %u blocks of %u threads at once", most,
                       cuda->block_size);
  uint64_t warps = heap_bytes / HEAP_BYTES_EACH, affordable = available / 8 / far_bytes_each(cuda);
  uint64_t blocks = (warps < affordable ? warps : affordable) / block_warps;
  if (cuda->program->layout.young_class) {
    uint64_t enough = (uint64_t)cuda->processors * MOST_WARPS_WITH_YOUNG / block_warps;
    blocks = blocks < enough ? blocks : enough;
  }
  cuda->blocks = wanted ? wanted : (uint32_t)(blocks < most ? blocks : most);
  cuda->blocks += !cuda->blocks;
  cuda->backend.workers = cuda->gpu.warp_count = cuda->blocks * block_warps;
  for (cuda->gpu.pool_slots = 4; cuda->gpu.pool_slots < 4 * cuda->gpu.warp_count;)
    cuda->gpu.pool_slots *= 2;
  return true;
}

// With a base of 0, it only adds up the size.
static void *place(CudaPointer *end, size_t bytes) {
  CudaPointer at = *end;
  *end += (bytes + TABLE_ALIGN - 1) / TABLE_ALIGN * TABLE_ALIGN;
  return (void *)(uintptr_t)at; // NOLINT(performance-no-int-to-ptr): an address on the device.
}

// Those up to `far` start zeroed.
static CudaPointer place_tables(CudaBackend *cuda, CudaPointer end) {
  const ActProgram *program = cuda->program;
  ActGpu *gpu = &cuda->gpu;
  size_t warps = gpu->warp_count;
  gpu->heap.shapes = place(&end, program->shape_count * sizeof(ActShape));
  gpu->heap.ref_offsets = place(&end, program->ref_offset_count * sizeof(uint32_t));
  gpu->heap.methods = place(&end, program->method_count * sizeof(ActMethod));
  gpu->states = place(&end, warps * sizeof(ActWarpState));
  gpu->runs = place(&end, warps * sizeof(uint64_t));
  gpu->pools = place(&end, 2 * sizeof(ActRef) * gpu->pool_slots);
  gpu->holders = place(&end, 2 * warps * sizeof(ActRef));
  if (cuda->opening->options->stats)
    gpu->tallies = place(&end, sizeof(ActTally) * ACT_TALLY_COPIES * program->layout.queue_count);
  gpu->withheld = place(&end, sizeof(ActWithheld));
  gpu->far = place(&end, warps * far_bytes_each(cuda));
  gpu->host_queue = place(&end, acti_cuda_host_queue_bytes(cuda));
  return end;
}

static bool upload(CudaBackend *cuda, const void *to, const void *from, size_t bytes) {
  return !bytes ||
         CUDA_CALL(cuda, "copy to the GPU", cuMemcpyHtoD, acti_cuda_address(to), from, bytes);
}

static bool fill_tables(CudaBackend *cuda) {
  const ActProgram *program = cuda->program;
  const ActGpu *gpu = &cuda->gpu;
  CudaPointer constant = 0;
  size_t bytes = 0;
  if (!CUDA_CALL(cuda, "find act_gpu in the PTX", cuModuleGetGlobal, &constant, &bytes,
                 cuda->module, "act_gpu"))
    return false;
  if (bytes != sizeof *gpu)
    return acti_refuse(cuda->opening, "the PTX is from another version of actc");
  return CUDA_CALL(cuda, "copy to the GPU", cuMemcpyHtoD, constant, gpu, bytes) &&
         CUDA_CALL(cuda, "clear the GPU's memory", cuMemsetD8, cuda->tables, 0,
                   acti_cuda_address(gpu->far) - cuda->tables) &&
         CUDA_CALL(cuda, "clear the GPU's memory", cuMemsetD8, acti_cuda_address(gpu->heap.owners),
                   0, acti_cuda_address(gpu->heap.census) - acti_cuda_address(gpu->heap.owners)) &&
         upload(cuda, gpu->heap.shapes, program->shapes, program->shape_count * sizeof(ActShape)) &&
         upload(cuda, gpu->heap.ref_offsets, program->ref_offsets,
                program->ref_offset_count * sizeof(uint32_t)) &&
         upload(cuda, gpu->heap.methods, program->methods,
                program->method_count * sizeof(ActMethod));
}

// Another process may have taken memory since it was counted, so a default heap shrinks to fit.
static bool allocate_image(CudaBackend *cuda, uint64_t bytes) {
  ActHeap *heap = &cuda->backend.heap;
  for (; acti_open_heap(cuda->opening, heap, bytes); bytes /= 2) {
    CudaResult result = cuda->api.cuMemAlloc(&cuda->image, acti_heap_map(heap->page_count).bytes);
    if (result != CUDA_E_OUT_OF_MEMORY || cuda->opening->options->heap_bytes ||
        bytes <= SMALLEST_DEFAULT_HEAP) {
      char doing[80];
      (void)snprintf(doing, sizeof doing, "allocate a heap of %llu MiB on the GPU",
                     (unsigned long long)(bytes >> 20));
      return acti_cuda_check(cuda, result, doing);
    }
    if (cuda->owns_mirror)
      acti_heap_destroy(heap);
  }
  return false;
}

bool acti_cuda_lay_out(CudaBackend *cuda) {
  size_t available = 0;
  if (!choose_stack(cuda) || !choose_block(cuda) || !free_memory(cuda, &available))
    return false;
  uint64_t heap_bytes = cuda->opening->options->heap_bytes;
  uint64_t share = available / 4 * (cuda->is_guest && !heap_bytes ? 1 : 3);
  if (!heap_bytes || !cuda->owns_mirror) // What outgrows the GPU can go back to the CPU.
    heap_bytes = share > SMALLEST_DEFAULT_HEAP ? share : SMALLEST_DEFAULT_HEAP;
  if (!allocate_image(cuda, heap_bytes))
    return false;
  cuda->gpu.heap = cuda->backend.heap;
  acti_heap_place(&cuda->gpu.heap, cuda->image);
  if (!choose_grid(cuda, (uint64_t)cuda->gpu.heap.page_count * ACT_PAGE_BYTES, available) ||
      !CUDA_CALL(cuda, "allocate the scheduler's memory on the GPU", cuMemAlloc, &cuda->tables,
                 place_tables(cuda, 0)))
    return false;
  (void)place_tables(cuda, cuda->tables);
  cuda->host_mail = acti_reserve(acti_cuda_host_queue_bytes(cuda));
  if (!cuda->host_mail)
    return acti_refuse(cuda->opening, "cannot reserve the Host's queue: %s", strerror(errno));
  return fill_tables(cuda);
}
