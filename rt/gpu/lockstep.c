// What a method that runs in lockstep calls.
#include "rt/gpu/sprint.h"

// ---- From any lane ----

HOT SHARED uint32_t *act_sprint_globals(void) {
  return near_words() + acti_near_globals_at(&act_layout);
}

HOT ACT_GLOBAL uint32_t *act_sprint_frame(void) {
  return far_words() + acti_far_frames_at(&act_layout) +
         (uint32_t)(lane_id() * ACT_MAX_STAGED_BYTES / 4);
}

// ptxas would move a part of a plain load to the branch that uses it.
HOT void act_sprint_fetch(uint32_t *to, const uint32_t *from) {
  LOAD_QUAD("ld.relaxed.cta", to, from);
}

HOT bool act_sprint_is_young(ActRef actor) { return is_young(actor); }

HOT SHARED char *act_sprint_young_actor(ActRef actor) {
  return (SHARED char *)(young_fields(actor) - 1);
}

HOT bool act_sprint_is_first_to(ActRef actor) {
  SHARED uint32_t *word = &young()->sent_to[actor / 32 % ACT_YOUNG_GROUPS];
  uint32_t bit = 1U << actor % 32;
  return is_young(actor) && !(__atomic_fetch_or(word, bit, __ATOMIC_RELAXED) & bit);
}

HOT ActRef act_sprint_new_cell(ActSprint *sprint) {
  ActRef cell = sprint->cells[0];
  sprint->cells[0] = sprint->cells[1];
  sprint->cells[1] = ACT_NULL;
  return cell;
}
_Static_assert(ACT_MAX_READY_CELLS == 2, "act_sprint_new_cell() moves one");

HOT uint32_t *act_sprint_outbox(ActSprint *sprint, uint32_t tag) {
  uint32_t *slot = outbox_slot(sprint->step.posted++);
  *slot = tag;
  return outbox_payload(slot).words;
}

HOT bool act_sprint_has_room(ActSprint *sprint, uint32_t messages) {
  return sprint->step.posted + messages < ACT_OUTBOX_SLOTS;
}

HOT void act_sprint_count(ActSprint *sprint, uint32_t messages) { sprint->messages += messages; }

HOT void act_sprint_count_waiting(ActSprint *sprint, int32_t change) { sprint->waiting += change; }

// ---- From the whole warp ----

HOT void act_sprint_gather(void) { warp_sync(); }

HOT bool act_sprint_any(ActSprint *sprint, bool vote) {
  (void)sprint;
  return any_lane(vote);
}

HOT bool act_sprint_goes_on(ActSprint *sprint, bool has_more) {
  warp_sync();
  bool goes_on = any_lane(has_more);
  sprint->is_fenced &= !goes_on;
  return goes_on;
}

// Without a chunk at hand, the ring may overflow into the outboxes.
ACT_INLINE void make_room(ActSprint *sprint, uint32_t method, uint32_t posts) {
  uint32_t tag = act_queues[method].tag;
  uint32_t steps = acti_min(posts + !(tag & ACT_TAG_NEWEST), 2); // One is for a chunk of the fifo.
  Ring ring = sprint_ring(sprint, method);
  if (!sprints(method) || ACT_LIKELY(ring.size <= ring.slots - (steps * ACT_WARP_LANES)))
    return;
  bool is_newest = sprint_is_newest_first(sprint, method);
  ActRef chunk = ACT_NULL;
  warp_sync();
  if (lane_id() == 0 && (chunk = chunk_at_hand())) {
    SHARED ActList *list = is_newest ? &kept()->stack : &kept()->fifo;
    acti_chunk(HEAP, chunk)->count = ACT_CHUNK_SLOTS;
    list_push(list, chunk);
  }
  chunk = uniform(chunk);
  if (!chunk)
    return;
  chunk_write(chunk, lane_id(), tag, ring_payload(ring.place, ring.head + lane_id()));
  warp_sync();
  ring.head += ACT_CHUNK_SLOTS;
  ring.size -= ACT_CHUNK_SLOTS;
  sprint_keep_ring(sprint, method, ring);
  sprint->has_fifo |= !is_newest;
}

// The size is not clamped: that of a local ring shows that it has overflowed.
ACT_INLINE Ring open_ring(const ActSprint *sprint, uint32_t method) {
  if (sprints(method))
    return sprint_ring(sprint, method);
  Ring ring = ring_open(method);
  ring.size = uniform(ring_size(method));
  return ring;
}

// The ring grows by the lanes of `mask`, and those that are active write their messages.
ACT_INLINE void push(ActSprint *sprint, uint32_t mask, bool is_active, uint32_t method, Ring ring,
                     Payload payload) {
  int32_t slot = (int32_t)((ring.head + ring.size + rank_in(mask)) % ring.slots);
  if (is_active) {
    FOR_EACH_WORD(i, 1, act_queues[method].tag) {
      act_lane_put(ring.place, slot, i - 1, *word_of(payload, i));
    }
  }
  warp_sync();
  ring.size += count_of(mask);
  if (sprints(method)) {
    sprint_keep_ring(sprint, method, ring);
    return;
  }
  ring_close(method, ring.head, ring.size);
  warp_sync();
  sprint->has_others = true;
  sprint->must_yield |= ring.size >= ACT_WARP_LANES;
}

// False, with none pushed, if they do not all fit.
ACT_INLINE bool push_all(ActSprint *sprint, uint32_t mask, bool is_active, uint32_t method,
                         Payload payload) {
  Ring ring = open_ring(sprint, method);
  if (ACT_UNLIKELY(ring.size + count_of(mask) > ring.slots))
    return false;
  push(sprint, mask, is_active, method, ring, payload);
  return true;
}

// Returns whether the lane's message fitted.
ACT_INLINE bool push_local(ActSprint *sprint, bool is_active, uint32_t method, Payload payload) {
  Ring ring = open_ring(sprint, method);
  uint32_t mask = ballot(is_active);
  bool fits = is_active && ring.size + rank_in(mask) < ring.slots;
  push(sprint, mask, fits, method, ring, payload);
  return fits;
}

// Mail is worth the code to queue it if its method is hot.
ACT_INLINE bool has_hot_mail(uint32_t method) {
  return sprints(method) && act_queues[method].tag & ACT_TAG_MAIL;
}

// With several ranks the target may be a proxy, which the outbox looks out for.
ACT_INLINE bool may_enqueue(uint32_t tag, uint32_t lanes) {
  return HEAP->rank_count == 1 && !(tag & ACT_TAG_HAS_REFS && has_private_actors()) &&
         acti_stock_fill(&kept()->nodes, (int32_t)count_of(lanes));
}

// Returns whether the message has its lock. It is no longer active if it has joined a mailbox.
ACT_INLINE bool lock(ActSprint *sprint, bool *is_active, uint32_t tag, Payload payload) {
  ActRef target = *word_of(payload, ACT_MESSAGE_TARGET);
  ACT_GLOBAL uint32_t *tail =
      acti_cell(HEAP, target) + acti_tag_lock(tag, kept()->phase) + ACT_LOCK_TAIL;
  bool may_try = *is_active && !sprint->step.posted;
  bool has_lock = may_try && acti_cas_acquire(tail, 0, target) == 0; // Pairs with unlock().
  bool is_refused = may_try && !has_lock;
  if (has_lock)
    make_promise(tag, payload);
  warp_sync();
  uint32_t refused = ballot(is_refused);
  if (!has_hot_mail(acti_tag_method(tag)) || !refused || !may_enqueue(tag, refused))
    return has_lock;
  has_lock |= enqueue(is_refused, tag, payload);
  warp_sync();
  if (is_refused)
    make_promise(tag, payload);
  sprint->is_fenced = true;
  *is_active &= has_lock || !is_refused;
  return has_lock;
}

// What is pushed here runs only after this step's outboxes are posted, so it cannot overtake them.
ACT_INLINE void leave_in_outbox(ActSprint *sprint, bool is_active, uint32_t tag, Payload payload) {
  if (is_active) {
    Payload to = {act_sprint_outbox(sprint, tag), ACT_WARP_LANES};
    FOR_EACH_WORD(i, 1, tag) * word_of(to, i) = *word_of(payload, i);
  }
  warp_sync();
}

// `is_left` says that the lane has a local message that did not fit.
ACT_INLINE void post_mail(ActSprint *sprint, bool is_active, bool is_left, uint32_t tag,
                          Payload payload) {
  bool has_lock = lock(sprint, &is_active, tag, payload);
  uint32_t mask = ballot(has_lock);
  if (!mask || push_all(sprint, mask, has_lock, acti_tag_method(tag), payload))
    is_active &= !has_lock;
  if (ACT_UNLIKELY(any_lane(is_active || is_left)))
    leave_in_outbox(sprint, is_active || is_left, has_lock ? tag & ~(uint32_t)ACT_TAG_MAIL : tag,
                    payload);
}

ACT_INLINE void post_local(ActSprint *sprint, uint32_t mask, bool is_active, uint32_t tag,
                           uint32_t local, Payload payload) {
  // The holder is the target too, so the rest of the payload is a local one.
  Payload lockless = {payload.words + 1, 1};
  ActRef target = *word_of(payload, ACT_MESSAGE_TARGET);
  if (ACT_LIKELY(all_lanes(is_plainly_private(target) || !is_active)) &&
      push_all(sprint, mask, is_active, local, lockless))
    return;
  bool is_own = is_active && is_private(target);
  warp_sync();
  bool is_left = !push_local(sprint, is_own, local, lockless) && is_own;
  post_mail(sprint, is_active && !is_own, is_left, tag, payload);
}

// What is pushed here runs only after this step's outboxes are posted, so it cannot overtake them.
HOT void act_sprint_post(ActSprint *sprint, bool is_active, uint32_t tag, uint32_t local,
                         uint32_t posts, uint32_t *payload_words) {
  uint32_t mask = ballot(is_active), method = acti_tag_method(tag);
  Payload payload = {payload_words, 1};
  if (!mask)
    return;
  if (local) {
    post_local(sprint, mask, is_active, tag, local, payload);
    return;
  }
  if (posts)
    make_room(sprint, method, posts);
  if (tag & ACT_TAG_MAIL)
    post_mail(sprint, is_active, false, tag, payload);
  else if (!push_all(sprint, mask, is_active, method, payload))
    leave_in_outbox(sprint, is_active, tag, payload);
}

HOT bool acti_sprint_pass_on(ActSprint *sprint, uint32_t method) {
  const Step *step = &sprint->step;
  if (!has_hot_mail(method) || any_lane(this_warp()->is_draining) ||
      sprint_ring(sprint, method).size > ACT_NEAR_RING_SLOTS - ACT_WARP_LANES)
    return false;
  Node node = find_successor(step->has_successor, step->running);
  uint32_t next = acti_tag_method(node_word(&node, ACT_NODE_TAG));
  bool is_few = count_of(ballot(next)) <= MAX_BESIDE_DRAIN;
  if (any_lane((next && next != method) || (should_drain(&node) && is_few)))
    return false;
  leave_queue(step->is_locked, step->has_successor, step->running);
  uint32_t words[ACT_MAX_MESSAGE_WORDS] = {0};
  Payload payload = {words, 1};
  node_unpack(payload, act_queues[method].tag, TARGET_OF(step->running), &node);
  push(sprint, ballot(next), next, method, sprint_ring(sprint, method), payload);
  return true;
}
