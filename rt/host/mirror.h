// The short paths of the mirror: most objects that the Host touches are there already.
#pragma once
#include "rt/cpu/lane.h"

void acti_mirror_fetch(ActLane *lane, ActRef object);
void acti_mirror_fetch_part(ActLane *lane, ActRef object, void *at, uint32_t bytes);
void acti_mirror_change(ActLane *lane, ActRef object);

ACT_INLINE bool acti_has_bit(const uint32_t *bits, ActRef ref) {
  return bits[ref / 32] >> ref % 32 & 1;
}

ACT_INLINE void acti_mirror_read(ActLane *lane, ActRef object) {
  if (lane->present && ACT_UNLIKELY(!acti_has_bit(lane->present, object)))
    acti_mirror_fetch(lane, object);
}
