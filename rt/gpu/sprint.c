// A sprint's loop: its steps, and its choice of the next.
#include "rt/gpu/sprint.h"

// Each lane takes its cells before the methods run, and puts back those that it has not used.
// Returns where in the stock they were, or a negative number if memory is exhausted.
ACT_INLINE int32_t lend_cells(ActSprint *sprint, uint32_t needs) {
  SHARED ActStock *stock = &kept()->objects;
  int32_t first = stock->count - cells_needed(needs);
#pragma unroll
  for (uint32_t i = 0; i < ACT_MAX_READY_CELLS; i++)
    sprint->cells[i] = i < (needs & ACT_NEEDS_CELLS_MASK) && first >= 0
                           ? stock->cells[(uint32_t)first + (i * ACT_WARP_LANES) + lane_id()]
                           : ACT_NULL;
  return first;
}

ACT_INLINE void return_cells(const ActSprint *sprint, uint32_t needs, int32_t count) {
  SHARED ActStock *stock = &kept()->objects;
  warp_sync();
#pragma unroll
  for (uint32_t i = 0; i < ACT_MAX_READY_CELLS; i++) {
    if (i >= (needs & ACT_NEEDS_CELLS_MASK))
      continue;
    uint32_t unused = ballot(sprint->cells[i]);
    if (sprint->cells[i])
      stock->cells[(uint32_t)count + rank_in(unused)] = sprint->cells[i];
    count += (int32_t)count_of(unused);
  }
  stock->count = count;
}

ACT_INLINE Outcome run_step(ActSprint *sprint, uint32_t method, ActLockstep *run) {
  Step *step = &sprint->step;
  uint32_t needs = act_queues[method].needs;
  *step = (Step){.method = method};
  sprint->is_fenced = false;
  if (!has_cells(needs, true))
    return STEP_LACKS_CELLS;
  Ring ring = sprint_ring(sprint, method);
  if (!is_local_method(method))
    take_messages(step, &ring, sprint_is_newest_first(sprint, method));
  else if (!read_local_messages(step, ring))
    return STEP_MUST_PUBLISH;
  sprint_keep_ring(sprint, method, ring);
  bool borrows = needs & ACT_NEEDS_LOAN;
  int32_t lent_from = borrows ? lend_cells(sprint, needs) : 0;
  if (needs & ACT_NEEDS_FUEL && needs & ACT_NEEDS_ALLOCATOR)
    this_warp()->fuel[lane_id()] = ACT_STEP_FUEL;
  warp_sync();
  step->status = run(sprint, step->words, step->is_active);
  if (borrows)
    return_cells(sprint, needs, lent_from);
  warp_sync();
  if (needs & ACT_NEEDS_ALLOCATOR && any_lane(this_warp()->is_alert))
    sprint->must_yield = true;
  Outcome outcome = end_step(step, sprint->is_fenced);
  return outcome == STEP_MUST_PASS_ON && acti_sprint_pass_on(sprint, method) ? STEP_DONE : outcome;
}

HOT bool act_sprint_claim(ActSprint *sprint) {
  Step *step = &sprint->step;
  if (is_local_method(step->method)) {
    Ring ring = sprint_ring(sprint, step->method);
    take_local_messages(step, &ring);
    sprint_keep_ring(sprint, step->method, ring);
    warp_sync();
  }
  return step->is_active;
}

HOT bool act_sprint_step(ActSprint *sprint, uint32_t method, ActLockstep *run) {
  sprint->outcome = run_step(sprint, method, run);
  return ACT_LIKELY(sprint->outcome == STEP_DONE);
}

// As acti_list_load(), if all of the chunk is for one ring of the sprint, and that has room. It
// tries each ring, or `only` one.
ACT_INLINE uint32_t load_chunk(ActSprint *sprint, bool is_fifo, uint32_t only) {
  SHARED ActList *list = is_fifo ? &kept()->fifo : &kept()->stack;
  Peek peek = list_peek(list, !is_fifo);
  uint32_t method = acti_tag_method(peek_tag(&peek));
  warp_sync();
  FOR_EACH_SPRINTER(i) {
    uint32_t own = act_sprinters[i], tag = act_queues[own].tag;
    if (tag & ACT_TAG_LOCAL || (only && own != only) ||
        sprint->sizes[i] > ACT_NEAR_RING_SLOTS - ACT_CHUNK_SLOTS ||
        !all_lanes(!method || method == own))
      continue;
    list_take(list, !is_fifo, &peek, tag);
    sprint->heads[i] -= peek.count;
    sprint->sizes[i] += peek.count;
    if (method)
      peek_unpack(ring_payload(act_queues[own].ring, sprint->heads[i] + lane_id()), tag, &peek);
    warp_sync();
    if (is_fifo)
      sprint->has_fifo = any_lane(list->length);
    return sprint->sizes[i] >= ACT_WARP_LANES ? own : ACT_METHOD_RESUME;
  }
  return NO_METHOD;
}

// Of those that hold a step's worth. One that overflows ends all privacy.
ACT_INLINE uint32_t fullest_local_ring(const ActSprint *sprint) {
  uint32_t method = NO_METHOD, least = ACT_WARP_LANES;
  FOR_EACH_SPRINTER(i) {
    if (is_local_method(act_sprinters[i]) && sprint->sizes[i] >= least)
      method = act_sprinters[i], least = sprint->sizes[i];
  }
  return method;
}

ACT_INLINE uint32_t first_full_ring(const ActSprint *sprint, bool may_be_send) {
  uint32_t method = fullest_local_ring(sprint);
  FOR_EACH_SPRINTER(i) {
    bool may_run = may_be_send || act_queues[act_sprinters[i]].tag & ACT_TAG_NEWEST;
    if (!is_local_method(act_sprinters[i]) && !method && sprint->sizes[i] >= ACT_WARP_LANES &&
        may_run)
      method = act_sprinters[i];
  }
  return method;
}

ACT_INLINE uint32_t fullest_ring(const ActSprint *sprint) {
  uint32_t method = NO_METHOD, most = 0;
  FOR_EACH_SPRINTER(i) {
    if (sprint->sizes[i] > most)
      method = act_sprinters[i], most = sprint->sizes[i];
  }
  return method;
}

// As in schedule.c, a send waits for older ones in the fifo, with which the other rings alternate.
ACT_INLINE uint32_t choose(ActSprint *sprint) {
  if (ACT_UNLIKELY(!sprint->steps_left || sprint->must_yield))
    return NO_METHOD;
  sprint->steps_left--;
  uint32_t method = NO_METHOD;
  if (ACT_LIKELY(!sprint->has_fifo))
    method = first_full_ring(sprint, true);
  else if (sprint->steps_left % 2)
    method = first_full_ring(sprint, false);
  if (ACT_LIKELY(method))
    return method;
  while (sprint->has_fifo || any_lane(kept()->stack.length)) {
    method = load_chunk(sprint, sprint->has_fifo, NO_METHOD);
    if (method != ACT_METHOD_RESUME) // Which stands for a ring that is not yet full.
      return method;
  }
  return sprint->has_others ? NO_METHOD : fullest_ring(sprint);
}

ACT_INLINE bool may_take_more(const ActSprint *sprint, uint32_t method, int32_t status) {
  bool is_due = !sprint->steps_left || sprint->must_yield;
  FOR_EACH_SPRINTER(i) is_due |= act_sprinters[i] != method && sprint->sizes[i] >= ACT_WARP_LANES;
  bool is_alert = act_queues[method].needs & ACT_NEEDS_ALLOCATOR && this_warp()->is_alert;
  return !any_lane(is_due | is_alert | (status > ACT_RETURNED) | (sprint->step.posted != 0));
}

HOT bool act_sprint_take_more(ActSprint *sprint, uint32_t method, int32_t status,
                              uint32_t *message) {
  uint32_t free = ballot(status == ACT_RETURNED), count = count_of(free);
  FOR_EACH_WORD(i, 1, act_queues[method].tag) message[i] = 0;
  if (ACT_UNLIKELY(!may_take_more(sprint, method, status)))
    return false;
  sprint->steps_left--;
  if (ACT_UNLIKELY(sprint_ring(sprint, method).size < count)) {
    if (!any_lane(kept()->stack.length) || !load_chunk(sprint, false, method) ||
        sprint_ring(sprint, method).size < count)
      return false;
  }
  Ring ring = sprint_ring(sprint, method);
  ring.size -= count;
  sprint_keep_ring(sprint, method, ring);
  Payload payload = ring_payload(ring.place, ring.head + ring.size + rank_in(free));
  FOR_EACH_WORD(i, 1, act_queues[method].tag) message[i] = *word_of(payload, i);
  return status == ACT_RETURNED;
}

ACT_INLINE bool has_others(void) {
  bool has_some = false;
#pragma nounroll
  for (uint32_t group = 0; group < act_layout.queue_count; group += ACT_WARP_LANES) {
    uint32_t method = group + lane_id();
    bool is_other = method < act_layout.queue_count;
    FOR_EACH_SPRINTER(i) is_other &= method != act_sprinters[i];
    has_some |= is_other && ring_size(method);
  }
  return any_lane(has_some);
}

ACT_INLINE void begin(ActSprint *sprint) {
  warp_sync();
  FOR_EACH_SPRINTER(i) {
    Ring ring = ring_open(act_sprinters[i]);
    sprint->heads[i] = uniform(ring.head);
    sprint->sizes[i] = uniform(ring.size);
  }
  sprint->steps_left = uniform(*steps_left());
  sprint->is_short = any_lane(this_warp()->is_short);
  sprint->has_fifo = any_lane(kept()->fifo.length);
  sprint->has_others = has_others();
}

ACT_INLINE void end(const ActSprint *sprint) {
  uint32_t left = this_warp()->is_alert ? 0 : sprint->steps_left;
  FOR_EACH_SPRINTER(i) ring_close(act_sprinters[i], sprint->heads[i], sprint->sizes[i]);
  *steps_left() = left;
  this_warp()->messages[lane_id()] += sprint->messages;
  if (sprint->waiting)
    act_lane_accumulate(NULL, ACT_NULL, 0, ACT_REDUCE_ADD, sprint->waiting, 0, true);
  conclude(&sprint->step, sprint->outcome);
}

COLD void acti_sprint(uint32_t method) {
  ActSprint sprint = {0};
  begin(&sprint);
  method = uniform(method);
  do {
    warp_sync();
    method = act_program_sprint_step(&sprint, method) ? choose(&sprint) : NO_METHOD;
  } while (method);
  end(&sprint);
}
