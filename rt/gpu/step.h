// One step of a warp: it takes up to 32 messages of one method from their ring, runs them, and
// releases their actors. A step makes none of the runtime's larger calls, since ptxas keeps in
// memory whatever lives across one. If it needs one it says so, and conclude() makes it.
//
// All of this is inlined, so a constant method gets a step of its own.
#pragma once
#include "rt/gpu/mail.h"
#include "rt/gpu/young.h"

typedef enum {
  STEP_DONE,
  STEP_LACKS_CELLS, // This and the next two come before any message has been taken.
  STEP_MUST_PUBLISH,
  STEP_LACKS_ROOM,
  STEP_MUST_FINISH,
  STEP_MUST_PASS_ON,
} Outcome;

typedef struct {
  uint32_t method;
  bool is_active, is_locked, has_successor;
  uint32_t status, posted;
  Running running;
  uint32_t words[ACT_MAX_MESSAGE_WORDS + 1];
} Step;

ACT_INLINE int32_t cells_needed(uint32_t needs) {
  return (int32_t)((needs & ACT_NEEDS_CELLS_MASK) * ACT_WARP_LANES);
}

// With no memory left, the step goes ahead, and the method that allocates gets the blame.
ACT_INLINE bool has_cells(uint32_t needs, bool is_sprint) {
  SHARED ActStock *stock = &kept()->objects;
  while (cells_needed(needs) && any_lane(stock->count < cells_needed(needs))) {
    if (ACT_UNLIKELY(any_lane(!stock->scan))) {
      if (any_lane(stock->pages.next >= stock->pages.end))
        return any_lane(this_warp()->is_exhausted);
      warp_sync();
      if (lane_id() == 0)
        stock_turn_page(stock);
      own_stock();
    }
    if (is_sprint && act_layout.young_class && any_lane(stock->is_free_page))
      young_admit(stock->scan);
    stock_add_gaps(stock);
  }
  return true;
}

ACT_INLINE void take_messages(Step *step, Ring *ring, bool is_newest) {
  uint32_t tag = step->words[ACT_MESSAGE_TAG] = act_queues[step->method].tag;
  uint32_t count = acti_min(ring->size, ACT_WARP_LANES);
  ring->size -= count;
  Payload payload =
      ring_payload(ring->place, ring->head + (is_newest ? ring->size : 0) + lane_id());
  FOR_EACH_WORD(i, 1, tag) step->words[i] = *word_of(payload, i);
  ring->head += is_newest ? 0 : count;
  step->is_active = lane_id() < count;
  if (tag & ACT_TAG_LOCKED && !step->is_active) // See act_sprint_claim().
    step->words[ACT_MESSAGE_TARGET] = ACT_NULL;
}

// Reads the oldest local messages, which are run as their twins, but leaves them in the ring. False
// if one of the actors is locked.
ACT_INLINE bool read_local_messages(Step *step, Ring ring) {
  uint32_t tag = act_queues[step->method].tag, *words = step->words;
  words[ACT_MESSAGE_TAG] = act_queues[act_queues[step->method].twin].tag;
  Payload payload = ring_payload(ring.place, ring.head + lane_id());
  FOR_EACH_WORD(i, 1, tag) words[i + 1] = *word_of(payload, i);
  step->is_active = lane_id() < ring.size;
  ActRef target = words[ACT_MESSAGE_TARGET] =
      step->is_active ? words[ACT_MESSAGE_HOLDER] : ACT_NULL;
  return ACT_LIKELY(!(tag & ACT_TAG_CHECKED) ||
                    !any_lane(acti_cell(HEAP, target)[ACT_ACTOR_LOCK + ACT_LOCK_TAIL]));
}

// Of several that were read for one actor the oldest runs, and the others stay at the ring's head.
ACT_INLINE void take_local_messages(Step *step, Ring *ring) {
  bool is_read = step->is_active;
  step->is_active = !rank_in(peers_of(step->words[ACT_MESSAGE_TARGET])) && is_read;
  uint32_t staying = ballot(is_read && !step->is_active);
  uint32_t taken = acti_min(ring->size, ACT_WARP_LANES) - count_of(staying);
  ring->head += taken;
  ring->size -= taken;
  warp_sync();
  if (is_read && !step->is_active) {
    Payload payload = ring_payload(ring->place, ring->head + rank_in(staying));
    FOR_EACH_WORD(i, 1, act_queues[step->method].tag) * word_of(payload, i) = step->words[i + 1];
  }
}

ACT_INLINE bool is_local_method(uint32_t method) {
  return act_layout.local_count && act_queues[method].tag & ACT_TAG_LOCAL;
}

// Follows the methods, which have set the status and what they posted.
ACT_INLINE Outcome end_step(Step *step, bool is_fenced) {
  uint32_t tag = step->words[ACT_MESSAGE_TAG];
  bool is_resume = step->method == ACT_METHOD_RESUME;
  bool may_be_locked = tag & ACT_TAG_LOCKED || is_resume;
  ActRef target = may_be_locked ? step->words[ACT_MESSAGE_TARGET] : 0;
  step->running = (Running){is_resume ? step->words[ACT_RESUME_TAG] : tag, target,
                            may_be_locked ? step->words[ACT_MESSAGE_HOLDER] : 0, 0};
  step->is_locked = step->is_active && !step->status && TAG_OF(step->running) & ACT_TAG_LOCKED;
  if (ACT_UNLIKELY(is_resume || any_lane(step->status | step->posted)))
    return STEP_MUST_FINISH;
  if (!may_be_locked || is_local_method(step->method))
    return STEP_DONE;
  bool are_private = tag & ACT_TAG_OWNABLE && all_lanes(!step->is_locked || is_private(target));
  if (tag & ACT_TAG_KEEPS_REFS && has_private_actors() && !are_private)
    return STEP_MUST_FINISH;
  step->has_successor = unlock(step->is_locked, step->running, are_private, is_fenced);
  warp_sync();
  return any_lane(step->has_successor || (step->is_locked && holds_node(step->running)))
             ? STEP_MUST_PASS_ON
             : STEP_DONE;
}

// A suspended actor needs its lock, and so does one whose posts may make it public before the last
// of them has left.
ACT_INLINE void finish(const Step *step) {
  young_flush();
  ActRef target = TARGET_OF(step->running);
  if (is_local_method(step->method) && step->is_active)
    acti_cell(HEAP, target)[ACT_ACTOR_LOCK + ACT_LOCK_TAIL] = target;
  warp_sync();
  acti_step_finish(step->status, step->running, step->is_locked, step->posted);
}

ACT_INLINE void conclude(const Step *step, Outcome outcome) {
  warp_sync();
  if (outcome == STEP_MUST_FINISH)
    finish(step);
  else if (outcome == STEP_MUST_PASS_ON)
    acti_pass_on(step->is_locked, step->has_successor, step->running, 0);
  else if (outcome == STEP_MUST_PUBLISH)
    acti_publish_all();
  else if (outcome != STEP_DONE)
    acti_step_prepare(step->method, outcome == STEP_LACKS_ROOM);
}
