// What the files of rt/mpi share.
#pragma once
#include "rt/mpi/names.h"
#include "rt/mpi/packet.h"
#include "rt/mpi/ranks.h"

enum { ACT_MAX_OPEN_PROXIES = 32 };

typedef struct {
  ActHeader last;     // That it sent. This rank's own is there too.
  uint32_t constants; // The version that it has, or has been sent.
  bool has_loan;
  // Of the packet for it:
  uint64_t packet; // A number that no other has.
  uint64_t cells;
  uint32_t mention_count;
  bool has_messages;
} ActPeer;

typedef struct {
  ActRef ref;
  bool is_crossing; // A copy is in a packet that has not left.
  int64_t told;     // Its value, as far as all that have a copy know it.
} ActBound;

typedef struct {
  ActRef ref;
  uint32_t idle_slices;
} ActOpenProxy;

struct ActRanks {
  ActLink *link;
  ActPeer *peers;
  ActWords *packets; // By rank: for the next round.
  uint64_t packet_count;
  size_t waiting_words;   // In those,
  uint64_t waiting_cells; // and what they will take in the receivers' heaps.
  ActNames names;
  ActWords work, mentions; // Scratch, for one message or packet.

  uint64_t round;
  bool is_in_round, is_over, has_ended;
  bool has_run; // Since the last round.
  bool is_stuck, is_settled;
  bool has_movable;              // The program has such messages.
  uint32_t any, all;             // Of the last round's flags.
  uint32_t slice_ns, slice_mail; // Limits of the next slice.
  uint64_t room;                 // The least that any rank has.
  uint64_t cells_before_slice;
  uint64_t next_gift;      // The earliest time for one.
  uint32_t resting_rounds; // In which it runs nothing, since it has sent too much at once.
  uint64_t excess_cells;   // Of the packets that were too much, since the last global collection.
  int status;              // Once it is over.
  int end_status;          // This rank's own.
  ActText fault;           // Another rank's.
  ActText trace_path;

  uint32_t constants;      // Their version.
  uint32_t *old_constants; // Rank 0's copy of that version.
  ActBound *bounds;
  uint32_t bound_count, bound_capacity;
  ActOpenProxy open_proxies[ACT_MAX_OPEN_PROXIES];
  uint32_t open_count;

  uint64_t pipeline_began; // Or 0.
  uint64_t loan_first;     // Of the one that this rank runs.
  uint32_t loan_count;
  bool is_lending;

  bool is_tracing; // Named objects are not roots.
  ActRefs reached; // From other ranks, and not yet traced.
  bool wants_collection;
  uint64_t collections; // This rank's own, when it last asked for a global one.
  uint64_t base_cells;  // What was live after the last.
};

// pack.c

void acti_pack_reset(ActHost *host, uint32_t rank);
// Returns where the words after the kind go. That is valid until the packet next grows.
uint32_t *acti_pack_record(ActHost *host, uint32_t rank, ActRecord kind, size_t words);
void acti_pack_message(ActHost *host, uint32_t rank, const uint32_t *message);
void acti_pack_constants(ActHost *host, uint32_t rank);
// The captures go without the reference at word `omitted`, unless that is 0.
void acti_pack_loan(ActHost *host, uint32_t rank, ActLoan loan, uint32_t omitted);
// Tells `rank` that `holder` has the buffer.
void acti_pack_holder(ActHost *host, uint32_t rank, const ActNamed *named, uint32_t holder);

// unpack.c

// All of a round's packets, by rank.
void acti_unpack(ActHost *host, const ActWords *packets);

// replicas.c

// Gives it a name, or this one.
ActNamed *acti_replica_add(ActHost *host, ActRef ref, uint64_t name);
// Its copy is about to be sent.
void acti_bound_will_cross(ActHost *host, const ActNamed *named);
void acti_bound_learn(ActHost *host, const ActNamed *named, bool rises, int64_t value);
// Adds to the packets what must arrive with their messages.
void acti_replicas_pack(ActHost *host);
// After acti_names_sweep(): finds the bounds again, and tells the other ranks what this one holds.
void acti_replicas_renew(ActHost *host);

// proxies.c

// Of a zeroed actor that has its class.
void acti_proxy_init(const ActHost *host, uint32_t *words);
// It gets so much mail that senders had better accumulate, if they can.
void acti_proxy_open(ActHost *host, ActNamed *named);
// Sends what they have accumulated. Those that have been idle for so many slices are closed.
void acti_proxies_harvest(ActHost *host, uint32_t patience);

// loans.c

void acti_loan_take(ActHost *host, const ActLoan *loan);
void acti_loan_settle(ActHost *host, uint32_t rank, const ActRepayment *repayment,
                      const void *elements);

// pace.c

// The packets are about to leave.
void acti_pace_note_packets(ActHost *host);
void acti_pace_note_round(ActHost *host);

// spread.c

void acti_spread_work(ActHost *host);

// rounds.c

void acti_round_start(ActHost *host, uint32_t flags);
const ActWords *acti_round_await(ActHost *host);
void acti_round_read_headers(ActHost *host, const ActWords *packets);
// Those three, and then it delivers. False if this rank or another has ended the program.
bool acti_round_make(ActHost *host);

// collect.c

// Sets `wants_collection` if one is due.
void acti_ranks_consider_collection(ActHost *host);
// Every rank calls it after the same round.
void acti_ranks_collect(ActHost *host);
