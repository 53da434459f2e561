// A warp is the GPU's worker. It runs up to 32 messages of one method at a time, from that method's
// ring. This header says where its memory lies, and what the files of the scheduler offer each
// other. Unless a function says otherwise, all 32 lanes call it, and it leaves them in step.
#pragma once
#include "rt/gpu/device.h"
#include "rt/gpu/simt.h"
#include "rt/lane.h"

extern ACT_CONSTANT ActGpu act_gpu;

#define HEAP (&act_gpu.heap)
#define WORLD (act_gpu.heap.world)

ACT_INLINE SHARED uint32_t *near_words(void) {
  return act_shared + (uint32_t)(block_warp() * acti_near_words(&act_layout));
}
ACT_INLINE ACT_GLOBAL uint32_t *far_words(void) {
  return act_gpu.far + ((uint64_t)grid_warp() * acti_far_words(&act_layout));
}
ACT_INLINE SHARED ActWarp *this_warp(void) { return (SHARED ActWarp *)near_words(); }
ACT_INLINE SHARED ActWarpState *kept(void) { return &this_warp()->kept; }

// ---- Rings and the outbox ----

// Where one lane's payload lies: word i of it is at words[i * step].
typedef struct {
  uint32_t *words;
  uint32_t step;
} Payload;

// A ring's state is its head, and below that its size. Lanes that push while they run can take the
// size past the ring's end; they then use their outbox, and readers clamp the size.
enum { RING_HEAD_SHIFT = 16, RING_SIZE_MASK = (1 << RING_HEAD_SHIFT) - 1 };

typedef struct {
  uint32_t place; // ActQueue.ring.
  uint32_t slots, head, size;
} Ring;

ACT_INLINE SHARED uint32_t *ring_state(uint32_t method) {
  return near_words() + (sizeof(ActWarp) / sizeof(uint32_t)) + method;
}
ACT_INLINE uint32_t ring_slots(uint32_t place) {
  return place & ACT_RING_NEAR ? ACT_NEAR_RING_SLOTS : ACT_FAR_RING_SLOTS;
}
// `slot` may be past the end.
ACT_INLINE Payload ring_payload(uint32_t place, uint32_t slot) {
  uint32_t at = (place & ~(uint32_t)ACT_RING_NEAR) + (slot & (ring_slots(place) - 1));
  uint32_t *words = place & ACT_RING_NEAR
                        ? (uint32_t *)(near_words() + acti_near_rings_at(&act_layout) + at)
                        : (uint32_t *)(far_words() + acti_far_rings_at(&act_layout) + at);
  return (Payload){words, ring_slots(place)};
}
ACT_INLINE Ring ring_open(uint32_t method) {
  uint32_t place = act_queues[method].ring, state = *ring_state(method), slots = ring_slots(place);
  return (Ring){place, slots, state >> RING_HEAD_SHIFT, acti_min(state & RING_SIZE_MASK, slots)};
}
// The caller syncs before the state is next used.
ACT_INLINE void ring_close(uint32_t method, uint32_t head, uint32_t size) {
  warp_sync();
  *ring_state(method) = head << RING_HEAD_SHIFT | size;
}
ACT_INLINE uint32_t ring_size(uint32_t method) { return *ring_state(method) & RING_SIZE_MASK; }

enum { NO_METHOD = 0, FIRST_LOCAL_METHOD = ACT_METHOD_RESUME + 1 };

// Until the scheduler's next tick.
ACT_INLINE SHARED uint32_t *steps_left(void) { return &this_warp()->schedule.steps_left; }

// For one lane. A warp that gets no work sleeps through turns, which hand out what it held.
ACT_INLINE void follow_phase(void) {
  SHARED ActWarpState *state = kept();
  uint32_t phase = acti_load(&WORLD->phase);
  if (state->phase != phase) {
    state->held.length = state->holder = 0;
    this_warp()->is_watched = acti_is_watched(WORLD, phase);
  }
  state->phase = phase;
}

// Brings the tick forward. Any lane may call this.
ACT_INLINE void raise_alert(void) {
  this_warp()->is_alert = true;
  *steps_left() = 0;
}
ACT_INLINE bool runs_newest_first(uint32_t tag) {
  return (tag & ACT_TAG_NEWEST) != 0 || this_warp()->is_short;
}

// A slot of this lane's outbox. Its first word is the tag.
ACT_INLINE uint32_t *outbox_slot_of(uint32_t lane, uint32_t slot) {
  uint32_t at = (slot * acti_outbox_slot_words(&act_layout)) + lane;
  return slot < act_layout.near_outbox_slots
             ? (uint32_t *)(near_words() + acti_near_outbox_at(&act_layout) + at)
             : (uint32_t *)(far_words() + at);
}
ACT_INLINE uint32_t *outbox_slot(uint32_t slot) { return outbox_slot_of(lane_id(), slot); }
ACT_INLINE Payload outbox_payload(uint32_t *slot) {
  return (Payload){slot + ACT_WARP_LANES, ACT_WARP_LANES};
}
// The outbox's last slot is the scheduler's own.
ACT_INLINE Payload scratch(void) { return outbox_payload(outbox_slot(ACT_OUTBOX_SLOTS - 1)); }
// Word `index` of the message, which is not its tag.
ACT_INLINE uint32_t *word_of(Payload payload, uint32_t index) {
  return payload.words + (uint32_t)((index - 1) * payload.step);
}

// Runs the statement that follows for each word of a payload, as straight-line code.
#define FOR_EACH_WORD(index, first, tag)                                                           \
  _Pragma("unroll") for (uint32_t index = (first); (index) < ACT_MAX_MESSAGE_WORDS;                \
                         (index)++) /**/ if ((index) < act_layout.message_words &&                 \
                                             (index) <= acti_tag_width(tag))

// queues.c

// Makes a place in the ring of each active lane's method. The caller fills them and syncs.
Payload acti_rings_reserve(bool is_active, uint32_t tag, bool is_oldest);
// Moves the oldest messages of a ring that is not local, at `most` 32, to the stack or the fifo.
void acti_ring_spill(uint32_t method, uint32_t most);
void acti_rings_flush(bool only_newest_first);
void acti_list_append(SHARED ActList *list, bool is_active, uint32_t tag, Payload payload);
// Moves a chunk from one end of a list to the rings. Returns the method of its first message.
uint32_t acti_list_load(SHARED ActList *list, bool is_newest);
// Before a slice: parks or wakes work, as the Host has asked.
void acti_lists_sort(void);

// stock.c

void acti_warp_enter(void);
void acti_warp_leave(void);
// Adds the gaps among the next 32 cells of the stock's page, which is not spent.
ACT_INLINE void stock_add_gaps(SHARED ActStock *stock) {
  ActRef at = stock->scan;
  uint32_t gaps = any_lane(stock->is_free_page) ? ~0U : ~act_gpu.heap.marks[at / 32];
  uint32_t have = stock->count < 0 ? 0 : (uint32_t)stock->count;
  if (gaps >> lane_id() & 1)
    stock->cells[have + rank_in(gaps)] = at + lane_id();
  warp_sync();
  stock->count = (int32_t)(have + count_of(gaps));
  stock->scan = (at + 32) % ACT_PAGE_CELLS ? at + 32 : 0;
  warp_sync();
}
// Tops the stock up to at least `count` cells. False if its page is spent first.
ACT_INLINE bool acti_stock_fill(SHARED ActStock *stock, int32_t count) {
  while (any_lane(stock->count < count)) {
    if (ACT_UNLIKELY(any_lane(!stock->scan)))
      return false;
    stock_add_gaps(stock);
  }
  return true;
}
// For one lane: moves on to the next of the free pages that the stock has taken.
ACT_INLINE void stock_turn_page(SHARED ActStock *stock) {
  uint32_t at = stock->pages.next++;
  stock->scan = (stock->are_holes ? act_gpu.heap.holes[at] : at) << ACT_PAGE_SHIFT;
  stock->is_free_page = true;
}
// As acti_stock_fill(), with new pages. False if memory is exhausted.
bool acti_stock_refill(SHARED ActStock *stock, int32_t count, uint32_t kind);
// There is no room to queue a message with this tag. Any lane may call it.
void acti_warp_fault_memory(uint32_t tag);
// Stocks a node for each active lane's message. False, after a fault, if memory is exhausted.
bool acti_has_nodes(bool is_active, uint32_t tag);
// One lane calls it. ACT_NULL if memory is exhausted.
ActRef acti_chunk_take(void);
// Any lane may call it.
ActRef acti_allocate(uint64_t cells, uint32_t how);

// mail.c

// The message that a lane has run. As a vector it is passed in registers.
typedef uint32_t Running __attribute__((ext_vector_type(4)));
#define TAG_OF(running) ((running)[ACT_MESSAGE_TAG])
#define TARGET_OF(running) ((running)[ACT_MESSAGE_TARGET])
#define HOLDER_OF(running) ((running)[ACT_MESSAGE_HOLDER])

// Posts each lane's outbox, in its order.
void acti_post_outboxes(uint32_t posted);
// Puts the messages in their mailboxes or rings, in the order of the lanes. An idle lane's tag is
// 0.
void acti_post_mail(uint32_t tag, Payload payload);
// Each lane that `has_successor` passes its actor on to the next message in the mailbox. Each that
// `has_ended` frees its node.
void acti_pass_on(bool has_ended, bool has_successor, Running running, uint32_t posted);
void acti_suspend(bool is_active, Running running, ActRef frame, uint32_t posted);

// drain.c

// Runs messages of the method from the target's mailbox, starting with `first`, which holds the
// lock. Returns the one that holds it then, or ACT_NULL after a fault.
ActRef acti_drain(ActRef target, ActRef first, uint32_t method);

// private.c

// Makes the warp's actors public, and gives their local messages locks.
void acti_publish_all(void);
ACT_INLINE bool has_private_actors(void) {
  return act_layout.has_ownable && any_lane(kept()->owner.has_cells);
}
ACT_INLINE void acti_publish(void) {
  if (has_private_actors())
    acti_publish_all();
}
// If a local ring has overflowed into the outboxes.
void acti_publish_if_full(void);
// Any lane may call these two. The first may miss an actor.
ACT_INLINE bool is_plainly_private(ActRef actor) {
  uint32_t page = actor >> ACT_PAGE_SHIFT;
  return this_warp()->private_pages[page % ACT_PRIVATE_PAGES] == page;
}
ACT_INLINE bool is_private(ActRef actor) {
  return ACT_LIKELY(is_plainly_private(actor)) || acti_owns(HEAP, kept()->owner.stamp, actor);
}
// Makes private the cells of the stock's page that it has yet to take.
ACT_INLINE void own_stock(void) {
  SHARED ActWarpState *state = kept();
  warp_sync();
  ActRef first = state->objects.scan, at = first + (lane_id() * 32);
  uint32_t stamp = state->owner.stamp, page = first >> ACT_PAGE_SHIFT;
  if (!act_layout.has_ownable || any_lane(!first || !acti_has_stamps(stamp)))
    return;
  bool is_free = state->objects.is_free_page;
  if (at >> ACT_PAGE_SHIFT == page)
    acti_own_cells(HEAP, stamp, at, is_free ? ~0U : ~act_gpu.heap.marks[at / 32]);
  state->owner.has_cells = true;
  if (is_free && first % ACT_PAGE_CELLS == 0)
    this_warp()->private_pages[page % ACT_PRIVATE_PAGES] = page;
  warp_sync();
}
void acti_own_stock(void); // The same, as a call.
void acti_forget_private_pages(void);

// partial.c

void acti_partials_clear(void);
void acti_partials_flush(void);
// For these three the warp has no private actors. The first two need all others to be idle.
bool acti_has_withheld(void);
void acti_send_withheld(void);
// Flushes. The last warp of the kernel also sends what is withheld.
void acti_partials_end(void);

// step.c

void acti_kernel_begin(void);
void acti_kernel_end(void);
// Finds a page for the cells that a step needs.
void acti_find_cells(uint32_t needs);
// Spills the method's ring or finds it cells, and has it chosen again.
void acti_step_prepare(uint32_t method, bool lacks_room);
// Follows methods that do not run in lockstep: how many slots of its outbox the lane has filled.
uint32_t acti_take_posted(void);
// Suspends the methods that ask for it, and posts the outboxes.
void acti_step_post(uint32_t status, Running running, uint32_t posted);
// Likewise, and then releases the actor of each lane that `is_locked`.
void acti_step_finish(uint32_t status, Running running, bool is_locked, uint32_t posted);

// schedule.c

bool acti_should_stop(void);

// The method to run next, or NO_METHOD if the slice is over.
uint32_t acti_schedule(void);

// sample.c

// If there are tallies, these two come first and last in acti_schedule().
void acti_sample_after_steps(void);
void acti_sample_before_steps(uint32_t method);
void acti_sample_drain(uint32_t method, uint32_t messages);

// share.c

void acti_adopt_leftovers(void);
// Gives work to warps that are waiting for some. Returns whether it did.
// If its steps are slow, even a few messages are worth giving.
bool acti_share(bool is_slow);
// False if the slice is over. Otherwise the warp may have work.
bool acti_wait_for_work(void);
