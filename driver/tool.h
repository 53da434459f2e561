// Runs other programs, such as the C compiler, with a temporary folder for their files. While the
// folder exists, Ctrl-C and its kin stop only those programs; they reach actc once it is gone. Each
// function reports its own errors and then returns false.
#pragma once
#include "driver/files.h"
#include "driver/options.h"

typedef struct {
  Arena *arena;
  bool verbose; // Each command is shown.
  char *folder;
  sigset_t child_mask;
} Tools;

typedef struct {
  const char *task;   // As in "linking failed".
  const char *role;   // As in "cannot run the linker".
  const char *advice; // For when it cannot be started.
  Words words;
  const char *output;  // A file for its standard output, or NULL.
  bool runs_in_folder; // So that the folder's name is in nothing that it makes.
  bool ignores_status;
} Command;

bool tools_open(Tools *tools, Arena *arena, bool verbose);
// Removes the folder.
bool tools_close(Tools *tools);
// The path of a file in the folder.
const char *tools_path(const Tools *tools, const char *name);
bool tools_run(const Tools *tools, const Command *command);

// Appends to a command's words, up to a NULL.
__attribute__((sentinel)) void command_add(Arena *arena, Command *command, ...);
// The program that a shell would run for this name, or NULL.
const char *tool_find(Arena *arena, const char *name);
// An empty variable counts as unset.
const char *environment_or(const char *name, const char *fallback);
