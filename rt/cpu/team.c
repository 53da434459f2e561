// The team's threads: who has work, when the phase turns, and when a slice is over.
#include "rt/cpu/team.h"

#include "rt/support/system.h"

#include <string.h>

enum {
  LOCK_SPINS = 4000,
  // Waking a thread can take a hundred microseconds, so one that has run dry waits awake at first.
  SPIN_NS = 400000,
  CROWDED_SPIN_NS = 20000,
  SPINS_PER_CLOCK = 64,
  THREADS_STARTED_EACH = 3,
};

static void check(ActTeam *team, int error, const char *what) {
  if (error)
    acti_fail(team->output, "cannot %s: %s", what, strerror(error));
}

static void relax(void) {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

static void lock(ActTeam *team) {
  for (uint32_t i = 0; i < LOCK_SPINS; i++, relax())
    if (!acti_load(&team->is_locked) && pthread_mutex_trylock(&team->lock) == 0) {
      acti_store(&team->is_locked, true);
      return;
    }
  check(team, pthread_mutex_lock(&team->lock), "take a lock");
  acti_store(&team->is_locked, true);
}

static void before_unlocking(ActTeam *team) {
  int32_t hungry = (int32_t)(team->backend.workers - team->spared - team->busy - team->pool_count);
  if (team->hungry != hungry)
    __atomic_store_n(&team->hungry, hungry, __ATOMIC_RELAXED);
  acti_store(&team->is_locked, false);
}

static void unlock(ActTeam *team) {
  before_unlocking(team);
  check(team, pthread_mutex_unlock(&team->lock), "release a lock");
}

// From here on, a function that does not take the lock is called with it.

static void announce(ActTeam *team, bool to_all) {
  while (team->spinner_count) {
    acti_store(&team->spinners[--team->spinner_count]->is_spinning, false);
    if (!to_all)
      return;
  }
  check(team, to_all ? pthread_cond_broadcast(&team->changed) : pthread_cond_signal(&team->changed),
        "wake a thread");
}

static void await_news(ActTeam *team, ActWorker *worker) {
  team->spinners[team->spinner_count++] = worker;
  acti_store(&worker->is_spinning, true);
  unlock(team);
  uint64_t end = acti_now_ns() + (team->is_crowded ? CROWDED_SPIN_NS : SPIN_NS);
  for (uint32_t i = 1;
       acti_load(&worker->is_spinning) && (i % SPINS_PER_CLOCK || acti_now_ns() < end); i++)
    relax();
  lock(team);
  if (!worker->is_spinning)
    return;
  uint32_t at = 0;
  while (team->spinners[at] != worker)
    at++;
  memmove(team->spinners + at, team->spinners + at + 1,
          (--team->spinner_count - at) * sizeof(ActWorker *));
  before_unlocking(team);
  check(team, pthread_cond_wait(&team->changed, &team->lock), "wait for work");
  acti_store(&team->is_locked, true);
}

static void pool_put(ActTeam *team, ActWork work) {
  const ActHeap *heap = &team->backend.heap;
  if (!work.stack.length && !work.fifo.length && !work.resting.length)
    return;
  if (team->pool_count < team->backend.workers)
    team->pool[team->pool_count++] = (ActWork){0};
  ActWork *last = &team->pool[team->pool_count - 1];
  last->stack = acti_list_join(heap, last->stack, work.stack);
  last->fifo = acti_list_join(heap, last->fifo, work.fifo);
  last->resting = acti_list_join(heap, last->resting, work.resting);
}

static ActWork pool_take(ActTeam *team) {
  ActWork work = team->pool[0];
  memmove(team->pool, team->pool + 1, --team->pool_count * sizeof(ActWork));
  if (!team->backend.heap.world->is_short)
    return work;
  return (ActWork){.stack = acti_list_join(&team->backend.heap, work.fifo, work.stack),
                   .resting = work.resting};
}

static void *help(void *context);

// The others do the work of one that cannot start, until the Host's thread can report it.
static void start_thread(ActTeam *team, uint32_t index) {
  ActThread *thread = &team->threads[index];
  int error = acti_thread_start(&thread->id, team->stack_bytes, team->program->frame_bytes, help,
                                &team->workers[index]);
  thread->exists = !error;
  acti_cas(&team->start_error, 0, (uint32_t)error);
}

static void check_starts(ActTeam *team) {
  check(team, (int)acti_load(&team->start_error),
        "start a worker thread (try a smaller --act-threads or --act-stack)");
}

// Starting a thread takes long, so each helper starts a few more, and lets go of the lock
// meanwhile.
static void start_more_threads(ActTeam *team) {
  for (uint32_t i = 0;
       i < THREADS_STARTED_EACH && team->thread_count < team->backend.workers && !team->is_closing;
       i++) {
    uint32_t index = team->thread_count++;
    team->starting_count++;
    unlock(team);
    start_thread(team, index);
    lock(team);
    if (--team->starting_count == 0 && team->is_closing)
      announce(team, true);
  }
}

static void call_for_help(ActTeam *team, bool from_all) {
  announce(team, from_all);
  if (team->has_helpers || team->backend.workers == 1)
    return;
  team->has_helpers = true;
  start_thread(team, team->thread_count++);
}

// The caller takes one entry itself.
static void wake_for_pool(ActTeam *team) {
  if (team->pool_count > 1)
    call_for_help(team, true);
}

// No worker is busy, and the pool is empty.
static void turn_phase_or_stop(ActTeam *team) {
  ActWorld *world = team->backend.heap.world;
  world->holder_count = 0;
  for (uint32_t i = 0; i < team->backend.workers; i++)
    world->holder_count += team->workers[i].held.length != 0;
  if (!world->holder_count || !acti_may_turn(world)) {
    acti_stop(&team->backend.heap, ACT_STOP_QUIET);
    return;
  }
  world->holder_count = 0;
  world->turns_left--;
  world->phase++;
  for (uint32_t i = 0; i < team->backend.workers; i++) {
    pool_put(team, (ActWork){.fifo = team->workers[i].held});
    team->workers[i].held.length = 0;
  }
  wake_for_pool(team);
}

static bool is_stopping(const ActTeam *team) { return acti_load(&team->backend.heap.world->stop); }

static void work(ActTeam *team, ActWorker *worker) {
  if (team->pool_count)
    worker->work = pool_take(team);
  team->busy++;
  worker->is_solo = team->backend.workers == 1 || (team->busy == 1 && !team->pool_count);
  unlock(team);
  acti_worker_run(worker);
  lock(team);
  team->busy--;
  pool_put(team, worker->work);
  team->parked = acti_list_join(&team->backend.heap, team->parked, worker->parked);
  worker->work = (ActWork){0};
  worker->parked.length = 0;
  if (!team->busy && !team->pool_count && !is_stopping(team))
    turn_phase_or_stop(team);
  if (!team->busy && is_stopping(team)) {
    team->is_running = false;
    if (worker != team->workers)
      announce(team, true);
  }
}

static void *help(void *context) {
  ActWorker *worker = context;
  ActTeam *team = worker->team;
  worker->lane.stack_limit = ACT_STACK_LIMIT(team->stack_bytes);
  lock(team);
  start_more_threads(team);
  for (uint64_t job_number = 0; !team->is_closing;) {
    if (worker >= team->workers + team->backend.workers - team->spared) {
      before_unlocking(team);
      check(team, pthread_cond_wait(&team->recalled, &team->lock), "wait for work");
      acti_store(&team->is_locked, true);
    } else if (team->is_running && team->pool_count && !is_stopping(team)) {
      work(team, worker);
    } else if (team->job && job_number != team->job_number) {
      ActJob *job = team->job;
      void *job_context = team->job_context;
      job_number = team->job_number;
      team->busy++;
      unlock(team);
      job(worker, job_context);
      lock(team);
      if (--team->busy == 0)
        announce(team, true);
    } else {
      await_news(team, worker);
    }
  }
  unlock(team);
  return NULL;
}

bool acti_team_is_alone(ActTeam *team) {
  if (__atomic_load_n(&team->hungry, __ATOMIC_RELAXED) !=
      (int32_t)(team->backend.workers - team->spared) - 1)
    return false;
  lock(team);
  bool is_alone = team->busy == 1 && !team->pool_count;
  unlock(team);
  return is_alone;
}

void acti_team_give(ActTeam *team, ActWork gift) {
  lock(team);
  pool_put(team, gift);
  call_for_help(team, false);
  unlock(team);
}

// Moves the chunk's messages that have a backlog to `awake`, and parks the rest. A sender that woke
// with them could take all the memory that they were to make room in.
static void sort_chunk(ActTeam *team, ActRef chunk, ActList *awake) {
  const ActHeap *heap = &team->backend.heap;
  uint32_t count = acti_chunk(heap, chunk)->count, idle = 0;
  for (uint32_t i = 0; i < count; i++)
    idle += !acti_has_backlog(heap, acti_chunk_slot(heap, chunk, i), heap->world->phase);
  ActList *list = idle ? &team->parked : awake;
  for (uint32_t i = 0, kept = 0; idle && i < count; i++) {
    const uint32_t *message = acti_chunk_slot(heap, chunk, i);
    if (acti_has_backlog(heap, message, heap->world->phase))
      acti_worker_append(team->workers, awake, message);
    else
      acti_copy_message(acti_chunk_slot(heap, chunk, kept++), message, heap->stride);
  }
  acti_chunk(heap, chunk)->count = idle ? idle : count;
  *list = acti_list_join(heap, *list, acti_list_of(chunk));
}

// Wakes the parked work. To drain, then parks each message that has no backlog.
static void sort_work(ActTeam *team) {
  const ActHeap *heap = &team->backend.heap;
  ActList all = team->parked;
  team->parked.length = 0;
  if (!heap->world->is_draining) {
    pool_put(team, (ActWork){.stack = all});
    return;
  }
  while (team->pool_count) {
    ActWork next = pool_take(team);
    all = acti_list_join(heap, acti_list_join(heap, all, next.resting),
                         acti_list_join(heap, next.fifo, next.stack));
  }
  ActList awake = {0};
  while (all.length)
    sort_chunk(team, acti_list_pop(heap, &all, false), &awake);
  pool_put(team, (ActWork){.fifo = awake});
}

void acti_team_run_slice(ActTeam *team) {
  ActWorker *first = team->workers;
  acti_worker_flush(first); // It holds what the Host has posted.
  team->started = acti_steering_ns(team->seed);
  if (team->seed)
    acti_explore_slice(team);
  lock(team);
  pool_put(team, first->work);
  first->work = (ActWork){0};
  sort_work(team);
  team->is_running = true;
  wake_for_pool(team);
  work(team, first);
  while (team->is_running)
    if (team->pool_count && !is_stopping(team))
      work(team, first);
    else
      await_news(team, first);
  unlock(team);
  check_starts(team);
}

void acti_team_hand_in(ActWorker *worker) {
  acti_worker_end(worker);
  lock(worker->team);
  pool_put(worker->team, worker->work);
  worker->work = (ActWork){0};
  unlock(worker->team);
}

void acti_team_run_job(ActTeam *team, ActJob *job, void *context) {
  lock(team);
  team->job = job;
  team->job_context = context;
  team->job_number++;
  call_for_help(team, true);
  unlock(team);
  job(team->workers, context);
  lock(team);
  team->job = NULL;
  while (team->busy)
    await_news(team, team->workers);
  unlock(team);
  check_starts(team);
}

void acti_team_with_lock(ActTeam *team, ActJob *job, void *context) {
  lock(team);
  job(team->workers, context);
  unlock(team);
}

void acti_team_spare(ActBackend *backend, uint32_t count) {
  ActTeam *team = (ActTeam *)backend;
  lock(team);
  acti_store(&team->spared, count);
  announce(team, true);
  check(team, pthread_cond_broadcast(&team->recalled), "wake a thread");
  unlock(team);
}

void acti_team_disband(ActTeam *team) {
  acti_team_spare(&team->backend, 0);
  lock(team);
  team->is_closing = true;
  announce(team, true);
  while (team->starting_count)
    await_news(team, team->workers);
  unlock(team);
  for (uint32_t i = 1; i < team->thread_count; i++)
    if (team->threads[i].exists)
      check(team, pthread_join(team->threads[i].id, NULL), "end a worker thread");
}
