// What a library, its files and its functions are called.
#include "driver/files.h"
#include "driver/library/library.h"
#include "driver/library/page.h"
#include "driver/report.h"
#include "rt/replay/format.h"

#include <ctype.h>
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <string.h>
#include <sys/stat.h>

const char *const LIBRARY_FUNCTIONS[] = {"create", "destroy", "run",         "run_for",
                                         "pause",  "error",   "fingerprint", NULL};

const char *library_verb(Arena *arena, const IrExport *export) {
  return arena_printf(arena, "%s_%s", export->is_callback ? "on" : "send", export->function->name);
}

// ---- The options ----

static bool is_name_byte(char byte) { return isalnum((unsigned char)byte) || byte == '_'; }

// "dir/libmy-stats.so.1" gives "my_stats".
static const char *name_from(Arena *arena, const char *path) {
  const char *start = basename(path);
  if (strncmp(start, "lib", strlen("lib")) == 0 && isalpha((unsigned char)start[strlen("lib")]))
    start += strlen("lib");
  char *name = arena_strndup(arena, start, strcspn(start, "."));
  for (char *at = name; *at; at++)
    if (!is_name_byte(*at))
      *at = '_';
  return name;
}

// Such as timer_create, which the library would replace in the whole process.
static const char *taken_by_libc(Arena *arena, const char *name) {
  void *libc = dlopen(LIBC_SO, RTLD_LAZY);
  const char *taken = NULL;
  for (const char *const *verb = LIBRARY_FUNCTIONS; libc && *verb && !taken; verb++) {
    const char *symbol = arena_printf(arena, "%s_%s", name, *verb);
    taken = dlsym(libc, symbol) ? symbol : NULL;
  }
  if (libc)
    (void)dlclose(libc); // It stays loaded in any case.
  return taken;
}

static bool check_name(Arena *arena, const char *name) {
  const char *end = name, *prefix = arena_printf(arena, "%s_", name), *problem = NULL;
  while (is_name_byte(*end))
    end++;
  const char *taken = taken_by_libc(arena, name);
  if (*end || !isalpha((unsigned char)*name))
    problem = "it must be an ASCII letter and then letters, digits or '_'";
  else if (strstr(prefix, "act_") == prefix || strstr(prefix, "acti_") == prefix)
    problem = "the runtime's own names start that way";
  else if (taken)
    problem = arena_printf(arena, "the C library has '%s'", taken);
  return !problem ||
         report_error("'%s' cannot be the library's name: %s; choose one with --name=NAME", name,
                      problem);
}

static const char *default_output(Arena *arena, const Options *options) {
  const char *source = basename(options->source), *dot = strrchr(source, '.');
  if (options->library.name)
    return arena_printf(arena, "lib%s.so", options->library.name);
  return arena_printf(arena, "lib%.*s.so", (int)(dot ? (size_t)(dot - source) : strlen(source)),
                      source);
}

static const char *beside_output(Arena *arena, const Options *options, const char *suffix) {
  const char *output = options->output;
  return arena_printf(arena, "%.*s%s%s", (int)(basename(output) - output), output,
                      options->library.name, suffix);
}

// The name of a file that actc chooses may be taken by the user's own header or script. Each file
// of actc's says so in its first line.
static bool is_free(Arena *arena, const char *path, const char *advice) {
  struct stat status;
  if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
    return true;
  static const char mark[] = "as `actc -shared";
  Bytes old;
  return file_read(arena, path, &old) &&
         (memmem(old.bytes, strcspn(old.bytes, "\n"), mark, strlen(mark)) ||
          report_error(
              "the library would overwrite '%s', which actc did not write; move it, or use %s",
              path, advice));
}

static bool complete_files(Arena *arena, Options *options) {
  LibraryOptions *library = &options->library;
  bool is_header_named = library->header;
  if (!is_header_named)
    library->header = beside_output(arena, options, ".h");
  if (library->has_python)
    library->python = beside_output(arena, options, ".py");
  if (library->python && strcmp(options->output, beside_output(arena, options, ".so")) == 0)
    return report_error("Python would import '%s' instead of '%s'; call the library 'lib%s.so'",
                        options->output, library->python, library->name);
  const char *third = library->python ? library->python : library->version_script;
  const char *files[] = {options->output, library->header, third ? third : ""};
  for (int i = 0; i < 3; i++)
    if (strcmp(files[i], files[(i + 1) % 3]) == 0)
      return report_error("two of the library's files would both be '%s'", files[i]);
  return (is_header_named || is_free(arena, library->header, "--header=FILE")) &&
         is_free(arena, third, "--name=NAME");
}

// Whoever links the object needs the version script too.
static bool complete_object(Arena *arena, Options *options) {
  LibraryOptions *library = &options->library;
  if (library->has_python)
    return report_error("--python needs the library's file, so it cannot be combined with -c");
  if (!library->name)
    library->name = name_from(arena, default_output(arena, options));
  if (!options->output)
    options->output = arena_printf(arena, "%s.o", library->name);
  library->version_script = beside_output(arena, options, ".map");
  return check_name(arena, library->name) && complete_files(arena, options);
}

bool library_complete_options(Arena *arena, Options *options) {
  LibraryOptions *library = &options->library;
  if (!library->is_wanted)
    return !(library->name || library->header || library->has_python) ||
           report_error("--name, --header and --python need -shared");
  if (options->is_run || !options->source)
    return report_error("-shared needs an ActGPU file, and cannot be combined with 'run'");
  if (options->action == ACTION_OBJECT)
    return complete_object(arena, options);
  bool links = options->action == ACTION_LINK;
  const char *output = links && options->output ? options->output : default_output(arena, options);
  if (strcmp(output, "-") == 0)
    return report_error("a library cannot be written to standard output");
  if (!library->name)
    library->name = name_from(arena, output);
  if (!links) {
    library->header = NULL;
    return true;
  }
  options->output = output;
  return check_name(arena, library->name) && complete_files(arena, options);
}

// ---- The functions ----

const char *library_version_script(Arena *arena, const char *name, const IrExports *exports) {
  Page page = {.arena = arena};
  page_put(&page, "/* The library's functions, as `actc -shared` wrote them. */\n{\nglobal:\n");
  for (const char *const *verb = LIBRARY_FUNCTIONS; *verb; verb++)
    PAGE_ADD(&page, "  \"%s_%s\";\n", name, *verb);
  for (uint32_t i = 0; i < exports->messages.count; i++)
    PAGE_ADD(&page, "  \"%s_%s\";\n", name, library_verb(arena, &exports->messages.items[i]));
  page_put(&page, "local: *;\n};\n");
  return page_text(&page);
}

const char *library_declaration(Arena *arena, const IrExport *export) {
  Page page = {.arena = arena};
  PAGE_ADD(&page, "%s(", export->function->name);
  for (uint32_t i = 0; i < export->params.count; i++)
    PAGE_ADD(&page, "%s%s %s", i ? ", " : "", export->params.items[i].type->name,
             export->params.items[i].name);
  page_put(&page, ")");
  return page_text(&page);
}

uint64_t library_fingerprint(Arena *arena, const IrExports *exports) {
  Page page = {.arena = arena};
  for (uint32_t i = 0; i < exports->messages.count; i++)
    PAGE_ADD(&page, "%d %s\n", exports->messages.items[i].is_callback,
             library_declaration(arena, &exports->messages.items[i]));
  for (uint32_t i = 0; i < exports->types.count; i++) {
    const IrExportType *type = exports->types.items[i];
    PAGE_ADD(&page, "%s\n", type->name);
    for (uint32_t j = 0; j < type->members.count; j++)
      PAGE_ADD(&page, "%s %s;", type->members.items[j].type->name, type->members.items[j].name);
    for (uint32_t j = 0; type->spelling && j < type->spelling->enumerators.count; j++)
      PAGE_ADD(&page, "%s=%d,", type->spelling->enumerators.items[j].name,
               type->spelling->enumerators.items[j].value);
  }
  return acti_hash(page_text(&page), page.bytes.count, 0);
}
