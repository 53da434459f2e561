// Work sharing, phases and the end of the program.
//
// An idle warp takes a ticket and watches that slot of the pool. A busy warp that sees unanswered
// tickets takes a gift's ticket and puts a list of chunks in that slot. Both counts are in one
// word, so the warp whose request leaves every warp unanswered knows that nothing is left to run.
#include "rt/gpu/warp.h"

enum {
  GIFTS_AT_ONCE = 4,
  IDLE_SCALE = 64,
  DEEP_STACK = 8, // Chunks. Half as many will do for each 64th of the warps that is idle.
  SURPLUS = 48,
  SLOW_SURPLUS = 16,
  MAX_NAP_NS = 1024,
  STOP_CHECK_EVERY = 4
};

static const uint64_t ONE_REQUEST = 1ULL << 32;

static ACT_GLOBAL ActRef *pool_slot(uint32_t slice, uint32_t ticket) {
  return act_gpu.pools + (uint32_t)(slice % 2 * act_gpu.pool_slots) +
         (ticket & (act_gpu.pool_slots - 1));
}

static ACT_GLOBAL ActRef *holders_of(uint32_t phase) {
  return act_gpu.holders + (uint32_t)(phase % 2 * act_gpu.warp_count);
}

static int32_t unanswered(uint64_t tickets) {
  return (int32_t)((uint32_t)(tickets >> 32) - (uint32_t)tickets);
}

// From here to share(), the functions are for one lane.

static ActRef wrap(ActList list, bool is_stack) {
  ACT_GLOBAL ActChunk *first = acti_chunk(HEAP, list.oldest);
  first->is_stack = is_stack;
  first->list = list;
  return list.oldest;
}

static void unwrap(ActRef gift) {
  const ACT_GLOBAL ActChunk *first = acti_chunk(HEAP, gift);
  SHARED ActList *list = first->is_stack || this_warp()->is_short ? &kept()->stack : &kept()->fifo;
  *list = acti_list_join(HEAP, *list, first->list);
}

// A slot is still taken only if its last waiter is slow, or has left because the slice is over.
// Any waiter can use any gift, and after the slice any slot will do.
static void put(uint32_t ticket, ActRef gift) {
  while (acti_cas(pool_slot(WORLD->slice, ticket), 0, gift) != 0) {
    ticket += acti_load(&WORLD->stop) != 0;
    nap(MAX_NAP_NS);
  }
}

static void give(SHARED ActList *list, uint32_t count) {
  ActRef gifts[GIFTS_AT_ONCE];
#pragma unroll
  for (uint32_t i = 0; i < GIFTS_AT_ONCE; i++)
    if (i < count)
      gifts[i] =
          wrap(acti_list_of(acti_list_pop(HEAP, (ActList *)list, false)), list == &kept()->stack);
  uint32_t ticket = (uint32_t)acti_add64(&WORLD->tickets, count);
  fence(); // Pairs with the acquire in await_gift().
#pragma unroll
  for (uint32_t i = 0; i < GIFTS_AT_ONCE; i++)
    if (i < count)
      put(ticket + i, gifts[i]);
}

static ActRef await_gift(uint32_t ticket) {
  ACT_GLOBAL ActRef *slot = pool_slot(WORLD->slice, ticket);
  for (uint32_t tries = 0;; tries++) {
    ActRef gift = acti_load(slot) ? acti_swap_acquire(slot, 0) : ACT_NULL;
    if (gift || (tries % STOP_CHECK_EVERY == 0 && acti_load(&WORLD->stop)))
      return gift;
    nap(acti_min(tries * 64, MAX_NAP_NS));
  }
}

// Any warp may turn the phase, so an idle one leaves its held messages where they can be found.
static void publish_held(void) {
  SHARED ActWarpState *state = kept();
  if (!state->held.length)
    return;
  if (!state->holder)
    state->holder = acti_add(&WORLD->holder_count, 1) + 1;
  holders_of(state->phase)[state->holder - 1] = wrap(state->held, false);
}

// Which ring has messages to spare, and how many: a step's worth, or if steps are slow, whatever
// would need a step of its own.
static uint32_t find_surplus(bool is_slow, uint32_t *count) {
  uint32_t other = NO_METHOD;
  for (uint32_t group = 0; group < act_layout.queue_count; group += ACT_WARP_LANES) {
    uint32_t method = group + lane_id();
    bool is_mine =
        method && method < act_layout.queue_count && !(act_queues[method].tag & ACT_TAG_LOCAL);
    uint32_t size = is_mine ? ring_size(method) : 0;
    uint32_t large = ballot(size >= (is_slow ? SLOW_SURPLUS : SURPLUS)), used = ballot(size);
    if (large) {
      size = shuffle(size, last_of(large));
      *count = size >= SURPLUS ? ACT_CHUNK_SLOTS : size / 2;
      return group + last_of(large);
    }
    *count = ACT_CHUNK_SLOTS;
    if (is_slow && used && (other || count_of(used) > 1))
      return group + last_of(used);
    other |= used;
  }
  return NO_METHOD;
}

// The oldest chunk of a stack may hold half of its work, so a second goes only when most warps are
// idle. A gift also ends the privacy of the giver's actors, so while few are idle it is left to a
// warp that has much to give.
static uint32_t count_gifts(uint32_t wanted) {
  SHARED ActWarpState *state = kept();
  uint32_t idle = wanted * IDLE_SCALE / act_gpu.warp_count, length = state->stack.length;
  if (!length)
    return acti_min(acti_min(wanted, GIFTS_AT_ONCE), (state->fifo.length + 1) / 2);
  return acti_min(idle >= IDLE_SCALE / 2 ? acti_min(wanted, GIFTS_AT_ONCE) : 1, (length + 1) / 2);
}

static bool has_enough_to_give(uint32_t wanted) {
  uint32_t idle = wanted * IDLE_SCALE / act_gpu.warp_count;
  return !has_private_actors() || kept()->fifo.length ||
         kept()->stack.length >= (uint32_t)DEEP_STACK >> acti_min(idle, 31);
}

HOT bool acti_share(bool is_slow) {
  SHARED ActWarpState *state = kept();
  bool has_lists = state->stack.length | state->fifo.length;
  uint32_t count = 0, method = has_lists ? NO_METHOD : find_surplus(is_slow, &count);
  if (!has_lists && !method)
    return false;
  int32_t wanted = (int32_t)shuffle((uint32_t)unanswered(acti_load64(&WORLD->tickets)), 0);
  if (wanted <= 0 || (!is_slow && !has_enough_to_give((uint32_t)wanted)))
    return false;
  acti_publish();
  if (method)
    acti_ring_spill(method, count);
  warp_sync();
  if (lane_id() == 0) {
    SHARED ActList *list = state->stack.length ? &state->stack : &state->fifo;
    if (list->length)
      give(list, count_gifts((uint32_t)wanted));
  }
  warp_sync();
  if (act_layout.has_ownable)
    acti_own_stock();
  return true;
}

COLD void acti_adopt_leftovers(void) {
  if (lane_id() == 0)
    for (uint32_t i = grid_warp(); i < act_gpu.pool_slots; i += act_gpu.warp_count) {
      ACT_GLOBAL ActRef *slot = pool_slot(WORLD->slice + 1, i);
      if (*slot)
        unwrap(*slot);
      *slot = ACT_NULL;
    }
  warp_sync();
}

// Every other warp is waiting. This one withdraws its request, keeps one list of held messages and
// hands out the rest. Returns ACT_NULL if the Host must decide what happens next.
static ActRef turn_phase(void) {
  uint32_t count = acti_load(&WORLD->holder_count), turns = acti_load(&WORLD->turns_left);
  if (!any_lane(count && acti_may_turn(WORLD))) {
    if (lane_id() == 0)
      acti_stop(HEAP, ACT_STOP_QUIET);
    return ACT_NULL;
  }
  uint32_t ticket = 0;
  if (lane_id() == 0) {
    acti_store(&WORLD->holder_count, 0);
    acti_store(&WORLD->turns_left, turns - 1);
    acti_store(&WORLD->phase, kept()->phase + 1);
    ticket = (uint32_t)acti_add64(&WORLD->tickets, count - 1 - ONE_REQUEST);
  }
  ticket = shuffle(ticket, 0);
  warp_sync();
  fence();
  const ACT_GLOBAL ActRef *holders = holders_of(kept()->phase);
  for (uint32_t i = lane_id() + 1; i < count; i += ACT_WARP_LANES)
    put(ticket + i - 1, holders[i]);
  return holders[0];
}

// Every other warp is waiting, so this one can withdraw its request.
static bool work_on_withheld(void) {
  if (lane_id() == 0)
    acti_add64(&WORLD->tickets, -ONE_REQUEST);
  warp_sync();
  acti_send_withheld();
  if (act_layout.has_ownable)
    acti_own_stock();
  return !acti_should_stop();
}

COLD bool acti_wait_for_work(void) {
  SHARED ActWarpState *state = kept();
  ActRef gift = ACT_NULL;
  bool is_last = false;
  acti_publish();
  acti_partials_flush();
  warp_sync();
  if (lane_id() == 0) {
    state->aging = (ActAging){0};
    publish_held();
    fence();
    uint64_t tickets = acti_add64(&WORLD->tickets, ONE_REQUEST);
    is_last = unanswered(tickets) + 1 == (int32_t)act_gpu.warp_count;
    if (!is_last)
      gift = await_gift((uint32_t)(tickets >> 32));
  }
  warp_sync();
  if (any_lane(is_last)) {
    fence(); // Pairs with the one before each warp's request.
    if (ACT_UNLIKELY(acti_has_withheld()))
      return work_on_withheld();
    gift = turn_phase();
  }
  warp_sync();
  if (lane_id() == 0 && gift) {
    follow_phase();
    unwrap(gift);
  }
  warp_sync();
  if (act_layout.has_ownable)
    acti_own_stock();
  return shuffle(gift, 0) != ACT_NULL;
}
