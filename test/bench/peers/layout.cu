// What actors would gain if each field had an array of its own, so that neighbouring receivers were
// coalesced. Every actor gets a message, which takes its lock, adds some fields to the first, and
// unlocks it. docs/performance.md has the result.
//
//   nvcc -O3 -arch=native layout.cu -o layout && ./layout
#include "check.cuh"
#include "clock.h"

#include <algorithm>
#include <vector>

enum { ACTORS = 1 << 24, CELL_WORDS = 8, LOCK = 2, FIRST_FIELD = 3, BLOCK = 256, RUNS = 9 };

template <bool is_by_field> __host__ __device__ long place(unsigned actor, int word) {
  return is_by_field ? (long)word * ACTORS + actor : (long)actor * CELL_WORDS + word;
}

template <bool is_by_field, int fields> __global__ void deliver(unsigned *heap, unsigned stride) {
  unsigned actor = (blockIdx.x * BLOCK + threadIdx.x) * stride % ACTORS, sum = 1;
  if (atomicCAS(&heap[place<is_by_field>(actor, LOCK)], 0, 1))
    return;
  for (int i = 0; i < fields; i++)
    sum += heap[place<is_by_field>(actor, FIRST_FIELD + i)];
  heap[place<is_by_field>(actor, FIRST_FIELD)] = sum;
  __threadfence();
  atomicCAS(&heap[place<is_by_field>(actor, LOCK)], 1, 0);
}

// The median. An odd stride reaches every actor once.
template <bool is_by_field, int fields> double measure(unsigned *heap, unsigned stride) {
  std::vector<unsigned> words((long)ACTORS * CELL_WORDS);
  std::vector<double> times;
  check(cudaMemset(heap, 0, words.size() * sizeof(unsigned)));
  for (int run = 0; run < RUNS; run++) {
    double start = now_ms();
    deliver<is_by_field, fields><<<ACTORS / BLOCK, BLOCK>>>(heap, stride);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    times.push_back(now_ms() - start);
  }
  check(cudaMemcpy(words.data(), heap, words.size() * sizeof(unsigned), cudaMemcpyDeviceToHost));
  for (unsigned actor = 0; actor < ACTORS; actor++)
    if (words[place<is_by_field>(actor, FIRST_FIELD)] != RUNS)
      fputs("an actor has missed a message\n", stderr), exit(1);
  std::sort(times.begin(), times.end());
  return times[RUNS / 2];
}

template <int fields> void compare(unsigned *heap, const char *receivers, unsigned stride) {
  double cells = measure<false, fields>(heap, stride), arrays = measure<true, fields>(heap, stride);
  printf("%s, %d of 5 fields: %.3f ms in cells, %.3f ms by field\n", receivers, fields, cells,
         arrays);
}

int main() {
  const unsigned scattering = 2654435761U;
  unsigned *heap;
  check(cudaMalloc(&heap, (long)ACTORS * CELL_WORDS * sizeof(unsigned)));
  compare<1>(heap, "neighbours", 1);
  compare<5>(heap, "neighbours", 1);
  compare<1>(heap, "scattered", scattering);
  compare<5>(heap, "scattered", scattering);
}
