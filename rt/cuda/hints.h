// Hints of how often blocks run. They are comments in a program's PTX, so that old drivers load it.
#pragma once
#include <stdbool.h>
#include <string.h>

// A number and `";` follow.
#define ACT_PTX_HINT "//.pragma \"frequency "
// The first CUDA that knows them, and its PTX.
enum { ACT_CUDA_WITH_HINTS = 13000 };
#define ACT_PTX_WITH_HINTS ".version 9.0"

static inline bool acti_has_hints(const char *ptx) { return strstr(ptx, ACT_PTX_HINT); }

// In place, so the PTX must name a version of one digit before the point.
static inline void acti_enable_hints(char *ptx) {
  memcpy(strstr(ptx, ".version "), ACT_PTX_WITH_HINTS, sizeof ACT_PTX_WITH_HINTS - 1);
  for (char *at = ptx; (at = strstr(at, ACT_PTX_HINT));)
    at[0] = at[1] = ' ';
}
