// Writes messages into the packets, with all that they refer to and the receiver lacks.
#include "rt/mpi/state.h"

#include <stdlib.h>

enum {
  MAX_UNNAMED_WORDS = 16, // Of a buffer with no references, which costs no more than its name.
  WORTH_OPENING = 64,     // Messages for one actor in one packet.
  LETTER_RANK = 2,        // The word that names the rank of a letter: see rt/lib/letter.act.
};

// In ActNames.by_cell, while one message is packed: the rest is how a private object was mentioned.
static const uint32_t PRIVATE_MARK = 1U << 31;

typedef struct {
  ActHost *host;
  ActRanks *ranks;
  uint32_t rank;
  ActPeer *peer;
  ActWords *packet;
  ActRefs privates;
} Packer;

void acti_pack_reset(ActHost *host, uint32_t rank) {
  ActRanks *ranks = host->ranks;
  ActPeer *peer = &ranks->peers[rank];
  *peer = (ActPeer){peer->last, peer->constants, peer->has_loan, .packet = ++ranks->packet_count};
  ranks->packets[rank].count = 0;
  (void)acti_words_grow(&host->output, &ranks->packets[rank], ACT_HEADER_WORDS);
}

static uint32_t *append(ActHost *host, uint32_t rank, size_t words) {
  ActWords *packet = &host->ranks->packets[rank];
  host->ranks->waiting_words += words;
  size_t at = acti_words_grow(&host->output, packet, words);
  return packet->words + at;
}

uint32_t *acti_pack_record(ActHost *host, uint32_t rank, ActRecord kind, size_t words) {
  uint32_t *record = append(host, rank, 1 + words);
  record[words] = 0; // Bytes may not fill it.
  *record = (uint32_t)kind << ACT_RECORD_SHIFT;
  return record + 1;
}

void acti_pack_holder(ActHost *host, uint32_t rank, const ActNamed *named, uint32_t holder) {
  uint32_t *record = acti_pack_record(host, rank, ACT_RECORD_HOLDER, 3);
  acti_put64(record, named->name);
  record[2] = holder;
}

static void count_cells(Packer *p, uint64_t cells) {
  p->peer->cells += cells;
  p->ranks->waiting_cells += cells;
}

static uint32_t new_mention(Packer *p) {
  return p->host->program->static_cells + p->peer->mention_count++;
}

// Returns where the words between the kind and the object go. Its references are translated later.
static uint32_t *add_object(Packer *p, ActRecord kind, size_t before, ActRef ref) {
  const ActHeap *heap = p->host->heap;
  const uint32_t *object = acti_cell(heap, ref);
  size_t words = acti_object_words(heap, object);
  uint32_t *record = acti_pack_record(p->host, p->rank, kind, before + words);
  memcpy(record + before, object, words * sizeof(uint32_t));
  count_cells(p, (words + ACT_CELL_WORDS - 1) / ACT_CELL_WORDS);
  if (heap->shapes[*object].ref_count) {
    size_t at = acti_words_grow(&p->host->output, &p->ranks->work, 2);
    acti_put64(p->ranks->work.words + at, (uint64_t)(record + before - p->packet->words));
  }
  return record;
}

static void add_actor(Packer *p, ActNamed *named) {
  uint32_t *record = acti_pack_record(p->host, p->rank, ACT_RECORD_ACTOR, 5);
  acti_put64(record, named->name);
  record[2] = named->owner;
  record[3] = named->shape;
  record[4] = named->identity;
  named->mail = 0;
  count_cells(p, acti_object_cells(&p->host->heap->shapes[named->shape], 1));
}

// So that a large buffer crosses to a rank once, whoever sends it.
static void tell_of_holders(Packer *p, const ActNamed *named) {
  for (uint32_t rank = 0; rank < p->host->seat.rank_count; rank++) {
    if (rank == p->rank || rank == p->host->seat.rank)
      continue;
    acti_pack_holder(p->host, rank, named, p->rank);
    if (acti_names_is_held(&p->ranks->names, named, rank))
      acti_pack_holder(p->host, p->rank, named, rank);
  }
}

static void add_buffer(Packer *p, ActNamed *named) {
  if (acti_names_is_held(&p->ranks->names, named, p->rank)) {
    acti_put64(acti_pack_record(p->host, p->rank, ACT_RECORD_HELD, 2), named->name);
    return;
  }
  acti_mirror_read(&p->host->lane, named->ref);
  if (named->kind == ACT_NAMED_BOUND)
    acti_bound_will_cross(p->host, named);
  acti_put64(add_object(p, ACT_RECORD_NAMED, 2, named->ref), named->name);
  if (named->is_large)
    tell_of_holders(p, named);
  acti_names_hold(&p->ranks->names, named, p->rank);
}

static ActNamed *name_actor(ActHost *host, ActRef ref, ActNamedKind kind, uint32_t owner) {
  const uint32_t *head = acti_mirror_head(host, ref);
  uint32_t identity = head[ACT_ACTOR_IDENTITY] ? head[ACT_ACTOR_IDENTITY] : ref;
  return acti_names_add(&host->ranks->names,
                        (ActNamed){.ref = ref,
                                   .kind = (uint8_t)kind,
                                   .shape = head[ACT_OBJECT_SHAPE],
                                   .owner = owner,
                                   .identity = host->program->has_identity ? identity : 0});
}

// NULL if the object is copied each time.
static ActNamed *name(ActHost *host, ActRef ref) {
  if (*acti_mirror_head(host, ref) < host->program->class_count)
    return name_actor(host, ref, ACT_NAMED_ACTOR, host->seat.rank);
  acti_mirror_read(&host->lane, ref);
  const uint32_t *object = acti_cell(host->heap, ref);
  const ActShape *shape = &host->heap->shapes[*object];
  bool is_small = !shape->ref_count && acti_object_words(host->heap, object) <= MAX_UNNAMED_WORDS;
  if (!shape->is_buffer || (is_small && *object != host->program->bound_shape))
    return NULL;
  return acti_replica_add(host, ref, 0);
}

static uint32_t mention_private(Packer *p, ActRef ref) {
  uint32_t *mark = &p->ranks->names.by_cell[ref];
  if (!*mark) {
    *mark = PRIVATE_MARK | p->peer->mention_count++;
    acti_refs_push(&p->host->output, &p->privates, ref);
    (void)add_object(p, ACT_RECORD_PRIVATE, 0, ref);
  }
  return p->host->program->static_cells + (*mark & ~PRIVATE_MARK);
}

static uint32_t mention(Packer *p, ActRef ref) {
  if (ref < p->host->program->static_cells)
    return ref;
  if (p->host->heap->kinds[ref >> ACT_PAGE_SHIFT] == ACT_PAGE_PRIVATE)
    return mention_private(p, ref);
  ActNamed *named = acti_names_of(&p->ranks->names, ref);
  if (!named && !(named = name(p->host, ref))) {
    (void)add_object(p, ACT_RECORD_COPY, 0, ref);
    return new_mention(p);
  }
  if (named->packet != p->peer->packet) {
    (named->kind < ACT_NAMED_BUFFER ? add_actor : add_buffer)(p, named);
    named->packet = p->peer->packet;
    named->mention = new_mention(p);
  }
  return named->mention;
}

static void translate(Packer *p, size_t at) {
  uint32_t word = mention(p, p->packet->words[at]);
  p->packet->words[at] = word;
}

static Packer begin(ActHost *host, uint32_t rank) {
  ActRanks *ranks = host->ranks;
  return (Packer){host, ranks, rank, &ranks->peers[rank], &ranks->packets[rank], {0}};
}

static void end(Packer *p) {
  for (ActWords *work = &p->ranks->work; work->count;) {
    size_t object = acti_get64(work->words + (work->count -= 2));
    for (ActRefWalk walk = acti_ref_walk(p->host->heap, p->packet->words + object);
         acti_ref_walk_next(&walk);)
      translate(p, object + walk.at);
  }
  for (size_t i = 0; i < p->privates.count; i++)
    p->ranks->names.by_cell[p->privates.items[i]] = 0;
  free(p->privates.items);
}

void acti_pack_message(ActHost *host, uint32_t rank, const uint32_t *message) {
  Packer p = begin(host, rank);
  uint32_t tag = message[ACT_MESSAGE_TAG], words = 1 + acti_tag_width(tag);
  size_t at = p.packet->count;
  uint32_t *copy = append(host, rank, words);
  for (uint32_t i = 0; i < words; i++)
    copy[i] = message[i];
  for (uint32_t mask = host->heap->methods[acti_tag_method(tag)].ref_mask; mask; mask &= mask - 1)
    translate(&p, at + (size_t)__builtin_ctz(mask));
  end(&p);
  count_cells(&p, 1 + (host->heap->stride / ACT_CELL_WORDS));
  p.peer->has_messages = true;
  host->stats.remote_messages++;
}

// The Host's own objects stay with it: the other ranks see null.
void acti_pack_constants(ActHost *host, uint32_t rank) {
  Packer p = begin(host, rank);
  uint32_t *record = add_object(&p, ACT_RECORD_CONSTANTS, 1, host->program->globals);
  p.peer->constants = *record++ = host->ranks->constants;
  for (ActRefWalk walk = acti_ref_walk(host->heap, record); acti_ref_walk_next(&walk);)
    if (host->heap->kinds[record[walk.at] >> ACT_PAGE_SHIFT] == ACT_PAGE_PRIVATE)
      record[walk.at] = ACT_NULL;
  end(&p);
}

void acti_pack_loan(ActHost *host, uint32_t rank, ActLoan loan, uint32_t omitted) {
  Packer p = begin(host, rank);
  uint32_t *box = add_object(&p, ACT_RECORD_COPY, 0, loan.captures);
  if (omitted)
    box[omitted] = ACT_NULL;
  loan.captures = new_mention(&p);
  end(&p);
  memcpy(acti_pack_record(host, rank, ACT_RECORD_LOAN, sizeof loan / 4), &loan, sizeof loan);
  p.peer->has_messages = true;
}

// The proxy that its maker has is now the actor's first.
static void send_placed(ActHost *host, const uint32_t *message) {
  uint32_t plain[ACT_MAX_MESSAGE_WORDS], width = acti_tag_width(*message), rank = message[width];
  memcpy(plain, message, width * sizeof(uint32_t));
  plain[ACT_MESSAGE_TAG] = host->heap->methods[acti_tag_method(*message)].tag;
  if (*message & ACT_TAG_LOCKED)
    (void)name_actor(host, message[ACT_MESSAGE_TARGET], ACT_NAMED_PROXY, rank);
  acti_pack_message(host, rank, plain);
}

bool acti_ranks_send(ActHost *host, const uint32_t *message) {
  uint32_t tag = message[ACT_MESSAGE_TAG];
  if (tag & ACT_TAG_HOST) {
    if (acti_tag_method(tag) < host->program->layout.queue_count)
      send_placed(host, message);
    else if (acti_tag_method(tag) == host->program->serve_flow)
      acti_pack_message(host, message[LETTER_RANK], message);
    else if (host->seat.rank)
      acti_pack_message(host, 0, message);
    else
      return false;
    return true;
  }
  ActNames *names = &host->ranks->names;
  ActNamed *target = tag & ACT_TAG_MAIL ? acti_names_of(names, message[ACT_MESSAGE_TARGET]) : NULL;
  if (!target || target->kind != ACT_NAMED_PROXY)
    return false;
  acti_pack_message(host, target->owner, message);
  target = acti_names_of(names, message[ACT_MESSAGE_TARGET]);
  if (++target->mail == WORTH_OPENING)
    acti_proxy_open(host, target);
  return true;
}

static const uint32_t *target_entry(const ActHost *host, const uint32_t *message) {
  return &host->ranks->names.by_cell[*message & ACT_TAG_LOCKED ? message[ACT_MESSAGE_TARGET] : 0];
}

// A target's name is two misses of the cache away.
void acti_ranks_send_mail(ActHost *host, const uint32_t *mail, uint32_t count) {
  enum { NEAR = 8, FAR = 16 };
  size_t stride = host->heap->stride;
  acti_mirror_gather(host, mail, count);
  for (uint32_t i = 0; i < count; i++, mail += stride) {
    if (i + FAR < count)
      __builtin_prefetch(target_entry(host, mail + (FAR * stride)));
    uint32_t index = i + NEAR < count ? *target_entry(host, mail + (NEAR * stride)) : 0;
    if (index)
      __builtin_prefetch(&host->ranks->names.items[index - 1], 1);
    if (!acti_ranks_send(host, mail))
      acti_host_receive(host, mail);
  }
}

void acti_ranks_send_text(ActHost *host, ActStream stream, bool is_fault, const ActText *text) {
  uint32_t *record = acti_pack_record(host, 0, ACT_RECORD_TEXT, 3 + ((text->length + 3) / 4));
  record[0] = is_fault ? ACT_TEXT_FAULT : stream;
  acti_put64(record + 1, text->length);
  if (text->length)
    memcpy(record + 3, text->bytes, text->length);
}
