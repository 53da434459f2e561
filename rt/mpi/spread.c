// Gives idle ranks the oldest of the actors that have not started, and have no place or reference.
#include "rt/mpi/state.h"
#include "rt/support/system.h"

#include <stdlib.h>

// A GPU gives thousands of messages at once, so a rank rests from giving for this many times as
// long.
enum { REST_FACTOR = 4 };

// Every rank has seen the same headers, so they agree on who serves whom. They do so in every other
// round, since a rank that is served says that it is idle once more.
static void list_receivers(ActHost *host, ActRefs *receivers) {
  const ActRanks *ranks = host->ranks;
  uint32_t givers = 0, own_place = 0;
  for (uint32_t rank = 0; rank < host->seat.rank_count; rank++) {
    own_place = rank == host->seat.rank ? givers : own_place;
    givers += (ranks->peers[rank].last.flags & ACT_ROUND_SPARE) != 0;
  }
  uint64_t turn = ranks->round / 2;
  for (uint32_t rank = 0; givers && rank < host->seat.rank_count; rank++)
    if (ranks->peers[rank].last.flags & ACT_ROUND_IDLE && turn++ % givers == own_place)
      acti_refs_push(&host->output, receivers, rank);
}

void acti_spread_work(ActHost *host) {
  ActRanks *ranks = host->ranks;
  if (ranks->round % 2 || !(ranks->any & ACT_ROUND_IDLE) || !host->device_has_work ||
      !(ranks->peers[host->seat.rank].last.flags & ACT_ROUND_SPARE))
    return;
  ActRefs receivers = {0};
  list_receivers(host, &receivers);
  uint64_t began = acti_now_ns();
  if (receivers.count && began >= ranks->next_gift) {
    acti_mirror_send(host);
    uint32_t count = 0;
    const uint32_t *messages = host->backend->take_movable(host->backend, &count);
    acti_mirror_gather(host, messages, count);
    for (uint32_t i = 0; i < count; i++)
      acti_pack_message(host, receivers.items[i % receivers.count],
                        messages + ((size_t)i * host->heap->stride));
    ranks->next_gift = began + ((acti_now_ns() - began) * (1 + REST_FACTOR));
  }
  free(receivers.items);
}
