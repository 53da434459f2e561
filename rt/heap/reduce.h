// Combines integers whose order makes no difference: the results of a pipeline's elements, and what
// accumulating methods add to a field. A narrow value is extended by its signedness.
#pragma once
#include "rt/heap/image.h"

ACT_INLINE int64_t acti_reduce_identity(uint32_t traits) {
  bool is_narrow = traits & ACT_TRAIT_NARROW;
  switch (traits & ACT_TRAIT_REDUCER_MASK) {
  case ACT_REDUCE_MIN: return is_narrow ? INT32_MAX : INT64_MAX;
  case ACT_REDUCE_MAX: return is_narrow ? INT32_MIN : INT64_MIN;
  case ACT_REDUCE_UNSIGNED_MIN:
  case ACT_REDUCE_AND: return -1;
  default: return 0;
  }
}

ACT_INLINE int64_t acti_reduce(uint32_t traits, int64_t a, int64_t b) {
  uint64_t x = (uint64_t)a, y = (uint64_t)b;
  switch (traits & ACT_TRAIT_REDUCER_MASK) {
  case ACT_REDUCE_ADD: return (int64_t)(x + y);
  case ACT_REDUCE_MIN: return a < b ? a : b;
  case ACT_REDUCE_MAX: return a > b ? a : b;
  case ACT_REDUCE_UNSIGNED_MIN: return x < y ? a : b;
  case ACT_REDUCE_UNSIGNED_MAX: return x > y ? a : b;
  case ACT_REDUCE_AND: return (int64_t)(x & y);
  case ACT_REDUCE_OR: return (int64_t)(x | y);
  case ACT_REDUCE_XOR: return (int64_t)(x ^ y);
  default: return 0;
  }
}

#ifdef __clang__
#define ACT_FETCH_MIN(at, value) __atomic_fetch_min(at, value, __ATOMIC_RELAXED)
#define ACT_FETCH_MAX(at, value) __atomic_fetch_max(at, value, __ATOMIC_RELAXED)
#else
#define ACT_FETCH_IF(at, value, beats)                                                             \
  for (__typeof__(*(at)) old = __atomic_load_n(at, __ATOMIC_RELAXED);                              \
       (value)beats old &&                                                                         \
       !__atomic_compare_exchange_n(at, &old, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED);)
#define ACT_FETCH_MIN(at, value) ACT_FETCH_IF(at, value, <)
#define ACT_FETCH_MAX(at, value) ACT_FETCH_IF(at, value, >)
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define ACT_DEFINE_REDUCE_AT(name, Signed, Unsigned)                                               \
  ACT_INLINE void name(ACT_GLOBAL void *to, uint32_t traits, int64_t value) {                      \
    ACT_GLOBAL Unsigned *at = to;                                                                  \
    Unsigned bits = (Unsigned)value;                                                               \
    switch (traits & ACT_TRAIT_REDUCER_MASK) {                                                     \
    case ACT_REDUCE_ADD: __atomic_fetch_add(at, bits, __ATOMIC_RELAXED); break;                    \
    case ACT_REDUCE_MIN: ACT_FETCH_MIN((ACT_GLOBAL Signed *)to, (Signed)value); break;             \
    case ACT_REDUCE_MAX: ACT_FETCH_MAX((ACT_GLOBAL Signed *)to, (Signed)value); break;             \
    case ACT_REDUCE_UNSIGNED_MIN: ACT_FETCH_MIN(at, bits); break;                                  \
    case ACT_REDUCE_UNSIGNED_MAX: ACT_FETCH_MAX(at, bits); break;                                  \
    case ACT_REDUCE_AND: __atomic_fetch_and(at, bits, __ATOMIC_RELAXED); break;                    \
    case ACT_REDUCE_OR: __atomic_fetch_or(at, bits, __ATOMIC_RELAXED); break;                      \
    case ACT_REDUCE_XOR: __atomic_fetch_xor(at, bits, __ATOMIC_RELAXED); break;                    \
    default: break;                                                                                \
    }                                                                                              \
  }
// NOLINTEND(bugprone-macro-parentheses)
ACT_DEFINE_REDUCE_AT(acti_reduce_at32, int32_t, uint32_t)
ACT_DEFINE_REDUCE_AT(acti_reduce_at64, int64_t, uint64_t)

ACT_INLINE void acti_reduce_at(ACT_GLOBAL void *at, uint32_t traits, int64_t value) {
  if (traits & ACT_TRAIT_NARROW)
    acti_reduce_at32(at, traits, value);
  else
    acti_reduce_at64(at, traits, value);
}

ACT_INLINE void acti_reduce_field(ACT_HEAP heap, ActRef object, uint32_t offset, uint32_t traits,
                                  int64_t value) {
  acti_reduce_at((ACT_GLOBAL char *)acti_cell(heap, object) + offset, traits, value);
}

// The sender has taken the target's lock or joined its queue, with an acquire that this cannot
// pass. `high` is the argument's second word, if it has one.
ACT_INLINE void acti_promise(ACT_HEAP heap, ActRef target, ActPromise promise, uint32_t low,
                             uint32_t high) {
  acti_reduce_field(heap, target, promise.offset, promise.traits,
                    (int64_t)((uint64_t)high << 32 | low));
}

ACT_INLINE uint32_t acti_promise_last_word(ActPromise promise) {
  return promise.word + !(promise.traits & ACT_TRAIT_NARROW);
}

ACT_INLINE void acti_reduce_into_world(ACT_HEAP heap, uint32_t traits, int64_t value) {
  if (value != acti_reduce_identity(traits))
    acti_reduce_at(&heap->world->pipeline.result, traits, value);
}

// The last of them is news for the Host.
ACT_INLINE void acti_element_done(ACT_HEAP heap, uint32_t traits, int64_t result) {
  acti_reduce_into_world(heap, traits, result);
  if (acti_add(&heap->world->pipeline.suspended, -1U) == 1)
    acti_store(&heap->world->host_has_mail, true);
}
