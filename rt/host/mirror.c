// The Host's view of an image that lies on a device. The mirror has the image's addresses, and
// holds the objects that the Host has made or read. All that it can read of an object never
// changes, so a copy is good until a collection may have freed the object. SharedMax and SharedMin
// are the exception, and are read afresh.
//
// A recording keeps the same books on the CPU, where nothing need be copied, to know what to log.
#include "rt/replay/replay.h"

#include <stdlib.h>
#include <string.h>

// A transfer costs as much as some tens of kilobytes, and neighbours are often read together.
enum { BLOCK_CELLS = 1024, CACHE_BLOCKS = 1024, MAX_PARTS = 32, WORTH_GATHERING = 4 };
enum { GATHERED_WORDS = ACT_GATHERED_CELLS * ACT_CELL_WORDS };
static const size_t BLOCK_WORDS = (size_t)BLOCK_CELLS * ACT_CELL_WORDS;
static const size_t BLOCK_BYTES = (size_t)BLOCK_CELLS * ACT_CELL_BYTES;
static const size_t CACHE_BYTES = (size_t)CACHE_BLOCKS * BLOCK_CELLS * ACT_CELL_BYTES;

static size_t bitmap_bytes(uint32_t pages) { return (size_t)pages * ACT_PAGE_CELLS / 8; }

static void set_bit(uint32_t *bits, ActRef ref) { bits[ref / 32] |= 1U << ref % 32; }

static void set_present(ActHost *host, ActRef ref) {
  set_bit(host->lane.present, ref);
  if (ref >> ACT_PAGE_SHIFT >= host->heap->static_pages)
    acti_range_widen(&host->mirror.present, ref / 32, (ref / 32) + 1);
}

bool acti_mirror_open(ActHost *host) {
  if (!acti_is_mirrored(host) && !host->options.record)
    return true;
  ActLane *lane = &host->lane;
  lane->present = acti_reserve(bitmap_bytes(host->heap->page_count));
  lane->dirty = acti_reserve(bitmap_bytes(host->heap->page_count));
  host->mirror = (ActMirror){.cache = acti_reserve(CACHE_BYTES),
                             .cache_keys = calloc(CACHE_BLOCKS, sizeof(uint64_t)),
                             .age = 1};
  if (!lane->present || !lane->dirty || !host->mirror.cache || !host->mirror.cache_keys)
    return false;
  memset(lane->present, 0xff, bitmap_bytes(host->heap->static_pages));
  if (acti_is_mirrored(host))
    host->backend->write(host->backend, 0, host->program->static_cells);
  return true;
}

void acti_mirror_close(ActHost *host) {
  if (!host->lane.present)
    return;
  acti_unreserve(host->lane.present, bitmap_bytes(host->heap->page_count));
  acti_unreserve(host->lane.dirty, bitmap_bytes(host->heap->page_count));
  acti_unreserve(host->mirror.cache, CACHE_BYTES);
  free(host->mirror.cache_keys);
  free(host->mirror.changes.items);
  free(host->mirror.gathered_refs.items);
  free(host->mirror.gathered);
  free(host->mirror.gathered_places);
  host->mirror = (ActMirror){0};
  host->lane.present = host->lane.dirty = NULL;
}

static uint32_t object_cells(const ActHeap *heap, const uint32_t *words) {
  return acti_object_cells(&heap->shapes[words[ACT_OBJECT_SHAPE]], words[ACT_BUFFER_COUNT]);
}

static const uint32_t *cached_block(ActHost *host, uint32_t block) {
  ActMirror *mirror = &host->mirror;
  uint32_t slot = block % CACHE_BLOCKS, *words = mirror->cache + (slot * BLOCK_WORDS);
  uint64_t key = (uint64_t)mirror->age << 32 | block;
  if (mirror->cache_keys[slot] != key) {
    ActRef first = block * BLOCK_CELLS, end = host->heap->page_count * ACT_PAGE_CELLS;
    host->backend->read(host->backend, first, acti_min(BLOCK_CELLS, end - first), words);
    mirror->cache_keys[slot] = key;
  }
  return words;
}

static uint32_t *gathered_place(const ActMirror *mirror, ActRef object) {
  uint32_t slot = (uint32_t)((uint64_t)(object * 2654435761U) * mirror->gathered_slots >> 32);
  while (mirror->gathered_places[slot] &&
         mirror->gathered_refs.items[mirror->gathered_places[slot] - 1] != object)
    slot = slot + 1 < mirror->gathered_slots ? slot + 1 : 0;
  return &mirror->gathered_places[slot];
}

static const uint32_t *find_gathered(const ActMirror *mirror, ActRef object) {
  uint32_t place =
      mirror->gathered && mirror->gathered_age == mirror->age ? *gathered_place(mirror, object) : 0;
  return place ? mirror->gathered + ((size_t)(place - 1) * GATHERED_WORDS) : NULL;
}

static void copy_object(ActHost *host, ActRef object) {
  const uint32_t *head = find_gathered(&host->mirror, object);
  if (head && object_cells(host->heap, head) <= ACT_GATHERED_CELLS) {
    memcpy(acti_cell(host->heap, object), head,
           (size_t)object_cells(host->heap, head) * ACT_CELL_BYTES);
    return;
  }
  uint32_t within = object % BLOCK_CELLS;
  const uint32_t *words =
      cached_block(host, object / BLOCK_CELLS) + ((size_t)within * ACT_CELL_WORDS);
  uint32_t cells = object_cells(host->heap, words);
  if (within + cells <= BLOCK_CELLS)
    memcpy(acti_cell(host->heap, object), words, (size_t)cells * ACT_CELL_BYTES);
  else
    host->backend->read(host->backend, object, cells, acti_cell(host->heap, object));
}

void acti_mirror_fetch(ActLane *lane, ActRef object) {
  ActHost *host = (ActHost *)lane;
  if (acti_is_mirrored(host))
    copy_object(host, object);
  set_present(host, object);
  if (host->replay)
    acti_cross_cells(host, object, object_cells(host->heap, acti_cell(host->heap, object)), false);
}

// A recording logs whole objects.
void acti_mirror_fetch_part(ActLane *lane, ActRef object, void *at, uint32_t bytes) {
  ActHost *host = (ActHost *)lane;
  size_t offset = (size_t)((char *)at - (char *)lane->words), within = offset % BLOCK_BYTES;
  if (host->replay || ++host->mirror.parts > MAX_PARTS || within + bytes > BLOCK_BYTES) {
    host->mirror.parts = 0;
    acti_mirror_fetch(lane, object);
    return;
  }
  memcpy(at, (const char *)cached_block(host, (uint32_t)(offset / BLOCK_BYTES)) + within, bytes);
}

const uint32_t *acti_mirror_head(ActHost *host, ActRef object) {
  const uint32_t *words = find_gathered(&host->mirror, object);
  if (words)
    return words;
  acti_mirror_read(&host->lane, object);
  return acti_cell(host->heap, object);
}

void acti_mirror_gather(ActHost *host, const uint32_t *messages, uint32_t count) {
  if (count < WORTH_GATHERING || !acti_is_mirrored(host))
    return;
  const ActHeap *heap = host->heap;
  ActMirror *mirror = &host->mirror;
  ActRefs *refs = &mirror->gathered_refs;
  refs->count = mirror->gathered_age = 0;
  for (uint32_t i = 0; i < count; i++, messages += heap->stride)
    for (uint32_t mask = heap->methods[acti_tag_method(*messages)].ref_mask; mask; mask &= mask - 1)
      if (!acti_has_bit(host->lane.present, messages[__builtin_ctz(mask)]))
        acti_refs_push(&host->output, refs, messages[__builtin_ctz(mask)]);
  if (refs->count < WORTH_GATHERING)
    return;
  mirror->gathered_slots = 2 * (uint32_t)refs->count;
  mirror->gathered_places =
      acti_resize(&host->output, mirror->gathered_places, mirror->gathered_slots, sizeof(uint32_t));
  memset(mirror->gathered_places, 0, mirror->gathered_slots * sizeof(uint32_t));
  uint32_t different = 0;
  for (size_t i = 0; i < refs->count; i++) {
    uint32_t *place = gathered_place(mirror, refs->items[i]);
    if (!*place) {
      refs->items[different++] = refs->items[i];
      *place = different;
    }
  }
  mirror->gathered =
      acti_resize(&host->output, mirror->gathered, different, GATHERED_WORDS * sizeof(uint32_t));
  host->backend->gather(host->backend, refs->items, different, mirror->gathered);
  mirror->gathered_age = mirror->age;
}

void acti_mirror_send_later(ActHost *host, ActRef first, uint32_t cells) {
  ActRefs *changes = &host->mirror.changes;
  if (changes->count && changes->items[changes->count - 1] == first) {
    changes->items[changes->count - 1] += cells;
    return;
  }
  acti_refs_push(&host->output, changes, first);
  acti_refs_push(&host->output, changes, first + cells);
}

void acti_mirror_add(ActHost *host, ActRef first, uint32_t cells) {
  set_present(host, first);
  set_bit(host->lane.dirty, first);
  acti_mirror_send_later(host, first, cells);
}

void acti_mirror_change(ActLane *lane, ActRef object) {
  acti_mirror_read(lane, object);
  acti_mirror_add((ActHost *)lane, object, object_cells(lane->heap, acti_cell(lane->heap, object)));
}

void acti_mirror_send(ActHost *host) {
  ActRefs *changes = &host->mirror.changes;
  for (size_t i = 0; i < changes->count; i += 2) {
    ActRef first = changes->items[i], end = changes->items[i + 1];
    if (acti_is_mirrored(host))
      host->backend->write(host->backend, first, end - first);
    if (host->replay)
      acti_cross_cells(host, first, end - first, true);
    // Whole words will do, since every change is being sent.
    memset(host->lane.dirty + (first / 32), 0,
           (((end - 1) / 32) - (first / 32) + 1) * sizeof(uint32_t));
  }
  changes->count = 0;
  host->mirror.age++;
}

void acti_mirror_forget(ActHost *host, const ActRefs *roots) {
  uint32_t *present = host->lane.present;
  if (!present)
    return;
  ActRefs kept = {0};
  for (size_t i = 0; i < roots->count; i++)
    if (acti_has_bit(present, roots->items[i]))
      acti_refs_push(&host->output, &kept, roots->items[i]);
  ActRange *words = &host->mirror.present;
  memset(present + words->next, 0, (words->end - words->next) * sizeof(uint32_t));
  *words = (ActRange){0};
  for (size_t i = 0; i < kept.count; i++)
    set_present(host, kept.items[i]);
  free(kept.items);
}

// Only the Host changes a static object.
const uint32_t *acti_host_look(ActHost *host, ActRef object) {
  if (acti_is_mirrored(host) && object >= host->program->static_cells &&
      !acti_has_bit(host->lane.dirty, object))
    copy_object(host, object);
  return acti_cell(host->heap, object);
}

uint32_t *acti_host_edit(ActHost *host, ActRef object) {
  if (host->lane.dirty && !acti_has_bit(host->lane.dirty, object)) {
    (void)acti_host_look(host, object);
    acti_mirror_add(host, object, object_cells(host->heap, acti_cell(host->heap, object)));
  }
  return acti_cell(host->heap, object);
}

// The one cell of a SharedMax or a SharedMin.
static int64_t *current_value(ActHost *host, ActRef buffer) {
  return (int64_t *)(acti_host_look(host, buffer) + ACT_BUFFER_DATA);
}

int64_t act_host_atomic_load(ActLane *lane, ActRef buffer) {
  ActHost *host = (ActHost *)lane;
  int64_t value = *current_value(host, buffer);
  return host->replay ? acti_cross_value(host, value) : value;
}

void act_host_atomic_offer(ActLane *lane, ActRef buffer, int64_t value, bool is_max) {
  int64_t *at = current_value((ActHost *)lane, buffer);
  if (is_max ? value <= *at : value >= *at)
    return;
  if (lane->dirty && !acti_has_bit(lane->dirty, buffer))
    acti_mirror_change(lane, buffer); // This may fetch it.
  *at = value;
}
