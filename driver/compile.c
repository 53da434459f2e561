#include "driver/compile.h"

#include "codegen/codegen.h"
#include "driver/depfile.h"
#include "driver/home.h"
#include "driver/library/library.h"
#include "driver/object.h"
#include "driver/pragma.h"
#include "frontend/ir/print.h"
#include "frontend/passes/passes.h"
#include "rt/replay/format.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef NDEBUG
enum { HAS_ASSERTIONS = false };
#else
enum { HAS_ASSERTIONS = true };
#endif

// ---- The stages ----

static bool run_frontend(Job *job) {
  const Options *options = job->options;
  FrontendOptions frontend = {
      .goal = FRONTEND_LOWER,
      .library_dir = arena_printf(job->arena, "%s/lib", job->runtime_dir),
      .include_dirs = options->include_dirs.items,
      .include_count = options->include_dirs.count,
      .is_embedded = options->library.is_wanted,
      .check_pragma = pragma_check,
      .warnings_are_errors = options->warnings_are_errors,
      .use_color = report_has_color(),
      .prefix_maps = options->prefix_maps.items,
      .prefix_map_count = options->prefix_maps.count,
  };
  if (options->action == ACTION_EMIT_AST)
    frontend.goal = FRONTEND_PARSE;
  else if (options->action == ACTION_CHECK)
    frontend.goal = FRONTEND_CHECK;
  job->source = frontend_run(job->arena, options->source, &frontend);
  if (job->source.ast)
    job->result = (Bytes){job->source.ast, strlen(job->source.ast)};
  return job->source.ok;
}

static bool report_bug(const char *text) {
  return report_error("a bug in actc stopped the compilation: %s", text);
}

static void print_remark(void *context, const IrSite *site, const char *pass, const char *text) {
  const char *wanted = ((const Job *)context)->options->remarks;
  if (!*wanted || strcmp(wanted, pass) == 0)
    fprintf(stderr, "%s:%u: remark: %s [-Rpass=%s]\n", site->file, site->line, text, pass);
}

static bool run_passes(Job *job) {
  PassOptions passes = {
      .opt_level = job->options->opt_level,
      .verify_each = HAS_ASSERTIONS,
      .remark = job->options->remarks ? print_remark : NULL,
      .context = job,
  };
  const char *bug = passes_run(job->source.module, &passes);
  return !bug || report_bug(bug);
}

static bool print_ir(Job *job) {
  char *text = NULL;
  size_t length = 0;
  FILE *stream = open_memstream(&text, &length);
  bool printed = stream;
  if (stream) {
    ir_print_module(stream, job->source.module);
    printed = !ferror(stream);
    printed &= fclose(stream) == 0;
  }
  if (printed)
    job->result = (Bytes){arena_strndup(job->arena, text, length), length};
  free(text);
  return printed || report_error("out of memory while printing the IR");
}

// A log is good for any build of the same text, wherever that lies, if it computes in the same way.
static void identify(const Job *job, CodegenOptions *codegen) {
  codegen->compiler = acti_hash(ACTC_VERSION, strlen(ACTC_VERSION),
                                ((uint64_t)codegen->opt_level * 2) + codegen->contract_fp);
  // Each major version of LLVM has a libclc of its own, whose last bits may differ.
  const char *llvm = codegen_llvm_version();
  if (!has_prefix(llvm, "19."))
    codegen->compiler = acti_hash(llvm, strcspn(llvm, "."), codegen->compiler);
  for (uint32_t i = 0; i < job->source.texts.count; i++) {
    const SourceFile *file = job->source.texts.items[i];
    uint64_t *hash = file->is_library ? &codegen->compiler : &codegen->source;
    *hash = acti_hash(file->text, file->length, *hash);
  }
}

static bool run_codegen(Job *job) {
  CodegenOptions codegen = {
      .output = CODEGEN_OBJECT,
      .opt_level = job->options->opt_level,
      .contract_fp = job->options->contract_fp,
      .has_debug_info = job->options->has_debug_info,
      .is_cpu_unoptimised =
          job->options->has_debug_info && !(job->options->has_opt_level && job->options->opt_level),
      .sanitize_threads = strcmp(ACTC_SANITIZERS, "thread") == 0,
      .runtime_dir = job->runtime_dir,
      .remark = job->options->remarks ? print_remark : NULL,
      .context = job,
  };
  if (job->options->action == ACTION_EMIT_PTX)
    codegen.output = CODEGEN_PTX;
  else if (job->options->action == ACTION_EMIT_LLVM)
    codegen.output = CODEGEN_LLVM;
  identify(job, &codegen);
  if (job->source.module->exports) {
    codegen.library_name = job->options->library.name;
    codegen.fingerprint = library_fingerprint(job->arena, job->source.module->exports);
  }
  if (codegen.output == CODEGEN_OBJECT &&
      !(codegen.mark = object_mark(job->arena, job->runtime_dir)))
    return false;
  CodegenResult result = codegen_run(job->source.module, &codegen);
  if (result.error)
    return report_error("%s", result.error);
  job->result = (Bytes){result.bytes, result.length};
  if (codegen.output == CODEGEN_PTX && job->options->archs.count)
    job->result = offload_retarget(job->arena, job->result, job->options->archs.items[0]);
  if (codegen.output != CODEGEN_OBJECT)
    return true;
  job->ptx = (Bytes){result.ptx, strlen(result.ptx)};
  return object_fill(job->arena, &job->result, CODEGEN_PTX_SECTION,
                     (Bytes){job->ptx.bytes, job->ptx.length + 1});
}

static bool run_assembler(Job *job) {
  const Options *options = job->options;
  OffloadOptions offload = {options->archs, options->has_debug_info, options->verbose};
  Bytes list;
  return offload_assemble(job->arena, &offload, job->ptx, &list) &&
         object_fill(job->arena, &job->result, CODEGEN_MACHINE_CODE_SECTION, list);
}

static bool check_objects(Job *job) {
  const char *mark = object_mark(job->arena, job->runtime_dir);
  return mark && object_check_marks(job->arena, &job->options->link_words, mark);
}

static bool run_linker(Job *job) {
  const IrModule *module = job->source.module;
  const char *exports = NULL;
  if (module && module->exports)
    exports = library_version_script(job->arena, job->options->library.name, module->exports);
  bool ok =
      link_program(job->arena, job->options, job->runtime_dir, job->result, exports, &job->linked);
  job->result = job->linked.program;
  return ok;
}

// ---- Their order ----

// Only for -v, so a clock that fails reads 0.
static double now_ms(void) {
  struct timespec now;
  if (clock_gettime(CLOCK_MONOTONIC, &now) != 0)
    return 0;
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static bool stage(Job *job, const char *name, bool (*run)(Job *)) {
  double start = now_ms();
  bool ok = run(job);
  if (job->options->verbose)
    fprintf(stderr, "actc: %s: %.1f ms\n", name, now_ms() - start);
  return ok;
}

bool job_read(Job *job) {
  job->runtime_dir = home_find(job->arena);
  return job->runtime_dir &&
         (job->options->source ? stage(job, "front end", run_frontend) : check_objects(job));
}

bool job_build(Job *job) {
  Action action = job->options->action;
  if (!job->options->source)
    return stage(job, "linking", run_linker);
  if (action == ACTION_CHECK || action == ACTION_EMIT_AST)
    return true;
  if (!stage(job, "passes", run_passes))
    return false;
  if (action == ACTION_EMIT_IR)
    return print_ir(job);
  if (!stage(job, "code generation", run_codegen))
    return false;
  if (action == ACTION_EMIT_LLVM || action == ACTION_EMIT_PTX)
    return true;
  if (job->options->archs.count && !stage(job, "machine code", run_assembler))
    return false;
  return action == ACTION_OBJECT || stage(job, "linking", run_linker);
}

// ---- The outputs ----

static bool spares(const char *output, const char *input) {
  return !output || strcmp(output, "-") == 0 || !file_is_same(output, input) ||
         report_error("the output '%s' would overwrite the input '%s'", output, input);
}

static bool spares_all(const Options *options, const char *const *inputs, uint32_t count) {
  for (uint32_t i = 0; i < count; i++)
    if (!spares(options->output, inputs[i]) || !spares(options->depfile.path, inputs[i]) ||
        !spares(options->library.header, inputs[i]) ||
        !spares(options->library.python, inputs[i]) ||
        !spares(options->library.version_script, inputs[i]))
      return false;
  return true;
}

static bool write_text(const Job *job, const char *path, const char *text) {
  return text && file_write(job->arena, path, (Bytes){text, strlen(text)}, FILE_DATA);
}

static bool write_interfaces(const Job *job) {
  const LibraryOptions *library = &job->options->library;
  const IrExports *exports = job->source.module->exports;
  return write_text(job, library->header, library_header(job->arena, library->name, exports)) &&
         (!library->version_script ||
          write_text(job, library->version_script,
                     library_version_script(job->arena, library->name, exports))) &&
         (!library->python ||
          write_text(job, library->python,
                     library_python(job->arena, job->options, job->runtime_dir, exports)));
}

// The rule comes first: a new output with an old rule would pass for up to date.
static bool write_outputs(const Job *job) {
  const Options *options = job->options;
  Words sources = {job->source.files.items, job->source.files.count, 0};
  const char *header_rules = job->linked.header_rules ? job->linked.header_rules : "";
  if (options->depfile.flag && !depfile_write(job->arena, options, sources, header_rules))
    return false;
  if (options->library.header && !write_interfaces(job))
    return false;
  return options->action == ACTION_CHECK ||
         file_write(job->arena, options->output, job->result,
                    options->action == ACTION_LINK ? FILE_PROGRAM : FILE_DATA);
}

int compile(Arena *arena, const Options *options) {
  if (!spares_all(options, &options->source, options->source != NULL) ||
      !spares_all(options, options->link_words.items, options->link_words.count))
    return STATUS_USAGE;
  Job job = {.arena = arena, .options = options};
  bool ok = job_read(&job) && spares_all(options, job.source.files.items, job.source.files.count) &&
            job_build(&job) && write_outputs(&job);
  return ok ? STATUS_OK : STATUS_ERROR;
}
