// Mailboxes. An actor's lock is a queue: a send joins it at once, which gives causal order. Only
// the message at its head is ever in a ring, and the others wait in nodes behind it. These are the
// parts that make no call.
#pragma once
#include "rt/gpu/warp.h"
#include "rt/heap/reduce.h"

// A node in the stock keeps its tag until the warp leaves. The stock must have enough.
ACT_INLINE ActRef node_take(bool is_active) {
  SHARED ActStock *stock = &kept()->nodes;
  uint32_t mask = ballot(is_active), left = (uint32_t)stock->count - count_of(mask);
  ActRef node = is_active ? stock->cells[left + rank_in(mask)] : ACT_NULL;
  warp_sync();
  stock->count = (int32_t)left;
  warp_sync();
  return node;
}

ACT_INLINE void node_free(bool is_active, ActRef node) {
  SHARED ActStock *stock = &kept()->nodes;
  uint32_t mask = ballot(is_active);
  if (!mask)
    return;
  uint32_t count = (uint32_t)stock->count, at = count + rank_in(mask);
  if (is_active && at < ACT_STOCK_CELLS)
    stock->cells[at] = node;
  else if (is_active)
    acti_cell(HEAP, node)[ACT_NODE_TAG] = 0;
  warp_sync();
  stock->count = (int32_t)acti_min(count + count_of(mask), ACT_STOCK_CELLS);
  warp_sync();
}

ACT_INLINE void node_write(ActRef node, ActRef next, uint32_t tag, Payload payload) {
  uint32_t words[ACT_MESSAGE_ARGS + ACT_MAIL_ARG_WORDS] = {0};
  FOR_EACH_WORD(i, ACT_MESSAGE_ARGS, tag) {
    if (i < ACT_MESSAGE_ARGS + ACT_MAIL_ARG_WORDS)
      words[i] = *word_of(payload, i);
  }
  const uint32_t *args = words + ACT_MESSAGE_ARGS;
  ACT_GLOBAL ActQuad *to = (ACT_GLOBAL ActQuad *)acti_cell(HEAP, node);
  tag = (tag & ~(uint32_t)ACT_TAG_LATER) | (next ? ACT_TAG_CHAINED : 0);
  to[0] = (ActQuad){tag, next, args[0], args[1]};
  to[1] = (ActQuad){args[2], args[3], args[4], args[5]};
}

// The lanes that take one lock chain their nodes, and join its queue in one swap. Returns whether
// the message found its target idle after all, and so holds the lock. All lanes pass a fence.
ACT_INLINE bool enqueue(bool is_active, uint32_t tag, Payload payload) {
  uint32_t mask = ballot(is_active);
  ActRef node = node_take(is_active);
  ActRef target = is_active ? *word_of(payload, ACT_MESSAGE_TARGET) : ACT_NULL;
  uint32_t later = ballot(tag & ACT_TAG_LATER), lock = acti_tag_lock(tag, kept()->phase);
  uint32_t peers = peers_of(target) & mask & (tag & ACT_TAG_LATER ? later : ~later);
  uint32_t behind = peers & ~1U << lane_id();
  ActRef next = shuffle(node, first_of(behind | 1U << 31));
  if (is_active)
    node_write(node, behind ? next : 0, tag, payload);
  ActRef last = shuffle(node, last_of(peers | 1));
  warp_sync();
  // Publishes the nodes, and all that the senders wrote, to whoever acquires the link or the tail.
  fence();
  if (!is_active || rank_in(peers))
    return false;
  ActRef previous = acti_swap_acquire(acti_cell(HEAP, target) + lock + ACT_LOCK_TAIL, last);
  if (previous)
    acti_store(acti_link(HEAP, target, previous, lock), node);
  else
    *word_of(payload, ACT_MESSAGE_HOLDER) = node;
  return !previous;
}

// For a message that has its lock or has joined the queue. Any lane may call it.
ACT_INLINE void make_promise(uint32_t tag, Payload payload) {
  if (!act_layout.has_promises || (tag & (ACT_TAG_MAIL | ACT_TAG_LATER)) != ACT_TAG_MAIL)
    return;
  ActPromise promise = act_queues[acti_tag_method(tag)].promise;
  if (promise.word)
    acti_promise(HEAP, *word_of(payload, ACT_MESSAGE_TARGET), promise,
                 *word_of(payload, promise.word),
                 *word_of(payload, acti_promise_last_word(promise)));
}

// Unlocks each active lane's actor, unless mail waits for it. Returns whether some does. A public
// actor's state, and the posts that came before, go to the next to acquire the tail by a fence,
// which the caller may have passed already.
ACT_INLINE bool unlock(bool is_active, Running running, bool are_private, bool is_fenced) {
  ActRef holder = HOLDER_OF(running);
  ACT_GLOBAL uint32_t *tail = acti_cell(HEAP, TARGET_OF(running)) +
                              acti_tag_lock(TAG_OF(running), kept()->phase) + ACT_LOCK_TAIL;
  if (are_private) {
    bool has_successor = is_active && *tail != holder;
    if (is_active && !has_successor)
      *tail = 0;
    return has_successor;
  }
  if (!is_fenced)
    fence();
  return is_active && acti_cas(tail, holder, 0) != holder;
}

ACT_INLINE bool holds_node(Running running) { return HOLDER_OF(running) != TARGET_OF(running); }

typedef struct {
  ActRef ref;
  ActQuad quads[2];
} Node;

ACT_INLINE uint32_t node_word(const Node *node, uint32_t index) {
  return node->quads[index / 4][index % 4];
}

ACT_INLINE void node_read(Node *node) {
  const ACT_GLOBAL ActQuad *from = (ACT_GLOBAL ActQuad *)acti_cell(HEAP, node->ref);
  node->quads[0] = from[0];
  if (act_layout.message_words > ACT_MESSAGE_ARGS + 2)
    node->quads[1] = from[1];
}

ACT_INLINE void node_unpack(Payload to, uint32_t tag, ActRef target, const Node *node) {
  *word_of(to, ACT_MESSAGE_TARGET) = target;
  *word_of(to, ACT_MESSAGE_HOLDER) = node->ref;
  FOR_EACH_WORD(i, ACT_MESSAGE_ARGS, tag) {
    if (i < ACT_MESSAGE_ARGS + ACT_MAIL_ARG_WORDS)
      *word_of(to, i) = node_word(node, i - ACT_MESSAGE_ARGS + ACT_NODE_ARGS);
  }
}

ACT_INLINE ACT_GLOBAL uint32_t *link_of(Running running) {
  return acti_link(HEAP, TARGET_OF(running), HOLDER_OF(running),
                   acti_tag_lock(TAG_OF(running), kept()->phase));
}

// The tail has moved on, so a sender is about to link its node, if it has not yet. A lane that has
// no successor gets a tag of 0.
ACT_INLINE Node find_successor(bool has_successor, Running running) {
  Node node = {0};
  ACT_GLOBAL uint32_t *link = link_of(running);
  do {
    if (has_successor && !node.ref)
      node.ref = acti_load_acquire(link); // Pairs with the fence in enqueue().
    warp_sync();
  } while (any_lane(has_successor && !node.ref));
  if (has_successor)
    node_read(&node);
  warp_sync();
  return node;
}

// Actors with mail. More of them gain more by running side by side.
enum { MAX_BESIDE_DRAIN = 8 };

// Whether the message starts a chain that is worth draining.
ACT_INLINE bool should_drain(const Node *node) {
  uint32_t tag = node_word(node, ACT_NODE_TAG);
  return act_layout.drain_words && tag & ACT_TAG_CHAINED &&
         node_word(node, ACT_NODE_NEXT) == node->ref + 1 &&
         act_queues[acti_tag_method(tag)].needs & ACT_NEEDS_DRAIN;
}

// Each lane that `has_ended` gives up what held its place in the queue.
ACT_INLINE void leave_queue(bool has_ended, bool has_successor, Running running) {
  if (has_successor && !holds_node(running))
    acti_store(link_of(running), 0);
  node_free(has_ended && holds_node(running), HOLDER_OF(running));
}
