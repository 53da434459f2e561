// The seam between the Host's loop and what runs the device actors. A back end is idle, with all of
// its work in the image, except inside run().
#pragma once
#include "rt/backend/pending.h"
#include "rt/backend/seed.h"
#include "rt/heap/heap.h"
#include "rt/heap/sample.h"
#include "rt/support/failure.h"
#include "rt/support/options.h"
#include "rt/support/trace.h"

// One round of the collector. The first has roots, if only a null one, and the others have none.
typedef struct {
  const ActRef *roots;
  uint32_t root_count;
  uint32_t top; // Pages.
  uint32_t first_part, end_part;
  uint32_t budget; // Objects for each item.
} ActRound;

typedef struct ActBackend ActBackend;
struct ActBackend {
  // In the process's memory. If the back end has `read` and `write`, this is a mirror of the image
  // whose world and page lists are kept up to date, and whose cells are not.
  ActHeap heap;
  const char *device, *device_name;
  uint32_t workers;
  uint32_t first_mark_budget;
  uint64_t nursery_bytes;
  uint64_t small_stack_bytes; // What a recursive method may use on a GPU. Otherwise 0.

  // Takes a message from the Host for a device actor.
  void (*post)(ActBackend *backend, const uint32_t *message);
  // Puts all that has been posted into the image.
  void (*deliver)(ActBackend *backend);
  // Delivers, and runs one slice: of the pipeline if there is one, else of the messages. Returns
  // the world's host_count messages for the Host.
  const uint32_t *(*run)(ActBackend *backend, const ActSignature *pipeline);
  // Leaves the world's gray_count and part_count as the round has left them.
  void (*trace)(ActBackend *backend, const ActRound *round);
  void (*census)(ActBackend *backend, uint32_t top);
  // Follows acti_heap_plan().
  void (*supply)(ActBackend *backend);
  // How parallel the last slice was as it ended: ready messages on the CPU, busy warps on the GPU.
  uint64_t (*width)(ActBackend *backend);
  // Only on the CPU: leaves so many of the workers asleep from now on, but never the first.
  void (*spare)(ActBackend *backend, uint32_t count);

  // Delivers, and takes out some of the messages that may move to another rank.
  const uint32_t *(*take_movable)(ActBackend *backend, uint32_t *count);

  // These two follow a collection, while the whole image is in the process's memory. The first
  // changes nothing. The second replaces all the work that the back end has, and links the chunks.
  void (*list_work)(ActBackend *backend, ActPending *pending);
  void (*set_work)(ActBackend *backend, const ActPending *pending);

  // Only with a mirror.
  void (*read_marks)(ActBackend *backend, uint32_t top, uint32_t *to);
  // The marks and the kinds of pages. It is the first call when an image arrives.
  void (*write_tables)(ActBackend *backend, uint32_t top);
  void (*read)(ActBackend *backend, ActRef first, uint32_t cells, void *to);
  // ACT_GATHERED_CELLS from each reference on, in one transfer.
  void (*gather)(ActBackend *backend, const ActRef *refs, uint32_t count, void *to);
  void (*write)(ActBackend *backend, ActRef first, uint32_t cells);
  void (*clear)(ActBackend *backend, ActRef first, uint32_t cells);

  // Only with --act-stats: adds what the workers have sampled to a tally for each method.
  void (*add_tallies)(ActBackend *backend, ActTally *tallies);
  void (*close)(ActBackend *backend);
};

// Among all ranks, and among those on the same machine.
typedef struct {
  uint32_t rank, rank_count, local_rank, local_count;
} ActSeat;

// What a back end is opened with. If it cannot be, it says why in `reason`.
typedef struct {
  const ActProgram *program;
  const ActOptions *options;
  ActSeat seat;
  ActOutput *output;
  ActTrace *trace;     // For the Host's thread only.
  ActSeed *seed;       // Or NULL.
  const ActHeap *heap; // If not NULL, a GPU uses this as its mirror, or the first pages of it.
  bool is_guest;       // In a library: the process, and the GPU's context, are others' too.
  char reason[512];
} ActOpening;

ActBackend *acti_cpu_open(ActOpening *opening);
// Comes first, while no other thread runs. Any thread may then open the GPU.
void acti_cuda_prepare(void);
ActBackend *acti_cuda_open(ActOpening *opening);
// Sets the reason, and returns false.
__attribute__((format(printf, 2, 3))) bool acti_refuse(ActOpening *opening, const char *format,
                                                       ...);
// Creates a heap of `bytes`. If that is only the default, a smaller one will do.
bool acti_open_heap(ActOpening *opening, ActHeap *heap, uint64_t bytes);
