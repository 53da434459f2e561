// actc: compiles an ActGPU program for the GPU and the CPU.
#include "codegen/codegen.h"
#include "driver/compile.h"
#include "driver/files.h"
#include "driver/fmt/command.h"
#include "driver/log/command.h"
#include "driver/lsp/command.h"
#include "driver/report.h"
#include "driver/run/command.h"
#include "rt/support/options.h"

#include <errno.h>
#include <string.h>

static int print(Arena *arena, const char *text) {
  return file_write(arena, "-", (Bytes){text, strlen(text)}, FILE_DATA) ? STATUS_OK : STATUS_ERROR;
}

static int print_program_help(Arena *arena) {
  ActText text = {0};
  acti_options_help(&text);
  bool ok = text.failed ? report_error("out of memory while printing the help")
                        : file_write(arena, "-", (Bytes){text.bytes, text.length}, FILE_DATA);
  acti_text_free(&text);
  return ok ? STATUS_OK : STATUS_ERROR;
}

static int run(Arena *arena, int argc, char **argv) {
  // Past a file size limit, a write then fails and its temporary file can be removed.
  if (signal(SIGXFSZ, SIG_IGN) == SIG_ERR) {
    report_error("cannot ignore SIGXFSZ: %s", strerror(errno));
    return STATUS_ERROR;
  }
  // A parent that ignores it passes that on, and then a tool's status could not be learnt.
  if (signal(SIGCHLD, SIG_DFL) == SIG_ERR) {
    report_error("cannot reset SIGCHLD: %s", strerror(errno));
    return STATUS_ERROR;
  }
  if (argc > 1 && strcmp(argv[1], "log") == 0)
    return log_command(arena, argc - 2, argv + 2);
  if (argc > 1 && strcmp(argv[1], "fmt") == 0)
    return fmt_command(arena, argc - 2, argv + 2);
  if (argc > 1 && strcmp(argv[1], "lsp") == 0)
    return lsp_command(arena, argc - 2, argv + 2);
  Options options;
  if (!options_parse(&options, arena, argc, argv))
    return STATUS_USAGE;
  if (options.action == ACTION_HELP)
    return print(arena, options_help(arena));
  if (options.action == ACTION_PROGRAM_HELP)
    return print_program_help(arena);
  if (options.action == ACTION_VERSION)
    return print(arena,
                 arena_printf(arena, "actc %s (LLVM %s)\n", ACTC_VERSION, codegen_llvm_version()));
  return options.is_run ? run_command(arena, &options) : compile(arena, &options);
}

int main(int argc, char **argv) {
  Arena arena = {0};
  int status = run(&arena, argc, argv);
  arena_drop(&arena);
  return status;
}
