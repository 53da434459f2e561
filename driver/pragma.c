#include "driver/pragma.h"

#include "rt/support/options.h"

const char *pragma_check(Arena *arena, const char *setting) {
  ActOptionError error;
  return acti_options_check_pragma(setting, &error) ? NULL : arena_printf(arena, "%s", error.text);
}
