// Posts the outboxes, hands actors on and suspends methods, for messages of any method.
#include "rt/gpu/mail.h"

enum { REST_EVERY = 64 }; // Steps that end in a suspension.

// The ticket orders the queue causally. The Host reads it after the slice.
static COLD void post_to_host(bool is_active, uint32_t tag, Payload payload) {
  uint32_t mask = ballot(is_active), first = 0;
  if (lane_id() == 0) {
    first = acti_add(&WORLD->host_count, count_of(mask));
    if (first + count_of(mask) >= WORLD->host_limit) {
      acti_stop(HEAP, ACT_STOP_HOST);
      raise_alert();
    }
  }
  uint64_t at = shuffle(first, 0) + rank_in(mask);
  if (!is_active)
    return;
  ACT_GLOBAL uint32_t *to = act_gpu.host_queue + (at * act_gpu.heap.stride);
  to[ACT_MESSAGE_TAG] = tag;
  FOR_EACH_WORD(i, 1, tag) to[i] = *word_of(payload, i);
  if (tag & ACT_TAG_MAIL)
    acti_store(&WORLD->host_has_mail, true);
}

ACT_INLINE void post_ready(uint32_t tag, Payload payload) {
  if (ACT_UNLIKELY(any_lane(tag & ACT_TAG_LATER))) {
    acti_list_append(&kept()->held, tag & ACT_TAG_LATER, tag, payload);
    tag = tag & ACT_TAG_LATER ? 0 : tag;
  }
  Payload to = acti_rings_reserve(tag, tag, false);
  FOR_EACH_WORD(i, 1, tag) * word_of(to, i) = *word_of(payload, i);
  warp_sync();
}

COLD void acti_post_mail(uint32_t tag, Payload payload) {
  bool is_mail = tag & ACT_TAG_MAIL;
  if (!acti_has_nodes(is_mail, tag))
    return;
  bool is_ready = enqueue(is_mail, tag, payload) || !is_mail;
  if (act_layout.has_promises) {
    warp_sync();
    make_promise(tag, payload);
    warp_sync();
  }
  post_ready(is_ready ? tag : 0, payload);
}

// The first in an outbox is there because its target was busy, unless it is for the next phase.
ACT_INLINE bool try_lock(uint32_t tag, Payload payload, uint32_t index) {
  if (!(tag & ACT_TAG_MAIL) || (index == 0 && !(tag & ACT_TAG_LATER) && act_layout.has_short_posts))
    return false;
  ActRef target = *word_of(payload, ACT_MESSAGE_TARGET);
  ACT_GLOBAL uint32_t *lock = acti_cell(HEAP, target) + acti_tag_lock(tag, kept()->phase);
  return acti_cas_acquire(lock + ACT_LOCK_TAIL, 0, target) == 0;
}

// How many messages in a row, from `index` on, one lane has for the same queue. The warp can post
// those at once, since its lanes keep their order.
ACT_INLINE uint32_t count_alike(uint32_t owner, uint32_t index, uint32_t posted) {
  bool is_posted = index + lane_id() < shuffle(posted, owner);
  uint32_t *slot = outbox_slot_of(owner, is_posted ? index + lane_id() : index), tag = *slot;
  uint32_t kind = tag & ACT_TAG_HOST ? ACT_TAG_HOST : tag & (ACT_TAG_MAIL | ACT_TAG_LATER);
  ActRef target = kind & ACT_TAG_MAIL ? *word_of(outbox_payload(slot), ACT_MESSAGE_TARGET) : 0;
  bool is_same_kind = kind == uniform(kind), is_same_target = target == uniform(target);
  return first_of(~ballot(is_posted && is_same_kind && is_same_target));
}

COLD void acti_post_outboxes(uint32_t posted) {
#pragma nounroll
  for (uint32_t index = 0, count, lanes; (lanes = ballot(index < posted)); index += count) {
    warp_sync();
    count = count_of(lanes) == 1 ? count_alike(first_of(lanes), index, posted) : 1;
    bool is_active = count > 1 ? lane_id() < count : index < posted;
    uint32_t *slot = count > 1 && is_active ? outbox_slot_of(first_of(lanes), index + lane_id())
                                            : outbox_slot(index);
    uint32_t tag = is_active ? *slot : 0;
    Payload payload = outbox_payload(slot);
    bool leaves =
        tag & ACT_TAG_HOST ||
        (tag & ACT_TAG_MAIL && acti_is_for_proxy(HEAP, *word_of(payload, ACT_MESSAGE_TARGET)));
    warp_sync();
    if (ACT_UNLIKELY(any_lane(leaves))) {
      post_to_host(leaves, tag, payload);
      tag = leaves ? 0 : tag;
    }
    if (count == 1 && try_lock(tag, payload, index)) {
      make_promise(tag, payload);
      tag &= ~(uint32_t)ACT_TAG_MAIL;
    }
    if (!any_lane(tag & ACT_TAG_MAIL)) {
      post_ready(tag, payload);
      continue;
    }
    if (act_layout.has_ownable && any_lane(tag & ACT_TAG_MAIL && tag & ACT_TAG_HAS_REFS &&
                                           !is_private(*word_of(payload, ACT_MESSAGE_TARGET))))
      acti_publish();
    acti_post_mail(tag, payload);
  }
}

COLD void acti_pass_on(bool has_ended, bool has_successor, Running running, uint32_t posted) {
  uint32_t lock = acti_tag_lock(TAG_OF(running), kept()->phase);
  Node node = find_successor(has_successor, running);
  leave_queue(has_ended, has_successor, running);
  uint32_t hot = ballot(should_drain(&node));
  if (ACT_UNLIKELY(hot) && count_of(ballot(has_successor)) <= MAX_BESIDE_DRAIN) {
    uint32_t lane = first_of(hot);
    ActRef rest = acti_drain(shuffle(TARGET_OF(running), lane), shuffle(node.ref, lane),
                             acti_tag_method(shuffle(node_word(&node, ACT_NODE_TAG), lane)));
    if (lane_id() == lane) {
      node = (Node){.ref = rest};
      if (rest)
        node_read(&node);
    }
  }
  uint32_t tag = node_word(&node, ACT_NODE_TAG);
  if (!any_lane(tag))
    return;
  if (ACT_UNLIKELY(this_warp()->is_draining)) {
    bool is_parked = tag && acti_adds_to_pile(HEAP, TARGET_OF(running), lock, node.ref, posted);
    if (is_parked)
      node_unpack(scratch(), tag, TARGET_OF(running), &node);
    acti_list_append(&kept()->parked, is_parked, tag, scratch());
    tag = is_parked ? 0 : tag;
  }
  Payload to = acti_rings_reserve(tag, tag, false);
  if (tag)
    node_unpack(to, tag, TARGET_OF(running), &node);
  warp_sync();
}

// Now and then the methods go below all other work, since each of many may never end.
ACT_INLINE bool must_rest(void) {
  SHARED ActWarp *warp = this_warp();
  bool is_pressed = warp->is_short || warp->is_draining || warp->is_starved;
  return any_lane(lane_id() == 0 && ++kept()->suspensions % REST_EVERY == 0 && !is_pressed);
}

// The message that will resume the method keeps its lock. It goes on the stack before the method's
// posts do, so that they run first.
COLD void acti_suspend(bool is_active, Running running, ActRef frame, uint32_t posted) {
  Payload payload = scratch();
  *word_of(payload, ACT_MESSAGE_TARGET) = TARGET_OF(running);
  *word_of(payload, ACT_MESSAGE_HOLDER) = HOLDER_OF(running);
  *word_of(payload, ACT_RESUME_FRAME) = frame;
  *word_of(payload, ACT_RESUME_TAG) = TAG_OF(running);
  SHARED ActWarpState *state = kept();
  bool rests = must_rest();
  bool is_parked = rests || (this_warp()->is_draining && posted) ||
                   (this_warp()->is_starved && this_warp()->fuel[lane_id()] < 0);
  acti_list_append(&state->parked, is_active && is_parked, ACT_TAG_RESUME, payload);
  acti_list_append(&state->stack, is_active && !is_parked, ACT_TAG_RESUME, payload);
  if (rests && lane_id() == 0) {
    state->stack = acti_list_join(HEAP, state->parked, state->stack);
    state->parked.length = 0;
  }
  warp_sync();
}
