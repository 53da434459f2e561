// Reads a file, its imports and the library, and takes them through the stages of the front end.
#include "frontend/frontend.h"

#include "frontend/lower/lower.h"
#include "frontend/sema/index.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
  Arena *arena;
  const FrontendOptions *options;
  Sources sources;
  Diags diags;
  Table seen; // Files, by device and inode, so that each is read once under any name.
  DeclList decls;
  bool is_damaged;
  uint32_t cursor;
  FrontendResult result;
} Loader;

const char *frontend_real_path(Arena *arena, const char *path) {
  char real[PATH_MAX];
  if (realpath(path, real))
    return arena_printf(arena, "%s", real);
  if (realpath(arena_printf(arena, "%.*s.", (int)(basename(path) - path), path), real))
    return arena_printf(arena, "%s/%s", real[1] ? real : "", basename(path));
  return path;
}

static const FrontendBuffer *find_buffer(const Loader *l, const char *path) {
  const char *real = l->options->buffer_count ? frontend_real_path(l->arena, path) : NULL;
  for (uint32_t i = 0; real && i < l->options->buffer_count; i++)
    if (strcmp(l->options->buffers[i].path, real) == 0)
      return &l->options->buffers[i];
  return NULL;
}

// Like stat(). A buffer is a regular file on a device of its own.
static bool find_file(const Loader *l, const char *path, struct stat *status) {
  const FrontendBuffer *buffer = find_buffer(l, path);
  if (buffer)
    *status = (struct stat){.st_mode = S_IFREG, .st_dev = (dev_t)-2, .st_ino = (uintptr_t)buffer};
  return buffer || stat(path, status) == 0;
}

// Says whether the file has been seen before, and remembers it.
static bool is_repeated(Loader *l, const struct stat *status) {
  const void *device = (const void *)((uintptr_t)status->st_dev + 1);
  bool is_seen = table_get(&l->seen, device, status->st_ino);
  table_put(l->arena, &l->seen, device, status->st_ino, l);
  return is_seen;
}

// The library's files are named from PREFIX/lib, where rt/gdb.py has gdb look.
static const char *path_to_record(const Loader *l, const SourceFile *file) {
  if (file->is_library)
    return arena_printf(l->arena, "actc/lib/%s", basename(file->path));
  for (uint32_t i = l->options->prefix_map_count; i-- > 0;) {
    const char *map = l->options->prefix_maps[i];
    size_t length = strcspn(map, "=");
    if (strncmp(file->path, map, length) == 0)
      return arena_printf(l->arena, "%s%s", map + length + 1, file->path + length);
  }
  return file->path;
}

// `use` is the import that names it, if any does.
static SourceFile *read_file(Loader *l, const char *path, const char *text, Span use,
                             bool is_library) {
  const char *error = NULL;
  const FrontendBuffer *buffer = find_buffer(l, path);
  SourceFile *file = text     ? source_add(&l->sources, path, text, l->options->text_length, &error)
                     : buffer ? source_add(&l->sources, path, buffer->text, buffer->length, &error)
                              : source_read(&l->sources, path, &error);
  if (!file) {
    diag_error(&l->diags, use, "cannot read %s'%s': %s", is_library ? "the library's " : "", path,
               error);
    l->is_damaged = true;
    return NULL;
  }
  file->is_library = is_library;
  file->recorded_path = path_to_record(l, file);
  file->import = use;
  if (buffer && buffer->cursor)
    l->cursor = file->base + buffer->cursor - 1 - (uint32_t)(buffer->length - file->length);
  LIST_PUSH(l->arena, l->result.texts, file);
  if (!is_library && strcmp(path, "-") != 0)
    LIST_PUSH(l->arena, l->result.files, file->path);
  return file;
}

static void add_file(Loader *l, const SourceFile *file) {
  if (!file)
    return;
  bool is_draft = l->options->goal == FRONTEND_INDEX && !file->is_library;
  Unit unit = is_draft ? parse_draft(&l->diags, file) : parse_file(&l->diags, file);
  LIST_PUSH(l->arena, l->result.units, unit);
  l->is_damaged |= unit.is_damaged;
  for (uint32_t i = 0; i < unit.decls.count; i++)
    LIST_PUSH(l->arena, l->decls, unit.decls.items[i]);
}

// Looks beside the importing file, and then in each -I folder. NULL if it is in none.
static const char *find_import(Loader *l, Name name, struct stat *status) {
  const char *from = source_file_at(&l->sources, name.span.start)->path,
             *slash = strrchr(from, '/');
  bool is_absolute = name.text[0] == '/';
  int folder_length = slash && !is_absolute ? (int)(slash + 1 - from) : 0;
  const char *path = arena_printf(l->arena, "%.*s%s", folder_length, from, name.text);
  for (uint32_t i = 0; !find_file(l, path, status); i++) {
    if (is_absolute || i == l->options->include_count)
      return NULL;
    path = arena_printf(l->arena, "%s/%s", l->options->include_dirs[i], name.text);
  }
  return strcmp(path, "-") == 0 ? "./-" : path;
}

static void import(Loader *l, const Decl *decl) {
  struct stat status;
  const char *path = find_import(l, decl->name, &status);
  if (path && S_ISREG(status.st_mode)) {
    if (!is_repeated(l, &status))
      add_file(l, read_file(l, path, NULL, decl->name.span, decl->is_library));
    return;
  }
  l->is_damaged = true;
  if (path) {
    diag_error(&l->diags, decl->name.span, "cannot import '%s', which is not a regular file", path);
    return;
  }
  diag_error(&l->diags, decl->name.span, "cannot find '%s'", decl->name.text);
  diag_note(&l->diags, decl->name.span,
            "an import is looked for beside this file, and then in each -I folder");
}

// The list grows as imports are read.
static void follow_imports(Loader *l, uint32_t first) {
  for (uint32_t i = first; i < l->decls.count; i++)
    if (l->decls.items[i]->kind == DECL_IMPORT)
      import(l, l->decls.items[i]);
}

static void check_pragmas(Loader *l) {
  for (uint32_t i = 0; l->options->check_pragma && i < l->decls.count; i++) {
    const Decl *decl = l->decls.items[i];
    if (decl->kind != DECL_PRAGMA)
      continue;
    const char *setting = arena_printf(l->arena, "%s=%s", decl->name.text, decl->pragma_value);
    const char *problem = l->options->check_pragma(l->arena, setting);
    if (problem)
      diag_error(&l->diags, decl->span, "pragma '%s': %s", decl->name.text, problem);
  }
}

static void compile(Loader *l, const char *path, const SourceFile *file) {
  struct stat status;
  if (!l->options->text && find_file(l, path, &status))
    is_repeated(l, &status);
  add_file(l, file);
  follow_imports(l, 0);
  check_pragmas(l);
  uint32_t own_count = l->decls.count;
  l->seen = (Table){0};
  bool indexes = l->options->goal == FRONTEND_INDEX;
  l->is_damaged &= !indexes; // Then only the library must be whole.
  const char *prelude = arena_printf(l->arena, "%s/prelude.act", l->options->library_dir);
  add_file(l, read_file(l, prelude, NULL, (Span){0}, true));
  follow_imports(l, own_count);
  if (l->is_damaged)
    return;
  if (indexes) {
    l->result.index = ARENA_NEW(l->arena, Index);
    l->result.index->cursor = l->cursor;
    index_program(&l->diags, l->decls, l->result.index);
    return;
  }
  bool lowers = l->options->goal == FRONTEND_LOWER;
  const Program *program = check_program(&l->diags, l->decls, lowers, l->options->is_embedded);
  if (lowers && !l->diags.error_count)
    l->result.module = lower_program(&l->sources, program);
}

FrontendResult frontend_run(Arena *arena, const char *path, const FrontendOptions *options) {
  Loader *l = ARENA_NEW(arena, Loader);
  *l = (Loader){.arena = arena, .options = options, .sources = {.arena = arena}};
  l->diags = (Diags){.sources = &l->sources, .warnings_are_errors = options->warnings_are_errors};
  const SourceFile *file = read_file(l, path, options->text, (Span){0}, false);
  if (file && options->goal == FRONTEND_PARSE) {
    Unit unit = parse_file(&l->diags, file);
    l->result.ast = l->diags.error_count ? NULL : ast_print(&l->sources, &unit);
  } else if (file) {
    compile(l, path, file);
  }
  if (!options->is_quiet)
    diag_print(&l->diags, options->diagnostics ? options->diagnostics : stderr, options->use_color);
  l->result.ok = !l->diags.error_count;
  l->result.diags = &l->diags;
  return l->result;
}

bool frontend_is_library(Arena *arena, const char *path) {
  static const char opening[] = "// The library that every program sees.";
  const char *prelude = arena_printf(arena, "%.*sprelude.act", (int)(basename(path) - path), path);
  const char *error = NULL;
  struct stat status;
  if (stat(prelude, &status) != 0 || !S_ISREG(status.st_mode))
    return false;
  const SourceFile *file = source_read(&(Sources){.arena = arena}, prelude, &error);
  return file && strncmp(file->text, opening, strlen(opening)) == 0;
}
