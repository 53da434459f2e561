// Opens the CPU back end, and connects its team to the Host's loop.
#include "rt/cpu/team.h"
#include "rt/support/system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

// New objects stay in a core's own caches from one collection to the next.
enum { NURSERY_BYTES_EACH = 2 << 20 };

static size_t host_queue_bytes(const ActTeam *team) {
  size_t each = (size_t)ACT_WORKER_MAX_BUDGET * ACT_OUTBOX_SLOTS; // From calls that unwind.
  each += (size_t)ACT_WITHHELD_SLOTS * ACT_MAX_ACCUMULATORS;
  size_t slots = ACT_HOST_QUEUE_LIMIT + (team->backend.workers * each);
  return slots * team->backend.heap.stride * sizeof(uint32_t);
}

// No worker is running, so the Host posts as the first of them.
static void cpu_post(ActBackend *backend, const uint32_t *message) {
  ActWorker *first = ((ActTeam *)backend)->workers;
  first->lane.phase = backend->heap.world->phase;
  acti_worker_post(first, message);
}

static void cpu_deliver(ActBackend *backend) { acti_worker_flush(((ActTeam *)backend)->workers); }

static const uint32_t *cpu_run(ActBackend *backend, const ActSignature *pipeline) {
  ActTeam *team = (ActTeam *)backend;
  team->workers[0].lane.stack_limit = ACT_STACK_LIMIT(team->stack_bytes);
  if (pipeline)
    acti_team_run_pipeline(team, pipeline);
  else
    acti_team_run_slice(team);
  for (uint32_t i = 0; i < backend->workers; i++) {
    backend->heap.world->messages += team->workers[i].lane.messages;
    team->workers[i].lane.messages = 0;
  }
  return team->host_queue;
}

static void cpu_supply(ActBackend *backend) {
  for (uint32_t i = 0; i < backend->workers; i++) {
    ActWorker *worker = &((ActTeam *)backend)->workers[i];
    worker->lane.objects = worker->node_cursor = worker->chunk_cursor = (ActCursor){0};
    worker->owner = acti_owner_new(i);
    worker->free_nodes = worker->own_count = 0;
    memset(worker->free_boxes, 0, sizeof worker->free_boxes);
    worker->batch = (ActRange){0};
    worker->spare_count = 0;
  }
}

// Each worker's two rings and its outbox, on whole cache lines.
static size_t slot_words(const ActTeam *team) {
  size_t slots = (2 * ACT_WORKER_RING_SLOTS) + ACT_WORKER_OUTBOX_SLOTS + 8;
  return slots * team->backend.heap.stride;
}

static size_t workers_bytes(const ActTeam *team) {
  return team->backend.workers * (sizeof(ActWorker) + (slot_words(team) * sizeof(uint32_t)));
}

// Each worker's table has a spare tally or two, which keep it off the next one's cache lines.
static size_t tallies_each(const ActTeam *team) { return team->program->method_count + 2; }

static void cpu_close(ActBackend *backend) {
  ActTeam *team = (ActTeam *)backend;
  acti_team_disband(team);
  acti_unreserve(team->workers, workers_bytes(team));
  acti_unreserve(team->host_queue, host_queue_bytes(team));
  acti_heap_destroy(&backend->heap);
  free(team->threads);
  free(team->pool);
  free(team->spinners);
  free(team->leftovers);
  free(team->tallies);
  acti_unreserve(team, sizeof *team);
}

static bool hire(ActOpening *opening, ActTeam *team) {
  const ActHeap *heap = &team->backend.heap;
  uint32_t count = team->backend.workers;
  team->workers = acti_reserve(workers_bytes(team));
  team->host_queue = acti_reserve(host_queue_bytes(team));
  team->threads = calloc(count, sizeof *team->threads);
  team->pool = calloc(count, sizeof *team->pool);
  team->spinners = calloc(count, sizeof *team->spinners);
  team->leftovers = calloc(count, sizeof *team->leftovers);
  bool samples = opening->options->stats && !opening->seed; // A seeded run has no typical step.
  if (samples)
    team->tallies = calloc(count * tallies_each(team), sizeof *team->tallies);
  if ((samples && !team->tallies) || !team->workers || !team->host_queue || !team->threads ||
      !team->pool || !team->spinners || !team->leftovers)
    return acti_refuse(opening, "cannot set up %u threads: %s", count, strerror(ENOMEM));
  uint32_t *slots = (uint32_t *)(team->workers + count);
  size_t ring_words = (size_t)ACT_WORKER_RING_SLOTS * heap->stride;
  for (uint32_t i = 0; i < count; i++) {
    ActWorker *worker = &team->workers[i];
    worker->lane = (ActLane){.words = heap->words, .heap = heap, .fuel = 1, .number = i + 1};
    worker->stack_ring.slots = slots + (slot_words(team) * i);
    worker->fifo_ring.slots = worker->stack_ring.slots + ring_words;
    worker->lane.outbox = worker->outbox_start = worker->fifo_ring.slots + ring_words;
    worker->outbox_last = worker->outbox_start + ((size_t)ACT_WORKER_OUTBOX_SLOTS * heap->stride);
    worker->sends = &worker->fifo_ring;
    worker->team = team;
    worker->tallies = team->tallies ? team->tallies + (i * tallies_each(team)) : NULL;
  }
  return true;
}

ActBackend *acti_cpu_open(ActOpening *opening) {
  const ActOptions *options = opening->options;
  ActTeam *team = acti_reserve(sizeof *team);
  if (!team) {
    acti_refuse(opening, "cannot start: %s", strerror(errno));
    return NULL;
  }
  uint32_t sharers = opening->seat.local_count, cores = acti_core_count() / sharers;
  cores += !cores;
  uint32_t workers = options->threads ? options->threads : cores;
  *team = (ActTeam){
      .backend = {.device = "cpu",
                  .workers = workers,
                  .first_mark_budget = 4096,
                  .nursery_bytes = (uint64_t)(workers + 1) * NURSERY_BYTES_EACH,
                  .post = cpu_post,
                  .deliver = cpu_deliver,
                  .run = cpu_run,
                  .trace = acti_team_trace,
                  .census = acti_team_census,
                  .supply = cpu_supply,
                  .width = acti_team_width,
                  .spare = acti_team_spare,
                  .take_movable = acti_team_take_movable,
                  .list_work = acti_team_list_work,
                  .set_work = acti_team_set_work,
                  .add_tallies = acti_team_add_tallies,
                  .close = cpu_close},
      .program = opening->program,
      .output = opening->output,
      .seed = opening->seed,
      .stack_bytes = options->stack_bytes ? options->stack_bytes : ACT_DEFAULT_STACK_BYTES,
      .thread_count = 1,
      .is_crowded = workers > cores,
      .lock = PTHREAD_MUTEX_INITIALIZER,
      .changed = PTHREAD_COND_INITIALIZER,
      .recalled = PTHREAD_COND_INITIALIZER,
  };
  uint64_t heap_bytes =
      options->heap_bytes ? options->heap_bytes : acti_memory_bytes() / 4 * 3 / sharers;
  if (acti_open_heap(opening, &team->backend.heap, heap_bytes) && hire(opening, team))
    return &team->backend;
  cpu_close(&team->backend);
  return NULL;
}
