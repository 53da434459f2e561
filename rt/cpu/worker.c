// A worker's loop: choose a message, run it, and release its actor. At each tick it shares its
// work, serves the oldest, and decides what may run as a call until the next.
#include "rt/cpu/team.h"
#include "rt/support/system.h"

enum {
  FUEL = 1 << 14,
  TICK_NS = 16000, // The budget is halved or doubled until it lasts about this long.
  MIN_BUDGET = 8,
  FIRST_BUDGET = 64,
  PATIENCE = 256,    // Ticks.
  WORTH_SHARING = 6, // Fewer messages than this are not worth another core, unless they are slow.
  MAX_SENDS_IN_A_ROW = 256,
  MAX_RUN = 64, // Messages from one mailbox.
  WORTH_DELAYING = 24,
  STACK_BYTES_PER_CREDIT = 2048,
  CALL_STACK_BYTES = 8192,
  RESUME_COUNT = ACT_RESUME_WORDS, // A word that only the CPU gives a resume message.
  RESUMES_PER_TURN = 16,
  TICKS_PER_REST = 128,
  SEEDED_STEPS_PER_TICK = 16,
};

// Pressed memory needs the order that the queues keep.
static void allow_calls(ActWorker *worker) {
  const ActWorld *world = worker->lane.heap->world;
  uint64_t bytes = worker->team->stack_bytes;
  uintptr_t limit = worker->lane.stack_limit + bytes - acti_min_u64(CALL_STACK_BYTES, bytes / 16);
  bool is_pressed = world->is_short | world->is_draining | world->is_starved;
  worker->call_limit = is_pressed || worker->is_delaying ? UINTPTR_MAX : limit;
  worker->spawn_limit = acti_team_is_hungry(worker->team) ? UINTPTR_MAX : worker->call_limit;
}

static void share(ActWorker *worker, uint32_t least) {
  acti_worker_catch_up(worker);
  while (acti_team_is_hungry(worker->team) && acti_worker_backlog(worker) >= least) {
    worker->is_solo = false;
    acti_worker_publish(worker);
    acti_team_give(worker->team, acti_worker_split(worker));
  }
}

// Bytes of stack that the running method has taken.
ACT_INLINE uint64_t stack_depth(const ActWorker *worker) {
  return worker->lane.stack_limit + worker->team->stack_bytes -
         (uintptr_t)__builtin_frame_address(0);
}

// Suspending takes time in proportion to the depth of the calls, so deep ones may post more.
bool acti_worker_renew_credit(ActWorker *worker) {
  if (++worker->renewals > stack_depth(worker) / STACK_BYTES_PER_CREDIT ||
      acti_load(&worker->lane.heap->world->stop)) {
    worker->renewals = 0;
    return false;
  }
  worker->credit = ACT_WORKER_CREDIT;
  return true;
}

static void stop_if_late(const ActWorker *worker, uint64_t now) {
  const ActHeap *heap = worker->lane.heap;
  bool has_mail = acti_load(&heap->world->host_has_mail);
  if (now - worker->team->started > (has_mail ? heap->world->mail_ns : heap->world->slice_ns))
    acti_stop(heap, ACT_STOP_TIME);
}

void acti_worker_watch_clock(ActWorker *worker) {
  stop_if_late(worker, acti_steering_ns(worker->team->seed));
}

static void age(ActWorker *worker) {
  uint32_t depth =
      (acti_ring_size(&worker->stack_ring) / ACT_CHUNK_SLOTS) + worker->work.stack.length;
  if (!acti_aging_is_due(&worker->aging, depth, PATIENCE))
    return;
  acti_worker_rotate(worker, false);
  if (worker->aging.waited % TICKS_PER_REST == 0)
    acti_worker_rotate(worker, true);
}

static void tick(ActWorker *worker, uint64_t now) {
  uint64_t took = now - worker->ticked;
  bool is_slow = took > 2ULL * TICK_NS;
  if (is_slow && worker->full_budget > MIN_BUDGET)
    worker->full_budget /= 2;
  else if (took < TICK_NS / 2 && worker->full_budget < ACT_WORKER_MAX_BUDGET)
    worker->full_budget *= 2;
  worker->ticked = now;
  share(worker, is_slow && worker->full_budget == MIN_BUDGET ? 2 : WORTH_SHARING);
  if (!worker->is_solo && acti_team_is_alone(worker->team)) {
    worker->is_solo = true;
    acti_worker_own_from(worker, worker->lane.objects.next);
  }
  age(worker);
  stop_if_late(worker, now);
  allow_calls(worker);
}

// The budget is spent. A sample or a seed takes one message at a time, and most of those need no
// tick. Returns whether the stack has the next turn.
__attribute__((noinline)) static bool renew_budget(ActWorker *worker, bool is_stack_due) {
  const ActSeed *seed = worker->team->seed;
  uint64_t now = acti_steering_ns(seed);
  bool is_due = true;
  if (worker->tallies) {
    acti_sample_after_messages(worker, now);
    // A tick brings up the oldest work, which a window must meet no more often than it runs.
    is_due = worker->sampling.sampler.gap || now - worker->ticked > 2ULL * TICK_NS;
  }
  if (seed ? worker->steps % SEEDED_STEPS_PER_TICK == 0 : is_due)
    tick(worker, now);
  is_stack_due |= worker->steps - worker->stack_step > MAX_SENDS_IN_A_ROW;
  worker->budget = worker->full_budget;
  if (seed)
    is_stack_due = acti_explore_step(worker, is_stack_due);
  if (worker->tallies)
    acti_sample_before_messages(worker);
  return is_stack_due;
}

// The senders of a call cannot go on until it ends, so they count as a backlog.
int32_t act_lane_refuel(ActLane *lane) {
  ActWorker *worker = (ActWorker *)lane;
  uint64_t steps = worker->steps - worker->refuel_step;
  worker->refuels = steps ? 1 : worker->refuels + 1;
  worker->refuel_step = worker->steps;
  lane->fuel = FUEL;
  bool has_called = worker->budget != worker->first_budget;
  share(worker, steps < FUEL / 64 && !has_called ? 1 : WORTH_SHARING);
  uint64_t now = acti_steering_ns(worker->team->seed);
  stop_if_late(worker, now);
  if (worker->tallies && worker->running)
    acti_sample_refuel(worker, now);
  uint64_t patience = stack_depth(worker) / FUEL; // Likewise.
  bool must_wait = has_called ? worker->refuels > patience
                              : worker->refuels > patience + 1 && acti_worker_backlog(worker);
  must_wait |= worker->team->seed && acti_explore_loop(worker) && !patience;
  if (!must_wait && !acti_load(&lane->heap->world->stop)) {
    acti_sample_loop(worker, worker->running);
    return FUEL;
  }
  acti_worker_unwind(worker);
  return 0;
}

// A sender goes on after its call has faulted, and may fault too.
static void blame(ActWorker *worker, uint32_t tag) {
  const ActHeap *heap = worker->lane.heap;
  if (acti_load(&heap->world->fault.owner) == worker->lane.number && !heap->world->fault.method)
    acti_blame(heap, worker->lane.number, tag);
}

static void push_resume(ActWorker *worker, const uint32_t *resume) {
  uint32_t stride = worker->lane.heap->stride;
  acti_copy_message(acti_worker_push(worker, &worker->stack_ring, stride), resume, stride);
}

void acti_worker_interrupt_call(ActWorker *worker, uint32_t tag, ActRef target, uint32_t status) {
  acti_worker_unwind(worker);
  acti_worker_keep_objects(worker);
  acti_sample_loop(worker, tag);
  worker->is_refused = false;
  _Alignas(16)
      uint32_t resume[ACT_MAX_MESSAGE_WORDS] = {ACT_TAG_RESUME, target, target, status, tag};
  if (status == ACT_FAULTED)
    blame(worker, tag);
  else
    push_resume(worker, resume);
}

// The message that will resume the method keeps its lock. It goes below what the method has put on
// the stack, until its turn is over: then it rests.
static void suspend(ActWorker *worker, uint32_t *resume, uint32_t first_child) {
  const ActWorld *world = worker->lane.heap->world;
  bool is_starving = worker->is_refused && world->is_starved;
  bool has_spun = worker->refuel_step == worker->steps && worker->refuels > 1 &&
                  first_child == worker->stack_ring.tail;
  worker->is_refused = false;
  acti_sample_loop(worker, worker->running);
  if (is_starving || (world->is_draining && worker->credit < ACT_WORKER_CREDIT)) {
    acti_worker_append(worker, &worker->parked, resume);
  } else if (has_spun || (resume[RESUME_COUNT] >= RESUMES_PER_TURN && !world->is_short)) {
    resume[RESUME_COUNT] = 0;
    acti_worker_append(worker, &worker->work.resting, resume);
  } else {
    push_resume(worker, resume);
  }
  acti_worker_reverse(worker, first_child);
  age(worker); // A suspension counts as a tick.
}

// Returns the next message of the mailbox, if that is to run at once. Mail that the method has only
// just sent waits its turn, or an actor that lives on its own messages would outrun its receivers.
ACT_INLINE const uint32_t *release(ActWorker *worker, uint32_t tag, bool may_follow) {
  const ActHeap *heap = worker->lane.heap;
  ActRef target = worker->target, holder = worker->holder;
  if (!worker->is_delaying && acti_worker_try_unlock(worker, tag, target))
    return NULL;
  uint32_t *link = acti_link(heap, target, holder, acti_tag_lock(tag, worker->lane.phase));
  if (acti_load(link) && may_follow && !worker->mailed && worker->budget > 0 && worker->may_batch &&
      !acti_load(&heap->world->stop))
    return acti_worker_follow(worker, tag, link);
  if (!worker->is_delaying) {
    acti_worker_unlock(worker, tag, target, holder);
    return NULL;
  }
  uint32_t *record = worker->lane.outbox;
  __builtin_prefetch(acti_cell(heap, acti_load(link)));
  record[ACT_MESSAGE_TAG] = 0;
  record[ACT_MESSAGE_TARGET] = target;
  record[ACT_MESSAGE_HOLDER] = holder;
  record[ACT_RESUME_TAG] = tag;
  acti_worker_delay(worker, heap->stride);
  return NULL;
}

// Returns the message to run next, if it must be that one.
ACT_INLINE const uint32_t *run_message(ActWorker *worker, const uint32_t *message,
                                       bool may_follow) {
  uint32_t tag = message[ACT_MESSAGE_TAG], first_child = worker->stack_ring.tail, resumes = 0;
  worker->target = message[ACT_MESSAGE_TARGET];
  worker->holder = message[ACT_MESSAGE_HOLDER];
  if (ACT_UNLIKELY(tag == ACT_TAG_RESUME)) {
    tag = message[ACT_RESUME_TAG];
    resumes = message[RESUME_COUNT] + 1;
    worker->resume_step = worker->steps + 1;
    worker->sampling.resumes++;
  }
  worker->running = tag;
  worker->credit = ACT_WORKER_CREDIT;
  worker->mailed = 0;
  worker->steps++;
  int32_t budget = worker->first_budget = --worker->budget;
  uint32_t status = worker->team->program->run_on_cpu(&worker->lane, message);
  if (ACT_LIKELY(status == ACT_RETURNED)) {
    // A pipeline's element may be resumed, and its tag does not say what it keeps.
    if (tag & ACT_TAG_KEEPS_REFS || !(tag & (ACT_TAG_MAIL | ACT_TAG_NEWEST)))
      acti_worker_keep_objects(worker);
    worker->lane.objects.next = worker->floor;
    if (worker->stack_ring.tail - first_child > 1 && worker->budget != budget)
      acti_worker_reverse(worker, first_child); // The innermost calls have unwound first.
    may_follow = may_follow && worker->stack_ring.tail == first_child;
    return tag & ACT_TAG_LOCKED && worker->target ? release(worker, tag, may_follow) : NULL;
  }
  acti_worker_keep_objects(worker);
  acti_worker_catch_up(worker);
  if (status == ACT_FAULTED) {
    blame(worker, tag);
    return NULL;
  }
  ActRef target = worker->target, holder = worker->holder;
  bool is_locked = tag & ACT_TAG_LOCKED;
  _Alignas(16) uint32_t resume[ACT_MAX_MESSAGE_WORDS] = {
      ACT_TAG_RESUME, is_locked ? target : 0, is_locked ? holder : 0, status, tag, resumes};
  suspend(worker, resume, first_child);
  return NULL;
}

ACT_INLINE const uint32_t *take_fifo(ActWorker *worker, uint32_t stride) {
  const ActHeap *heap = worker->lane.heap;
  ActRing *ring = &worker->fifo_ring;
  if (worker->reading && worker->read_count < acti_chunk(heap, worker->reading)->count)
    return acti_chunk_slot(heap, worker->reading, worker->read_count++);
  if (worker->reading | worker->work.fifo.length)
    return acti_worker_take_fifo(worker);
  return acti_ring_size(ring) ? acti_ring_slot(ring, ring->head++, stride) : NULL;
}

ACT_INLINE const uint32_t *take_stack(ActWorker *worker, uint32_t stride) {
  ActRing *ring = &worker->stack_ring;
  if (acti_ring_size(ring))
    return acti_ring_slot(ring, --ring->tail, stride);
  return worker->work.stack.length | worker->work.resting.length ? acti_worker_take_stack(worker)
                                                                 : NULL;
}

void acti_worker_begin(ActWorker *worker) {
  const ActWorld *world = worker->lane.heap->world;
  worker->lane.phase = world->phase;
  worker->sends = world->is_short ? &worker->stack_ring : &worker->fifo_ring;
  worker->budget = worker->first_budget = worker->granted = 0;
  worker->sampling.refueled = worker->running = 0;
  acti_worker_own_from(worker, worker->lane.objects.next);
}

void acti_worker_end(ActWorker *worker) {
  acti_worker_catch_up(worker);
  worker->is_solo = worker->is_delaying = worker->may_batch = false;
  acti_worker_publish(worker);
  acti_worker_flush_partials(worker);
  acti_worker_flush(worker);
}

ACT_INLINE void set_delaying(ActWorker *worker, bool is_delaying) {
  if (ACT_LIKELY(worker->is_delaying == is_delaying))
    return;
  acti_worker_catch_up(worker);
  worker->is_delaying = is_delaying;
  allow_calls(worker);
}

ACT_INLINE bool has_many_sends(const ActWorker *worker) {
  return (worker->reading | worker->work.fifo.length) ||
         acti_ring_size(&worker->fifo_ring) >= (worker->is_delaying ? 1 : WORTH_DELAYING);
}

// Sends run first, since they hold locks. The stack gets a turn whenever one of them adds to it,
// and now and then.
void acti_worker_run(ActWorker *worker) {
  const ActHeap *heap = worker->lane.heap;
  const uint32_t *stop = &heap->world->stop, stride = heap->stride;
  bool is_stack_due = false;
  worker->may_batch = !heap->world->is_draining;
  acti_worker_begin(worker);
  worker->budget = worker->full_budget = FIRST_BUDGET;
  worker->ticked = acti_steering_ns(worker->team->seed);
  stop_if_late(worker, worker->ticked); // A phase may be over before its first tick.
  allow_calls(worker);
  if (worker->team->seed)
    worker->budget = 0;
  else if (worker->tallies)
    acti_sample_before_messages(worker);
  do {
    if (ACT_UNLIKELY(worker->budget <= 0))
      is_stack_due = renew_budget(worker, is_stack_due);
    is_stack_due = is_stack_due && (acti_ring_size(&worker->stack_ring) |
                                    worker->work.stack.length | worker->work.resting.length);
    set_delaying(worker, worker->may_batch && !is_stack_due && has_many_sends(worker));
    const uint32_t *message = is_stack_due ? NULL : take_fifo(worker, stride);
    bool is_send = message;
    if (!message && worker->is_delaying) {
      set_delaying(worker, false);
      continue;
    }
    if (!message && !(message = take_stack(worker, stride))) {
      worker->aging = (ActAging){0};
      break;
    }
    if (!is_send)
      worker->stack_step = worker->steps;
    uint32_t top = worker->stack_ring.tail;
    for (uint32_t left = MAX_RUN; message;)
      message = run_message(worker, message, --left);
    is_stack_due = is_send && worker->stack_ring.tail != top;
  } while (!acti_load(stop));
  if (worker->tallies)
    acti_sample_after_messages(worker, acti_now_ns());
  acti_worker_end(worker);
}
