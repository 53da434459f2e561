// The heap image: cells in pages, the tables beside them, and the few words that steer a slice. It
// is the same on the CPU and on the GPU, and holds no native pointer.
#pragma once
#include "rt/heap/sync.h"

enum {
  ACT_PAGE_SHIFT = 8,
  ACT_PAGE_CELLS = 1 << ACT_PAGE_SHIFT,
  ACT_PAGE_BYTES = ACT_PAGE_CELLS * ACT_CELL_BYTES,
  ACT_PAGE_MARK_WORDS = ACT_PAGE_CELLS / 32,
  // References have 32 bits. The slack lets an allocator add to one before it checks the sum.
  ACT_MAX_PAGES = (1 << 24) - 64,
  ACT_MAX_SPANS = 256,
};

// A free page is ACT_PAGE_OBJECTS. Nodes and chunks are freed by zeroing their first word, so the
// collector finds the live ones by scanning their pages, and never follows a long list.
typedef enum {
  ACT_PAGE_OBJECTS,
  ACT_PAGE_NODES,
  ACT_PAGE_CHUNKS,
  ACT_PAGE_PRIVATE, // Objects that only the Host can reach.
  ACT_PAGE_KINDS,
} ActPageKind;

// A mailbox node is one cell: a waiting message without its target.
enum { ACT_NODE_TAG = 0, ACT_NODE_NEXT = 1, ACT_NODE_ARGS = 2 };

// Why a slice ends.
enum {
  ACT_STOP_QUIET = 1,
  ACT_STOP_MEMORY = 2,
  ACT_STOP_HOST = 4, // The Host's queue is filling.
  ACT_STOP_TIME = 8,
  ACT_STOP_FAULT = 16,
};

// The most for ActWorld.host_limit. The queue also has room for what is posted until the slice
// stops.
enum { ACT_HOST_QUEUE_LIMIT = 1 << 16 };

typedef struct {
  uint32_t owner; // Not 0 once a lane has claimed the record.
  uint32_t cause, site, method;
  uint64_t details[2];
} ActFault;

// The part of a list, or the run of pages, that has not been taken. `next` may pass `end`.
typedef struct {
  uint32_t next, end;
} ActRange;

// ActWorld.used counts cells in its low bits, and above them the pages that were wholly free.
enum { ACT_USED_PAGE_SHIFT = 38 };

// Some indices of a pipeline.
typedef struct {
  uint64_t next, end;
} ActTile;

// The pipeline that the Host is waiting for.
typedef struct {
  uint64_t next, end; // The indices that no worker has taken. `next` may pass `end`.
  uint64_t started;   // How many have been run, if only until they were suspended.
  int64_t result;
  uint32_t suspended; // Those go on as messages.
  uint32_t tile;      // How many a worker takes at a time.
  ActRef captures;    // A box.
} ActPipeline;

// The Host owns it between slices. Words that many lanes update have a cache line to themselves.
// What must outlast a slice also belongs in a snapshot: see rt/replay/save.c.
typedef struct {
  _Alignas(128) uint32_t stop;
  uint32_t epoch; // Collections so far. What a worker had set aside in an earlier one is void.
  uint32_t slice;
  uint32_t phase;
  uint32_t watched[2];   // See acti_watch_phase().
  uint32_t turns_left;   // How often the phase may turn in this slice.
  uint32_t is_short;     // Of memory: all work runs newest first.
  uint32_t is_starved;   // A buffer does not fit: a method that is refused one waits for a slice.
  uint32_t is_draining;  // Mail piles up: only actors with a backlog run.
  uint32_t slice_ns;     // How long a slice may last,
  uint32_t mail_ns;      // and how long once the Host has mail.
  uint32_t host_limit;   // The length of the Host's queue at which it stops.
  uint32_t budget_pages; // A collection is due when either budget is spent.
  uint64_t budget_cells;

  _Alignas(128) uint64_t tickets; // Requests for work in the high half, gifts in the low.

  _Alignas(128) uint32_t host_count; // Of the Host's queue,
  uint32_t host_has_mail;            // and whether it holds more than output.
  uint32_t holder_count;             // Workers that hold messages for the next phase.
  uint64_t messages;
  // The largest refused allocation, or when starved the complement of the smallest: its pages, and
  // its site in the low half.
  uint64_t wanted;
  ActFault fault;

  _Alignas(128) uint64_t used;

  _Alignas(128) ActPipeline pipeline;

  _Alignas(128) ActRange holes;      // In ActHeap.holes.
  ActRange partials[ACT_PAGE_KINDS]; // In ActHeap.partials.
  uint32_t span_count;
  uint32_t gray_count, part_count;
  _Alignas(128) ActRange spans[ACT_MAX_SPANS]; // Runs of free pages. The last ends the heap.
} ActWorld;

// Some elements of a buffer that is too wide for one lane to trace.
typedef struct {
  ActRef buffer;
  uint32_t first;
} ActPart;

// Where the image lies, for the side that uses it.
typedef struct {
  ACT_GLOBAL uint32_t *words;
  ACT_GLOBAL ActWorld *world;
  ACT_GLOBAL uint32_t *marks;  // A bit for each cell that was live at the last collection.
  ACT_GLOBAL uint32_t *grays;  // A bit for each marked object that is yet to be traced.
  ACT_GLOBAL uint64_t *owners; // For each 32 cells: see rt/heap/private.h.
  ACT_GLOBAL uint8_t *kinds;
  ACT_GLOBAL uint16_t *census;   // For each page, its live cells, and above them its kind.
  ACT_GLOBAL uint32_t *holes;    // Free pages outside the spans.
  ACT_GLOBAL uint32_t *partials; // Pages with room: the first cell, plus how many are free.
  ACT_GLOBAL ActPart *parts;
  const ACT_GLOBAL ActShape *shapes;
  const ACT_GLOBAL uint32_t *ref_offsets;
  const ACT_GLOBAL ActMethod *methods;
  uint32_t static_pages, page_count;
  uint32_t stride; // Words from one message to the next, in a chunk or the Host's queue.
  uint32_t rank, rank_count;
} ActHeap;

enum { ACT_CENSUS_KIND_SHIFT = 9, ACT_CENSUS_LIVE_MASK = (1 << ACT_CENSUS_KIND_SHIFT) - 1 };

#define ACT_HEAP const ACT_CONSTANT ActHeap *

ACT_INLINE ACT_GLOBAL uint32_t *acti_cell(ACT_HEAP heap, ActRef ref) {
  return heap->words + ((uint64_t)ref * ACT_CELL_WORDS);
}

ACT_INLINE uint32_t acti_stride(uint32_t message_words) { return (message_words + 3) & ~3U; }

ACT_INLINE uint32_t acti_tag_method(uint32_t tag) { return tag & ACT_TAG_METHOD_MASK; }

ACT_INLINE uint32_t acti_tag_width(uint32_t tag) {
  return tag >> ACT_TAG_WIDTH_SHIFT & ACT_TAG_WIDTH_MASK;
}

// The word offset of the lock that a message takes when it is posted in `phase`.
ACT_INLINE uint32_t acti_tag_lock(uint32_t tag, uint32_t phase) {
  uint32_t parity = (phase ^ ((tag & ACT_TAG_LATER) != 0)) & 1;
  return ACT_ACTOR_LOCK + (tag & ACT_TAG_PHASED ? parity * ACT_LOCK_WORDS : 0);
}

ACT_INLINE bool acti_is_proxy_tail(uint32_t tail) { return tail - 1 < ACT_TAIL_PROXY; }

// Of a message that is to take a lock.
ACT_INLINE bool acti_is_for_proxy(ACT_HEAP heap, ActRef target) {
  return heap->rank_count > 1 &&
         acti_is_proxy_tail(acti_load(acti_cell(heap, target) + ACT_ACTOR_LOCK + ACT_LOCK_TAIL));
}

// What hash() starts from, which is the same for an actor and its proxies.
ACT_INLINE uint32_t acti_identity(ACT_HEAP heap, ActRef actor) {
  uint32_t identity = heap->rank_count > 1 ? acti_cell(heap, actor)[ACT_ACTOR_IDENTITY] : 0;
  return identity ? identity : actor;
}

// Where the message that waits behind `holder` is linked.
ACT_INLINE ACT_GLOBAL uint32_t *acti_link(ACT_HEAP heap, ActRef target, ActRef holder,
                                          uint32_t lock) {
  return acti_cell(heap, holder) + (holder == target ? lock + ACT_LOCK_NEXT : ACT_NODE_NEXT);
}

ACT_INLINE uint64_t acti_buffer_cells(uint32_t count, uint32_t element_bytes) {
  uint64_t bytes = ((uint64_t)count * element_bytes) + (ACT_BUFFER_DATA * sizeof(uint32_t));
  return (bytes + ACT_CELL_BYTES - 1) / ACT_CELL_BYTES;
}

ACT_INLINE uint32_t acti_object_cells(const ACT_GLOBAL ActShape *shape, uint32_t count) {
  return shape->is_buffer ? (uint32_t)acti_buffer_cells(count, shape->bytes)
                          : (shape->bytes + ACT_CELL_BYTES - 1) / ACT_CELL_BYTES;
}

// A message that reads or sets an accumulated field is pending in this phase. In any other phase,
// senders may accumulate without a look at the receiver's lock.
ACT_INLINE void acti_watch_phase(ACT_GLOBAL ActWorld *world, uint32_t phase) {
  if (acti_load(&world->watched[phase % 2]) != phase + 1)
    acti_store(&world->watched[phase % 2], phase + 1);
}

ACT_INLINE bool acti_is_watched(const ACT_GLOBAL ActWorld *world, uint32_t phase) {
  return acti_load(&world->watched[phase % 2]) == phase + 1;
}

// When all workers are idle. The last turn is one for which the Host holds messages, and those must
// not pass this phase's output.
ACT_INLINE bool acti_may_turn(const ACT_GLOBAL ActWorld *world) {
  uint32_t turns = acti_load(&world->turns_left);
  return turns && !acti_load(turns > 1 ? &world->host_has_mail : &world->host_count);
}

enum { ACT_GATHERED_CELLS = 2 }; // See ActBackend.gather.

ACT_INLINE void acti_stop(ACT_HEAP heap, uint32_t reason) { acti_or(&heap->world->stop, reason); }

// Keeps the first fault, and says if this is it. `owner` is not 0, and names the lane for
// acti_blame().
ACT_INLINE bool acti_fault(ACT_HEAP heap, uint32_t owner, uint32_t cause, uint32_t site,
                           uint64_t first, uint64_t second) {
  ACT_GLOBAL ActFault *fault = &heap->world->fault;
  if (acti_cas(&fault->owner, 0, owner) != 0)
    return false;
  fault->cause = cause;
  fault->site = site;
  fault->details[0] = first;
  fault->details[1] = second;
  acti_stop(heap, ACT_STOP_FAULT);
  return true;
}

// There is no room to queue a message with this tag.
ACT_INLINE void acti_fault_memory(ACT_HEAP heap, uint32_t tag) {
  uint32_t method = acti_tag_method(tag);
  if (acti_fault(heap, UINT32_MAX, ACT_FAULT_MEMORY, heap->methods[method].site, 0, 0))
    heap->world->fault.method = method;
}

// Names the message that the lane was running, if the fault that was kept is its own.
ACT_INLINE void acti_blame(ACT_HEAP heap, uint32_t owner, uint32_t tag) {
  if (acti_load(&heap->world->fault.owner) == owner)
    heap->world->fault.method = acti_tag_method(tag);
}
