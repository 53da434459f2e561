// actc's command line.
#pragma once
#include "driver/offload.h"
#include "driver/report.h"

// actc's exit status.
enum { STATUS_OK = 0, STATUS_ERROR = 1, STATUS_USAGE = 2 };

typedef enum {
  ACTION_LINK,
  ACTION_OBJECT,
  ACTION_EMIT_AST,
  ACTION_EMIT_IR,
  ACTION_EMIT_LLVM,
  ACTION_EMIT_PTX,
  ACTION_CHECK,
  ACTION_HELP,
  ACTION_PROGRAM_HELP,
  ACTION_VERSION,
} Action;

typedef struct {
  const char *flag;   // "-MD" or "-MMD", or NULL for no such file.
  const char *path;   // -MF
  const char *target; // -MT
  bool has_phony_rules;
} DepfileOptions;

typedef struct {
  bool is_wanted, has_python; // -shared, --python
  const char *name;
  const char *header, *python, *version_script; // The files to write, or NULL.
} LibraryOptions;

typedef struct {
  Action action;
  const char *source; // "-" is standard input. NULL if only objects are linked.
  const char *output; // "-" is standard output.
  int opt_level;
  bool has_opt_level; // It was given.
  bool has_debug_info, contract_fp, warnings_are_errors, verbose;
  const char *remarks; // The pass that -Rpass asks about: "" for all, NULL for none.
  Words include_dirs;
  Words link_words;  // C files, objects, -l, -L and -Wl, in their order.
  Words prefix_maps; // As "OLD=NEW".
  Color color;
  Archs archs;
  DepfileOptions depfile;
  LibraryOptions library;
  bool is_run;     // `actc run`, which has no output.
  Words arguments; // For the program that it runs.
} Options;

// Returns false once it has reported a usage error.
bool options_parse(Options *options, Arena *arena, int argc, char **argv);
// The text of --help.
const char *options_help(Arena *arena);
// "dir/fib.act" makes "fib".
const char *options_stem(Arena *arena, const Options *options);
// Of one of the link_words.
bool is_c_file(const char *word);
// Whether it is named as an object or a library is.
bool is_linker_input(const char *word);
