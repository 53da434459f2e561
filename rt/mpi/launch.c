// How a process finds out that it is a rank, joins the others, and leaves them.
#include "rt/mpi/state.h"
#include "rt/support/system.h"
#include "rt/support/value.h"

#include <errno.h>
#include <stdlib.h>

enum { MAX_RANKS = 1 << 16 }; // A name has so many bits for its maker.

static const char SIZE_VARIABLE[] = "OMPI_COMM_WORLD_SIZE";

// ---- The environment ----

static uint32_t read_count(const char *variable, uint32_t fallback) {
  const char *text = getenv(variable);
  ActValue value;
  return text && acti_value_parse(&value, ACT_TYPE_UINT, text) ? (uint32_t)value.bits : fallback;
}

// Each process would run the whole program.
static int refuse_other_launchers(ActHost *host) {
  static const char *const VARIABLES[] = {"PMI_SIZE", "MV2_COMM_WORLD_SIZE"};
  for (size_t i = 0; i < sizeof VARIABLES / sizeof *VARIABLES; i++) {
    if (read_count(VARIABLES[i], 1) <= 1)
      continue;
    acti_output_error(&host->output,
                      "the launcher is not Open MPI's (%s is set); start this program with Open "
                      "MPI's mpirun, or give --act-mpi=off to run separate copies",
                      VARIABLES[i]);
    return ACT_STATUS_USAGE;
  }
  return ACT_STATUS_GO_ON;
}

int acti_ranks_find(ActHost *host) {
  ActSeat *seat = &host->seat;
  if (host->options.mpi == ACT_MPI_OFF)
    return ACT_STATUS_GO_ON;
  if (!getenv(SIZE_VARIABLE))
    return refuse_other_launchers(host);
  ActSeat found = {read_count("OMPI_COMM_WORLD_RANK", UINT32_MAX), read_count(SIZE_VARIABLE, 0),
                   read_count("OMPI_COMM_WORLD_LOCAL_RANK", 0),
                   read_count("OMPI_COMM_WORLD_LOCAL_SIZE", 1)};
  if (found.rank >= found.rank_count || found.rank_count > MAX_RANKS ||
      found.local_rank >= found.local_count) {
    acti_output_error(&host->output,
                      "the OMPI_COMM_WORLD_* variables do not name one of up to %d ranks",
                      MAX_RANKS);
    return ACT_STATUS_USAGE;
  }
  *seat = found;
  if (seat->rank)
    host->options.stats = host->options.progress = 0;
  return ACT_STATUS_GO_ON;
}

// ---- Joining ----

typedef struct {
  uint64_t source, compiler, layout;
  int64_t status;
} Greeting;

// Returns each other rank's packet, in which its own data follow the header.
static const ActWords *tell_all(ActHost *host, const void *data, size_t bytes) {
  ActRanks *ranks = host->ranks;
  for (uint32_t rank = 0; rank < host->seat.rank_count; rank++) {
    size_t at = acti_words_grow(&host->output, &ranks->packets[rank], bytes / sizeof(uint32_t));
    memcpy(ranks->packets[rank].words + at, data, bytes);
  }
  acti_round_start(host, 0);
  const ActWords *packets = acti_round_await(host);
  ranks->is_in_round = false;
  return packets;
}

void acti_ranks_gather(ActHost *host, const void *own, size_t bytes, void *all) {
  const ActWords *packets = tell_all(host, own, bytes);
  for (uint32_t rank = 0; rank < host->seat.rank_count; rank++)
    memcpy((char *)all + (rank * bytes),
           rank == host->seat.rank ? own : packets[rank].words + ACT_HEADER_WORDS, bytes);
}

int acti_ranks_agree(ActHost *host, int status) {
  if (!host->ranks)
    return status;
  const ActProgram *program = host->program;
  Greeting own = {program->source, program->compiler, acti_identify_build(program), status};
  const ActWords *packets = tell_all(host, &own, sizeof own);
  for (uint32_t rank = 0; rank < host->seat.rank_count; rank++) {
    Greeting other = own;
    if (rank != host->seat.rank)
      memcpy(&other, packets[rank].words + ACT_HEADER_WORDS, sizeof other);
    if (memcmp(&other, &own, offsetof(Greeting, status)) != 0) {
      if (!host->seat.rank)
        acti_output_error(&host->output,
                          "rank %u runs %s than rank 0; all need the same executable", rank,
                          other.source != own.source ? "another program" : "another build");
      return ACT_STATUS_USAGE;
    }
    status = status == ACT_STATUS_GO_ON ? (int)other.status : status;
  }
  return status;
}

static int refuse_options(ActHost *host) {
  const ActOptions *options = &host->options;
  const char *name = options->record ? "record" : options->replay ? "replay" : NULL;
  const char *reason = "a log holds one process's heap, and not what is on its way between ranks";
  if (options->checkpoint || options->resume) {
    name = options->checkpoint ? "checkpoint" : "resume";
    reason = "a checkpoint holds one process's heap, and not what is on its way between ranks";
  }
  if (options->seed) {
    name = "seed";
    reason = "no seed decides when a message arrives from another process";
  }
  if (!name || host->seat.rank)
    return ACT_STATUS_GO_ON;
  acti_output_error(&host->output, "--act-%s does not work on several ranks: %s", name, reason);
  return ACT_STATUS_USAGE;
}

// A task or an extern may start another ActGPU program, which is not this rank.
int acti_ranks_join(ActHost *host) {
  uint32_t count = host->seat.rank_count;
  ActLink *link = count > 1 ? acti_link_open(&host->output, host->seat.rank, count) : NULL;
  if (host->options.mpi != ACT_MPI_OFF && unsetenv(SIZE_VARIABLE) != 0)
    acti_fail(&host->output, "cannot change the environment: %s", strerror(errno));
  if (!link)
    return count > 1 ? ACT_STATUS_FAULT : ACT_STATUS_GO_ON;
  ActRanks *ranks = host->ranks = acti_zeroed(&host->output, 1, sizeof *ranks);
  ranks->link = link;
  ranks->peers = acti_zeroed(&host->output, count, sizeof *ranks->peers);
  ranks->packets = acti_zeroed(&host->output, count, sizeof *ranks->packets);
  for (uint32_t rank = 0; rank < count; rank++)
    acti_pack_reset(host, rank);
  int status = acti_ranks_agree(host, refuse_options(host));
  ActOptions *options = &host->options;
  options->record = options->replay = options->checkpoint = options->resume = NULL;
  if (options->trace && host->seat.rank) {
    acti_text_printf(&ranks->trace_path, "%s.%u%c", options->trace, host->seat.rank, 0);
    options->trace = ranks->trace_path.failed ? NULL : ranks->trace_path.bytes;
  }
  return status;
}

void acti_ranks_begin(ActHost *host) {
  ActRanks *ranks = host->ranks;
  acti_names_open(&ranks->names, &host->output, host->seat.rank, host->seat.rank_count,
                  (size_t)host->heap->page_count * ACT_PAGE_CELLS);
  for (uint32_t i = 0; i < host->program->method_count; i++)
    ranks->has_movable |= host->program->methods[i].may_move;
  ranks->room = host->usable_cells;
  if (acti_outside_meet)
    acti_outside_meet(host);
  host->started = acti_now_ns();
}

// ---- Leaving ----

typedef struct {
  uint64_t messages, remote_messages, remote_bytes, peak_heap_bytes;
  int64_t waiting[]; // In each join.
} Totals;

static void add_totals(ActHost *host, uint32_t rank, const Totals *totals) {
  ActStats *stats = &host->stats;
  int64_t *waiting = (int64_t *)acti_cell(host->heap, host->program->waiting);
  stats->rank_messages[rank] = totals->messages;
  if (!rank)
    return;
  stats->remote_messages += totals->remote_messages;
  stats->remote_bytes += totals->remote_bytes;
  if (totals->peak_heap_bytes > stats->peak_heap_bytes)
    stats->peak_heap_bytes = totals->peak_heap_bytes;
  for (uint32_t i = 0; i < host->program->join_count; i++)
    waiting[i] += totals->waiting[i];
}

static void gather_totals(ActHost *host) {
  ActStats *stats = &host->stats;
  size_t waiting_bytes = host->program->join_count * sizeof(int64_t);
  Totals *own = acti_zeroed(&host->output, 1, sizeof *own + waiting_bytes);
  acti_host_note_peak(host);
  acti_image_fetch_waiting(host);
  *own = (Totals){host->world->messages + host->lane.messages, stats->remote_messages,
                  stats->remote_bytes, stats->peak_heap_bytes};
  memcpy(own->waiting, acti_cell(host->heap, host->program->waiting), waiting_bytes);
  const ActWords *packets = tell_all(host, own, sizeof *own + waiting_bytes);
  stats->rank_count = host->seat.rank_count;
  stats->rounds = host->ranks->round;
  stats->rank_messages = acti_zeroed(&host->output, stats->rank_count, sizeof(uint64_t));
  for (uint32_t rank = 0; rank < stats->rank_count && !host->seat.rank; rank++)
    add_totals(host, rank, rank ? (const Totals *)(packets[rank].words + ACT_HEADER_WORDS) : own);
  free(own);
}

// What the others have sent since is of no use to a rank that ends the program.
static void end_for_all(ActHost *host, int status) {
  ActRanks *ranks = host->ranks;
  if (ranks->is_in_round)
    acti_round_read_headers(host, acti_round_await(host));
  if (ranks->is_over)
    return;
  ranks->status = status & UINT8_MAX; // As for a process, and so never ACT_STATUS_GO_ON.
  acti_round_start(host, ACT_ROUND_ENDS);
  acti_round_read_headers(host, acti_round_await(host));
}

int acti_ranks_end(ActHost *host, int status) {
  ActRanks *ranks = host->ranks;
  if (ranks->has_ended)
    return status;
  ranks->has_ended = true;
  ranks->end_status = status;
  if (!ranks->is_over) {
    end_for_all(host, status);
  } else {
    acti_host_print_all(host);
    if (ranks->fault.length)
      acti_output_error(&host->output, "%.*s", (int)ranks->fault.length, ranks->fault.bytes);
    else if (host->world->fault.owner && !host->seat.rank) // As the last round was delivered.
      acti_host_report_fault(host);
  }
  for (uint32_t rank = 0; rank < host->seat.rank_count; rank++)
    acti_pack_reset(host, rank);
  ranks->waiting_words = 0;
  gather_totals(host);
  return status;
}

// The launcher reports the first status that is not 0, and kills the other ranks. So they leave
// that to rank 0, unless they have failed since the end.
int acti_ranks_leave(ActHost *host, int status) {
  ActRanks *ranks = host->ranks;
  if (host->seat.rank && (!ranks->has_ended || status == ranks->end_status))
    status = ACT_STATUS_OK;
  acti_link_close(ranks->link);
  acti_names_close(&ranks->names);
  for (uint32_t rank = 0; rank < host->seat.rank_count; rank++)
    free(ranks->packets[rank].words);
  acti_text_free(&ranks->fault);
  acti_text_free(&ranks->trace_path);
  void *parts[] = {ranks->packets,       ranks->peers,  ranks->work.words,    ranks->mentions.words,
                   ranks->old_constants, ranks->bounds, ranks->reached.items, ranks};
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    free(parts[i]);
  host->ranks = NULL;
  return status;
}
