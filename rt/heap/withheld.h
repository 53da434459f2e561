// Senders may not accumulate into an actor whose lock is held, since its reader may be pending. If
// they sent messages instead, those would keep the lock held for as long as they came. So what they
// add to a busy actor is withheld in a table, and sent as one message for each field before the
// phase or the slice ends. No reader can be sent before that.
#pragma once
#include "rt/heap/reduce.h"

enum { ACT_WITHHELD_SLOTS = 32 };

// A GPU has one, and so has each CPU worker. It starts zeroed.
typedef struct {
  ActRef targets[ACT_MAX_ACCUMULATORS][ACT_WITHHELD_SLOTS]; // By group. The first to come stays.
  // By accumulator. Each is stored as its XOR with the reducer's identity.
  uint64_t sums[ACT_MAX_ACCUMULATORS][ACT_WITHHELD_SLOTS];
  uint32_t is_used;
  uint32_t leavers; // Warps that have ended the kernel.
} ActWithheld;

ACT_INLINE uint32_t acti_withheld_slot(ActRef target) {
  return (target ^ target / ACT_WITHHELD_SLOTS) % ACT_WITHHELD_SLOTS;
}

ACT_INLINE uint32_t acti_group(uint32_t traits) { return traits >> ACT_TRAIT_GROUP_SHIFT; }

// That XOR turns each extreme into an unsigned maximum, and an AND into an OR.
ACT_INLINE void acti_withhold(ACT_GLOBAL uint64_t *sum, uint32_t traits, int64_t value) {
  uint32_t reducer = traits & ACT_TRAIT_REDUCER_MASK;
  if (reducer >= ACT_REDUCE_MIN && reducer <= ACT_REDUCE_UNSIGNED_MAX)
    reducer = ACT_REDUCE_UNSIGNED_MAX;
  acti_reduce_at(
      sum, (reducer == ACT_REDUCE_AND ? ACT_REDUCE_OR : reducer) | (traits & ACT_TRAIT_NARROW),
      value ^ acti_reduce_identity(traits));
}

ACT_INLINE uint64_t acti_withheld_value(uint32_t traits, uint64_t sum) {
  return sum ^ (uint64_t)acti_reduce_identity(traits);
}
