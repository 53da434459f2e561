// Publishes what `actc -fsyntax-only` would say of each open document. A document that another one
// imports may use that one's names, so it is checked as part of the largest program that has it.
#include "driver/lsp/analysis.h"

#include <string.h>

enum { LSP_ERROR = 1, LSP_WARNING = 2 };

static Json *diagnostic_new(const Analysis *a, Span span, Severity severity, const char *text) {
  return JSON({"range", analysis_range(a, span)},
              {"severity", json_number(severity == SEVERITY_ERROR ? LSP_ERROR : LSP_WARNING)},
              {"source", json_text("actc")}, {"message", json_text(text)});
}

static Json *related_new(const Analysis *a, const Diagnostic *diagnostic) {
  return JSON({"location", analysis_location(a, diagnostic->span)},
              {"message", json_text(diagnostic->text)});
}

// A note at the same place joins the message.
static Json *convert(const Analysis *a, const Diagnostic *diagnostic) {
  const char *text = diagnostic->text;
  Json *related = json_list();
  for (uint32_t i = 0; i < diagnostic->notes.count; i++) {
    const Diagnostic *note = diagnostic->notes.items[i];
    if (note->span.start && note->span.start != diagnostic->span.start)
      json_push(related, related_new(a, note));
    else
      text = arena_printf(a->arena, "%s\nnote: %s", text, note->text);
  }
  Span start = {a->unit->file->base, a->unit->file->base};
  Json *result = diagnostic_new(a, diagnostic->span.start ? diagnostic->span : start,
                                diagnostic->severity, text);
  json_set(result, "relatedInformation", related);
  return result;
}

// The document's import that leads to the file. Nowhere, if none does.
static Span import_of(const Analysis *a, const SourceFile *file) {
  while (file->import.start && source_file_at(a->sources, file->import.start) != a->unit->file)
    file = source_file_at(a->sources, file->import.start);
  return file->import;
}

// The first error that each import brings is shown at that import.
static void add_imported(const Analysis *a, const Diagnostic *diagnostic, Table *shown,
                         Json *list) {
  const SourceFile *file = source_file_at(a->sources, diagnostic->span.start);
  Span import = import_of(a, file);
  if (diagnostic->severity != SEVERITY_ERROR || !import.start || table_get(shown, a, import.start))
    return;
  table_put(a->arena, shown, a, import.start, list);
  Json *result =
      diagnostic_new(a, import, SEVERITY_ERROR,
                     arena_printf(a->arena, "%s:%u: %s", basename(file->path),
                                  source_line_at(file, diagnostic->span.start), diagnostic->text));
  json_set(result, "relatedInformation", json_push(json_list(), related_new(a, diagnostic)));
  json_push(list, result);
}

static Json *diagnostics_of(const Analysis *a) {
  Json *list = json_list();
  const Diags *diags = a->result.diags;
  if (!a->unit) {
    Json *start = JSON({"line", json_number(0)}, {"character", json_number(0)});
    Json *range = JSON({"start", start}, {"end", json_object_get(start)});
    const char *text = diags->list.count ? diags->list.items[0]->text : "the file cannot be read";
    return json_push(list, JSON({"range", range}, {"message", json_text(text)}));
  }
  Table shown = {0};
  for (uint32_t i = 0; i < diags->list.count; i++) {
    const Diagnostic *diagnostic = diags->list.items[i];
    if (!diagnostic->span.start || analysis_unit_at(a, diagnostic->span.start) == a->unit)
      json_push(list, convert(a, diagnostic));
    else
      add_imported(a, diagnostic, &shown, list);
  }
  return list;
}

static void send_list(Server *server, const Document *document, Json *list) {
  Json *params = JSON({"uri", json_text(document->uri)}, {"diagnostics", list});
  if (json_object_is_type(document->version, json_type_int))
    json_set(params, "version", json_object_get(document->version));
  transport_send(&server->transport, JSON({"method", json_text("textDocument/publishDiagnostics")},
                                          {"params", params}));
}

// Checks the document as a program of its own, and claims those that it has more files than.
static Json *check_alone(Server *server, const Document *document, uint32_t *sizes) {
  Arena arena = {0};
  Analysis a = analysis_run(&arena, server, document, document, FRONTEND_CHECK, NULL);
  uint32_t size = a.result.files.count;
  for (Document *other = server->documents; other; other = other->next, sizes++) {
    const Unit *unit = analysis_unit_of(&a, other);
    if (unit && !unit->file->is_library && size + (other == document) > *sizes) {
      other->root = document;
      *sizes = size;
    }
  }
  Json *list = diagnostics_of(&a);
  arena_drop(&arena);
  return list;
}

static Json *check_with_root(const Server *server, const Document *document) {
  Arena arena = {0};
  Analysis a = analysis_run(&arena, server, document->root, document, FRONTEND_CHECK, NULL);
  Json *list = diagnostics_of(&a);
  arena_drop(&arena);
  return list;
}

// Takes the list.
static void publish(Server *server, Document *document, Json *list) {
  if (!json_object_equal(list, document->diagnostics))
    send_list(server, document, json_object_get(list));
  json_object_put(document->diagnostics);
  document->diagnostics = list;
}

void publish_diagnostics(Server *server) {
  if (!server->has_changes)
    return;
  server->has_changes = false;
  Arena arena = {0};
  LIST(uint32_t) sizes = {0};
  for (Document *document = server->documents; document; document = document->next) {
    document->root = document;
    LIST_PUSH(&arena, sizes, 0);
  }
  Json *alone = json_list();
  for (const Document *document = server->documents; document; document = document->next)
    json_push(alone, check_alone(server, document, sizes.items));
  size_t i = 0;
  for (Document *document = server->documents; document; document = document->next, i++)
    publish(server, document,
            document->root == document ? json_object_get(json_object_array_get_idx(alone, i))
                                       : check_with_root(server, document));
  json_object_put(alone);
  arena_drop(&arena);
}

void withdraw_diagnostics(Server *server, const Document *document) {
  send_list(server, document, json_list());
}
