// Runs slices and collections on the GPU. The world goes to the device before each launch and comes
// back after it. A failure here goes to acti_fail().
#include "rt/cuda/gpu.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
  COLLECTOR_BLOCK_SIZE = 256,
  COLLECTOR_BLOCKS_EACH = 8,     // For each multiprocessor.
  NURSERY_BYTES_EACH = 64 << 20, // For each multiprocessor.
};

static void send_world(CudaBackend *cuda) {
  acti_cuda_upload(cuda, cuda->gpu.heap.world, cuda->backend.heap.world, sizeof(ActWorld));
}

static void fetch_world(CudaBackend *cuda) {
  acti_cuda_download(cuda, cuda->backend.heap.world, cuda->gpu.heap.world, sizeof(ActWorld));
}

static char *scratch(CudaBackend *cuda, size_t bytes) {
  CudaScratch *memory = &cuda->scratch;
  if (bytes > memory->bytes) {
    CudaPointer old = memory->at;
    memory->at = 0;
    if (old)
      CUDA_CALL(cuda, "free the GPU's memory", cuMemFree, old);
    memory->bytes = (2 * bytes) + (1 << 16);
    CUDA_CALL(cuda, "allocate memory on the GPU", cuMemAlloc, &memory->at, memory->bytes);
  }
  return (char *)(uintptr_t)memory->at; // NOLINT(performance-no-int-to-ptr): on the device.
}

void acti_cuda_launch(CudaBackend *cuda, CudaFunction kernel, uint32_t blocks, uint32_t block_size,
                      uint32_t shared_bytes, void **params) {
  CUDA_CALL(cuda, "launch a kernel", cuLaunchKernel, kernel, blocks, 1, 1, block_size, 1, 1,
            shared_bytes, NULL, params, NULL);
}

static uint32_t blocks_for(size_t items, uint32_t each, uint32_t most) {
  return items / each < most ? (uint32_t)(items / each) + 1 : most;
}

static void cuda_post(ActBackend *backend, const uint32_t *message) {
  if (!acti_messages_push(&((CudaBackend *)backend)->posted, message))
    acti_fault_memory(&backend->heap, *message);
}

// The queue is only ever emptied whole, so its messages lie in a row.
static void launch_delivery(CudaBackend *cuda) {
  ActMessages *posted = &cuda->posted;
  uint32_t count = (uint32_t)posted->count;
  if (!count)
    return;
  ActLetter *letters = acti_hold(acti_cuda_chain_letters(posted));
  if (!letters)
    acti_fail(cuda->output, "cannot post the Host's messages: %s", strerror(ENOMEM));
  size_t message_bytes = acti_messages_bytes(posted), letter_bytes = count * sizeof *letters;
  char *messages_at = scratch(cuda, message_bytes + letter_bytes);
  char *letters_at = messages_at + message_bytes;
  acti_cuda_upload(cuda, messages_at, posted->words, message_bytes);
  acti_cuda_upload(cuda, letters_at, letters, letter_bytes);
  acti_drop(letters);
  posted->count = 0;
  for (uint32_t pass = 0; pass < 2; pass++)
    acti_cuda_launch(cuda, cuda->deliver, blocks_for(count, ACT_WARP_LANES, cuda->gpu.warp_count),
                     ACT_WARP_LANES, cuda->warp_shared_bytes,
                     (void *[]){(void *)&letters_at, (void *)&messages_at, &count, &pass});
}

static void cuda_deliver(ActBackend *backend) {
  CudaBackend *cuda = (CudaBackend *)backend;
  if (!cuda->posted.count)
    return;
  send_world(cuda);
  launch_delivery(cuda);
  fetch_world(cuda);
}

static const uint32_t *fetch_mail(CudaBackend *cuda) {
  const ActHeap *heap = &cuda->backend.heap;
  fetch_world(cuda);
  acti_cuda_download(cuda, cuda->host_mail, cuda->gpu.host_queue,
                     (size_t)heap->world->host_count * heap->stride * sizeof(uint32_t));
  return cuda->host_mail;
}

static const uint32_t *cuda_run(ActBackend *backend, const ActSignature *pipeline) {
  CudaBackend *cuda = (CudaBackend *)backend;
  if (cuda->is_guest && cuda->stack_limit)
    acti_cuda_reserve_stacks(cuda);
  if (pipeline)
    acti_cuda_size_pipeline(cuda, pipeline);
  send_world(cuda);
  launch_delivery(cuda);
  if (pipeline)
    acti_cuda_launch_pipeline(cuda, pipeline);
  else
    CUDA_CALL(cuda, "launch the scheduler", cuLaunchCooperativeKernel, cuda->run, cuda->blocks, 1,
              1, cuda->block_size, 1, 1, acti_cuda_shared_bytes(cuda), NULL, NULL);
  return fetch_mail(cuda);
}

static void clear_bitmap(CudaBackend *cuda, const uint32_t *bitmap, uint32_t top) {
  CUDA_CALL(cuda, "clear the GPU's memory", cuMemsetD32Async, acti_cuda_address(bitmap), 0,
            (size_t)top * ACT_PAGE_MARK_WORDS, NULL);
}

static void launch_collector(CudaBackend *cuda, CudaFunction kernel, size_t lanes, void **params) {
  acti_cuda_launch(
      cuda, kernel,
      blocks_for(lanes, COLLECTOR_BLOCK_SIZE, cuda->processors * COLLECTOR_BLOCKS_EACH),
      COLLECTOR_BLOCK_SIZE, 0, params);
}

static const uint32_t *cuda_take_movable(ActBackend *backend, uint32_t *count) {
  CudaBackend *cuda = (CudaBackend *)backend;
  backend->heap.world->host_count = 0;
  send_world(cuda);
  launch_delivery(cuda);
  launch_collector(cuda, cuda->take_movable, cuda->gpu.warp_count, NULL);
  const uint32_t *messages = fetch_mail(cuda);
  *count = backend->heap.world->host_count;
  return messages;
}

static void cuda_trace(ActBackend *backend, const ActRound *round) {
  CudaBackend *cuda = (CudaBackend *)backend;
  ActRound args = *round;
  if (round->root_count) {
    clear_bitmap(cuda, cuda->gpu.heap.marks, round->top);
    clear_bitmap(cuda, cuda->gpu.heap.grays, round->top);
    args.roots = (const ActRef *)scratch(cuda, round->root_count * sizeof(ActRef));
    acti_cuda_upload(cuda, args.roots, round->roots, round->root_count * sizeof(ActRef));
  }
  send_world(cuda);
  launch_collector(cuda, cuda->trace, (size_t)round->top * ACT_WARP_LANES,
                   (void *[]){(void *)&args.roots, &args.root_count, &args.top, &args.first_part,
                              &args.end_part, &args.budget});
  fetch_world(cuda);
}

static void cuda_census(ActBackend *backend, uint32_t top) {
  CudaBackend *cuda = (CudaBackend *)backend;
  launch_collector(cuda, cuda->census, top, (void *[]){&top});
  acti_cuda_download(cuda, backend->heap.census, cuda->gpu.heap.census, top * sizeof(uint16_t));
}

static void cuda_supply(ActBackend *backend) {
  CudaBackend *cuda = (CudaBackend *)backend;
  const ActHeap *heap = &backend->heap;
  acti_cuda_upload(cuda, cuda->gpu.heap.holes, heap->holes,
                   heap->world->holes.end * sizeof(uint32_t));
  acti_cuda_upload(cuda, cuda->gpu.heap.partials, heap->partials,
                   heap->world->partials[ACT_PAGE_KINDS - 1].end * sizeof(uint32_t));
}

static void cuda_read(ActBackend *backend, ActRef first, uint32_t cells, void *to) {
  CudaBackend *cuda = (CudaBackend *)backend;
  acti_cuda_download(cuda, to, acti_cell(&cuda->gpu.heap, first), (size_t)cells * ACT_CELL_BYTES);
}

static void cuda_gather(ActBackend *backend, const ActRef *refs, uint32_t count, void *to) {
  CudaBackend *cuda = (CudaBackend *)backend;
  size_t bytes = (size_t)count * ACT_GATHERED_CELLS * ACT_CELL_BYTES;
  char *cells_at = scratch(cuda, bytes + (count * sizeof *refs)), *refs_at = cells_at + bytes;
  acti_cuda_upload(cuda, refs_at, refs, count * sizeof *refs);
  launch_collector(cuda, cuda->gather, bytes / sizeof(ActQuad),
                   (void *[]){(void *)&refs_at, &count, (void *)&cells_at});
  acti_cuda_download(cuda, to, cells_at, bytes);
}

static void cuda_write(ActBackend *backend, ActRef first, uint32_t cells) {
  CudaBackend *cuda = (CudaBackend *)backend;
  acti_cuda_upload(cuda, acti_cell(&cuda->gpu.heap, first), acti_cell(&backend->heap, first),
                   (size_t)cells * ACT_CELL_BYTES);
}

static void cuda_clear(ActBackend *backend, ActRef first, uint32_t cells) {
  CudaBackend *cuda = (CudaBackend *)backend;
  CUDA_CALL(cuda, "clear the GPU's memory", cuMemsetD32Async,
            acti_cuda_address(acti_cell(&cuda->gpu.heap, first)), 0, (size_t)cells * ACT_CELL_WORDS,
            NULL);
}

static void cuda_add_tallies(ActBackend *backend, ActTally *tallies) {
  CudaBackend *cuda = (CudaBackend *)backend;
  size_t count = cuda->program->layout.queue_count, all = ACT_TALLY_COPIES * count;
  ActTally *copies = acti_hold(acti_resize(cuda->output, NULL, all, sizeof *copies));
  acti_cuda_download(cuda, copies, cuda->gpu.tallies, all * sizeof *copies);
  for (size_t at = 0; at < all; at += count)
    acti_tallies_add(tallies, copies + at, (uint32_t)count);
  acti_drop(copies);
}

// The context is left to the end of the process, which frees it some 35 ms sooner than the driver
// does. But the process goes on after a failure to open, and after a library's instance.
static void cuda_close(ActBackend *backend) {
  CudaBackend *cuda = (CudaBackend *)backend;
  if (cuda->context && (cuda->opening || cuda->is_guest))
    acti_cuda_close_device(cuda);
  acti_unreserve(cuda->host_mail, acti_cuda_host_queue_bytes(cuda));
  acti_messages_free(&cuda->posted);
  if (cuda->owns_mirror)
    acti_heap_destroy(&backend->heap);
  free(cuda->tiles);
  free(cuda->pipelines);
  free(cuda);
}

// All work goes through one stream. The driver's default of eight queues would add 80 ms to making
// and ending a context. If the variable cannot be set, that is the only loss.
void acti_cuda_prepare(void) { (void)setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", false); }

ActBackend *acti_cuda_open(ActOpening *opening) {
  CudaBackend *cuda = malloc(sizeof *cuda);
  if (!cuda) {
    acti_refuse(opening, "cannot start: %s", strerror(errno));
    return NULL;
  }
  *cuda = (CudaBackend){.backend = {.device = "gpu",
                                    .device_name = cuda->name,
                                    .first_mark_budget = 64,
                                    .post = cuda_post,
                                    .deliver = cuda_deliver,
                                    .run = cuda_run,
                                    .trace = cuda_trace,
                                    .census = cuda_census,
                                    .supply = cuda_supply,
                                    .width = acti_cuda_width,
                                    .take_movable = cuda_take_movable,
                                    .list_work = acti_cuda_list_work,
                                    .set_work = acti_cuda_set_work,
                                    .read_marks = acti_cuda_read_marks,
                                    .write_tables = acti_cuda_write_tables,
                                    .read = cuda_read,
                                    .gather = cuda_gather,
                                    .write = cuda_write,
                                    .clear = cuda_clear,
                                    .add_tallies = cuda_add_tallies,
                                    .close = cuda_close},
                        .program = opening->program,
                        .output = opening->output,
                        .trace_file = opening->trace,
                        .opening = opening,
                        .is_guest = opening->is_guest,
                        .owns_mirror = !opening->heap};
  if (!acti_cuda_open_device(cuda) || !acti_cuda_load_module(cuda) || !acti_cuda_lay_out(cuda) ||
      !acti_cuda_find_pipelines(cuda)) {
    cuda_close(&cuda->backend);
    return NULL;
  }
  cuda->opening = NULL;
  cuda->posted.stride = cuda->backend.heap.stride;
  cuda->backend.nursery_bytes = (uint64_t)cuda->processors * NURSERY_BYTES_EACH;
  return &cuda->backend;
}
