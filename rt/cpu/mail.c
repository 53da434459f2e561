// Mailboxes on the CPU: the same queue lock as in rt/gpu/mail.c.
#include "rt/cpu/team.h"
#include "rt/heap/reduce.h"

#include <sched.h>

enum {
  SPINS_BEFORE_YIELD = 256,
  WORTH_RUNS = 3, // A method that has mailed this many delays the rest, so that they go in runs.
};

static void post_to_host(ActWorker *worker, const uint32_t *message) {
  const ActHeap *heap = worker->lane.heap;
  uint32_t at = acti_add(&heap->world->host_count, 1);
  acti_copy_message(worker->team->host_queue + ((size_t)at * heap->stride), message, heap->stride);
  if (at + 1 >= heap->world->host_limit)
    acti_stop(heap, ACT_STOP_HOST);
  if (message[ACT_MESSAGE_TAG] & ACT_TAG_MAIL && !acti_load(&heap->world->host_has_mail))
    acti_store(&heap->world->host_has_mail, true);
}

static ActRef node_take(ActWorker *worker) {
  const ActHeap *heap = worker->lane.heap;
  ActRef node = worker->free_nodes;
  if (!node)
    return acti_cursor_take(heap, &worker->node_cursor, 1, ACT_PAGE_NODES);
  worker->free_nodes = acti_cell(heap, node)[ACT_NODE_NEXT];
  __builtin_prefetch(acti_cell(heap, worker->free_nodes));
  return node;
}

static ActRef make_node(ActWorker *worker, const uint32_t *message) {
  ActRef node = node_take(worker);
  if (!node) {
    acti_fault_memory(worker->lane.heap, message[ACT_MESSAGE_TAG]);
    return ACT_NULL;
  }
  uint32_t *words = acti_cell(worker->lane.heap, node);
  words[ACT_NODE_TAG] = message[ACT_MESSAGE_TAG] & ~(uint32_t)ACT_TAG_LATER;
  words[ACT_NODE_NEXT] = 0;
  // Word by word, since wider loads would stall on the stores that have just written them.
  for (uint32_t i = 0; i < ACT_MAIL_ARG_WORDS; i++)
    words[ACT_NODE_ARGS + i] = ((const volatile uint32_t *)message)[ACT_MESSAGE_ARGS + i];
  worker->mailed++;
  return node;
}

// Mails `count` messages with one tag and target. Returns the first one's node if it found the
// target idle after all, and so holds the lock.
static ActRef enqueue(ActWorker *worker, const uint32_t *message, uint32_t count) {
  const ActHeap *heap = worker->lane.heap;
  uint32_t tag = message[ACT_MESSAGE_TAG];
  ActRef target = message[ACT_MESSAGE_TARGET], first = make_node(worker, message), last = first;
  for (uint32_t i = 1; i < count && last; i++) {
    ActRef node = make_node(worker, message + ((size_t)i * heap->stride));
    last = acti_cell(heap, last)[ACT_NODE_NEXT] = node;
  }
  if (!last)
    return ACT_NULL;
  uint32_t *tail = acti_worker_tail(worker, tag, target);
  ActRef previous = ACT_NULL;
  if (acti_worker_owns(worker, tag, target)) {
    previous = *tail;
    *tail = last;
  } else {
    if (tag & ACT_TAG_HAS_REFS)
      acti_worker_publish(worker);
    // Acquires from unlock(), and releases the node's link to the next sender.
    previous = __atomic_exchange_n(tail, last, __ATOMIC_ACQ_REL);
  }
  if (!previous)
    return first;
  // Pairs with the acquires of the link in pass_on() and acti_worker_follow().
  __atomic_store_n(acti_link(heap, target, previous, acti_tag_lock(tag, worker->lane.phase)), first,
                   __ATOMIC_RELEASE);
  return ACT_NULL;
}

ACT_INLINE void make_promise(const ActHeap *heap, const uint32_t *message) {
  uint32_t tag = message[ACT_MESSAGE_TAG];
  ActPromise promise = heap->methods[acti_tag_method(tag)].promise;
  if (ACT_UNLIKELY(promise.word) && !(tag & ACT_TAG_LATER))
    acti_promise(heap, message[ACT_MESSAGE_TARGET], promise, message[promise.word],
                 message[acti_promise_last_word(promise)]);
}

// Only mail to device actors comes in runs.
ACT_INLINE void post(ActWorker *worker, const uint32_t *message, uint32_t count) {
  uint32_t tag = message[ACT_MESSAGE_TAG], stride = worker->lane.heap->stride;
  if (tag & ACT_TAG_HOST ||
      (tag & ACT_TAG_MAIL && acti_is_for_proxy(worker->lane.heap, message[ACT_MESSAGE_TARGET]))) {
    for (uint32_t i = 0; i < count; i++)
      post_to_host(worker, message + ((size_t)i * stride));
    return;
  }
  ActRef node = ACT_NULL;
  if (tag & ACT_TAG_MAIL) {
    bool is_ready =
        (count == 1 && acti_worker_try_lock(worker, tag, message[ACT_MESSAGE_TARGET])) ||
        (node = enqueue(worker, message, count));
    make_promise(worker->lane.heap, message);
    if (!is_ready)
      return;
  }
  uint32_t *slot = tag & ACT_TAG_LATER
                       ? acti_worker_extend(worker, &worker->held, tag)
                       : acti_worker_push(worker, acti_ring_for(worker, tag), stride);
  acti_copy_message(slot, message, stride);
  slot[ACT_MESSAGE_TAG] = tag & ~(uint32_t)ACT_TAG_LATER;
  if (node)
    slot[ACT_MESSAGE_HOLDER] = node;
}

void acti_worker_post(ActWorker *worker, const uint32_t *message) {
  if (worker->credit < 0) // Only a poll would stop the calls from posting more.
    acti_worker_unwind(worker);
  post(worker, message, 1);
  // A call would unlock its actor before its posts had taken effect.
  if (worker->mailed == WORTH_RUNS && worker->may_batch && !worker->is_solo &&
      worker->budget == worker->first_budget) {
    worker->is_delaying = true;
    worker->call_limit = worker->spawn_limit = UINTPTR_MAX;
  }
}

ACT_INLINE void read_node(const ActHeap *heap, ActRef node, ActRef target, uint32_t *message) {
  const uint32_t *words = acti_cell(heap, node);
  uint32_t tag = message[ACT_MESSAGE_TAG] = words[ACT_NODE_TAG];
  message[ACT_MESSAGE_TARGET] = target;
  message[ACT_MESSAGE_HOLDER] = node;
  for (uint32_t i = 0; i + 1 < ACT_MAIL_ARG_WORDS; i++)
    message[ACT_MESSAGE_ARGS + i] = words[ACT_NODE_ARGS + i];
  if (acti_tag_width(tag) + 1 == ACT_MESSAGE_ARGS + ACT_MAIL_ARG_WORDS) // Past the least stride.
    message[ACT_MESSAGE_ARGS + ACT_MAIL_ARG_WORDS - 1] = words[ACT_CELL_WORDS - 1];
  __builtin_prefetch(acti_cell(heap, acti_load(words + ACT_NODE_NEXT)));
}

ACT_INLINE void node_free(ActWorker *worker, ActRef node) {
  uint32_t *words = acti_cell(worker->lane.heap, node);
  words[ACT_NODE_TAG] = 0;
  words[ACT_NODE_NEXT] = worker->free_nodes;
  worker->free_nodes = node;
}

const uint32_t *acti_worker_follow(ActWorker *worker, uint32_t tag, uint32_t *link) {
  ActRef target = worker->target, node = acti_load_acquire(link);
  if (tag & ACT_TAG_KEEPS_REFS && !acti_worker_owns(worker, tag, target))
    acti_worker_publish(worker);
  if (worker->holder == target)
    acti_store(link, 0);
  else
    node_free(worker, worker->holder);
  read_node(worker->lane.heap, node, target, worker->outbox_last);
  return worker->outbox_last;
}

static void pass_on(ActWorker *worker, ActRef target, ActRef holder, uint32_t lock) {
  const ActHeap *heap = worker->lane.heap;
  uint32_t *link = acti_link(heap, target, holder, lock);
  ActRef node = ACT_NULL;
  for (uint32_t spins = 0; !(node = acti_load_acquire(link)); spins++)
    if (spins > SPINS_BEFORE_YIELD)
      (void)sched_yield(); // The sender has lost its core between its swap and its link.
  if (holder == target)
    acti_store(link, 0);
  uint32_t tag = acti_cell(heap, node)[ACT_NODE_TAG];
  if (worker->tallies)
    worker->tallies[acti_tag_method(tag)].waited++;
  bool must_wait = ACT_UNLIKELY(worker->mailed > 1) && heap->world->is_draining &&
                   acti_adds_to_pile(heap, target, lock, node, worker->mailed);
  uint32_t *slot = must_wait ? acti_worker_extend(worker, &worker->parked, tag)
                             : acti_worker_push(worker, acti_ring_for(worker, tag), heap->stride);
  read_node(heap, node, target, slot);
}

ACT_INLINE void unlock(ActWorker *worker, uint32_t tag, ActRef target, ActRef holder) {
  uint32_t *tail = acti_worker_tail(worker, tag, target), expected = holder;
  bool is_free = acti_load(tail) == holder;
  if (acti_worker_owns(worker, tag, target)) {
    if (is_free)
      *tail = 0;
  } else {
    if (tag & ACT_TAG_KEEPS_REFS)
      acti_worker_publish(worker);
    // Releases the actor's state to the next to acquire the tail.
    is_free = is_free && __atomic_compare_exchange_n(tail, &expected, 0, false, __ATOMIC_RELEASE,
                                                     __ATOMIC_RELAXED);
  }
  if (!is_free)
    pass_on(worker, target, holder, acti_tag_lock(tag, worker->lane.phase));
  if (holder != target)
    node_free(worker, holder);
}

void acti_worker_unlock(ActWorker *worker, uint32_t tag, ActRef target, ActRef holder) {
  unlock(worker, tag, target, holder);
}

ACT_INLINE uint32_t run_length(const uint32_t *first, const uint32_t *end, uint32_t stride) {
  uint32_t count = 1, tag = first[ACT_MESSAGE_TAG];
  for (const uint32_t *at = first + stride; at < end && at[ACT_MESSAGE_TAG] == tag &&
                                            (tag & (ACT_TAG_MAIL | ACT_TAG_HOST)) == ACT_TAG_MAIL &&
                                            at[ACT_MESSAGE_TARGET] == first[ACT_MESSAGE_TARGET];
       at += stride)
    count++;
  return count;
}

void acti_worker_catch_up(ActWorker *worker) {
  uint32_t stride = worker->lane.heap->stride, count = 1;
  const uint32_t *end = worker->lane.outbox;
  worker->lane.outbox = worker->outbox_start;
  for (const uint32_t *at = worker->outbox_start; at < end; at += (size_t)count * stride) {
    count = run_length(at, end, stride);
    if (at[ACT_MESSAGE_TAG])
      post(worker, at, count);
    else
      unlock(worker, at[ACT_RESUME_TAG], at[ACT_MESSAGE_TARGET], at[ACT_MESSAGE_HOLDER]);
  }
}
