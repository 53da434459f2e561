// The step of a method that does not sprint, the larger ends of any step, and what a kernel that
// runs methods does at its start and its end.
#include "rt/gpu/step.h"

enum { STEPS_PER_SUSPENSION = 64 }; // For fairness, a step that ends so counts as many.

HOT void acti_kernel_begin(void) {
  SHARED ActWarp *warp = this_warp();
  if (act_layout.is_recursive) {
    volatile char here = 0;
    warp->stack_base = (uintptr_t)&here;
  }
  uint32_t now = shuffle(clock_ns(), 0);
  warp->schedule = (ActSchedule){.started = now, .ticked = now, .interval = 1};
  warp->posted[lane_id()] = warp->messages[lane_id()] = 0;
  for (uint32_t method = lane_id(); method < act_layout.queue_count; method += ACT_WARP_LANES)
    *ring_state(method) = 0;
  if (lane_id() < act_layout.near_global_words)
    act_sprint_globals()[lane_id()] = acti_cell(HEAP, act_layout.globals)[lane_id()];
  acti_partials_clear();
  young_forget();
  acti_warp_enter();
  if (act_layout.has_ownable) {
    acti_forget_private_pages();
    acti_own_stock();
  }
}

COLD void acti_kernel_end(void) {
  acti_publish();
  acti_partials_end();
  acti_rings_flush(false);
  uint64_t total = 0;
  warp_sync();
  if (lane_id() == 0) {
    for (uint32_t i = 0; i < ACT_WARP_LANES; i++)
      total += this_warp()->messages[i];
    if (total)
      acti_add64(&WORLD->messages, total);
  }
  acti_warp_leave();
}

HOT void acti_find_cells(uint32_t needs) {
  if (!acti_stock_refill(&kept()->objects, cells_needed(needs), ACT_PAGE_OBJECTS))
    this_warp()->is_exhausted = true;
}

// The step is tried again before any stop, so that a slice always gets something done.
HOT void acti_step_prepare(uint32_t method, bool lacks_room) {
  this_warp()->schedule.again = method;
  if (lacks_room)
    acti_ring_spill(method, ACT_CHUNK_SLOTS);
  else
    acti_find_cells(act_queues[method].needs);
}

// Returns the lane's new status.
static uint32_t unstage_frame(uint32_t tag) {
  const ACT_GLOBAL uint32_t *staged = act_sprint_frame();
  uint32_t cells = acti_object_cells(&act_gpu.heap.shapes[staged[ACT_OBJECT_SHAPE]], 1);
  ActRef frame = act_lane_new(NULL, cells);
  if (!frame) {
    acti_warp_fault_memory(tag);
    return ACT_FAULTED;
  }
#pragma nounroll
  for (uint32_t i = 0; i < cells * 2; i++)
    ((ACT_GLOBAL ActQuad *)acti_cell(HEAP, frame))[i] = ((const ACT_GLOBAL ActQuad *)staged)[i];
  return frame;
}

static COLD void interrupt(uint32_t status, Running running, uint32_t posted) {
  if (act_sprinters[0] && status == ACT_STAGED)
    status = unstage_frame(TAG_OF(running));
  warp_sync();
  if (act_layout.local_count && any_lane(status && TAG_OF(running) & ACT_TAG_MAIL))
    acti_publish(); // Local messages must not pass it.
  if (status == ACT_FAULTED)
    acti_blame(HEAP, grid_lane() + 1, TAG_OF(running));
  acti_suspend(status > ACT_FAULTED, running, status, posted);
  raise_alert();
  if (lane_id() == 0)
    kept()->unaged += STEPS_PER_SUSPENSION;
}

HOT void acti_step_post(uint32_t status, Running running, uint32_t posted) {
  acti_publish_if_full();
  if (ACT_UNLIKELY(any_lane(status)))
    interrupt(status, running, posted);
  acti_post_outboxes(posted);
}

COLD void acti_step_finish(uint32_t status, Running running, bool is_locked, uint32_t posted) {
  acti_step_post(status, running, posted);
  if (!any_lane(is_locked))
    return;
  bool are_private =
      act_layout.has_ownable && all_lanes(!is_locked || (TAG_OF(running) & ACT_TAG_OWNABLE &&
                                                         is_private(TARGET_OF(running))));
  if (act_layout.has_ownable && !are_private &&
      any_lane(is_locked && TAG_OF(running) & ACT_TAG_KEEPS_REFS))
    acti_publish();
  bool has_successor = unlock(is_locked, running, are_private, false);
  if (any_lane(has_successor || (is_locked && holds_node(running))))
    acti_pass_on(is_locked, has_successor, running, posted);
}

HOT uint32_t acti_take_posted(void) {
  warp_sync();
  uint32_t posted = this_warp()->posted[lane_id()];
  this_warp()->posted[lane_id()] = 0;
  return posted;
}

ACT_INLINE Outcome run_step(Step *step, ActRunner *run) {
  uint32_t method = step->method, needs = act_queues[method].needs;
  Ring ring = ring_open(method);
  bool is_local = is_local_method(method);
  bool is_newest = !is_local && runs_newest_first(act_queues[method].tag);
  if (ACT_UNLIKELY(is_newest && ring.size > ACT_NEAR_RING_SLOTS - ACT_WARP_LANES))
    return STEP_LACKS_ROOM; // For two children.
  if (!has_cells(needs, false))
    return STEP_LACKS_CELLS;
  if (needs & ACT_NEEDS_FUEL)
    this_warp()->fuel[lane_id()] = ACT_STEP_FUEL;
  if (!is_local)
    take_messages(step, &ring, is_newest);
  else if (read_local_messages(step, ring))
    take_local_messages(step, &ring);
  else
    return STEP_MUST_PUBLISH;
  ring_close(method, ring.head, ring.size);
  warp_sync();
  step->status = step->is_active ? run(NULL, step->words) : ACT_RETURNED;
  step->posted = acti_take_posted();
  return end_step(step, false);
}

HOT void act_warp_step(uint32_t method, ActRunner *run) {
  Step step = {.method = method};
  young_flush();
  conclude(&step, run_step(&step, run));
}
