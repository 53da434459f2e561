// The contract between the kernels and the code that launches them.
//
// Each pipeline has a kernel of its own, and a heavy one runs on the same grid as act_run().
// act_run() is one slice, and a cooperative launch. act_deliver() posts the Host's mail, in two
// passes. act_trace() is one round of the collector, and act_census() follows the last.
// act_take_movable() takes work for other ranks, and act_gather() what it refers to.
#pragma once
#include "rt/heap/chunks.h"
#include "rt/heap/pages.h"
#include "rt/heap/private.h"
#include "rt/heap/sample.h"
#include "rt/heap/withheld.h"

enum { ACT_WARP_LANES = 32, ACT_STOCK_CELLS = 96, ACT_SPARE_CHUNKS = 8, ACT_PRIVATE_PAGES = 64 };

// Single cells that a warp has set aside.
typedef struct {
  int32_t count; // Lanes that find none left take it below 0.
  ActRef scan;   // The next 32 cells to look at, or 0 if the page is spent.
  uint32_t is_free_page, span;
  ActRange pages;     // Free ones that come next,
  uint32_t are_holes; // or their places in ActHeap.holes.
  ActRef cells[ACT_STOCK_CELLS];
} ActStock;

enum { ACT_TALLY_COPIES = 32 }; // The warps spread their atomics over so many tables.

typedef struct {
  ActSampler sampler;
  uint16_t granted, held_back; // Steps: until the scheduler next runs, and from then to the tick.
  uint16_t method, is_resume;  // Of the step that is being timed, if any is.
  uint32_t began, sends;       // The clock and the warp's count before it.
} ActSampling;

// What a warp keeps from one launch to the next. It starts zeroed.
typedef struct {
  ActList stack;  // Runs newest first.
  ActList fifo;   // Runs oldest first.
  ActList parked; // Waits while mailboxes drain.
  ActList held;   // Waits for the phase to turn.
  uint32_t phase;
  uint32_t holder; // Its place among this phase's holders, from 1.
  ActAging aging;
  uint32_t suspensions;
  uint32_t unaged, unrotated;   // Steps since each kind of fair turn,
  uint32_t rotated;             // and the last method to have had the second.
  uint64_t tile_next, tile_end; // Of the pipeline: what it has taken and not yet run.
  ActSampling sampling;
  // The rest is void after a collection.
  uint32_t epoch;
  ActOwner owner;
  uint32_t spare_count;
  ActRef spare_chunks[ACT_SPARE_CHUNKS];
  ActCursor object_cursor, chunk_cursor;
  ActStock objects, nodes;
} ActWarpState;

// What the scheduler remembers from one choice to the next.
typedef struct {
  uint32_t started, ticked; // The clock at the kernel's start, and at the last tick.
  uint32_t steps_left;
  uint32_t interval;    // Steps from one tick to the next.
  uint32_t last, again; // Methods.
} ActSchedule;

// Each lane's partial result for one ActAccumulator.
typedef struct {
  int64_t values[ACT_WARP_LANES];
  ActRef targets[ACT_WARP_LANES];
} ActPartials;

enum { ACT_YOUNG_GROUPS = 8 };

typedef struct {
  int32_t groups[ACT_YOUNG_GROUPS];   // Of 32 cells, each at its number's place.
  uint32_t sent_to[ACT_YOUNG_GROUPS]; // A bit for each that has been sent a message of a join.
  ActQuad fields[ACT_YOUNG_GROUPS * 32];
} ActYoung;

// A warp's shared memory starts with this. Then come a word for each ring's state, the partial
// results, the withheld targets that it knows of, the run-time constants, the arguments that are
// being drained, the first slots of the outbox, the near rings, and the young actors.
typedef struct {
  uint64_t stack_base;
  uint32_t is_alert; // Something may have asked the slice to stop.
  uint32_t is_short, is_draining, is_starved;
  uint32_t is_pressed;          // It has taken memory since the slice was asked to stop.
  uint32_t is_exhausted;        // It has found no page.
  uint32_t is_watched, watched; // This phase; and the last that it has said is, plus 1.
  ActSchedule schedule;
  uint32_t
      private_pages[ACT_PRIVATE_PAGES]; // Some that are wholly private, each at its number's place.
  uint32_t posted[ACT_WARP_LANES];      // Slots of each lane's outbox.
  int32_t fuel[ACT_WARP_LANES];         // Below 0 if the lane was refused a buffer.
  uint32_t messages[ACT_WARP_LANES];
  ActWarpState kept;
} ActWarp;

// The value of the constant `act_gpu`.
typedef struct {
  ActHeap heap;
  ACT_GLOBAL ActWarpState *states;
  ACT_GLOBAL uint64_t *runs;  // For each warp, the gap it allocates from: its end, then its start.
  ACT_GLOBAL uint32_t *far;   // For each warp, its outbox, far rings and staged frames.
  ACT_GLOBAL ActRef *pools;   // Gifts on their way, in even and in odd slices.
  ACT_GLOBAL ActRef *holders; // Lists of held messages, in even and in odd phases.
  ACT_GLOBAL uint32_t *host_queue;
  ACT_GLOBAL ActWithheld *withheld;
  ACT_GLOBAL ActTally *tallies; // For each queue, or NULL.
  uint32_t warp_count;
  uint32_t pool_slots;  // A power of two, and at least four for each warp.
  uint32_t stack_bytes; // How deep a lane may go before it must not call again.
} ActGpu;

// How one of the Host's messages is chained to the others that take the same lock.
typedef struct {
  uint32_t next; // The index of the one behind it, or 0.
  uint32_t last; // In the first of a chain, the index of the last plus 1. Otherwise 0.
  ActRef node;   // Set by pass 0.
} ActLetter;

ACT_INLINE uint32_t acti_outbox_slot_words(const ActLayout *layout) {
  return layout->message_words * ACT_WARP_LANES;
}

ACT_INLINE uint32_t acti_partials_at(const ActLayout *layout) {
  return (uint32_t)(sizeof(ActWarp) / sizeof(uint32_t)) + ((layout->queue_count + 1) & ~1U);
}

ACT_INLINE uint32_t acti_withheld_at(const ActLayout *layout) {
  return acti_partials_at(layout) +
         (layout->accumulator_count * (uint32_t)(sizeof(ActPartials) / sizeof(uint32_t)));
}

ACT_INLINE uint32_t acti_near_globals_at(const ActLayout *layout) {
  return acti_withheld_at(layout) + (layout->withheld_groups * ACT_WITHHELD_SLOTS);
}

ACT_INLINE uint32_t acti_near_drain_at(const ActLayout *layout) {
  return acti_near_globals_at(layout) + layout->near_global_words;
}

ACT_INLINE uint32_t acti_near_outbox_at(const ActLayout *layout) {
  return acti_near_drain_at(layout) + (layout->drain_words * ACT_WARP_LANES);
}

ACT_INLINE uint32_t acti_near_rings_at(const ActLayout *layout) {
  return acti_near_outbox_at(layout) + (layout->near_outbox_slots * acti_outbox_slot_words(layout));
}

ACT_INLINE uint32_t acti_near_young_at(const ActLayout *layout) {
  return (acti_near_rings_at(layout) + layout->near_ring_words + 3) & ~3U;
}

ACT_INLINE uint32_t acti_near_words(const ActLayout *layout) {
  return acti_near_young_at(layout) +
         (layout->young_class ? (uint32_t)(sizeof(ActYoung) / sizeof(uint32_t)) : 0);
}

ACT_INLINE uint32_t acti_far_rings_at(const ActLayout *layout) {
  return ACT_OUTBOX_SLOTS * acti_outbox_slot_words(layout);
}

ACT_INLINE uint32_t acti_far_frames_at(const ActLayout *layout) {
  return acti_far_rings_at(layout) + layout->far_ring_words;
}

ACT_INLINE uint32_t acti_far_words(const ActLayout *layout) {
  return acti_far_frames_at(layout) + (ACT_WARP_LANES * ACT_MAX_STAGED_BYTES / 4);
}
