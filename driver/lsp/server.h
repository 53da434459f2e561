// The language server. It keeps nothing but the open documents: each request runs the front end
// afresh, in an arena that ends with it, so no answer is stale and memory does not grow.
#pragma once
#include "driver/lsp/document.h"
#include "driver/lsp/transport.h"

typedef struct {
  const char *(*check_pragma)(Arena *, const char *); // As in FrontendOptions.
  const char *library_dir;
  LIST(const char *) include_dirs;
  Transport transport;
  Document *documents;
  enum { SERVER_NEW, SERVER_RUNNING, SERVER_SHUT_DOWN } state;
  bool has_changes; // Since the diagnostics were last published.
  // What the editor has said that it can show.
  bool takes_markdown, takes_symbol_trees;
} Server;

// Serves until it is told to exit, or the input ends. True if it was shut down first.
bool server_run(Server *server);

// A request about one document.
typedef struct {
  Arena *arena;
  const Server *server;
  const Json *params;
  const Document *document;
  size_t offset;       // Of its position, if it has one.
  const char *failure; // If set, this is the answer.
} Request;

// ---- The answers, a file for each kind ----

void publish_diagnostics(Server *server);
// Takes back those of a document that is being closed.
void withdraw_diagnostics(Server *server, const Document *document);

Json *answer_hover(Request *request);
Json *answer_definition(Request *request);
Json *answer_references(Request *request);
Json *answer_highlights(Request *request);
Json *answer_completion(Request *request);
Json *answer_signatures(Request *request);
Json *answer_symbols(Request *request);
// Of the whole document, or of the `range` if there is one.
Json *answer_formatting(Request *request);
