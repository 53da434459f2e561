// The GPU back end: the driver's objects, and the memory that the kernels of rt/gpu work in.
#pragma once
#include "rt/backend/backend.h"
#include "rt/backend/queue.h"
#include "rt/cuda/api.h"
#include "rt/gpu/device.h"

// Device memory that grows on demand, and loses its contents when it does.
typedef struct {
  CudaPointer at;
  size_t bytes;
} CudaScratch;

typedef struct {
  CudaFunction kernel;
  uint32_t blocks; // The most that the card holds at once, if the pipeline is light.
} CudaPipeline;

enum { ACT_LIGHT_BLOCK_SIZE = 256 };

typedef struct {
  ActBackend backend;
  CudaApi api;
  const ActProgram *program;
  ActOutput *output;
  ActTrace *trace_file;
  ActOpening *opening; // NULL once the program runs, when a failure goes to acti_fail().
  bool is_guest;       // As in that.
  char name[128];
  CudaDevice device;
  uint32_t sharers; // Ranks that use it.
  CudaContext context;
  CudaModule module;
  CudaFunction run, deliver, trace, census, take_movable, gather;
  CudaPipeline *pipelines; // By method.
  int driver_version;      // As 13000 for 13.0.
  uint32_t capability;     // As 90 for 9.0.
  uint32_t processors, blocks, block_size, warp_shared_bytes;
  size_t stack_limit; // What the context must allow each thread, or 0.
  CudaPointer image, tables;
  ActGpu gpu;          // With the device's addresses.
  ActMessages posted;  // By the Host, and not yet delivered.
  uint32_t *host_mail; // A copy of the Host's queue.
  CudaScratch scratch;
  ActTile *tiles; // Of a pipeline that came from elsewhere, until warps are free to take them.
  size_t tile_count;
  bool owns_mirror;
  char *pinned; // A buffer for each of the threads that share a large copy, or NULL.
  uint32_t copiers;
  size_t large_bytes; // Of all such copies.
} CudaBackend;

// Returns whether the call succeeded. `doing` completes "cannot ...".
bool acti_cuda_check(CudaBackend *cuda, CudaResult result, const char *doing);
#define CUDA_CALL(cuda, doing, function, ...)                                                      \
  acti_cuda_check(cuda, (cuda)->api.function(__VA_ARGS__), doing)

static inline CudaPointer acti_cuda_address(const void *pointer) { return (uintptr_t)pointer; }

void acti_cuda_launch(CudaBackend *cuda, CudaFunction kernel, uint32_t blocks, uint32_t block_size,
                      uint32_t shared_bytes, void **params);

// For each block of the scheduler's grid.
static inline uint32_t acti_cuda_shared_bytes(const CudaBackend *cuda) {
  return cuda->block_size / ACT_WARP_LANES * cuda->warp_shared_bytes;
}

static inline size_t acti_cuda_host_queue_bytes(const CudaBackend *cuda) {
  size_t posts = (size_t)cuda->gpu.warp_count * ACT_WARP_LANES * ACT_OUTBOX_SLOTS;
  posts += (size_t)ACT_MAX_ACCUMULATORS * ACT_WITHHELD_SLOTS;
  return (ACT_HOST_QUEUE_LIMIT + posts) * acti_stride(cuda->program->layout.message_words) * 4;
}

// The steps of opening, in order. Each returns false, having given the reason, if it fails.

// device.c
bool acti_cuda_open_device(CudaBackend *cuda);
bool acti_cuda_load_module(CudaBackend *cuda);
// memory.c
bool acti_cuda_lay_out(CudaBackend *cuda);

// pipeline.c
bool acti_cuda_find_pipelines(CudaBackend *cuda);

// Others in a library's process may have a higher limit on the context, or may lower it.
bool acti_cuda_reserve_stacks(CudaBackend *cuda);
// Gives back all that it has in the context.
void acti_cuda_close_device(CudaBackend *cuda);

// Sets the tile, before the world is sent.
void acti_cuda_size_pipeline(CudaBackend *cuda, const ActSignature *signature);
void acti_cuda_launch_pipeline(CudaBackend *cuda, const ActSignature *signature);

// copy.c

void acti_cuda_upload(CudaBackend *cuda, const void *to, const void *from, size_t bytes);
void acti_cuda_download(CudaBackend *cuda, void *to, const void *from, size_t bytes);

// handover.c

void acti_cuda_list_work(ActBackend *backend, ActPending *pending);
void acti_cuda_set_work(ActBackend *backend, const ActPending *pending);
// Before a heavy pipeline is launched on so many warps.
void acti_cuda_deal_tiles(CudaBackend *cuda, uint32_t warps);
uint64_t acti_cuda_width(ActBackend *backend);
void acti_cuda_read_marks(ActBackend *backend, uint32_t top, uint32_t *to);
void acti_cuda_write_tables(ActBackend *backend, uint32_t top);

// letters.c

// Chains the posted messages that take the same lock. NULL if memory ran out.
ActLetter *acti_cuda_chain_letters(const ActMessages *posted);
