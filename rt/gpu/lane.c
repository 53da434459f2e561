// What a method calls on the GPU. Its lanes may have diverged, so nothing here waits for the warp.
// A lane's state is in shared memory, and the `lane` parameter is unused.
#include "rt/gpu/warp.h"

HOT ACT_GLOBAL uint32_t *act_lane_heap(ActLane *lane) {
  (void)lane;
  return act_gpu.heap.words;
}

HOT ActRef act_lane_new_cell(ActLane *lane) {
  (void)lane;
  SHARED ActStock *stock = &kept()->objects;
  int32_t left = (int32_t)shared_add((SHARED uint32_t *)&stock->count, -1U);
  return ACT_LIKELY(left > 0) ? stock->cells[left - 1] : ACT_NULL;
}

HOT ActRef act_lane_new(ActLane *lane, uint32_t cells) {
  ActRef cell = cells == 1 ? act_lane_new_cell(lane) : ACT_NULL;
  return ACT_LIKELY(cell) ? cell : acti_allocate(cells, ACT_PAGE_OBJECTS);
}

COLD ActRef act_lane_new_buffer(ActLane *lane, uint32_t shape, uint32_t count,
                                uint32_t element_bytes, bool is_zeroed, uint32_t site) {
  (void)lane;
  uint64_t cells = acti_buffer_cells(count, element_bytes);
  ActRef buffer = acti_allocate(cells, ACT_PAGE_OBJECTS | ACT_TAKE_MAY_REFUSE);
  if (buffer) {
    acti_buffer_init(HEAP, buffer, cells, shape, count, is_zeroed);
  } else {
    acti_want(HEAP, cells, site);
    this_warp()->fuel[lane_id()] = -1;
  }
  return buffer;
}

HOT void act_lane_fetch(uint32_t *to, const ACT_GLOBAL uint32_t *from) {
  LOAD_QUAD("ld.global", to, from);
}

#define DEFINE_MOVE(name, Unit)                                                                    \
  static COLD void name(ACT_GLOBAL Unit *to, const ACT_GLOBAL Unit *from, uint64_t count) {        \
    if (to < from || to >= from + count) {                                                         \
      uint64_t i = 0;                                                                              \
      for (; i + 4 <= count; i += 4) { /* Four loads in flight hide most of the latency. */        \
        Unit a = from[i], b = from[i + 1], c = from[i + 2], d = from[i + 3];                       \
        to[i] = a, to[i + 1] = b, to[i + 2] = c, to[i + 3] = d;                                    \
      }                                                                                            \
      _Pragma("nounroll") for (; i < count; i++) to[i] = from[i];                                  \
    } else {                                                                                       \
      _Pragma("nounroll") while (count--) to[count] = from[count];                                 \
    }                                                                                              \
  }
DEFINE_MOVE(move_bytes, char)
DEFINE_MOVE(move_words, uint32_t)

HOT void act_lane_move(ActLane *lane, ACT_GLOBAL char *to, const ACT_GLOBAL char *from,
                       uint64_t bytes, uint32_t align) {
  (void)lane;
  if (align % sizeof(uint32_t) == 0)
    move_words((ACT_GLOBAL uint32_t *)to, (const ACT_GLOBAL uint32_t *)from,
               bytes / sizeof(uint32_t));
  else
    move_bytes(to, from, bytes);
}

HOT int64_t act_lane_atomic_load(ActLane *lane, ActRef buffer) {
  (void)lane;
  return (int64_t)acti_load64((ACT_GLOBAL uint64_t *)(acti_cell(HEAP, buffer) + ACT_BUFFER_DATA));
}

HOT void act_lane_atomic_offer(ActLane *lane, ActRef buffer, int64_t value, bool is_max) {
  ACT_GLOBAL int64_t *at = (ACT_GLOBAL int64_t *)(acti_cell(HEAP, buffer) + ACT_BUFFER_DATA);
  int64_t seen = act_lane_atomic_load(lane, buffer);
  if (is_max && value > seen)
    acti_max64(at, value);
  else if (!is_max && value < seen)
    acti_min64(at, value);
}

HOT int32_t act_lane_rank(ActLane *lane) {
  (void)lane;
  return (int32_t)HEAP->rank;
}

HOT int32_t act_lane_ranks(ActLane *lane) {
  (void)lane;
  return (int32_t)HEAP->rank_count;
}

HOT uint32_t act_lane_identity(ActLane *lane, ActRef actor) {
  (void)lane;
  return acti_identity(HEAP, actor);
}

HOT uint32_t act_lane_lock(ActLane *lane, uint32_t tag) {
  (void)lane;
  return acti_tag_lock(tag, kept()->phase);
}

HOT bool act_lane_acquire(ActLane *lane, uint32_t tag, ActRef target) {
  ACT_GLOBAL uint32_t *tail = acti_cell(HEAP, target) + act_lane_lock(lane, tag) + ACT_LOCK_TAIL;
  // Pairs with the fence in release().
  return !this_warp()->posted[lane_id()] && acti_cas_acquire(tail, 0, target) == 0;
}

HOT bool act_lane_owns(ActLane *lane, ActRef target) {
  (void)lane;
  return is_private(target);
}

// What is pushed here runs only after this step's outboxes are posted, so it cannot overtake them.
HOT int32_t act_lane_push(uint32_t tag, uint32_t ring) {
  uint32_t state = shared_add(ring_state(acti_tag_method(tag)), 1), slots = ring_slots(ring);
  return (state & RING_SIZE_MASK) < slots ? (int32_t)(((state >> RING_HEAD_SHIFT) + state) % slots)
                                          : -1;
}

// Each store keeps its address space, which a Payload could lose when LLVM merges two of them.
HOT void act_lane_put(uint32_t ring, int32_t slot, uint32_t index, uint32_t word) {
  uint32_t at = (ring & ~(uint32_t)ACT_RING_NEAR) + (index * ring_slots(ring));
  if (ring & ACT_RING_NEAR)
    (near_words() + (uint32_t)slot)[acti_near_rings_at(&act_layout) + at] = word;
  else
    (far_words() + (uint32_t)slot)[acti_far_rings_at(&act_layout) + at] = word;
}

HOT uint32_t *act_lane_outbox(ActLane *lane, uint32_t tag) {
  (void)lane;
  uint32_t *slot = outbox_slot(this_warp()->posted[lane_id()]++);
  *slot = tag;
  return outbox_payload(slot).words;
}

HOT void act_lane_posted(ActLane *lane) { (void)lane; }

ACT_INLINE void post_words(uint32_t tag, const uint32_t *message, uint32_t most) {
  Payload to = {act_lane_outbox(NULL, tag), ACT_WARP_LANES};
  FOR_EACH_WORD(i, 1, tag) {
    if (i <= most)
      *word_of(to, i) = message[i];
  }
}

COLD void act_lane_post_4(uint32_t tag, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  post_words(tag, (uint32_t[]){tag, a, b, c, d}, 4);
}

COLD void act_lane_post_8(uint32_t tag, uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e,
                          uint32_t f, uint32_t g, uint32_t h) {
  post_words(tag, (uint32_t[]){tag, a, b, c, d, e, f, g, h}, 8);
}

HOT bool act_lane_has_room(ActLane *lane, uint32_t messages) {
  (void)lane;
  return this_warp()->posted[lane_id()] + messages < ACT_OUTBOX_SLOTS;
}

HOT void act_lane_count(ActLane *lane, uint64_t messages) {
  (void)lane;
  this_warp()->messages[lane_id()] += (uint32_t)messages;
}

HOT bool act_lane_may_allocate(ActLane *lane) {
  (void)lane;
  return !*(volatile SHARED uint32_t *)&this_warp()->is_pressed;
}

HOT int32_t act_lane_fuel(ActLane *lane) {
  (void)lane;
  return this_warp()->fuel[lane_id()];
}

HOT void act_lane_keep_fuel(ActLane *lane, int32_t fuel) {
  (void)lane;
  this_warp()->fuel[lane_id()] = fuel;
}

HOT int32_t act_lane_refuel(ActLane *lane) {
  (void)lane;
  return 0;
}

HOT bool act_lane_is_too_deep(ActLane *lane) {
  (void)lane;
  volatile char here = 0;
  int64_t depth = (int64_t)(this_warp()->stack_base - (uintptr_t)&here);
  return (depth < 0 ? -depth : depth) > act_gpu.stack_bytes;
}

void act_lane_fault(ActLane *lane, uint32_t cause, uint32_t site, uint64_t first, uint64_t second) {
  (void)lane;
  acti_fault(HEAP, grid_lane() + 1, cause, site, first, second);
}
