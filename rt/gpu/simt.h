// Warp primitives. Unless one says otherwise, all 32 lanes call it together.
#pragma once
#include "rt/heap/sync.h"

#define KERNEL __attribute__((nvptx_kernel))
#define SHARED ACT_SHARED
// For functions that are inlined into other files once the bitcode is linked, and for those that
// must not be, to keep rare paths from taking the registers of common ones.
#define HOT __attribute__((always_inline))
#define COLD __attribute__((noinline))

extern SHARED uint32_t act_shared[] __attribute__((aligned(16)));

ACT_INLINE uint32_t block_lane(void) { return (uint32_t)__nvvm_read_ptx_sreg_tid_x(); }
ACT_INLINE uint32_t lane_id(void) { return block_lane() % 32; }
ACT_INLINE uint32_t block_warp(void) { return block_lane() / 32; }
ACT_INLINE uint32_t block_warps(void) { return (uint32_t)__nvvm_read_ptx_sreg_ntid_x() / 32; }
ACT_INLINE uint32_t grid_warp(void) {
  return ((uint32_t)__nvvm_read_ptx_sreg_ctaid_x() * block_warps()) + block_warp();
}
ACT_INLINE uint32_t grid_warps(void) {
  return (uint32_t)__nvvm_read_ptx_sreg_nctaid_x() * block_warps();
}
ACT_INLINE uint32_t grid_lane(void) { return (grid_warp() * 32) + lane_id(); }

ACT_INLINE uint32_t ballot(bool vote) { return __nvvm_vote_ballot_sync(~0U, vote); }
ACT_INLINE bool any_lane(bool vote) { return __nvvm_vote_any_sync(~0U, vote); }
ACT_INLINE bool all_lanes(bool vote) { return __nvvm_vote_all_sync(~0U, vote); }
// The lanes that have the same value.
ACT_INLINE uint32_t peers_of(uint32_t value) { return __nvvm_match_any_sync_i32(~0U, value); }
ACT_INLINE uint32_t count_of(uint32_t mask) { return (uint32_t)__builtin_popcount(mask); }
ACT_INLINE uint32_t first_of(uint32_t mask) { return (uint32_t)__builtin_ctz(mask); }
ACT_INLINE uint32_t last_of(uint32_t mask) { return 31 - (uint32_t)__builtin_clz(mask); }
ACT_INLINE uint32_t rank_in(uint32_t mask) {
  return count_of(mask & (uint32_t)__nvvm_read_ptx_sreg_lanemask_lt());
}
ACT_INLINE uint32_t shuffle(uint32_t value, uint32_t from) {
  return (uint32_t)__nvvm_shfl_sync_idx_i32(~0U, (int)value, (int)from, 31);
}
ACT_INLINE uint64_t shuffle64(uint64_t value, uint32_t from) {
  return (uint64_t)shuffle((uint32_t)(value >> 32), from) << 32 | shuffle((uint32_t)value, from);
}
// For a value that all lanes have. Where ptxas can see that every branch on the way to a warp
// operation is taken by all lanes or none, it leaves out the code that would gather them. It sees
// that of a vote, and of this.
ACT_INLINE uint32_t uniform(uint32_t value) { return shuffle(value, 0); }
// Also orders the lanes' memory accesses with each other.
ACT_INLINE void gather_lanes(void) { __nvvm_bar_warp_sync(~0U); }
// Likewise, in a kernel that has shared memory. ptxas drops the unused load, but learns from its
// `aligned` that the lanes are together, whatever loops and calls they have been through.
ACT_INLINE void warp_sync(void) {
  __asm__ volatile("{ .reg .b32 unused; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {unused}, [%0]; }"
                   :
                   : "r"((uint32_t)(uintptr_t)act_shared));
  gather_lanes();
}

// Any lane may call the rest.

// Lanes that have diverged must not pool this through `activemask` and a shuffle. On an H100 some
// then wait for ever at the shuffle, now and then, in a loop that has other atomics.
ACT_INLINE uint32_t shared_add(SHARED uint32_t *at, uint32_t amount) {
  return __atomic_fetch_add(at, amount, __ATOMIC_RELAXED);
}

ACT_INLINE void fence(void) { __asm__ volatile("fence.acq_rel.gpu;" : : : "memory"); }
ACT_INLINE void block_fence(void) { __asm__ volatile("fence.acq_rel.cta;" : : : "memory"); }
// One load of four words, which no optimiser splits or moves.
#define LOAD_QUAD(opcode, to, from)                                                                \
  __asm__ volatile(opcode ".v4.u32 {%0, %1, %2, %3}, [%4];"                                        \
                   : "=r"((to)[0]), "=r"((to)[1]), "=r"((to)[2]), "=r"((to)[3])                    \
                   : "l"(from)                                                                     \
                   : "memory")
ACT_INLINE void prefetch(const ACT_GLOBAL void *at) {
  __asm__ volatile("prefetch.global.L2 [%0];" : : "l"(at));
}
ACT_INLINE void nap(uint32_t ns) { __asm__ volatile("nanosleep.u32 %0;" : : "r"(ns)); }

// The low half of a clock in nanoseconds.
ACT_INLINE uint32_t clock_ns(void) {
  uint64_t now;
  __asm__ volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return (uint32_t)now;
}
