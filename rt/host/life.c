// A Host's start and end, in a program or in a library.
#include "rt/host/host.h"
#include "rt/native/native.h"
#include "rt/replay/format.h"
#include "rt/replay/replay.h"
#include "rt/support/system.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

enum { MAX_BATCH = 1 << 18, MIN_FUEL = 16, MAX_FUEL = 1024 };

// For exit(), which is all that reaches the Host without its lane.
static _Thread_local ActHost *this_host;

// For rt/gdb.py. Of several Hosts, it sees the latest.
const void *_Atomic act_debug_heap, *_Atomic act_debug_classes;

static double to_ms(uint64_t ns) { return (double)ns / 1e6; }

void acti_host_attach(ActHost *host, ActBackend *backend) {
  acti_mirror_close(host);
  ActHeap *heap = &backend->heap;
  host->backend = backend;
  host->heap = heap;
  host->world = heap->world;
  host->queue.stride = host->held.stride = heap->stride;
  // What the Host posts or allocates before it next looks up must be small beside the heap.
  host->batch_limit = acti_min(MAX_BATCH, heap->page_count * (ACT_PAGE_CELLS / 64));
  host->lane.words = heap->words;
  host->lane.heap = heap;
  act_debug_heap = heap->words;
  act_debug_classes = (const void *)host->program->class_names;
  host->lane.outbox = host->outbox;
  host->stats.device = backend->device;
  host->stats.device_name = backend->device_name;
  host->stats.workers = backend->workers;
  if (!acti_mirror_open(host))
    acti_fail(&host->output, "cannot reserve the Host's view of the heap: %s", strerror(errno));
}

// The first heap is the largest.
static void begin(ActHost *host, ActBackend *backend) {
  uint32_t pages = backend->heap.page_count, fuel = acti_min(pages / 4, MAX_FUEL);
  host->lane.fuel = host->full_fuel = fuel < MIN_FUEL ? MIN_FUEL : (int32_t)fuel;
  host->lane.number = UINT32_MAX - 1;
  host->stats.heap_limit_bytes = (uint64_t)pages * ACT_PAGE_BYTES;
  acti_host_attach(host, backend);
  acti_host_plan_heap(host, host->heap->static_pages);
  acti_native_init(&host->output);
}

bool acti_host_take_seed(ActHost *host) {
  ActOptions *options = &host->options;
  if (!options->seed)
    return true;
  if (options->device != ACT_DEVICE_AUTO && options->device != ACT_DEVICE_CPU) {
    acti_output_error(&host->output, "--act-seed runs on one CPU thread; use --act-device=cpu");
    return false;
  }
  options->device = ACT_DEVICE_CPU;
  options->threads = 1;
  host->seed = &host->own_seed;
  host->seed->random = acti_seed_mix(options->seed);
  return true;
}

// The Host gets a thread of its own, so that the size of its stack is known.
bool acti_host_start_thread(ActHost *host, pthread_t *thread, void *(*run)(void *), void *context) {
  uint64_t wanted = host->options.stack_bytes;
  host->stack_bytes = wanted ? wanted : ACT_DEFAULT_STACK_BYTES;
  int error =
      acti_thread_start(thread, host->stack_bytes, host->program->frame_bytes, run, context);
  if (error)
    acti_output_error(&host->output, "cannot run the Host's thread: %s", strerror(error));
  return !error;
}

bool acti_host_open(ActHost *host) {
  this_host = host;
  if (!host->seat.rank_count)
    host->seat = (ActSeat){.rank_count = 1, .local_count = 1};
  if (!acti_observe_open(host))
    return false;
  uint64_t opened = acti_now_ns();
  ActOpening opening = {.program = host->program,
                        .options = &host->options,
                        .seat = host->seat,
                        .output = &host->output,
                        .trace = &host->observer.trace,
                        .seed = host->seed,
                        .is_guest = host->embedder != NULL};
  ActBackend *backend = acti_placement_open(host, &opening);
  if (!backend) {
    acti_output_error(&host->output, "%s", opening.reason);
    (void)acti_observe_close(host); // The status is the same.
    return false;
  }
  begin(host, backend);
  host->started = host->flushed = acti_now_ns();
  acti_trace_span(&host->observer.trace, "start", "start-up", opened, "\"device\": \"%s\"",
                  backend->device);
  host->stats.startup_ms = to_ms(host->started - opened);
  return true;
}

int acti_host_finish(ActHost *host, int status) {
  acti_observe_method(host, 0);
  if (acti_outside)
    acti_outside->finish();
  if (!acti_output_flush(&host->output))
    status = host->output.is_unread ? 128 + SIGPIPE : ACT_STATUS_FAULT;
  if (host->replay)
    status = acti_replay_close(host, status);
  ActStats *stats = &host->stats;
  acti_host_note_peak(host);
  stats->run_ms = to_ms(acti_now_ns() - host->started);
  stats->messages = host->world->messages + host->lane.messages;
  stats->phases += host->world->phase;
  if (host->options.stats)
    acti_profile(host);
  for (uint32_t rank = 1; rank < stats->rank_count; rank++)
    stats->messages += stats->rank_messages[rank];
  if (!acti_observe_close(host))
    status = ACT_STATUS_FAULT;
  if (!acti_stats_print(stats, host->options.stats, &host->output))
    status = ACT_STATUS_FAULT;
  return status;
}

bool acti_host_close(ActHost *host) {
  acti_native_finish();
  acti_host_free_calls(host);
  acti_text_free(&host->text);
  acti_messages_free(&host->queue);
  acti_messages_free(&host->held);
  acti_mirror_close(host);
  acti_stats_free(&host->stats);
  return acti_placement_close(host);
}

void act_native_exit(int32_t status) {
  if (this_host->embedder)
    this_host->embedder->exit(this_host, status);
  acti_host_exit(this_host, status);
}

uint64_t acti_identify_build(const ActProgram *program) {
  uint64_t hash = acti_hash(program->description, strlen(program->description), program->compiler);
  hash = acti_hash(program->ref_offsets, program->ref_offset_count * sizeof(uint32_t), hash);
  for (uint32_t i = 0; i < program->method_count; i++)
    hash = acti_hash(&program->methods[i].tag, sizeof(uint32_t), hash);
  return hash;
}
