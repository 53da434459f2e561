// From the options to a run that is recorded, replayed, checkpointed or resumed.
#include "rt/replay/state.h"
#include "rt/support/system.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void acti_replay_refuse(ActHost *host) {
  acti_fail(&host->output, "cannot %s '%s': %s", host->options.resume ? "resume" : "replay",
            host->replay->path, host->replay->reader.error);
}

void acti_replay_say(ActHost *host, const char *format, ...) {
  char text[1024];
  va_list args;
  va_start(args, format);
  (void)vsnprintf(text, sizeof text, format, args); // A longer line is cut short.
  va_end(args);
  if (acti_output_flush(&host->output) &&
      fprintf(host->output.error, "%s: %s\n", host->output.program, text) < 0)
    host->output.failed = true;
}

static bool is_same_file(const char *a, const char *b) {
  struct stat first, second;
  return a && b &&
         (strcmp(a, b) == 0 || (stat(a, &first) == 0 && stat(b, &second) == 0 &&
                                first.st_dev == second.st_dev && first.st_ino == second.st_ino));
}

static const char *find_conflict(const ActOptions *options) {
  if (options->replay && !options->replay_host == !options->replay_slice)
    return "--act-replay needs either --act-replay-host or --act-replay-slice=K";
  if (!options->replay && (options->replay_host || options->replay_slice))
    return "--act-replay-host and --act-replay-slice need --act-replay=FILE";
  if (options->replay && (options->record || options->checkpoint || options->resume))
    return "--act-replay cannot be combined with --act-record, --act-checkpoint or --act-resume";
  if (is_same_file(options->record, options->checkpoint) ||
      is_same_file(options->record, options->resume))
    return "the log and the checkpoint must be different files";
  const char *others[] = {options->record, options->replay, options->checkpoint, options->resume,
                          options->ptx};
  for (size_t i = 0; i < sizeof others / sizeof *others; i++)
    if (is_same_file(options->trace, others[i]))
      return "the trace needs a file of its own";
  return NULL;
}

static bool check_program(ActHost *host, ActRecord *program) {
  ActReader *reader = &host->replay->reader;
  if ((reader->kind == ACT_FILE_CHECKPOINT) != (host->options.resume != NULL))
    return acti_reader_fail(reader, host->options.resume
                                        ? "it is a log, which --act-replay takes"
                                        : "it is a checkpoint, which --act-resume takes");
  if (reader->is_cut_short && reader->kind == ACT_FILE_CHECKPOINT)
    return acti_reader_fail(reader, "the file is cut short");
  if (!acti_reader_next(reader, program) || program->kind != ACT_RECORD_PROGRAM)
    return acti_reader_fail(reader, "the file is cut short before its first record");
  if (program->fields[ACT_PROGRAM_SOURCE] != host->program->source)
    return acti_reader_fail(
        reader, "it comes from another program, or from other source text (then run as '%.*s')",
        (int)acti_min_u64(program->length, 100), program->bytes);
  if (program->fields[ACT_PROGRAM_BUILD] != host->replay->build)
    return acti_reader_fail(reader, "it comes from this source as another version of actc compiled "
                                    "it, or with another -O or -ffp-contract");
  uint64_t fuel = program->fields[ACT_PROGRAM_FUEL];
  host->replay->fuel = (int32_t)fuel;
  return (fuel && fuel <= INT32_MAX) ||
         acti_reader_reject(reader, "no valid description of the run");
}

// Finds the first whole snapshot, or for one slice the last before it.
static bool find_snapshot(ActHost *host, ActText *arguments, uint64_t *groups) {
  ActReplay *replay = host->replay;
  ActReader *reader = &replay->reader;
  uint64_t wanted = host->options.replay_slice, slices = 0;
  ActRecord snapshot = {0};
  size_t begun_at = 0;
  reader->skips_bulk = true;
  for (ActRecord record; acti_reader_next(reader, &record);) {
    if (record.kind == ACT_RECORD_ARGUMENTS) {
      acti_text_append(arguments, (const char *)record.bytes, record.length);
    } else if (record.kind == ACT_RECORD_SNAPSHOT) {
      snapshot = record;
      begun_at = reader->block_at;
    } else if (record.kind == ACT_RECORD_SNAPSHOT_END && begun_at) {
      replay->snapshot_at = begun_at;
      *groups = snapshot.fields[ACT_SNAPSHOT_GROUPS];
      if (!wanted)
        return true;
    } else if (record.kind == ACT_RECORD_SLICE && replay->snapshot_at) {
      memcpy(replay->slice, record.fields, sizeof replay->slice);
      slices = record.fields[ACT_SLICE_NUMBER];
      if (slices == wanted)
        return true;
      if (!record.fields[ACT_SLICE_PIPELINE])
        replay->follows_pause = record.fields[ACT_SLICE_ENDING] == ACT_ENDING_PAUSED;
    }
  }
  if (!wanted)
    return acti_reader_fail(reader, "the file is cut short before the program's start");
  return acti_reader_fail(reader, "it has no slice %llu: %s %llu", (unsigned long long)wanted,
                          reader->is_cut_short ? "it is cut short after slice" : "its last is",
                          (unsigned long long)slices);
}

// References are kept, so the heap must reach as far as they do. On the CPU that costs only
// address space.
static void fit_options(ActHost *host, const uint64_t *fields, uint64_t groups) {
  ActOptions *options = &host->options;
  if (options->replay_host || (options->replay && options->device == ACT_DEVICE_AUTO))
    options->device = ACT_DEVICE_CPU;
  if (!options->stack_bytes)
    options->stack_bytes = fields[ACT_PROGRAM_STACK_OPTION];
  if (options->replay_host)
    options->heap_bytes = fields[ACT_PROGRAM_HEAP_BYTES];
  if (!options->heap_bytes)
    host->replay->heap_option = options->heap_bytes = fields[ACT_PROGRAM_HEAP_OPTION];
  uint64_t reach = acti_min_u64(groups, ACT_MAX_PAGES) * ACT_PAGE_BYTES;
  if (!options->heap_bytes && options->device != ACT_DEVICE_GPU && reach > acti_memory_bytes() / 2)
    options->heap_bytes = reach + (acti_memory_bytes() / 4);
}

// The file has the arguments. They may be given again, as by a script that restarts a job.
static bool open_input(ActHost *host) {
  ActReplay *replay = host->replay;
  ActText given = replay->arguments, *recorded = &replay->arguments;
  *recorded = (ActText){0};
  ActRecord program = {0};
  uint64_t groups = 0;
  bool is_ok = acti_reader_open(&replay->reader, replay->path) && check_program(host, &program) &&
               find_snapshot(host, recorded, &groups);
  if (is_ok && given.length &&
      (given.length != recorded->length || memcmp(given.bytes, recorded->bytes, given.length) != 0))
    is_ok = acti_reader_fail(&replay->reader, "it was run with other arguments; leave them out");
  acti_text_free(&given);
  if (is_ok)
    fit_options(host, program.fields, groups);
  return is_ok;
}

int acti_replay_open(ActHost *host, int argc, char **argv) {
  const ActOptions *options = &host->options;
  const char *conflict = find_conflict(options);
  if (conflict) {
    acti_output_error(&host->output, "%s", conflict);
    return ACT_STATUS_USAGE;
  }
  if (!options->record && !options->checkpoint && !acti_is_restored(host))
    return ACT_STATUS_GO_ON;
  ActReplay *replay = host->replay = acti_resize(&host->output, NULL, 1, sizeof *replay);
  *replay = (ActReplay){.build = acti_identify_build(host->program),
                        .heap_option = options->heap_bytes,
                        .path = options->replay ? options->replay : options->resume};
  for (int i = 1; i < argc; i++)
    acti_text_append(&replay->arguments, argv[i], strlen(argv[i]) + 1);
  if (replay->arguments.failed)
    acti_fail(&host->output, "there is no memory for the arguments");
  if (replay->path && !open_input(host))
    acti_replay_refuse(host);
  host->lane.has_boundary = options->record || options->replay;
  return ACT_STATUS_GO_ON;
}

int acti_replay_run(ActHost *host) {
  const ActOptions *options = &host->options;
  if (acti_is_restored(host))
    acti_restore_snapshot(host);
  if (options->replay)
    return options->replay_host ? acti_play(host) : acti_rerun(host);
  acti_reader_close(&host->replay->reader);
  if (options->checkpoint)
    acti_checkpoint_start(host);
  if (options->record)
    acti_record_start(host);
  return acti_host_run(host);
}

void acti_replay_before_slice(ActHost *host, const ActSignature *pipeline) {
  if (host->replay->writer)
    acti_record_before_slice(host);
  else if (host->options.replay_slice)
    acti_rerun_before_slice(host, pipeline);
}

void acti_replay_after_slice(ActHost *host, const ActSignature *pipeline, const uint32_t *mail) {
  if (host->replay->writer)
    acti_record_slice(host, pipeline);
  else if (host->options.replay_slice)
    acti_rerun_after_slice(host, pipeline, mail);
}

int acti_replay_close(ActHost *host, int status) {
  ActReplay *replay = host->replay;
  if (replay->writer && !acti_record_end(host, status))
    status = ACT_STATUS_FAULT;
  if (host->output.is_muted) {
    host->output.is_muted = false;
    acti_replay_say(host,
                    "%s before slice %u was reached; the order may have differed since the "
                    "snapshot, and --act-snapshot-interval=0 records one for every slice",
                    host->world->fault.owner ? "the fault came" : "error: the program ended",
                    host->options.replay_slice);
    status = ACT_STATUS_FAULT;
  }
  acti_reader_close(&replay->reader);
  acti_text_free(&replay->arguments);
  free(replay->loans);
  free(replay->sums);
  free(replay);
  host->replay = NULL;
  return status;
}
