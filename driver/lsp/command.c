#include "driver/lsp/command.h"

#include "driver/files.h"
#include "driver/home.h"
#include "driver/lsp/server.h"
#include "driver/options.h"
#include "driver/pragma.h"
#include "driver/report.h"

#include <errno.h>
#include <string.h>

static const char HELP[] =
    "usage: actc lsp [-I DIR]... [--stdio]\n\n"
    "Serves an editor by the Language Server Protocol, on standard input and output.\n\n"
    "  -I DIR    search DIR for imports\n"
    "  --stdio   changes nothing; some editors add it\n";

int lsp_command(Arena *arena, int count, char **words) {
  Server server = {.check_pragma = pragma_check};
  for (int i = 0; i < count; i++) {
    const char *word = words[i], *flag = word + (strncmp(word, "--", 2) == 0);
    if (strcmp(flag, "-help") == 0)
      return file_write(arena, "-", (Bytes){HELP, strlen(HELP)}, FILE_DATA) ? STATUS_OK
                                                                            : STATUS_ERROR;
    if (strncmp(word, "-I", 2) == 0 && (word[2] || i + 1 < count)) {
      LIST_PUSH(arena, server.include_dirs, word[2] ? word + 2 : words[++i]);
    } else if (strcmp(flag, "-stdio") != 0) {
      report_error(strcmp(word, "-I") == 0 ? "'%s' needs a folder; %.*s" : "unexpected '%s'; %.*s",
                   word, (int)strcspn(HELP, "\n"), HELP);
      return STATUS_USAGE;
    }
  }
  const char *home = home_find(arena);
  if (!home)
    return STATUS_ERROR;
  server.library_dir = arena_printf(arena, "%s/lib", home);
  if (signal(SIGPIPE, SIG_IGN) == SIG_ERR) {
    report_error("cannot ignore SIGPIPE: %s", strerror(errno));
    return STATUS_ERROR;
  }
  return server_run(&server) ? STATUS_OK : STATUS_ERROR;
}
