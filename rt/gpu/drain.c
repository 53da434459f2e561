// A hot receiver. Handing its lock from one message to the next costs several trips to memory, so
// where a warp has sent it a chain of messages, another runs them in a row: all lanes fetch one
// each, and the first runs them with the actor's fields in registers.
#include "rt/gpu/mail.h"
#include "rt/gpu/young.h"

// Before other actors get a turn, and before the scheduler should look at the clock.
enum { MAX_CHAINS = 256, LONG_DRAIN = 16 };

ACT_INLINE SHARED uint32_t *staged_arg(uint32_t message, uint32_t index) {
  return near_words() + acti_near_drain_at(&act_layout) + (index * ACT_WARP_LANES) + message;
}

// It reads one message ahead, which hides the latency of shared memory. Past the last
// lies other shared memory.
struct ActDrain {
  uint32_t done, count;
  uint32_t args[ACT_MAIL_ARG_WORDS];
  ActRef following; // The lane's part of the next chain.
};

ACT_INLINE void read_ahead(ActDrain *drain) {
#pragma unroll
  for (uint32_t i = 0; i < ACT_MAIL_ARG_WORDS; i++)
    if (i < act_layout.drain_words)
      drain->args[i] = *staged_arg(drain->done, i);
}

HOT bool act_drain_next(ActDrain *drain, bool may_post, uint32_t *message) {
  if (drain->done == drain->count || (may_post && this_warp()->posted[0]))
    return false;
#pragma unroll
  for (uint32_t i = 0; i < ACT_MAIL_ARG_WORDS; i++)
    message[ACT_MESSAGE_ARGS + i] = drain->args[i];
  drain->done++;
  read_ahead(drain);
  return true;
}

// The link that led here was read first, and its writer had passed the fence in enqueue(). These
// loads come from where that fence put the whole chain. They are single, since ptxas would wait for
// a wide one to reuse the register of a word that is not needed.
ACT_INLINE Node fetch_node(ActRef ref) {
  Node node = {.ref = ref};
#pragma unroll
  for (uint32_t i = 0; i < ACT_CELL_WORDS; i++)
    if (i < ACT_NODE_ARGS + act_layout.drain_words)
      node.quads[i / 4][i % 4] = acti_load(acti_cell(HEAP, ref) + i);
  return node;
}

// It comes after the fields are fetched. ptxas would make their first use wait for a load here too.
HOT void act_drain_begin(ActDrain *drain) {
  prefetch(acti_cell(HEAP, drain->following));
  read_ahead(drain);
}

// Chains are mostly of neighbouring cells. Returns how many messages it has staged: those of the
// method at the start of the chain, but for one that has no successor yet.
ACT_INLINE uint32_t stage(const Node *node, uint32_t method) {
  uint32_t tag = node_word(node, ACT_NODE_TAG), next = node_word(node, ACT_NODE_NEXT);
  uint32_t leads_on = ballot(tag & ACT_TAG_CHAINED && next == node->ref + 1);
  uint32_t can_run = ballot(acti_tag_method(tag) == method && next) & (leads_on << 1 | 1);
#pragma unroll
  for (uint32_t i = 0; i < ACT_MAIL_ARG_WORDS; i++)
    if (i < act_layout.drain_words)
      *staged_arg(lane_id(), i) = node_word(node, ACT_NODE_ARGS + i);
  warp_sync();
  return ~can_run ? first_of(~can_run) : ACT_WARP_LANES;
}

// The lane's cell after `first`. One that would lie outside the heap is never part of a chain.
ACT_INLINE ActRef neighbour(ActRef first) {
  return acti_min(first + lane_id(), (act_gpu.heap.page_count << ACT_PAGE_SHIFT) - 1);
}

// Until a method posts to its outbox. The next chain comes to the cache while one runs, and from
// there while the nodes of the last are freed.
static COLD ActRef run_chains(ActRef target, ActRef first, uint32_t method) {
  warp_sync();
  uint32_t total = 0;
  ActRef spent = ACT_NULL;
  for (uint32_t chains = 0;; chains++) {
    Node node = fetch_node(neighbour(first));
    node_free(spent, spent);
    if (chains == LONG_DRAIN)
      raise_alert();
    if (any_lane(chains == MAX_CHAINS || this_warp()->posted[0]))
      break;
    if (act_queues[method].tag & ACT_TAG_HAS_REFS)
      fence(); // For what the arguments refer to.
    uint32_t count = stage(&node, method), next = node_word(&node, ACT_NODE_NEXT);
    if (!count)
      break;
    ActDrain drain = {.count = lane_id() ? 0 : count,
                      .following = neighbour(shuffle(next, count - 1))};
    uint32_t status = act_program_drain(&drain, method, target);
    warp_sync();
    if (ACT_UNLIKELY(any_lane(status)))
      return ACT_NULL;
    uint32_t done = uniform(drain.done);
    total += done;
    spent = lane_id() < done ? node.ref : ACT_NULL;
    first = shuffle(next, done - 1);
  }
  acti_sample_drain(method, total);
  return first;
}

COLD ActRef acti_drain(ActRef target, ActRef first, uint32_t method) {
  young_flush();
  first = run_chains(target, first, method);
  uint32_t tag = act_queues[method].tag;
  if (any_lane(!first)) {
    acti_blame(HEAP, grid_lane() + 1, tag);
    raise_alert();
  }
  acti_publish_if_full();
  acti_post_outboxes(acti_take_posted());
  if (tag & ACT_TAG_KEEPS_REFS && !any_lane(is_private(target)))
    acti_publish();
  fence(); // The caller reads the next message with plain loads.
  return first;
}
