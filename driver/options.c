#include "driver/options.h"

#include "driver/library/library.h"

#include <string.h>
#include <sys/stat.h>

typedef enum {
  FORM_PLAIN,    // -v, or --help, which may have one dash too.
  FORM_JOINED,   // -O2
  FORM_EITHER,   // -Idir or -I dir
  FORM_LONG,     // --name=x or --name x
  FORM_OPTIONAL, // -Rpass or -Rpass=inline
} Form;

// X(id, spelling, form, value, help)
#define FLAGS(X)                                                                                   \
  X(OUTPUT, "-o", FORM_EITHER, " FILE", "write to FILE; - is standard output")                     \
  X(OBJECT, "-c", FORM_PLAIN, "", "write an object file, for actc to link later")                  \
  X(SHARED, "-shared", FORM_PLAIN, "", "write a shared library and its C header")                  \
  X(NAME, "--name", FORM_LONG, "=NAME", "start the library's C names with NAME")                   \
  X(HEADER, "--header", FORM_LONG, "=FILE", "write the library's header to FILE")                  \
  X(PYTHON, "--python", FORM_PLAIN, "", "also write a Python module for the library")              \
  X(OPTIMISE, "-O", FORM_JOINED, "0..3", "the optimisation level; -O2 is the default")             \
  X(DEBUG, "-g", FORM_PLAIN, "", "add what gdb needs, and line numbers to the PTX")                \
  X(CONTRACT, "-ffp-contract=", FORM_JOINED, "off|fast", "fast may fuse a * b + c into an FMA")    \
  X(OFFLOAD, "--offload-arch", FORM_LONG, "=ARCH", "add machine code for that kind of GPU")        \
  X(INCLUDE, "-I", FORM_EITHER, " DIR", "search DIR for imports and C headers")                    \
  X(LIBRARY, "-l", FORM_EITHER, " NAME", "link a C library")                                       \
  X(LIBRARY_DIR, "-L", FORM_EITHER, " DIR", "search DIR for C libraries")                          \
  X(LINKER, "-Wl,", FORM_JOINED, "OPTION", "pass OPTION to the linker")                            \
  X(DEPFILE, "-MD", FORM_PLAIN, "", "also write the output's inputs, as a rule for Make")          \
  X(OWN_DEPFILE, "-MMD", FORM_PLAIN, "", "like -MD, without the system's C headers")               \
  X(DEPFILE_PATH, "-MF", FORM_EITHER, " FILE", "write that rule to FILE")                          \
  X(DEPFILE_TARGET, "-MT", FORM_EITHER, " NAME", "make NAME that rule's target")                   \
  X(DEPFILE_PHONY, "-MP", FORM_PLAIN, "", "add an empty rule for each import and header")          \
  X(PREFIX_MAP, "-ffile-prefix-map=", FORM_JOINED, "OLD=NEW",                                      \
    "record paths that start with OLD under NEW")                                                  \
  X(COLOR, "-fdiagnostics-color=", FORM_JOINED, "auto|always|never",                               \
    "auto colours only on a terminal")                                                             \
  X(WERROR, "-Werror", FORM_PLAIN, "", "treat warnings as errors")                                 \
  X(REMARKS, "-Rpass", FORM_OPTIONAL, "[=PASS]", "report what the passes, or one of them, did")    \
  X(VERBOSE, "-v", FORM_PLAIN, "", "show each stage's time and each command that is run")          \
  X(CHECK, "-fsyntax-only", FORM_PLAIN, "", "check the source and write nothing")                  \
  X(EMIT_AST, "--emit-ast", FORM_PLAIN, "", "write the syntax tree")                               \
  X(EMIT_IR, "--emit-ir", FORM_PLAIN, "", "write the typed IR, after its passes")                  \
  X(EMIT_LLVM, "--emit-llvm", FORM_PLAIN, "", "write the LLVM IR of the GPU and CPU modules")      \
  X(EMIT_PTX, "--emit-ptx", FORM_PLAIN, "", "write the PTX that the program would hold")           \
  X(HELP, "--help", FORM_PLAIN, "", "print this text")                                             \
  X(PROGRAM_HELP, "--act-help", FORM_PLAIN, "", "list the options of a compiled program")          \
  X(VERSION, "--version", FORM_PLAIN, "", "print the versions of actc and LLVM")

typedef enum {
#define X(id, spelling, form, value, help) FLAG_##id,
  FLAGS(X)
#undef X
      FLAG_COUNT
} FlagId;

typedef struct {
  const char *spelling;
  Form form;
  const char *value, *help;
} Flag;

static const Flag FLAG_TABLE[] = {
#define X(id, spelling, form, value, help) {spelling, form, value, help},
    FLAGS(X)
#undef X
};

typedef struct {
  Options *options;
  Arena *arena;
  const char *action_word; // The flag that chose the action, if any did.
} Parser;

const char *options_help(Arena *arena) {
  const char *text = "usage: actc [OPTION]... FILE.act [FILE.c | FILE.o | FILE.a | FILE.so]...\n"
                     "       actc run [OPTION]... FILE.act [ARGUMENT]...\n"
                     "       actc fmt [--check] [FILE | FOLDER]...\n"
                     "       actc lsp [-I DIR]... [--stdio]\n"
                     "       actc log FILE [--snapshot=K | --slices]\n\n"
                     "Compiles an ActGPU program into one executable for the GPU and the CPU.\n"
                     "`actc run` compiles a program, unless its cache has it, and runs it.\n"
                     "`actc fmt` lays source files out in the one style.\n"
                     "`actc lsp` serves an editor by the Language Server Protocol.\n"
                     "`actc log` lists a log or a checkpoint that a program wrote.\n\n";
  enum { HELP_COLUMN = 26 };
  for (const Flag *flag = FLAG_TABLE; flag < FLAG_TABLE + FLAG_COUNT; flag++) {
    const char *usage = arena_printf(arena, "  %s%s", flag->spelling, flag->value);
    if (strlen(usage) + 2 > HELP_COLUMN)
      usage = arena_printf(arena, "%s\n%*s", usage, HELP_COLUMN, "");
    text = arena_printf(arena, "%s%-*s%s\n", text, HELP_COLUMN, usage, flag->help);
  }
  return arena_printf(arena,
                      "%s\nWithout -o, the program is named after FILE, and text goes to standard "
                      "output.\nAn ARCH is one of these, or a list with commas between:\n%s.\n",
                      text, offload_names(arena));
}

// Returns what follows the flag in `word`, or NULL if `word` is not that flag.
static const char *flag_match(const Flag *flag, const char *word) {
  const char *spelling = flag->spelling + (flag->spelling[1] == '-' && word[1] != '-');
  if (strncmp(word, spelling, strlen(spelling)) != 0)
    return NULL;
  const char *rest = word + strlen(spelling);
  if ((flag->form == FORM_OPTIONAL || flag->form == FORM_LONG) && *rest == '=')
    return rest + 1;
  return !*rest || flag->form == FORM_JOINED || flag->form == FORM_EITHER ? rest : NULL;
}

static bool choose_action(Parser *p, Action action, const char *word) {
  if (p->options->action >= ACTION_HELP)
    return true;
  if (p->action_word && p->options->action != action && action < ACTION_HELP)
    return report_error("'%s' and '%s' cannot be combined", p->action_word, word);
  p->options->action = action;
  p->action_word = word;
  return true;
}

static bool choose_color(Options *options, const char *word, const char *value) {
  static const char *const names[] = {
      [COLOR_AUTO] = "auto", [COLOR_ALWAYS] = "always", [COLOR_NEVER] = "never"};
  for (options->color = COLOR_AUTO; options->color <= COLOR_NEVER; options->color++)
    if (strcmp(value, names[options->color]) == 0) {
      report_set_color(options->color);
      return true;
    }
  return report_error("'%s': expected 'auto', 'always' or 'never'", word);
}

static bool apply_flag(Parser *p, FlagId id, const char *word, const char *value) {
  Options *options = p->options;
  switch (id) {
  case FLAG_OUTPUT:
    if (options->output)
      return report_error("more than one output: '%s' and '%s'", options->output, value);
    options->output = value;
    return true;
  case FLAG_OPTIMISE:
    options->opt_level = value[0] - '0';
    options->has_opt_level = true;
    return (value[0] >= '0' && value[0] <= '3' && !value[1]) ||
           report_error("'%s' is not a level: use -O0, -O1, -O2 or -O3", word);
  case FLAG_CONTRACT:
    options->contract_fp = strcmp(value, "fast") == 0;
    return options->contract_fp || strcmp(value, "off") == 0 ||
           report_error("'%s': expected 'off' or 'fast'", word);
  case FLAG_INCLUDE: LIST_PUSH(p->arena, options->include_dirs, value); return true;
  case FLAG_LINKER:
  case FLAG_LIBRARY:
  case FLAG_LIBRARY_DIR:
    LIST_PUSH(p->arena, options->link_words,
              arena_printf(p->arena, "%s%s", FLAG_TABLE[id].spelling, value));
    return true;
  case FLAG_OFFLOAD: return offload_parse(p->arena, value, &options->archs);
  case FLAG_DEPFILE:
  case FLAG_OWN_DEPFILE: options->depfile.flag = FLAG_TABLE[id].spelling; return true;
  case FLAG_DEPFILE_PATH: options->depfile.path = value; return true;
  case FLAG_DEPFILE_TARGET: options->depfile.target = value; return true;
  case FLAG_DEPFILE_PHONY: options->depfile.has_phony_rules = true; return true;
  case FLAG_PREFIX_MAP:
    LIST_PUSH(p->arena, options->prefix_maps, value);
    return strchr(value, '=') || report_error("'%s': expected OLD=NEW", word);
  case FLAG_COLOR: return choose_color(options, word, value);
  case FLAG_SHARED: options->library.is_wanted = true; return true;
  case FLAG_NAME: options->library.name = value; return true;
  case FLAG_HEADER:
    options->library.header = value;
    return *value || report_error("'%s' needs a file's name", word);
  case FLAG_PYTHON: options->library.has_python = true; return true;
  case FLAG_WERROR: options->warnings_are_errors = true; return true;
  case FLAG_REMARKS: options->remarks = value; return true;
  case FLAG_DEBUG: options->has_debug_info = true; return true;
  case FLAG_VERBOSE: options->verbose = true; return true;
  case FLAG_OBJECT: return choose_action(p, ACTION_OBJECT, word);
  case FLAG_CHECK: return choose_action(p, ACTION_CHECK, word);
  case FLAG_EMIT_AST: return choose_action(p, ACTION_EMIT_AST, word);
  case FLAG_EMIT_IR: return choose_action(p, ACTION_EMIT_IR, word);
  case FLAG_EMIT_LLVM: return choose_action(p, ACTION_EMIT_LLVM, word);
  case FLAG_EMIT_PTX: return choose_action(p, ACTION_EMIT_PTX, word);
  case FLAG_HELP: return choose_action(p, ACTION_HELP, word);
  case FLAG_PROGRAM_HELP: return choose_action(p, ACTION_PROGRAM_HELP, word);
  default: return choose_action(p, ACTION_VERSION, word);
  }
}

// The longest match wins: -offload-arch is not -o. Returns FLAG_COUNT if there is none.
static FlagId find_flag(const char *word) {
  FlagId best = FLAG_COUNT;
  for (FlagId id = 0; id < FLAG_COUNT; id++)
    if (flag_match(&FLAG_TABLE[id], word) &&
        (best == FLAG_COUNT || strlen(FLAG_TABLE[id].spelling) > strlen(FLAG_TABLE[best].spelling)))
      best = id;
  return best;
}

// Moves `*next` past the flag's value, if that is a word of its own.
static bool parse_known_flag(Parser *p, FlagId id, const char *word, char ***next) {
  const Flag *flag = &FLAG_TABLE[id];
  const char *value = flag_match(flag, word);
  if (flag->form == FORM_EITHER ? !*value : flag->form == FORM_LONG && !strchr(word, '=')) {
    value = *(*next)++;
    if (!value || !*value)
      return report_error("'%s' needs a value, as in %s%s", word, word, flag->value);
  }
  return apply_flag(p, id, word, value);
}

static bool parse_flag(Parser *p, const char *word, char ***next) {
  FlagId id = find_flag(word);
  if (id != FLAG_COUNT)
    return parse_known_flag(p, id, word, next);
  if (!has_prefix(word, "--act-"))
    return report_error("unknown option '%s'; actc --help lists them", word);
  LIST_PUSH(p->arena, p->options->arguments, word);
  return p->options->is_run ||
         report_error("'%s' is an option of the compiled program, not of actc", word);
}

bool is_c_file(const char *word) { return word[0] != '-' && has_suffix(word, ".c"); }

static bool could_be_source(const char *word) {
  struct stat status;
  return has_suffix(word, ".act") || strcmp(word, "-") == 0 ||
         (stat(word, &status) == 0 && !S_ISDIR(status.st_mode));
}

static bool refuse_second_source(const char *first, const char *second) {
  if (!could_be_source(first))
    return report_error("'%s' is neither a file nor a subcommand; actc --help lists those", first);
  if (!could_be_source(second))
    return report_error("'%s' is not a file; to give it to the program, use 'actc run %s %s'",
                        second, first, second);
  return report_error("more than one source file: '%s' and '%s'; one can import the other", first,
                      second);
}

// "libz.so", or "libz.so.1.2".
static bool is_shared_library(const char *word) {
  for (const char *at = word; (at = strstr(at, ".so"));) {
    at += strlen(".so");
    if (!*at || (*at == '.' && !at[strspn(at, ".0123456789")]))
      return true;
  }
  return false;
}

bool is_linker_input(const char *word) {
  return has_suffix(word, ".o") || has_suffix(word, ".a") || is_shared_library(word);
}

static bool parse_file(Parser *p, const char *word) {
  if (is_c_file(word) || is_linker_input(word)) {
    LIST_PUSH(p->arena, p->options->link_words, word);
    return true;
  }
  if (p->options->source)
    return refuse_second_source(p->options->source, word);
  p->options->source = word;
  return true;
}

// ---- Defaults, and what does not go together ----

static const char *source_name_of(const Options *options) {
  return options->source ? basename(options->source) : "";
}

const char *options_stem(Arena *arena, const Options *options) {
  const char *name = source_name_of(options);
  if (!has_suffix(name, ".act") || strcmp(name, ".act") == 0)
    return "a.out";
  return arena_strndup(arena, name, strlen(name) - strlen(".act"));
}

static const char *with_extension(Arena *arena, const char *path, const char *extension) {
  const char *name = basename(path), *dot = strrchr(name, '.');
  size_t length = dot && dot != name ? (size_t)(dot - path) : strlen(path);
  return arena_printf(arena, "%.*s%s", (int)length, path, extension);
}

static const char *first_file(const Words *link_words) {
  for (uint32_t i = 0; i < link_words->count; i++)
    if (link_words->items[i][0] != '-')
      return link_words->items[i];
  return NULL;
}

static bool complete_output(Options *options, Arena *arena) {
  bool is_binary = options->action == ACTION_LINK || options->action == ACTION_OBJECT;
  if (options->output)
    return !is_binary || strcmp(options->output, "-") != 0 ||
           report_error("a program cannot be written to standard output");
  if (options->action == ACTION_OBJECT)
    options->output = with_extension(arena, source_name_of(options), ".o");
  else
    options->output = is_binary ? options_stem(arena, options) : "-";
  return true;
}

static bool complete_depfile(Options *options, Arena *arena) {
  DepfileOptions *depfile = &options->depfile;
  if (!depfile->flag)
    return !(depfile->path || depfile->target || depfile->has_phony_rules) ||
           report_error("-MF, -MT and -MP need -MD or -MMD");
  bool has_file = strcmp(options->output, "-") != 0 && !has_prefix(options->output, "/dev/");
  if (!depfile->path)
    depfile->path =
        with_extension(arena, has_file ? options->output : source_name_of(options), ".d");
  return (strcmp(depfile->path, options->output) != 0 || options->action == ACTION_CHECK) ||
         report_error("'%s' cannot be both the output and the file of -MD", options->output);
}

static bool complete_run(Parser *p) {
  Options *options = p->options;
  const char *unfit = options->output ? "-o" : p->action_word;
  if (options->depfile.flag)
    unfit = options->depfile.flag;
  if (unfit)
    return report_error("'%s' cannot be combined with 'run'", unfit);
  return complete_depfile(options, p->arena);
}

static bool complete(Parser *p) {
  Options *options = p->options;
  const char *file = first_file(&options->link_words);
  if (options->verbose && !options->source && !file && !options->is_run && !p->action_word)
    options->action = ACTION_VERSION;
  if (options->action >= ACTION_HELP)
    return true;
  if (options->action == ACTION_OBJECT && file)
    return report_error("-c compiles only an ActGPU file; name '%s' when linking", file);
  if (!options->source && (!file || options->action != ACTION_LINK || options->is_run))
    return report_error("no source file; actc --help shows the usage");
  if (!library_complete_options(p->arena, options))
    return false;
  if (options->is_run)
    return complete_run(p);
  return complete_output(options, p->arena) && complete_depfile(options, p->arena);
}

bool options_parse(Options *options, Arena *arena, int argc, char **argv) {
  *options = (Options){.opt_level = 2, .is_run = argc > 1 && strcmp(argv[1], "run") == 0};
  Parser parser = {.options = options, .arena = arena};
  for (char **next = argv + (argc > 0) + options->is_run; *next;) {
    const char *word = *next++;
    if (options->is_run && options->source)
      LIST_PUSH(arena, options->arguments, word);
    else if (!(word[0] == '-' && word[1] ? parse_flag(&parser, word, &next)
                                         : parse_file(&parser, word)))
      return false;
  }
  return complete(&parser);
}
