// The short paths of what generated code calls on the CPU. They are inlined into it.
#include "rt/cpu/worker.h"

#include <string.h>

#define HOT __attribute__((always_inline))

enum {
  LINE_BYTES = 64,
  MAX_FETCHED_BYTES = 256,
  // Once calls unwind, a loop had better be suspended than queue all that it can. But another rank
  // can take only what is queued.
  LAST_CREDIT = 12,
};

HOT uint32_t *act_lane_heap(ActLane *lane) { return lane->words; }

ACT_INLINE ActRef allocate(ActLane *lane, uint64_t cells, uint32_t how) {
  ActRef next = lane->objects.next;
  if (ACT_UNLIKELY(cells > ACT_LARGE_CELLS || next + cells > lane->objects.end))
    return acti_worker_take((ActWorker *)lane, cells, how);
  lane->objects.next = next + (uint32_t)cells;
  __builtin_assume(next != ACT_NULL);
  return next;
}

HOT ActRef act_lane_new(ActLane *lane, uint32_t cells) {
  return allocate(lane, cells, ACT_PAGE_OBJECTS);
}

// LLVM takes two kinds of object never to overlap, and could move a last use of some cells past the
// first of their next owner.
ACT_INLINE void end_lifetimes(void) { __atomic_signal_fence(__ATOMIC_SEQ_CST); }

ACT_INLINE ActRef take_free_box(ActLane *lane, uint64_t cells) {
  ActRef *list = &((ActWorker *)lane)->free_boxes[cells % ACT_WORKER_BOX_SIZES], box = *list;
  if (cells >= ACT_WORKER_BOX_SIZES || !box)
    return ACT_NULL;
  *list = lane->words[((uint64_t)box * ACT_CELL_WORDS) + ACT_BOX_NEXT];
  return box;
}

HOT ActRef act_lane_new_box(ActLane *lane, uint32_t cells) {
  ActRef box = take_free_box(lane, cells);
  return box ? box : allocate(lane, cells, ACT_PAGE_OBJECTS);
}

HOT void act_lane_free_box(ActLane *lane, ActRef box, uint32_t cells, uint32_t status) {
  if (cells >= ACT_WORKER_BOX_SIZES || status != ACT_RETURNED)
    return;
  ActRef *list = &((ActWorker *)lane)->free_boxes[cells];
  lane->words[((uint64_t)box * ACT_CELL_WORDS) + ACT_BOX_NEXT] = *list;
  *list = box;
}

ActRef act_lane_new_buffer(ActLane *lane, uint32_t shape, uint32_t count, uint32_t element_bytes,
                           bool is_zeroed, uint32_t site) {
  uint64_t cells = acti_buffer_cells(count, element_bytes);
  ActRef buffer = allocate(lane, cells, ACT_PAGE_OBJECTS | ACT_TAKE_MAY_REFUSE);
  if (buffer) {
    acti_buffer_init(lane->heap, buffer, cells, shape, count, is_zeroed);
  } else {
    acti_want(lane->heap, cells, site);
    ((ActWorker *)lane)->is_refused = true;
  }
  return buffer;
}

HOT ActRef act_lane_new_recycled(ActLane *lane, uint32_t shape, uint32_t count,
                                 uint32_t element_bytes, bool is_zeroed, uint32_t site) {
  uint64_t cells = acti_buffer_cells(count, element_bytes);
  ActRef buffer = take_free_box(lane, cells);
  if (ACT_UNLIKELY(!buffer))
    return act_lane_new_buffer(lane, shape, count, element_bytes, is_zeroed, site);
  acti_buffer_init(lane->heap, buffer, cells, shape, count, is_zeroed);
  return buffer;
}

HOT void act_lane_recycle(ActLane *lane, ActRef buffer, uint32_t element_bytes) {
  end_lifetimes();
  act_lane_free_box(lane, buffer, (uint32_t)acti_buffer_cells(1, element_bytes), ACT_RETURNED);
}

HOT void act_lane_move(ActLane *lane, char *to, const char *from, uint64_t bytes, uint32_t align) {
  (void)lane;
  (void)align;
  memmove(to, from, bytes);
}

HOT int64_t act_lane_atomic_load(ActLane *lane, ActRef buffer) {
  return (int64_t)acti_load64((uint64_t *)(acti_cell(lane->heap, buffer) + ACT_BUFFER_DATA));
}

HOT void act_lane_atomic_offer(ActLane *lane, ActRef buffer, int64_t value, bool is_max) {
  int64_t *at = (int64_t *)(acti_cell(lane->heap, buffer) + ACT_BUFFER_DATA);
  if (is_max)
    acti_max64(at, value);
  else
    acti_min64(at, value);
}

HOT int32_t act_lane_rank(ActLane *lane) { return (int32_t)lane->heap->rank; }

HOT int32_t act_lane_ranks(ActLane *lane) { return (int32_t)lane->heap->rank_count; }

HOT uint32_t act_lane_identity(ActLane *lane, ActRef actor) {
  return acti_identity(lane->heap, actor);
}

HOT uint32_t act_lane_lock(ActLane *lane, uint32_t tag) { return acti_tag_lock(tag, lane->phase); }

HOT bool act_lane_acquire(ActLane *lane, uint32_t tag, ActRef target) {
  ActWorker *worker = (ActWorker *)lane;
  return !worker->is_delaying && acti_worker_try_lock(worker, tag, target);
}

HOT bool act_lane_may_call(ActLane *lane, uint32_t tag, ActRef target, bool is_spawn) {
  ActWorker *worker = (ActWorker *)lane;
  int32_t budget = worker->budget;
  uintptr_t limit = is_spawn ? worker->spawn_limit : worker->call_limit;
  if (ACT_UNLIKELY(budget <= 0) && worker->first_budget > 0 && worker->credit > LAST_CREDIT &&
      lane->heap->rank_count == 1)
    worker->credit = LAST_CREDIT;
  if (budget <= 0 || (uintptr_t)__builtin_frame_address(0) <= limit ||
      (!is_spawn && !acti_worker_try_lock(worker, tag, target)))
    return false;
  worker->budget = budget - 1;
  return true;
}

HOT void act_lane_keep_objects(ActLane *lane) { acti_worker_keep_objects((ActWorker *)lane); }

HOT ActRef act_lane_mark(ActLane *lane) { return lane->objects.next; }

// What the call made is freed, but for that which it or any call within it let out. The floor has
// then passed the mark, or is in another gap.
HOT void act_lane_called(ActLane *lane, uint32_t tag, ActRef target, uint32_t status, ActRef mark,
                         bool may_allocate) {
  ActWorker *worker = (ActWorker *)lane;
  if (ACT_UNLIKELY(status != ACT_RETURNED)) {
    acti_worker_interrupt_call(worker, tag, target, status);
    return;
  }
  if (may_allocate)
    end_lifetimes();
  if (tag & ACT_TAG_KEEPS_REFS)
    acti_worker_keep_objects(worker);
  else if (may_allocate && ACT_LIKELY(mark - worker->floor <= lane->objects.next - worker->floor))
    lane->objects.next = mark;
  if (tag & ACT_TAG_LOCKED && target && ACT_UNLIKELY(!acti_worker_try_unlock(worker, tag, target)))
    acti_worker_unlock(worker, tag, target, target);
}

HOT bool act_lane_may_inline(ActLane *lane, uint32_t tag, ActRef target) {
  ActWorker *worker = (ActWorker *)lane;
  return worker->budget > 0 && worker->call_limit != UINTPTR_MAX &&
         acti_worker_surely_owns(worker, tag, target) && !*acti_worker_tail(worker, tag, target);
}

HOT void act_lane_inlined(ActLane *lane, bool keeps_refs) {
  ActWorker *worker = (ActWorker *)lane;
  worker->budget--;
  if (keeps_refs)
    acti_worker_keep_objects(worker);
}

HOT bool act_lane_hand_over(ActLane *lane, uint32_t from_tag, ActRef from, uint32_t tag, ActRef to,
                            bool is_call) {
  ActWorker *worker = (ActWorker *)lane;
  uint32_t *tail = acti_worker_tail(worker, from_tag, from);
  int32_t budget = worker->budget;
  uintptr_t depth = is_call ? (uintptr_t)__builtin_frame_address(0) : UINTPTR_MAX;
  if (budget <= 0 || depth <= worker->call_limit || !acti_worker_owns(worker, from_tag, from) ||
      *tail != from)
    return false;
  if (to != from) {
    if (!acti_worker_try_lock(worker, tag, to))
      return false;
    *tail = 0;
  }
  worker->budget = budget - 1;
  return true;
}

// A message that holds its lock through a node hands nothing over.
HOT void act_lane_handed_over(ActLane *lane, uint32_t returned) {
  ActWorker *worker = (ActWorker *)lane;
  if (returned != ACT_FAULTED && returned != worker->target)
    worker->target = worker->holder = returned;
}

HOT void act_lane_leave_frame(ActLane *lane, ActRef frame) { ((ActWorker *)lane)->frame = frame; }

HOT uint32_t act_lane_plain_status(ActLane *lane, uint32_t returned, bool may_suspend) {
  ActWorker *worker = (ActWorker *)lane;
  ActRef frame = worker->frame;
  if (!may_suspend || ACT_LIKELY(!frame))
    return returned == ACT_FAULTED ? ACT_FAULTED : ACT_RETURNED;
  worker->frame = ACT_NULL;
  return frame;
}

HOT bool act_lane_is_open(ActLane *lane, uint32_t tag, ActRef target, uint32_t accumulator) {
  if (accumulator < ACT_MAX_ACCUMULATORS && lane->partial_targets[accumulator] == target)
    return true;
  return acti_load_acquire(acti_cell(lane->heap, target) + act_lane_lock(lane, tag) +
                           ACT_LOCK_TAIL) <= ACT_TAIL_OPEN_PROXY;
}

HOT bool act_lane_withholds(ActLane *lane, ActRef target, uint32_t group) {
  ActWorker *worker = (ActWorker *)lane;
  ActRef *known = &worker->withheld.targets[group][acti_withheld_slot(target)];
  if (!*known) {
    *known = target;
    worker->withheld.is_used = true;
    acti_worker_keep_objects(worker);
  }
  return *known == target;
}

HOT bool act_lane_are_all_open(ActLane *lane) {
  return !acti_is_watched(lane->heap->world, lane->phase);
}

HOT void act_lane_watch(ActLane *lane, bool is_later) {
  acti_watch_phase(lane->heap->world, lane->phase + is_later);
}

HOT void act_lane_accumulate(ActLane *lane, ActRef target, uint32_t offset, uint32_t traits,
                             int64_t value, uint32_t accumulator, bool is_fixed) {
  if (accumulator >= ACT_MAX_ACCUMULATORS) {
    acti_reduce_field(lane->heap, target, offset, traits, value);
    return;
  }
  ActRef last = is_fixed ? target : lane->partial_targets[accumulator];
  ActWorker *worker = (ActWorker *)lane;
  if (last == target)
    value = acti_reduce(traits, lane->partials[accumulator], value);
  else if (last)
    acti_worker_hand_in(worker, accumulator, last, offset, traits);
  if (last != target) {
    lane->partial_targets[accumulator] = target;
    acti_worker_keep_objects(worker);
  }
  lane->partials[accumulator] = value;
}

HOT bool act_lane_may_allocate(ActLane *lane) { return !acti_load(&lane->heap->world->stop); }

HOT uint32_t *act_lane_enter(ActLane *lane, uint32_t tag) {
  ActWorker *worker = (ActWorker *)lane;
  uint32_t *slot =
      acti_worker_push(worker, acti_ring_for(worker, tag), acti_stride(act_layout.message_words));
  acti_worker_keep_objects(worker);
  worker->credit--;
  slot[ACT_MESSAGE_TAG] = tag;
  return slot + 1;
}

HOT uint32_t *act_lane_outbox(ActLane *lane, uint32_t tag) {
  lane->outbox[ACT_MESSAGE_TAG] = tag;
  return lane->outbox + 1;
}

HOT void act_lane_expect(ActLane *lane, ActRef target, uint32_t bytes) {
  const char *actor = (const char *)(lane->words + ((uint64_t)target * ACT_CELL_WORDS));
  for (uint32_t at = 0; at < bytes && at < MAX_FETCHED_BYTES; at += LINE_BYTES)
    acti_fetch_to_write(actor + at);
  if (bytes > ACT_CELL_BYTES && bytes <= MAX_FETCHED_BYTES)
    acti_fetch_to_write(actor + bytes - 1);
}

HOT void act_lane_posted(ActLane *lane) {
  ActWorker *worker = (ActWorker *)lane;
  acti_worker_keep_objects(worker);
  worker->credit--;
  if (worker->is_delaying)
    acti_worker_delay(worker, acti_stride(act_layout.message_words));
  else
    acti_worker_post(worker, lane->outbox);
}

HOT bool act_lane_has_room(ActLane *lane, uint32_t messages) {
  ActWorker *worker = (ActWorker *)lane;
  return ACT_LIKELY(worker->credit >= (int32_t)messages) || acti_worker_renew_credit(worker);
}

HOT void act_lane_count(ActLane *lane, uint64_t messages) { lane->messages += messages; }

HOT int32_t act_lane_fuel(ActLane *lane) { return lane->fuel; }

HOT void act_lane_keep_fuel(ActLane *lane, int32_t fuel) { lane->fuel = fuel; }

HOT bool act_lane_is_too_deep(ActLane *lane) {
  return (uintptr_t)__builtin_frame_address(0) < lane->stack_limit;
}

__attribute__((noinline, cold)) void act_lane_fault(ActLane *lane, uint32_t cause, uint32_t site,
                                                    uint64_t first, uint64_t second) {
  acti_fault(lane->heap, lane->number, cause, site, first, second);
}
