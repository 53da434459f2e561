// How long a rank's slices are, and how much it may send. While its packets are full it runs
// nothing, which is how a slow receiver pauses its senders.
#include "rt/mpi/state.h"

enum {
  // A round takes as long as the longest slice, so slices grow only while nothing is sent.
  MIN_SLICE_NS = 100000,
  MAX_SLICE_NS = 3200000,
  MAX_SPREADING_SLICE_NS = 400000,
  GPU_SLICE_FACTOR = 5, // A launch takes some tens of microseconds.
  MAX_WAITING_CELLS = 1 << 18,
  ROUNDS_OF_ROOM = 16,       // That a receiver must have, if every rank sends it all that it may.
  TOLERATED_SHARES = 2,      // Of that room, in one round.
  EXCESSES_IN_ROOM = 4,      // Packets beyond that may fill such a part of it, if they are named.
  OPEN_PROXY_PATIENCE = 256, // Slices.
};

static uint64_t share_of_room(const ActHost *host) {
  return (host->ranks->room / ROUNDS_OF_ROOM / host->seat.rank_count) + 1;
}

static uint64_t cell_limit(const ActHost *host) {
  return acti_min_u64(share_of_room(host), MAX_WAITING_CELLS);
}

bool acti_ranks_are_full(const ActHost *host) {
  return host->ranks->resting_rounds || host->ranks->waiting_cells >= cell_limit(host) ||
         host->ranks->waiting_words >= MAX_WAITING_CELLS * (size_t)ACT_CELL_WORDS;
}

// One message may exceed any limit. Its receiver then needs some rounds to handle it, and perhaps a
// global collection to be rid of it.
void acti_pace_note_packets(ActHost *host) {
  ActRanks *ranks = host->ranks;
  uint64_t excess = ranks->waiting_cells / share_of_room(host) / TOLERATED_SHARES;
  ranks->resting_rounds = (uint32_t)acti_min_u64(ranks->resting_rounds + excess, ROUNDS_OF_ROOM);
}

// By the time that memory is short, every other rank may have sent one more such message.
static void note_excess(ActHost *host) {
  ActRanks *ranks = host->ranks;
  for (uint32_t rank = 0; rank < host->seat.rank_count; rank++)
    if (ranks->peers[rank].last.cells > TOLERATED_SHARES * share_of_room(host))
      ranks->excess_cells += ranks->peers[rank].last.cells;
  ranks->wants_collection |=
      ranks->names.count && ranks->excess_cells > host->usable_cells / EXCESSES_IN_ROOM;
}

void acti_pace_note_round(ActHost *host) {
  ActRanks *ranks = host->ranks;
  note_excess(host);
  ranks->resting_rounds -= ranks->resting_rounds != 0;
  uint32_t longest = ranks->has_movable ? MAX_SPREADING_SLICE_NS : MAX_SLICE_NS;
  ranks->slice_ns =
      ranks->any & ACT_ROUND_SENT ? 0 : acti_min((2 * ranks->slice_ns) + MIN_SLICE_NS, longest);
}

// Senders must look at each receiver's lock before they accumulate, since it may be a proxy.
void acti_ranks_steer(ActHost *host) {
  ActRanks *ranks = host->ranks;
  ActWorld *world = host->world;
  acti_watch_phase(world, world->phase);
  acti_watch_phase(world, world->phase + 1);
  ranks->cells_before_slice = ranks->waiting_cells;
  world->host_limit = acti_min(1 + ranks->slice_mail, world->host_limit);
  if (world->is_draining || world->is_starved)
    return;
  uint32_t factor = acti_is_mirrored(host) ? GPU_SLICE_FACTOR : 1;
  world->mail_ns = MIN_SLICE_NS * factor;
  world->slice_ns = (ranks->slice_ns > MIN_SLICE_NS ? ranks->slice_ns : MIN_SLICE_NS) * factor;
}

// A slice counts its mail and not what that refers to, so it learns how many messages are enough.
void acti_ranks_note_slice(ActHost *host) {
  ActRanks *ranks = host->ranks;
  uint64_t count = host->world->host_count;
  uint64_t cells = ranks->waiting_cells - ranks->cells_before_slice;
  if (count) {
    uint64_t enough = count * cell_limit(host) / (cells + 1);
    uint64_t most = acti_min_u64(4ULL * host->world->host_limit, ACT_HOST_QUEUE_LIMIT);
    ranks->slice_mail = (uint32_t)acti_min_u64(enough, most);
  }
  acti_proxies_harvest(host, OPEN_PROXY_PATIENCE);
}

void acti_ranks_defer_stuck(ActHost *host) {
  host->ranks->is_stuck = host->is_stuck && host->world->is_starved;
  host->is_stuck = false;
}
