#include "driver/run/key.h"

#include "driver/tool.h"
#include "rt/replay/format.h"

#include <string.h>
#include <sys/stat.h>

// With its NUL, so that NULL and "" differ.
static uint64_t add_text(uint64_t hash, const char *text) {
  return acti_hash(text ? text : "", text ? strlen(text) + 1 : 0, hash);
}

static uint64_t add_number(uint64_t hash, uint64_t number) {
  return acti_hash(&number, sizeof number, hash);
}

static uint64_t add_words(uint64_t hash, const Words *words) {
  for (uint32_t i = 0; i < words->count; i++)
    hash = add_text(hash, words->items[i]);
  return add_number(hash, words->count);
}

uint64_t key_add_file(uint64_t hash, const char *path) {
  struct stat status;
  hash = add_text(hash, path);
  if (!path || stat(path, &status) != 0)
    return hash;
  const int64_t stamp[] = {(int64_t)status.st_ino, status.st_size,        status.st_mtim.tv_sec,
                           status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
  return acti_hash(stamp, sizeof stamp, hash);
}

static uint64_t add_options(uint64_t hash, const Options *options) {
  const int flags[] = {options->opt_level, options->has_opt_level && options->has_debug_info,
                       options->has_debug_info, options->contract_fp, options->warnings_are_errors};
  hash = acti_hash(flags, sizeof flags, hash);
  for (uint32_t i = 0; i < options->archs.count; i++)
    hash = add_number(hash, options->archs.items[i]);
  return add_words(add_words(hash, &options->link_words), &options->prefix_maps);
}

// The very texts that would be compiled, so a file that changes meanwhile does no harm.
static uint64_t add_sources(uint64_t hash, const FrontendResult *source) {
  for (uint32_t i = 0; i < source->texts.count; i++) {
    const SourceFile *file = source->texts.items[i];
    hash = acti_hash(file->text, file->length, add_text(hash, file->recorded_path));
  }
  return hash;
}

static uint64_t add_tools(uint64_t hash, const Job *job) {
  static const char *const parts[] = {"cpu.bc", "gpu.bc", "math-cpu.bc", "math-gpu.bc",
                                      "kernels.ptx"};
  static const char *const variables[] = {"COMPILER_PATH", "GCC_EXEC_PREFIX", "LIBRARY_PATH",
                                          "LD_RUN_PATH"};
  Arena *arena = job->arena;
  hash = key_add_file(hash, "/proc/self/exe");
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    hash = key_add_file(hash, arena_printf(arena, "%s/%s", job->runtime_dir, parts[i]));
  for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
    hash = add_text(hash, environment_or(variables[i], NULL));
  hash = key_add_file(hash, tool_find(arena, link_c_compiler()));
  return job->options->archs.count ? key_add_file(hash, offload_find_ptxas(arena)) : hash;
}

// ---- What is linked ----

static Words library_folders(Arena *arena, const Words *link_words) {
  Words folders = {0};
  for (uint32_t i = 0; i < link_words->count; i++)
    if (has_prefix(link_words->items[i], "-L"))
      LIST_PUSH(arena, folders, link_words->items[i] + strlen("-L"));
  char *rest = arena_printf(arena, "%s", environment_or("LIBRARY_PATH", ""));
  for (const char *folder; (folder = strsep(&rest, ":"));)
    if (*folder)
      LIST_PUSH(arena, folders, folder);
  return folders;
}

// A new library can hide the one that the linker read last time.
static uint64_t add_library(uint64_t hash, Arena *arena, const Words *folders, const char *name) {
  for (uint32_t i = 0; i < folders->count; i++) {
    const char *folder = folders->items[i];
    if (name[0] == ':') {
      hash = key_add_file(hash, arena_printf(arena, "%s/%s", folder, name + 1));
      continue;
    }
    hash = key_add_file(hash, arena_printf(arena, "%s/lib%s.so", folder, name));
    hash = key_add_file(hash, arena_printf(arena, "%s/lib%s.a", folder, name));
  }
  return hash;
}

// The preprocessor knows best which headers a file has today. It cannot see what the assembler
// includes.
static bool add_c_file(const Job *job, const char *file, Key *key) {
  Bytes text;
  if (!link_preprocess(job->arena, job->options, file, &text))
    return false;
  key->hash = acti_hash(text.bytes, text.length, key->hash);
  if (strstr(text.bytes, ".incbin") || strstr(text.bytes, ".include "))
    key->is_complete = false;
  return true;
}

// The linker's trace shows objects and libraries, but no file of options, script or search path.
static bool are_linker_options_traced(Arena *arena, const char *options) {
  static const char plain[] = " --as-needed --no-as-needed --whole-archive --no-whole-archive"
                              " --start-group --end-group -Bstatic -Bdynamic ";
  char *rest = arena_printf(arena, "%s", options);
  for (const char *option; (option = strsep(&rest, ","));) {
    bool is_input = option[0] != '-' && option[0] != '@' && is_linker_input(option);
    if (strcmp(option, "-rpath") == 0)
      strsep(&rest, ",");
    else if (!is_input && !has_prefix(option, "-rpath=") &&
             !strstr(plain, arena_printf(arena, " %s ", option)))
      return false;
  }
  return true;
}

bool key_make(const Job *job, Key *key) {
  const Words *words = &job->options->link_words;
  Words folders = library_folders(job->arena, words);
  *key = (Key){add_tools(add_sources(add_options(0, job->options), &job->source), job), true};
  for (uint32_t i = 0; i < words->count; i++) {
    const char *word = words->items[i];
    if (is_c_file(word)) {
      if (!add_c_file(job, word, key))
        return false;
    } else if (has_prefix(word, "-l")) {
      key->hash = add_library(key->hash, job->arena, &folders, word + strlen("-l"));
    } else if (has_prefix(word, "-Wl,")) {
      key->is_complete &= are_linker_options_traced(job->arena, word + strlen("-Wl,"));
    } else if (word[0] != '-') {
      key->hash = key_add_file(key->hash, word);
    }
  }
  return true;
}
