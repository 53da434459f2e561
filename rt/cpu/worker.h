// A CPU worker runs one message at a time. Like a warp it keeps ready messages in rings of its own,
// spills them to lists of chunks, and hands the oldest to workers that ask.
//
// Its posts take effect in one of three ways. Until its next tick it runs those that the compiler
// has marked as calls, within their senders; then it queues them, so the calls unwind and leave
// work that can be shared. While many sends wait, it runs them in batches and delays their posts
// and unlocks, in order, until the receivers have been fetched.
#pragma once
#include "rt/cpu/lane.h"
#include "rt/heap/chunks.h"
#include "rt/heap/sample.h"
#include "rt/heap/withheld.h"

enum {
  ACT_WORKER_RING_SLOTS = 256,
  ACT_WORKER_CREDIT = 120,      // Posts until a method is suspended.
  ACT_WORKER_MAX_BUDGET = 2048, // Messages from one tick to the next.
  ACT_WORKER_OUTBOX_SLOTS = 48,
  ACT_WORKER_BOX_SIZES = 16, // In cells. Larger boxes are left to the collector.
  ACT_WORKER_SPARE_CHUNKS = 16,
};

typedef struct {
  uint32_t head, tail; // They only grow, or wrap.
  uint32_t *slots;     // Whole messages.
} ActRing;

typedef struct {
  ActList stack, fifo;
  ActList resting; // Methods whose turn is over. They get another when the stack is empty, or aged.
} ActWork;

typedef struct {
  ActSampler sampler;
  uint64_t steps;                  // Messages up to the last tick, calls included.
  uint64_t resumes;                // Among those.
  uint64_t began, sends;           // The clock and the lane's count before the message being timed.
  uint64_t refueled, refuel_steps; // The clock, or 0, and the messages at the last refuel.
  uint64_t clock_ns;               // What reading it adds to a sample.
  uint64_t looped_ns;              // Of a method that is yet to be named.
} ActWorkerSampling;

typedef struct ActTeam ActTeam;

typedef struct {
  _Alignas(128) ActLane lane;
  int32_t credit;
  int32_t budget; // Messages until the next tick, calls included.
  // Calls are made only above these stack addresses: of spawns, and of other messages.
  uintptr_t spawn_limit, call_limit;
  // Nothing but running methods can refer to the objects from here to the cursor.
  ActRef floor;
  // These cells hold only private actors. So do those that the table gives the stamp.
  uint32_t own_first, own_count;
  ActOwner owner;
  bool is_solo; // No other worker runs, so every actor is as good as private.
  bool is_delaying, may_batch;
  ActRef target, holder;                // Of the running message, not counting calls.
  uint32_t *outbox_start, *outbox_last; // The delayed messages end at lane.outbox.
  ActRing stack_ring, fifo_ring;
  ActRing *sends; // The fifo ring, unless memory is short.
  ActWork work;
  ActList parked, held;
  ActRef reading; // The oldest chunk of the fifo, while its messages are being run.
  uint32_t read_count;
  ActAging aging;
  uint64_t ticked;      // In nanoseconds.
  int32_t full_budget;  // At the last tick.
  int32_t first_budget; // Of the running message.
  uint64_t steps, refuel_step, stack_step;
  uint32_t refuels;  // Of the running method.
  uint32_t renewals; // Of its credit.
  ActRef frame;      // See act_lane_leave_frame().
  bool is_refused;   // It waits for a buffer.
  uint32_t mailed;   // By the running method.
  ActTeam *team;
  ActTile tile;         // Of the pipeline: what it has taken and not yet run.
  int32_t granted;      // The budget at the last tick, less what has been given up since.
  uint32_t running;     // The tag of the running message, not counting calls.
  uint64_t resume_step; // The last that resumed a method.
  ActTally *tallies;    // For each method, or NULL.
  ActWorkerSampling sampling;
  ActWithheld withheld;
  // The rest is void after a collection.
  ActRef free_nodes, free_boxes[ACT_WORKER_BOX_SIZES];
  ActCursor node_cursor, chunk_cursor;
  ActRange batch; // Free pages for objects, as cells.
  uint32_t spare_count;
  ActRef spare_chunks[ACT_WORKER_SPARE_CHUNKS];

  _Alignas(128) uint32_t is_spinning; // Another thread clears this when it has news for the worker.
} ActWorker;

ACT_INLINE uint32_t acti_ring_size(const ActRing *ring) { return ring->tail - ring->head; }

ACT_INLINE uint32_t *acti_ring_slot(const ActRing *ring, uint32_t index, uint32_t stride) {
  return ring->slots + (size_t)((index % ACT_WORKER_RING_SLOTS) * stride);
}

ACT_INLINE ActRing *acti_ring_for(ActWorker *worker, uint32_t tag) {
  return tag & ACT_TAG_NEWEST ? &worker->stack_ring : worker->sends;
}

ACT_INLINE void acti_fetch_to_write(const void *at) {
#ifdef __x86_64__ // Compilers emit this only for a later baseline, but it is harmless on all.
  __asm__("prefetchw %a0" : : "r"(at));
#else
  __builtin_prefetch(at, 1);
#endif
}

// No more calls are made, so those under way unwind.
ACT_INLINE void acti_worker_unwind(ActWorker *worker) {
  worker->granted -= worker->budget;
  worker->budget = 0;
}

// The objects made so far may have outlived the methods that are running.
ACT_INLINE void acti_worker_keep_objects(ActWorker *worker) {
  worker->floor = worker->lane.objects.next;
}

// A quick test, which misses the private actors in earlier gaps.
ACT_INLINE bool acti_worker_surely_owns(const ActWorker *worker, uint32_t tag, ActRef actor) {
  return tag & ACT_TAG_OWNABLE ? actor - worker->own_first < worker->own_count : worker->is_solo;
}

ACT_INLINE bool acti_worker_owns(const ActWorker *worker, uint32_t tag, ActRef actor) {
  return ACT_LIKELY(acti_worker_surely_owns(worker, tag, actor)) ||
         (tag & ACT_TAG_OWNABLE && acti_owns(worker->lane.heap, worker->owner.stamp, actor));
}

// What the worker makes from `first` to the end of its gap is its own.
ACT_INLINE void acti_worker_own_from(ActWorker *worker, ActRef first) {
  worker->floor = first;
  worker->own_first = worker->is_solo ? 0 : first;
  worker->own_count = worker->is_solo ? UINT32_MAX : worker->lane.objects.end - first;
}

// Before another worker can get a reference from this one.
ACT_INLINE void acti_worker_publish(ActWorker *worker) {
  acti_disown(&worker->owner);
  acti_worker_own_from(worker, worker->lane.objects.next);
}

ACT_INLINE uint32_t *acti_worker_tail(const ActWorker *worker, uint32_t tag, ActRef target) {
  return worker->lane.words + ((uint64_t)target * ACT_CELL_WORDS) +
         acti_tag_lock(tag, worker->lane.phase) + ACT_LOCK_TAIL;
}

ACT_INLINE bool acti_worker_try_lock(ActWorker *worker, uint32_t tag, ActRef target) {
  uint32_t *tail = acti_worker_tail(worker, tag, target);
  if (acti_load(tail))
    return false;
  if (!acti_worker_owns(worker, tag, target))
    return acti_cas_acquire(tail, 0, target) == 0; // Pairs with acti_worker_unlock().
  *tail = target;
  return true;
}

// The short way to unlock: the actor is private, and no mail waits or has waited.
ACT_INLINE bool acti_worker_try_unlock(ActWorker *worker, uint32_t tag, ActRef target) {
  uint32_t *tail = acti_worker_tail(worker, tag, target);
  if (!acti_worker_surely_owns(worker, tag, target) || *tail != target)
    return false;
  *tail = 0;
  return true;
}

ACT_INLINE void acti_copy_message(uint32_t *to, const uint32_t *from, uint32_t stride) {
  ActQuad *quads = (ActQuad *)to;
  const ActQuad *source = (const ActQuad *)from;
  quads[0] = source[0];
  quads[1] = source[1];
  for (uint32_t i = 2; i < stride / 4; i++)
    quads[i] = source[i];
}

ACT_INLINE void acti_swap_messages(uint32_t *a, uint32_t *b, uint32_t stride) {
  _Alignas(16) uint32_t kept[ACT_MAX_MESSAGE_WORDS];
  acti_copy_message(kept, a, stride);
  acti_copy_message(a, b, stride);
  acti_copy_message(b, kept, stride);
}

// queues.c

// Where to write one more message. If memory is exhausted, that is a fault, and it is dropped.
uint32_t *acti_worker_extend(ActWorker *worker, ActList *list, uint32_t tag);
void acti_worker_append(ActWorker *worker, ActList *list, const uint32_t *message);
// Spills the oldest of a full ring.
void acti_worker_make_room(ActWorker *worker, ActRing *ring);

// Where to write one more message.
ACT_INLINE uint32_t *acti_worker_push(ActWorker *worker, ActRing *ring, uint32_t stride) {
  if (ACT_UNLIKELY(acti_ring_size(ring) == ACT_WORKER_RING_SLOTS))
    acti_worker_make_room(worker, ring);
  return acti_ring_slot(ring, ring->tail++, stride);
}

// The next message of each kind, or NULL. It is valid until the worker next posts.
const uint32_t *acti_worker_take_fifo(ActWorker *worker);
const uint32_t *acti_worker_take_stack(ActWorker *worker);
// Moves the oldest of the stack, or of those resting, to the top of the stack.
void acti_worker_rotate(ActWorker *worker, bool from_resting);
// Reverses the stack from the index `first` up, as far as that is in the ring.
void acti_worker_reverse(ActWorker *worker, uint32_t first);
uint32_t acti_worker_backlog(const ActWorker *worker);
// Takes out about half of the oldest work.
ActWork acti_worker_split(ActWorker *worker);
// Moves all of the work to the lists.
void acti_worker_flush(ActWorker *worker);

// mail.c

void acti_worker_post(ActWorker *worker, const uint32_t *message);
void acti_worker_unlock(ActWorker *worker, uint32_t tag, ActRef target, ActRef holder);
// The message that has just returned has a successor at `link`, which now holds the lock. That is
// valid until the worker next posts.
const uint32_t *acti_worker_follow(ActWorker *worker, uint32_t tag, uint32_t *link);
// Carries out the delayed posts and unlocks. In the outbox, an unlock has the tag 0.
void acti_worker_catch_up(ActWorker *worker);

// Keeps the message that was written at lane.outbox for later.
ACT_INLINE void acti_worker_delay(ActWorker *worker, uint32_t stride) {
  worker->lane.outbox += stride;
  if (ACT_UNLIKELY(worker->lane.outbox == worker->outbox_last))
    acti_worker_catch_up(worker);
}

// partial.c

ACT_INLINE void acti_worker_hand_in(ActWorker *worker, uint32_t accumulator, ActRef target,
                                    uint32_t offset, uint32_t traits) {
  ActWithheld *table = &worker->withheld;
  uint32_t slot = acti_withheld_slot(target);
  int64_t value = worker->lane.partials[accumulator];
  if (table->is_used && ACT_UNLIKELY(table->targets[acti_group(traits)][slot] == target))
    acti_withhold(&table->sums[accumulator][slot], traits, value);
  else
    acti_reduce_field(worker->lane.heap, target, offset, traits, value);
}

// The worker has no private actors, and delays nothing.
void acti_worker_flush_partials(ActWorker *worker);

// objects.c

// Cells for an object that does not fit at the cursor.
ActRef acti_worker_take(ActWorker *worker, uint64_t cells, uint32_t how);

// pipeline.c

// Finds the worker a tile. False if the worker should stop.
bool acti_worker_next_tile(ActWorker *worker);
void acti_worker_interrupt_element(ActWorker *worker, uint32_t status, uint32_t tag);

// sample.c, if the worker has tallies.

// These two come first and last in a tick. The second may cut the budget.
void acti_sample_after_messages(ActWorker *worker, uint64_t now);
void acti_sample_before_messages(ActWorker *worker);
// The time since the last refuel goes to the method that the next acti_sample_loop() names.
void acti_sample_refuel(ActWorker *worker, uint64_t now);
void acti_sample_loop(ActWorker *worker, uint32_t tag);

// explore.c, if the team has a seed.

// Sets the budget, and puts a message first in its queue. Returns whether that is the stack.
bool acti_explore_step(ActWorker *worker, bool is_stack_due);
// At a refuel: whether to suspend the method.
bool acti_explore_loop(ActWorker *worker);

// worker.c

void acti_worker_watch_clock(ActWorker *worker);
// False if the method that has spent its credit must be suspended.
bool acti_worker_renew_credit(ActWorker *worker);
// A message that ran as a call has faulted, or is suspended.
void acti_worker_interrupt_call(ActWorker *worker, uint32_t tag, ActRef target, uint32_t status);
// Before it runs anything, and before any other worker can have its work.
void acti_worker_begin(ActWorker *worker);
void acti_worker_end(ActWorker *worker);
// Until the worker has no work or the slice must stop.
void acti_worker_run(ActWorker *worker);
