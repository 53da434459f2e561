// Takes work for another rank from each warp, into the Host's queue, and gathers what messages for
// other ranks refer to.
#include "rt/heap/movable.h"

#include "rt/gpu/warp.h"

enum { MOST_CHUNKS = 1 };

KERNEL void act_take_movable(void) {
  for (uint32_t warp = grid_lane(); warp < act_gpu.warp_count;
       warp += grid_warps() * ACT_WARP_LANES)
    acti_take_movable(HEAP, &act_gpu.states[warp].stack, MOST_CHUNKS, act_gpu.host_queue,
                      &WORLD->host_count);
}

KERNEL void act_gather(const ACT_GLOBAL ActRef *refs, uint32_t count, ACT_GLOBAL ActQuad *to) {
  enum { QUADS = 2 * ACT_GATHERED_CELLS };
  ActRef last = (act_gpu.heap.page_count << ACT_PAGE_SHIFT) - 1;
  for (uint32_t i = grid_lane(); i < count * QUADS; i += grid_warps() * ACT_WARP_LANES) {
    ActRef cell = acti_min(refs[i / QUADS] + (i % QUADS / 2), last);
    to[i] = ((const ACT_GLOBAL ActQuad *)acti_cell(HEAP, cell))[i % 2];
  }
}
