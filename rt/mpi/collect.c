// The global collection, which finds the names that no rank needs any more, cycles included. All
// ranks stop and empty their packets. Each marks from its own roots on its back end, and tells the
// owners which proxies it has reached. Those go on from there, in the process, until no rank has
// news. An ordinary collection then frees what only a name had kept.
#include "rt/mpi/state.h"
#include "rt/support/system.h"

#include <stdlib.h>

void acti_ranks_add_roots(ActHost *host, ActRefs *roots) {
  const ActNames *names = &host->ranks->names;
  for (uint32_t i = 0; i < names->count && !host->ranks->is_tracing; i++)
    acti_refs_push(&host->output, roots, names->items[i].ref);
}

// What a name keeps counts as live, so one is due when that has doubled.
void acti_ranks_consider_collection(ActHost *host) {
  ActRanks *ranks = host->ranks;
  if (ranks->collections == host->stats.collections)
    return;
  ranks->collections = host->stats.collections;
  uint64_t least = acti_min_u64(host->backend->nursery_bytes, host->stats.heap_limit_bytes / 16);
  bool has_grown = host->live_cells > (2 * ranks->base_cells) + (least / ACT_CELL_BYTES);
  ranks->wants_collection |=
      host->world->is_starved || (ranks->names.count && (has_grown || host->world->is_short));
}

static void reach_named(ActHost *host, ActNamed *named) {
  if (named->kind == ACT_NAMED_PROXY)
    acti_put64(acti_pack_record(host, named->owner, ACT_RECORD_LIVE, 2), named->name);
  named->is_live |= named->kind != ACT_NAMED_ACTOR; // That needs its name only for a proxy.
}

static void trace_reached(ActHost *host, uint32_t *marks) {
  ActRanks *ranks = host->ranks;
  while (ranks->reached.count) {
    ActRef ref = ranks->reached.items[--ranks->reached.count];
    if (acti_has_bit(marks, ref))
      continue;
    marks[ref / 32] |= 1U << ref % 32;
    ActNamed *named = acti_names_of(&ranks->names, ref);
    if (named)
      reach_named(host, named);
    if (named && named->kind == ACT_NAMED_PROXY)
      continue;
    const uint32_t *object = acti_host_look(host, ref);
    for (ActRefWalk walk = acti_ref_walk(host->heap, object); acti_ref_walk_next(&walk);)
      if (object[walk.at] >= host->program->static_cells && !acti_has_bit(marks, object[walk.at]))
        acti_refs_push(&host->output, &ranks->reached, object[walk.at]);
  }
}

// False if the program has ended.
static bool mark(ActHost *host) {
  ActRanks *ranks = host->ranks;
  ranks->is_tracing = true;
  uint32_t *marks = acti_host_copy_marks(host);
  ranks->is_tracing = false;
  if (!marks)
    return false;
  for (uint32_t i = 0; i < ranks->names.count; i++)
    if (acti_has_bit(marks, ranks->names.items[i].ref))
      reach_named(host, &ranks->names.items[i]);
  bool goes_on = true;
  while ((goes_on = acti_round_make(host)) && ranks->any & ACT_ROUND_SENT)
    trace_reached(host, marks);
  free(marks);
  return goes_on;
}

void acti_ranks_collect(ActHost *host) {
  ActRanks *ranks = host->ranks;
  uint64_t started = acti_now_ns();
  bool are_stuck = ranks->all & ACT_ROUND_STUCK && !(ranks->any & ACT_ROUND_SENT);
  acti_proxies_harvest(host, 0);
  acti_replicas_pack(host);
  if (!acti_round_make(host))
    return;
  are_stuck &= !(ranks->any & ACT_ROUND_SENT);
  if (!mark(host))
    return;
  acti_names_sweep(&ranks->names);
  acti_replicas_renew(host);
  host->stats.collect_ms += (double)(acti_now_ns() - started) / 1e6;
  acti_trace_span(&host->observer.trace, "collection", "global collection", started,
                  "\"names\": %u", ranks->names.count);
  host->is_stuck = are_stuck && ranks->is_stuck;
  acti_host_collect_again(host);
  ranks->base_cells = host->live_cells;
  ranks->excess_cells = 0;
  ranks->collections = host->stats.collections;
  ranks->wants_collection = false;
  host->stats.global_collections++;
  (void)acti_round_make(host); // The caller looks at what has become of the program.
}
