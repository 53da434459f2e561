// The Host: the one actor that runs in the process whatever the back end. Its thread alternates
// between its own messages and slices of the device's work, so the two never run at once.
#pragma once
#include "rt/backend/backend.h"
#include "rt/backend/queue.h"
#include "rt/cpu/lane.h"
#include "rt/host/advisor.h"
#include "rt/host/mirror.h"
#include "rt/host/outside.h"
#include "rt/host/starter.h"
#include "rt/observe/observe.h"
#include "rt/support/text.h"
#include "rt/support/value.h"

// What the Host knows of an image that lies on a device, or of any while it is recorded.
typedef struct {
  ActRefs changes; // Runs of cells that the device has yet to get: a first and an end for each.
  uint32_t *cache; // Blocks of the image as they were last read,
  uint64_t *cache_keys; // and for each, its number and the `age` at which it was.
  uint32_t age;
  // The first cells of scattered objects, as they were at `gathered_age`, and a hash table of their
  // places in the list plus 1. Copying them to the mirror would touch a page for each.
  ActRefs gathered_refs;
  uint32_t *gathered, *gathered_places, gathered_slots, gathered_age;
  uint32_t parts;   // Of objects, read since it last gave up and fetched a whole one.
  ActRange present; // Words of that bitmap, beyond the static ones, that may have a bit set.
} ActMirror;

typedef struct {
  ActBackend *cpu, *gpu; // Those that are open.
  ActStarter starter;
  ActAdvisor advisor;
  ActWorkKind *kinds;     // Messages, then each pipeline. NULL unless the device is `auto`.
  bool is_due;            // A move.
  double cost;            // Of one, as it was last worked out.
  uint64_t unreported_ns; // Of collections since the last slice.
  ActPending pending;     // During a move, which a failure may cut short.
} ActPlacement;

typedef struct ActCall ActCall;
typedef struct ActRanks ActRanks;
typedef struct ActReplay ActReplay;

// What the Host of a library knows of the code that embeds it: see rt/embed.
typedef struct {
  bool (*wants_rest)(ActHost *host, uint64_t now);
  // Between turns. It may post to the Host and collect before it returns.
  void (*rest)(ActHost *host);
  // Likewise, for a callback's message that has just left the queue. It may take more of those.
  void (*call_back)(ActHost *host);
  void (*exit)(ActHost *host, int status); // It does not return.
} ActEmbedder;

struct ActHost {
  ActLane lane; // First, so that generated code's lane is the Host.
  _Alignas(16) uint32_t outbox[ACT_MAX_MESSAGE_WORDS];
  const ActProgram *program;
  ActOptions options;
  ActOutput output;
  ActBackend *backend;
  ActPlacement placement;
  ActHeap *heap;
  ActWorld *world;
  ActMirror mirror;
  ActSeat seat;      // Zeroed, it is a rank alone.
  ActRanks *ranks;   // NULL unless there are several.
  ActReplay *replay; // NULL unless there is a log or a checkpoint.
  ActSeed *seed;     // NULL unless the order is chosen by one.
  ActSeed own_seed;
  const ActEmbedder *embedder; // NULL in a program.
  uint64_t stack_bytes;
  ActCursor private_objects;
  ActRange private_pages; // None lies outside.

  ActMessages queue; // Its messages and the device's output, in causal order.
  bool may_hold_output;
  ActMessages held;             // Its `later` messages.
  uint32_t running;             // The tag of the message that it is in the middle of,
  ActRef frame;                 // and where that is suspended.
  const ActSignature *pipeline; // The one that it waits for, or NULL.
  ActCall **calls;              // By method, as they are first needed.
  ActText text;

  bool has_looked_outside;
  bool device_has_work;
  bool may_turn;               // With several ranks: all have agreed to turn the phase.
  uint32_t batch, batch_limit; // Messages posted to the device since the last slice.
  uint64_t posts;              // All of those.
  uint64_t elements;           // Of all pipelines, that have been started.
  uint64_t slice_limit_ns;     // If not 0, slices are no longer.
  int32_t full_fuel;
  uint32_t checks;
  uint64_t started, flushed; // Nanoseconds.
  uint64_t turn_started;     // By acti_steering_ns().

  // The collector's memory of its last run.
  uint64_t live_cells, usable_cells, waiting_cells, best_usable, collect_ns;
  uint64_t starved_since, wanted;
  bool is_collected; // Nothing has run since.
  bool owes_buffer;  // It made room for one that the device has yet to take.
  bool is_stuck;     // Only what waits for memory is left to run.
  bool is_refused;   // The Host itself waits for a buffer.
  uint64_t refused_cells;
  uint32_t refused_site;
  ActStats stats;
  ActObserver observer;
};

ACT_INLINE bool acti_is_mirrored(const ActHost *host) { return host->backend->read != NULL; }

ACT_INLINE bool acti_is_output(uint32_t tag) { return !(tag & ACT_TAG_MAIL); }

ACT_INLINE bool acti_host_has_failed(const ActHost *host) {
  return host->world->fault.owner || host->output.failed;
}

ACT_INLINE bool acti_host_has_work(const ActHost *host) {
  return host->frame || host->pipeline || host->queue.count;
}

ACT_INLINE void acti_range_widen(ActRange *range, uint32_t first, uint32_t end) {
  range->next = range->end && range->next < first ? range->next : first;
  range->end = range->end > end ? range->end : end;
}

// life.c

// Cells, frames and messages mean the same only to programs for which this is equal.
uint64_t acti_identify_build(const ActProgram *program);

// Follows the options. False, after an error, if they cannot have a seed.
bool acti_host_take_seed(ActHost *host);
// False after an error.
bool acti_host_start_thread(ActHost *host, pthread_t *thread, void *(*run)(void *), void *context);
// On that thread: opens the first back end. False after an error.
bool acti_host_open(ActHost *host);
// Completes the output, the log, the trace and the statistics. Returns the status, which a failure
// there changes.
int acti_host_finish(ActHost *host, int status);
// Frees all that the Host has. False if the driver is still starting, which a library waits for.
bool acti_host_close(ActHost *host);
// Makes this the back end that the Host works with, and sends it the static objects.
void acti_host_attach(ActHost *host, ActBackend *backend);

// main.c

__attribute__((noreturn)) void acti_host_exit(ActHost *host, int status);

// loop.c

// Until the program ends. Returns its status.
int acti_host_run(ActHost *host);
// Whether the Host should stop between two messages, or suspend the one that it is running.
bool acti_host_must_yield(ActHost *host);
void acti_host_enqueue(ActHost *host, const uint32_t *message);
// Takes any message for this rank that was not posted by its Host.
void acti_host_receive(ActHost *host, const uint32_t *message);
// While its queue is long, nothing else is given turns in which to lengthen it.
bool acti_host_is_flooded(const ActHost *host);
// Takes the output out of the queue, where it may wait behind the Host's messages.
void acti_host_print_all(ActHost *host);
void acti_host_flush_now_and_then(ActHost *host, uint64_t now);
// With several ranks, when none has work.
void acti_host_turn_phase(ActHost *host);
// Runs the Host's code for a message, or if that is NULL, resumes it. Returns how it ended.
uint32_t acti_host_step(ActHost *host, const uint32_t *message);
// One slice, in which the phase may turn so often. Returns the world's host_count messages.
const uint32_t *acti_host_launch(ActHost *host, const ActSignature *pipeline, uint32_t turns);

// outside.c

// Queues the message that serves tasks and timers, if it is due.
void acti_host_look_outside(ActHost *host);
// Nothing else is left to do. Returns whether that message has been queued.
bool acti_host_wait_outside(ActHost *host);

// lane.c

// Cells, taken as rt/heap/pages.h says of `how`; or ACT_NULL, with nothing else done about it.
ActRef acti_host_take(ActHost *host, uint64_t cells, uint32_t how);
// For an actor of this rank.
void acti_host_post_to_device(ActHost *host, const uint32_t *message);
// A buffer that is not refused for the budget's sake. ACT_NULL, after a fault, if it cannot be had.
ActRef acti_host_new_bytes(ActHost *host, uint32_t shape, uint32_t count, uint32_t element_bytes);

// call.c

// Runs a method through libffi, and returns how it ended.
uint32_t acti_host_call(ActHost *host, const uint32_t *message);
// Where a message's arguments lie.
const char *acti_host_args(ActHost *host, const uint32_t *message);
void acti_host_post_constructor(ActHost *host);
// Queues the Host's constructor and main.
void acti_host_post_main(ActHost *host, const ActValue *values);
void acti_host_free_calls(ActHost *host);

// report.c

void acti_host_print_message(ActHost *host, const uint32_t *message);
void acti_host_report_fault(ActHost *host);
void acti_host_report_joins(ActHost *host);

// mirror.c

bool acti_mirror_open(ActHost *host);
void acti_mirror_close(ActHost *host);
// The Host has allocated these cells.
void acti_mirror_add(ActHost *host, ActRef first, uint32_t cells);
void acti_mirror_send_later(ActHost *host, ActRef first, uint32_t cells);
// An object that the device may change, as it is now; and the same, to be changed.
const uint32_t *acti_host_look(ActHost *host, ActRef object);
uint32_t *acti_host_edit(ActHost *host, ActRef object);
// Comes before the device touches its image.
void acti_mirror_send(ActHost *host);
// The first cell of an object, which need not be in the mirror.
const uint32_t *acti_mirror_head(ActHost *host, ActRef object);
// Makes that quick for what the device's messages refer to, as well as fetching the small objects.
void acti_mirror_gather(ActHost *host, const uint32_t *messages, uint32_t count);
// Comes before a collection, after which only the roots are sure to be what they were.
void acti_mirror_forget(ActHost *host, const ActRefs *roots);

// collect.c

// From the census of the pages below `top`.
void acti_host_plan_heap(ActHost *host, uint32_t top);
void acti_host_collect(ActHost *host);
// Collects if that is due, or would be after so many more cells.
void acti_host_make_room(ActHost *host, uint64_t cells);
// Only marks, and returns a copy of the marks, or NULL after a fault. The next must follow before
// anything is allocated.
uint32_t *acti_host_copy_marks(ActHost *host);
// As acti_host_collect(), though nothing has run since the last.
void acti_host_collect_again(ActHost *host);
void acti_host_note_peak(ActHost *host);

// image.c

typedef struct {
  uint64_t bytes, runs; // To transfer, and in how many pieces.
} ActImageSize;

ActImageSize acti_image_size(const ActHeap *heap);
// An estimate.
uint64_t acti_image_transfer_ns(ActImageSize size);
// Makes the process's cells and marks those of the image. The back end can still go on.
ActPending acti_image_fetch(ActHost *host);
// Attaches a back end, and gives it the image that is in the process's memory below page `top`.
// acti_heap_plan() must follow.
void acti_image_give(ActHost *host, ActBackend *backend, const ActPending *pending, uint32_t top);
// A device counts the messages that wait in joins by itself. This moves its counts to the mirror's.
void acti_image_fetch_waiting(ActHost *host);

// placement.c

// The back end to start on, or NULL.
ActBackend *acti_placement_open(ActHost *host, ActOpening *opening);
// False, having closed nothing, if the driver is still starting.
bool acti_placement_close(ActHost *host);
// The report needs only its work, its times and `is_quiet`. This may ask for a collection.
void acti_placement_note_slice(ActHost *host, const ActSignature *pipeline, ActSliceReport report);
// Within a collection. Returns whether the image has moved.
bool acti_placement_move(ActHost *host, const ActCensus *census, uint32_t wanted_pages);

// roots.c

// All that the Host can reach, as far as the back end can see it.
ActRefs acti_host_roots(ActHost *host);
