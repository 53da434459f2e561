#include "driver/link.h"

#include "driver/depfile.h"
#include "driver/report.h"
#include "driver/tool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
  Arena *arena;
  const Options *options;
  const char *exports; // A library's version script, or NULL.
  Tools tools;
} Linker;

const char *link_c_compiler(void) { return environment_or("ACTC_CC", ACTC_DEFAULT_CC); }

static Command cc_command(const Linker *linker, const char *task, const char *role) {
  Command command = {task, role, .advice = "install a C compiler, or name one in ACTC_CC"};
  command_add(linker->arena, &command, link_c_compiler(), NULL);
  if (*ACTC_SANITIZERS)
    command_add(linker->arena, &command, "-fsanitize=" ACTC_SANITIZERS, NULL);
  return command;
}

// ---- C files ----

// As in the program's own debug information, the current folder is ".".
static void add_debug_flags(Arena *arena, Command *command) {
  command_add(arena, command, "-g", NULL);
  char *folder = get_current_dir_name();
  if (folder && strcmp(folder, "/") != 0 && !strchr(folder, '='))
    command_add(arena, command, arena_printf(arena, "-fdebug-prefix-map=%s=.", folder), NULL);
  free(folder);
}

static Command c_command(const Linker *linker, const char *file) {
  Arena *arena = linker->arena;
  const Options *options = linker->options;
  Command command =
      cc_command(linker, arena_printf(arena, "compiling '%s'", file), "the C compiler");
  command_add(arena, &command, arena_printf(arena, "-O%d", options->opt_level), NULL);
  if (options->has_debug_info)
    add_debug_flags(arena, &command);
  if (options->library.is_wanted)
    command_add(arena, &command, "-fPIC", NULL);
  if (options->warnings_are_errors)
    command_add(arena, &command, "-Werror", NULL);
  if (options->color != COLOR_AUTO || isatty(STDERR_FILENO))
    command_add(arena, &command,
                report_has_color() ? "-fdiagnostics-color=always" : "-fdiagnostics-color=never",
                NULL);
  for (uint32_t i = 0; i < options->prefix_maps.count; i++)
    command_add(arena, &command,
                arena_printf(arena, "-ffile-prefix-map=%s", options->prefix_maps.items[i]), NULL);
  for (uint32_t i = 0; i < options->include_dirs.count; i++)
    command_add(arena, &command, arena_printf(arena, "-I%s", options->include_dirs.items[i]), NULL);
  command_add(arena, &command, file, NULL);
  return command;
}

static bool compile_c(const Linker *linker, const char *file, const char *object, Linked *linked) {
  Arena *arena = linker->arena;
  const DepfileOptions *depfile = &linker->options->depfile;
  const char *rules_path = tools_path(&linker->tools, "rules.d");
  Command command = c_command(linker, file);
  command_add(arena, &command, "-c", "-o", object, NULL);
  if (!depfile->flag)
    return tools_run(&linker->tools, &command);
  command_add(arena, &command, depfile->flag, "-MF", rules_path, "-MT",
              depfile_target(arena, linker->options), depfile->has_phony_rules ? "-MP" : NULL,
              NULL);
  Bytes rules;
  if (!tools_run(&linker->tools, &command) || !file_read(arena, rules_path, &rules))
    return false;
  linked->header_rules = arena_printf(arena, "%s%s", linked->header_rules, rules.bytes);
  return true;
}

bool link_preprocess(Arena *arena, const Options *options, const char *file, Bytes *text) {
  Linker linker = {.arena = arena, .options = options};
  if (!tools_open(&linker.tools, arena, options->verbose))
    return false;
  Command command = c_command(&linker, file);
  command_add(arena, &command, "-E", "-w", NULL);
  command.output = tools_path(&linker.tools, "text.i");
  bool ok = tools_run(&linker.tools, &command) && file_read(arena, command.output, text);
  return tools_close(&linker.tools) && ok;
}

// ---- The link ----

static bool add_link_words(const Linker *linker, Command *command, Linked *linked) {
  const Words *words = &linker->options->link_words;
  for (uint32_t i = 0; i < words->count; i++) {
    const char *word = words->items[i];
    if (is_c_file(word)) {
      word = tools_path(&linker->tools, arena_printf(linker->arena, "%u.o", i));
      if (!compile_c(linker, words->items[i], word, linked))
        return false;
    }
    command_add(linker->arena, command, word, NULL);
  }
  return true;
}

static void add_runtime(Arena *arena, Command *command, const char *runtime_dir) {
  static const char *const archives[] = {"libactrt.a", "libffi.a", "libzstd.a", "libuv.a"};
  for (size_t i = 0; i < sizeof archives / sizeof *archives; i++)
    command_add(arena, command, arena_printf(arena, "%s/%s", runtime_dir, archives[i]), NULL);
  command_add(arena, command, "-lm", "-ldl", "-pthread", "-Wl,--gc-sections", NULL);
}

// gold and lld are quicker than GNU ld, but what a user adds to the link may rely on the usual one.
// Returns the flag that picks one, or NULL.
static const char *quick_linker(const Linker *linker) {
  const Options *options = linker->options;
  bool is_alone = options->link_words.count == (options->source ? 0 : 1);
  if (!is_alone || options->library.is_wanted || environment_or("ACTC_CC", NULL))
    return NULL;
  if (*ACTC_SANITIZERS)
    return *ACTC_SANITIZER_LINKER ? "--ld-path=" ACTC_SANITIZER_LINKER : NULL;
  return tool_find(linker->arena, "ld.gold") ? "-fuse-ld=gold" : NULL;
}

// A missing C function is an error now, but for a sanitizer's, which the caller will bring.
static bool add_library_flags(const Linker *linker, Command *command) {
  Arena *arena = linker->arena;
  const char *script = tools_path(&linker->tools, "exports.map");
  command_add(arena, command, "-shared", "-Xlinker",
              arena_printf(arena, "--version-script=%s", script), "-Xlinker",
              arena_printf(arena, "-soname=%s", basename(linker->options->output)),
              *ACTC_SANITIZERS ? NULL : "-Wl,-z,defs", NULL);
  return file_write(arena, script, (Bytes){linker->exports, strlen(linker->exports)}, FILE_DATA);
}

// A line of the linker's trace is a path, or from some linkers ARCHIVE(MEMBER).
static const char *traced_file(char *line) {
  struct stat status;
  char *member = strrchr(line, '(');
  if (stat(line, &status) != 0 && member)
    *member = '\0';
  return stat(line, &status) == 0 ? line : NULL;
}

static bool read_trace(const Linker *linker, const char *path, Words *inputs) {
  Bytes trace;
  if (!file_read(linker->arena, path, &trace))
    return false;
  const char *folder = linker->tools.folder;
  char *rest = arena_strndup(linker->arena, trace.bytes, trace.length);
  for (char *line; (line = strsep(&rest, "\n"));) {
    const char *file = traced_file(line);
    if (file && !has_prefix(file, folder) && !words_have(inputs, file))
      LIST_PUSH(linker->arena, *inputs, file);
  }
  return true;
}

static bool link_in_folder(const Linker *linker, const char *runtime_dir, Bytes object,
                           Linked *linked) {
  Arena *arena = linker->arena;
  const char *object_path = tools_path(&linker->tools, "program.o"),
             *program_path = tools_path(&linker->tools, "program");
  Command command = cc_command(linker, "linking", "the linker");
  if (object.length) {
    if (!file_write(arena, object_path, object, FILE_DATA))
      return false;
    command_add(arena, &command, object_path, NULL);
  }
  if ((linker->exports && !add_library_flags(linker, &command)) ||
      !add_link_words(linker, &command, linked))
    return false;
  add_runtime(arena, &command, runtime_dir);
  command_add(arena, &command, quick_linker(linker), NULL);
  if (linker->options->is_run) {
    command_add(arena, &command, "-Wl,--trace", NULL);
    command.output = tools_path(&linker->tools, "trace");
    if (clock_gettime(CLOCK_REALTIME_COARSE, &linked->started) != 0)
      return report_error("cannot read the clock: %s", strerror(errno));
  }
  command_add(arena, &command, "-o", program_path, NULL);
  return tools_run(&linker->tools, &command) && file_read(arena, program_path, &linked->program) &&
         (!command.output || read_trace(linker, command.output, &linked->inputs));
}

bool link_program(Arena *arena, const Options *options, const char *runtime_dir, Bytes object,
                  const char *exports, Linked *linked) {
  *linked = (Linked){.header_rules = ""};
  Linker linker = {.arena = arena, .options = options, .exports = exports};
  if (!tools_open(&linker.tools, arena, options->verbose))
    return false;
  bool ok = link_in_folder(&linker, runtime_dir, object, linked);
  return tools_close(&linker.tools) && ok;
}
