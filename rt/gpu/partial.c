// Accumulating methods run in their senders. Each lane keeps a partial result for the actor that it
// last added to, so a receiver that all of them share is touched only when a warp goes idle.
#include "rt/gpu/warp.h"

ACT_INLINE SHARED ActPartials *partials(uint32_t accumulator) {
  return (SHARED ActPartials *)(near_words() + acti_partials_at(&act_layout)) + accumulator;
}

_Static_assert((int)ACT_WITHHELD_SLOTS == ACT_WARP_LANES, "a lane looks after each slot");

// The warp's copy of ActWithheld.targets, as far as it has asked.
ACT_INLINE volatile SHARED ActRef *known_target(uint32_t group, uint32_t slot) {
  return near_words() + acti_withheld_at(&act_layout) + (group * ACT_WITHHELD_SLOTS) + slot;
}

HOT void acti_partials_clear(void) {
  for (uint32_t i = 0; i < act_layout.accumulator_count; i++) {
    partials(i)->targets[lane_id()] = act_accumulators[i].fixed;
    partials(i)->values[lane_id()] = 0;
  }
  warp_sync();
  for (uint32_t group = 0; group < act_layout.withheld_groups; group++)
    *known_target(group, lane_id()) = ACT_NULL;
}

// Any lane may call it.
ACT_INLINE void hand_in(uint32_t accumulator, ActRef target, int64_t value) {
  ActAccumulator field = act_accumulators[accumulator];
  uint32_t slot = acti_withheld_slot(target);
  if (act_layout.withheld_groups && field.merge &&
      ACT_UNLIKELY(*known_target(acti_group(field.traits), slot) == target))
    acti_withhold(&act_gpu.withheld->sums[accumulator][slot], field.traits, value);
  else
    acti_reduce_field(HEAP, target, field.offset, field.traits, value);
}

// The lanes that have the first one's actor make one atomic between them.
static COLD void flush(uint32_t accumulator) {
  uint32_t traits = act_accumulators[accumulator].traits;
  ActRef target = partials(accumulator)->targets[lane_id()];
  int64_t value = partials(accumulator)->values[lane_id()], identity = acti_reduce_identity(traits);
  uint32_t used = ballot(target && value != identity);
  if (!used)
    return;
  bool is_common = target == shuffle(target, first_of(used));
  int64_t total = is_common ? value : identity;
  for (uint32_t distance = ACT_WARP_LANES / 2; distance; distance /= 2)
    total = acti_reduce(traits, total, (int64_t)shuffle64((uint64_t)total, lane_id() ^ distance));
  if (is_common ? lane_id() == first_of(used) : used >> lane_id() & 1)
    hand_in(accumulator, target, is_common ? total : value);
}

HOT void acti_partials_flush(void) {
#pragma nounroll
  for (uint32_t i = 0; i < act_layout.accumulator_count; i++)
    flush(i);
  acti_partials_clear();
}

HOT bool acti_has_withheld(void) {
  return act_layout.withheld_groups && any_lane(acti_load(&act_gpu.withheld->is_used));
}

COLD void acti_send_withheld(void) {
  ACT_GLOBAL ActWithheld *table = act_gpu.withheld;
#pragma nounroll
  for (uint32_t i = 0; i < act_layout.accumulator_count; i++) {
    uint32_t traits = act_accumulators[i].traits;
    ActRef target = acti_load(&table->targets[acti_group(traits)][lane_id()]);
    uint64_t sum = acti_swap64(&table->sums[i][lane_id()], 0),
             value = acti_withheld_value(traits, sum);
    if (sum)
      act_lane_post_4(act_accumulators[i].merge, target, target, (uint32_t)value,
                      (uint32_t)(value >> 32));
  }
  for (uint32_t group = 0; group < act_layout.withheld_groups; group++)
    acti_store(&table->targets[group][lane_id()], ACT_NULL);
  warp_sync();
  acti_store(&table->is_used, false);
  acti_post_outboxes(acti_take_posted());
}

HOT void acti_partials_end(void) {
  acti_partials_flush();
  if (!act_layout.withheld_groups)
    return;
  warp_sync();
  fence(); // Pairs with the one below, in the last warp.
  if (!any_lane(lane_id() == 0 && acti_add(&act_gpu.withheld->leavers, 1) + 1 == grid_warps()))
    return;
  fence();
  acti_store(&act_gpu.withheld->leavers, 0);
  if (!acti_has_withheld())
    return;
  if (lane_id() == 0)
    follow_phase(); // It decides which lock a message takes.
  warp_sync();
  acti_send_withheld();
}

// What it allows are atomics, which cannot be issued before the load has returned, so an acquire
// would only cost the cache.
HOT bool act_lane_is_open(ActLane *lane, uint32_t tag, ActRef target, uint32_t accumulator) {
  if (accumulator < ACT_MAX_ACCUMULATORS && partials(accumulator)->targets[lane_id()] == target)
    return true;
  return acti_load(acti_cell(HEAP, target) + act_lane_lock(lane, tag) + ACT_LOCK_TAIL) <=
         ACT_TAIL_OPEN_PROXY;
}

HOT bool act_lane_withholds(ActLane *lane, ActRef target, uint32_t group) {
  (void)lane;
  uint32_t slot = acti_withheld_slot(target);
  ActRef known = *known_target(group, slot);
  if (ACT_UNLIKELY(!known)) {
    known = acti_cas(&act_gpu.withheld->targets[group][slot], ACT_NULL, target);
    if (!known)
      acti_store(&act_gpu.withheld->is_used, true);
    *known_target(group, slot) = known = known ? known : target;
  }
  return known == target;
}

HOT bool act_lane_are_all_open(ActLane *lane) {
  (void)lane;
  return !this_warp()->is_watched;
}

HOT void act_lane_watch(ActLane *lane, bool is_later) {
  (void)lane;
  uint32_t phase = kept()->phase + is_later;
  if (this_warp()->watched == phase + 1)
    return;
  this_warp()->watched = phase + 1;
  acti_store(&WORLD->watched[phase % 2], phase + 1);
}

HOT void act_lane_accumulate(ActLane *lane, ActRef target, uint32_t offset, uint32_t traits,
                             int64_t value, uint32_t accumulator, bool is_fixed) {
  (void)lane;
  if (accumulator >= ACT_MAX_ACCUMULATORS) {
    acti_reduce_field(HEAP, target, offset, traits, value);
    return;
  }
  SHARED ActPartials *mine = partials(accumulator);
  ActRef last = is_fixed ? target : mine->targets[lane_id()];
  int64_t partial = mine->values[lane_id()];
  if (last == target)
    value = acti_reduce(traits, partial, value);
  else if (last)
    hand_in(accumulator, last, partial);
  if (!is_fixed)
    mine->targets[lane_id()] = target;
  mine->values[lane_id()] = value;
}
