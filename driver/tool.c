#include "driver/tool.h"

#include "driver/report.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

const char *environment_or(const char *name, const char *fallback) {
  const char *value = getenv(name);
  return value && *value ? value : fallback;
}

static bool is_program(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

const char *tool_find(Arena *arena, const char *name) {
  if (strchr(name, '/'))
    return is_program(name) ? name : NULL;
  for (const char *folder = environment_or("PATH", "/bin:/usr/bin");;) {
    const char *end = strchrnul(folder, ':');
    const char *path = end == folder
                           ? arena_printf(arena, "./%s", name)
                           : arena_printf(arena, "%.*s/%s", (int)(end - folder), folder, name);
    if (is_program(path))
      return path;
    if (!*end)
      return NULL;
    folder = end + 1;
  }
}

// ---- The folder ----

bool tools_open(Tools *tools, Arena *arena, bool verbose) {
  const char *parent = environment_or("TMPDIR", "/tmp");
  *tools =
      (Tools){arena, verbose, arena_printf(arena, "%s/actc-XXXXXX", parent), interrupts_hold()};
  if (mkdtemp(tools->folder))
    return true;
  report_error("cannot make a temporary folder in '%s': %s", parent, strerror(errno));
  interrupts_restore(&tools->child_mask);
  return false;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

bool tools_close(Tools *tools) {
  enum { OPEN_FOLDERS = 4 };
  bool is_removed = nftw(tools->folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0 ||
                    report_error("cannot remove '%s': %s", tools->folder, strerror(errno));
  interrupts_restore(&tools->child_mask);
  return is_removed;
}

const char *tools_path(const Tools *tools, const char *name) {
  return arena_printf(tools->arena, "%s/%s", tools->folder, name);
}

// ---- Commands ----

void command_add(Arena *arena, Command *command, ...) {
  va_list words;
  va_start(words, command);
  for (const char *word; (word = va_arg(words, const char *));)
    LIST_PUSH(arena, command->words, word);
  va_end(words);
}

// So that it can be pasted into a shell.
static void show_word(const char *word) {
  if (*word && !strpbrk(word, " \t\n!\"#$&'()*;<>?[\\]^`{|}~")) {
    fputs(word, stderr);
    return;
  }
  fputc('\'', stderr);
  for (; *word; word++)
    if (*word == '\'')
      fputs("'\\''", stderr);
    else
      fputc(*word, stderr);
  fputc('\'', stderr);
}

static void show(const Words *words) {
  for (uint32_t i = 0; i < words->count; i++) {
    show_word(words->items[i]);
    fputc(i + 1 < words->count ? ' ' : '\n', stderr);
  }
}

// These two return 0 or an errno.
static int spawn_with(const Tools *tools, const Command *command,
                      const posix_spawn_file_actions_t *actions, pid_t *child) {
  char **words = ARENA_ARRAY(tools->arena, char *, command->words.count + 1);
  memcpy(words, command->words.items, command->words.count * sizeof *words);
  posix_spawnattr_t attributes;
  int error = posix_spawnattr_init(&attributes);
  if (error)
    return error;
  error = posix_spawnattr_setsigmask(&attributes, &tools->child_mask);
  if (!error)
    error = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  if (!error)
    error = posix_spawnp(child, command->words.items[0], actions, &attributes, words, environ);
  posix_spawnattr_destroy(&attributes);
  return error;
}

static int spawn(const Tools *tools, const Command *command, pid_t *child) {
  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  if (error)
    return error;
  if (command->output)
    error = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, command->output,
                                             O_WRONLY | O_CREAT | O_TRUNC, FILE_DATA);
  if (!error && command->runs_in_folder)
    error = posix_spawn_file_actions_addchdir_np(&actions, tools->folder);
  if (!error)
    error = spawn_with(tools, command, &actions, child);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

bool tools_run(const Tools *tools, const Command *command) {
  const char *name = command->words.items[0];
  if (tools->verbose)
    show(&command->words);
  pid_t child;
  int status, error = spawn(tools, command, &child);
  if (error)
    return report_error("cannot run %s '%s': %s; %s", command->role, name, strerror(error),
                        command->advice);
  if (waitpid(child, &status, 0) < 0)
    return report_error("cannot wait for '%s': %s", name, strerror(errno));
  if (WIFSIGNALED(status))
    return report_error("%s failed: '%s' was stopped: %s", command->task, name,
                        strsignal(WTERMSIG(status)));
  return WEXITSTATUS(status) == 0 || command->ignores_status ||
         report_error("%s failed: '%s' ended with status %d", command->task, name,
                      WEXITSTATUS(status));
}
