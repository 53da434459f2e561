// Checks pragmas against the runtime's own table of options, which the front end does not know.
#pragma once
#include "frontend/base/arena.h"

// For FrontendOptions.check_pragma.
const char *pragma_check(Arena *arena, const char *setting);
