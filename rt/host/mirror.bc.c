// What the Host's code calls before it touches a shared object. It is inlined there.
#include "rt/host/mirror.h"

__attribute__((always_inline)) void act_host_will_read(ActLane *lane, ActRef object) {
  acti_mirror_read(lane, object);
}

__attribute__((always_inline)) void act_host_will_read_part(ActLane *lane, ActRef object, void *at,
                                                            uint32_t bytes) {
  if (lane->present && ACT_UNLIKELY(!acti_has_bit(lane->present, object)))
    acti_mirror_fetch_part(lane, object, at, bytes);
}

__attribute__((always_inline)) uint32_t act_host_identity(ActLane *lane, ActRef actor) {
  if (lane->heap->rank_count > 1)
    acti_mirror_read(lane, actor);
  return acti_identity(lane->heap, actor);
}

__attribute__((always_inline)) void act_host_will_write(ActLane *lane, ActRef object) {
  if (lane->dirty && ACT_UNLIKELY(!acti_has_bit(lane->dirty, object)))
    acti_mirror_change(lane, object);
}
