// In a tree of actors that answer their parents, most get all of their messages within a few steps
// of being made, and the traffic to them is what bounds the speed. So where a program has such a
// class, a sprint keeps the fields of the newest in shared memory, and writes them to the heap 32
// at a time as newer ones push them out.
//
// Only private, idle actors are young, and only a sprint knows where they are. They go to the heap
// before any other code can touch one.
#pragma once
#include "rt/gpu/warp.h"

enum { NO_GROUP = -1 };

ACT_INLINE SHARED ActYoung *young(void) {
  return (SHARED ActYoung *)(near_words() + acti_near_young_at(&act_layout));
}

ACT_INLINE SHARED int32_t *young_group(ActRef actor) {
  return &young()->groups[actor / 32 % ACT_YOUNG_GROUPS];
}

// Any lane may call these two.
ACT_INLINE bool is_young(ActRef actor) { return *young_group(actor) == (int32_t)(actor / 32); }

ACT_INLINE SHARED ActQuad *young_fields(ActRef actor) {
  return &young()->fields[actor % (ACT_YOUNG_GROUPS * 32)];
}

// Two lanes write each cell, so that each store fills whole sectors.
ACT_INLINE void young_evict(uint32_t slot) {
  int32_t group = young()->groups[slot];
  if (any_lane(group == NO_GROUP))
    return;
#pragma unroll
  for (uint32_t half = 0; half < 2; half++) {
    ActRef actor = ((uint32_t)group * 32) + (half * 16) + (lane_id() / 2);
    ActQuad quad = lane_id() % 2 ? *young_fields(actor) : (ActQuad){act_layout.young_class};
    ((ACT_GLOBAL ActQuad *)acti_cell(HEAP, actor))[lane_id() % 2] = quad;
  }
}

// The 32 cells from `first` are free, and about to join the stock.
ACT_INLINE void young_admit(ActRef first) {
  if (!any_lane(is_private(first)))
    return;
  young_evict(first / 32 % ACT_YOUNG_GROUPS);
  warp_sync();
  *young_group(first) = (int32_t)(first / 32);
  young()->sent_to[first / 32 % ACT_YOUNG_GROUPS] = 0;
}

ACT_INLINE void young_forget(void) {
  if (act_layout.young_class && lane_id() < ACT_YOUNG_GROUPS)
    young()->groups[lane_id()] = NO_GROUP;
}

// private.c

void acti_young_evict_all(void);
ACT_INLINE void young_flush(void) {
  if (act_layout.young_class)
    acti_young_evict_all();
}
