// The front end's one entry point: a source file in, diagnostics and the typed IR out.
#pragma once
#include "frontend/ir/ir.h"
#include "frontend/source/diag.h"

#include <stdio.h>

typedef enum {
  FRONTEND_LOWER, // Everything: the result has a module, which no pass has seen yet.
  FRONTEND_CHECK, // Diagnostics only. The program needs no Host.
  FRONTEND_PARSE, // The result has the file's syntax tree as text. Imports are not followed.
  FRONTEND_INDEX, // The result has an index, whatever the errors. Its diagnostics are of no use.
} FrontendGoal;

// A file that an editor holds, saved or not.
typedef struct {
  const char *path; // From frontend_real_path().
  const char *text;
  size_t length;
  uint32_t cursor; // FRONTEND_INDEX: if not 0, the offset after a byte of the name to complete.
} FrontendBuffer;

typedef struct {
  FrontendGoal goal;
  const char *library_dir;         // Holds the files of rt/lib, prelude.act among them.
  const char *const *include_dirs; // Searched for an import after the importing file's directory.
  uint32_t include_count;
  const char *const
      *prefix_maps; // As "OLD=NEW", for the paths that a program records. The last wins.
  uint32_t prefix_map_count;
  bool is_embedded; // For a shared library: the Host needs no `main`, and C sends its messages.
  // Returns what is wrong with a pragma, given as "heap=2G", or NULL. Without it, all pass.
  const char *(*check_pragma)(Arena *arena, const char *setting);
  bool warnings_are_errors;
  bool use_color;
  FILE *diagnostics; // NULL for standard error.
  bool is_quiet;     // They are only in the result.
  // If not NULL, the contents of the file, which is then not read.
  const char *text;
  size_t text_length;
  // These stand in for files, imports too. Of two with one path, the first counts.
  const FrontendBuffer *buffers;
  uint32_t buffer_count;
} FrontendOptions;

// Everything is in the caller's arena.
typedef struct {
  bool ok;                        // No error was reported.
  IrModule *module;               // FRONTEND_LOWER, if ok.
  const char *ast;                // FRONTEND_PARSE, if ok.
  LIST(const char *) files;       // The file and its imports, without the library's.
  LIST(const SourceFile *) texts; // All that were read, in that order.
  LIST(struct Unit) units;        // Likewise, unless the goal is FRONTEND_PARSE.
  const Diags *diags;
  struct Index *index; // FRONTEND_INDEX, if the library could be read.
} FrontendResult;

// The path "-" is standard input.
FrontendResult frontend_run(Arena *arena, const char *path, const FrontendOptions *options);
// One name for a file under all its names, even if it does not exist.
const char *frontend_real_path(Arena *arena, const char *path);
// Whether the file lies in a copy of the library, whose source may do what a program's cannot.
bool frontend_is_library(Arena *arena, const char *path);
