#include "driver/lsp/analysis.h"

#include "frontend/source/unicode.h"

#include <string.h>

static FrontendBuffer buffer_of(Arena *arena, const Document *document) {
  return (FrontendBuffer){frontend_real_path(arena, document->path), document->text,
                          document->length, 0};
}

static Analysis parse_alone(Arena *arena, const Server *server, const Document *document,
                            Unit (*parse)(Diags *, const SourceFile *)) {
  Diags *diags = ARENA_NEW(arena, Diags);
  Sources *sources = diags->sources = ARENA_NEW(arena, Sources);
  sources->arena = arena;
  Analysis a = {arena,
                server,
                document,
                .result.diags = diags,
                .sources = sources,
                .real_paths = ARENA_NEW(arena, const char *),
                .latest = ARENA_NEW(arena, Column)};
  const char *error = NULL;
  SourceFile *file = source_add(sources, document->path, document->text, document->length, &error);
  if (!file) {
    diag_error(diags, (Span){0}, "%s", error);
    return a;
  }
  file->is_library = frontend_is_library(arena, document->path);
  LIST_PUSH(arena, a.result.units, parse(diags, file));
  a.unit = a.result.units.items;
  a.real_paths[0] = document->path;
  return a;
}

// The checker takes the library for granted, so it never sees a file of that as it is being typed.
Analysis analysis_run(Arena *arena, const Server *server, const Document *root,
                      const Document *document, FrontendGoal goal, const FrontendBuffer *draft) {
  if (frontend_is_library(arena, document->path))
    return parse_alone(arena, server, document, parse_file);
  LIST(FrontendBuffer) buffers = {0};
  LIST_PUSH(arena, buffers, draft ? *draft : buffer_of(arena, document));
  for (const Document *other = server->documents; other; other = other->next)
    if (!frontend_is_library(arena, other->path))
      LIST_PUSH(arena, buffers, buffer_of(arena, other));
  FrontendOptions options = {.goal = goal,
                             .library_dir = server->library_dir,
                             .include_dirs = server->include_dirs.items,
                             .include_count = server->include_dirs.count,
                             .check_pragma = server->check_pragma,
                             .is_quiet = true,
                             .buffers = buffers.items,
                             .buffer_count = buffers.count};
  Analysis a = {arena, server, document, .result = frontend_run(arena, root->path, &options)};
  a.sources = a.result.diags->sources;
  a.latest = ARENA_NEW(arena, Column);
  a.real_paths = ARENA_ARRAY(arena, const char *, a.result.units.count);
  for (uint32_t i = 0; i < a.result.units.count; i++)
    a.real_paths[i] = frontend_real_path(arena, a.result.units.items[i].file->path);
  a.unit = analysis_unit_of(&a, document);
  return a;
}

bool analysis_index(Analysis *a, const Request *request, const FrontendBuffer *draft) {
  *a = analysis_run(request->arena, request->server, request->document->root, request->document,
                    FRONTEND_INDEX, draft);
  return a->unit && a->result.index;
}

bool analysis_parse(Analysis *a, const Request *request) {
  *a = parse_alone(request->arena, request->server, request->document, parse_draft);
  return a->unit;
}

const Unit *analysis_unit_of(const Analysis *a, const Document *document) {
  const char *path = frontend_real_path(a->arena, document->path);
  for (uint32_t i = 0; i < a->result.units.count; i++)
    if (strcmp(a->real_paths[i], path) == 0)
      return &a->result.units.items[i];
  return NULL;
}

const Unit *analysis_unit_at(const Analysis *a, uint32_t position) {
  const SourceFile *file = source_file_at(a->sources, position);
  const Unit *unit = a->result.units.items;
  while (unit->file != file)
    unit++;
  return unit;
}

uint32_t unit_token_after(const Unit *unit, uint32_t position) {
  uint32_t low = 0;
  for (uint32_t high = unit->tokens.count - 1; low < high;) {
    uint32_t middle = (low + high) / 2;
    if (unit->tokens.items[middle].span.end <= position)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// ---- Places ----

uint32_t analysis_position(const Analysis *a, size_t offset) {
  const SourceFile *file = a->unit->file;
  size_t mark = file->encoding == ENCODING_UTF8_MARKED ? strlen(SOURCE_UTF8_MARK) : 0;
  offset = offset < mark ? 0 : offset - mark;
  return file->base + (offset < file->length ? (uint32_t)offset : file->length);
}

// The open document that the unit was read from, if any.
static const Document *document_of(const Analysis *a, const Unit *unit) {
  if (unit == a->unit)
    return a->document;
  const Document *document = a->server->documents;
  while (document && analysis_unit_of(a, document) != unit)
    document = document->next;
  return document;
}

static uint32_t count_units(const SourceFile *file, uint32_t from, uint32_t to) {
  uint32_t units = 0;
  for (uint32_t point = 0; from < to; units += unicode_utf16_units(point))
    from += unicode_decode(source_text_at(file, from), &point);
  return units;
}

// An editor counts a byte order mark only if it has sent one.
static Json *position_in(const Analysis *a, const Unit *unit, uint32_t position) {
  const SourceFile *file = unit->file;
  if (position > file->base + file->length)
    position = file->base + file->length;
  uint32_t line = source_line_at(file, position) - 1;
  Column *column = a->latest, start = {file->base + file->line_starts.items[line], 0};
  if (column->position < start.position || column->position > file->base + file->length ||
      source_line_at(file, column->position) != line + 1)
    *column = start;
  column->units += count_units(file, column->position, position);
  column->units -= count_units(file, position, column->position);
  column->position = position;
  bool has_mark = !line && file->encoding == ENCODING_UTF8_MARKED && document_of(a, unit);
  return JSON({"line", json_number(line)}, {"character", json_number(column->units + has_mark)});
}

Json *analysis_range(const Analysis *a, Span span) {
  const Unit *unit = analysis_unit_at(a, span.start);
  Json *start = position_in(a, unit, span.start);
  return JSON({"start", start},
              {"end", position_in(a, unit, span.end < span.start ? span.start : span.end)});
}

Json *analysis_location(const Analysis *a, Span span) {
  const Unit *unit = analysis_unit_at(a, span.start);
  const Document *document = document_of(a, unit);
  const char *path = a->real_paths[unit - a->result.units.items];
  return JSON({"uri", json_text(document ? document->uri : uri_of_path(a->arena, path))},
              {"range", analysis_range(a, span)});
}
