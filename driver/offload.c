#include "driver/offload.h"

#include "driver/report.h"
#include "driver/tool.h"
#include "rt/abi.h"
#include "rt/cuda/api.h"
#include "rt/cuda/hints.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// Each with the first version of PTX, from 7.0 on, that knows it.
static const struct {
  uint32_t arch;
  const char *ptx_version;
} KNOWN[] = {{75, "7.0"}, {80, "7.0"},  {86, "7.1"},  {87, "7.4"},  {88, "9.0"},  {89, "7.8"},
             {90, "7.8"}, {100, "8.6"}, {103, "8.8"}, {110, "9.0"}, {120, "8.7"}, {121, "8.8"}};
enum { KNOWN_COUNT = sizeof KNOWN / sizeof *KNOWN };

// ---- Names ----

static void add_arch(Arena *arena, Archs *archs, uint32_t arch) {
  uint32_t at = 0;
  while (at < archs->count && archs->items[at] < arch)
    at++;
  if (at < archs->count && archs->items[at] == arch)
    return;
  LIST_PUSH(arena, *archs, arch);
  memmove(archs->items + at + 1, archs->items + at, (archs->count - 1 - at) * sizeof arch);
  archs->items[at] = arch;
}

const char *offload_names(Arena *arena) {
  const char *names = "native";
  for (uint32_t i = 0; i < KNOWN_COUNT; i++)
    names = arena_printf(arena, "%s, sm_%u", names, KNOWN[i].arch);
  return names;
}

static bool add_named(Arena *arena, const char *name, Archs *archs) {
  for (uint32_t i = 0; i < KNOWN_COUNT; i++)
    if (strcmp(name, arena_printf(arena, "sm_%u", KNOWN[i].arch)) == 0) {
      add_arch(arena, archs, KNOWN[i].arch);
      return true;
    }
  return report_error("--offload-arch does not know '%s'; there are %s", name,
                      offload_names(arena));
}

static CudaResult query_capability(const CudaApi *api, int ordinal, int *capability) {
  CudaDevice device = 0;
  int major = 0, minor = 0;
  CudaResult result = api->cuDeviceGet(&device, ordinal);
  if (!result)
    result = api->cuDeviceGetAttribute(&major, CUDA_DEVICE_COMPUTE_CAPABILITY_MAJOR, device);
  if (!result)
    result = api->cuDeviceGetAttribute(&minor, CUDA_DEVICE_COMPUTE_CAPABILITY_MINOR, device);
  *capability = (major * 10) + minor;
  return result;
}

static bool add_native(Arena *arena, Archs *archs) {
  CudaApi api;
  char reason[256];
  if (!acti_cuda_api_load(&api, reason, sizeof reason))
    return report_error("--offload-arch=native finds no GPU: %s", reason);
  int count = 0, capability = 0;
  CudaResult result = api.cuInit(0);
  if (!result)
    result = api.cuDeviceGetCount(&count);
  for (int i = 0; !result && i < count; i++) {
    result = query_capability(&api, i, &capability);
    if (!result && !add_named(arena, arena_printf(arena, "sm_%d", capability), archs))
      return false;
  }
  const char *text = NULL;
  if (!result || api.cuGetErrorString(result, &text) != CUDA_OK)
    text = "the CUDA driver shows none";
  return (!result && count) || report_error("--offload-arch=native finds no GPU: %s", text);
}

bool offload_parse(Arena *arena, const char *list, Archs *archs) {
  char *rest = arena_strndup(arena, list, strlen(list));
  for (const char *name; (name = strsep(&rest, ","));)
    if (!(strcmp(name, "native") == 0 ? add_native(arena, archs) : add_named(arena, name, archs)))
      return false;
  return true;
}

// LLVM writes .version, .target and .address_size on three lines, in that order.
Bytes offload_retarget(Arena *arena, Bytes ptx, uint32_t arch) {
  uint32_t i = 0;
  while (i + 1 < KNOWN_COUNT && KNOWN[i].arch != arch)
    i++;
  const char *header = strstr(ptx.bytes, ".version "), *rest = strstr(header, ".address_size");
  const char *text =
      arena_printf(arena, "%.*s.version %s\n.target sm_%u\n%s", (int)(header - ptx.bytes),
                   ptx.bytes, KNOWN[i].ptx_version, arch, rest);
  return (Bytes){text, strlen(text)};
}

// ---- Machine code ----

static const char *find_in_toolkit(Arena *arena, const char *folder) {
  return folder ? tool_find(arena, arena_printf(arena, "%s/bin/ptxas", folder)) : NULL;
}

// It will run in another folder, so its path must be absolute.
const char *offload_find_ptxas(Arena *arena) {
  const char *named = environment_or("ACTC_PTXAS", NULL);
  const char *toolkit = environment_or("CUDA_HOME", environment_or("CUDA_PATH", NULL));
  const char *found = tool_find(arena, named ? named : "ptxas");
  if (!found && !named)
    found = find_in_toolkit(arena, toolkit ? toolkit : "/usr/local/cuda");
  char path[PATH_MAX];
  return found && realpath(found, path) ? arena_strndup(arena, path, strlen(path)) : named;
}

static Bytes append_code(Arena *arena, Bytes list, uint32_t arch, Bytes code) {
  ActMachineCode header = {.capability = arch, .bytes = (code.length + 7) / 8 * 8};
  size_t length = list.length + sizeof header + header.bytes;
  char *bytes = arena_alloc(arena, length);
  memcpy(mempcpy(mempcpy(bytes, list.bytes, list.length), &header, sizeof header), code.bytes,
         code.length);
  return (Bytes){bytes, length};
}

static bool assemble_one(const Tools *tools, const char *ptxas, const OffloadOptions *options,
                         uint32_t arch, Bytes *list) {
  Arena *arena = tools->arena;
  const char *name = arena_printf(arena, "sm_%u", arch);
  const char *output = arena_printf(arena, "%s.cubin", name);
  Command command = {arena_printf(arena, "making machine code for %s", name), "the assembler",
                     "ACTC_PTXAS names it", .runs_in_folder = true};
  command_add(arena, &command, ptxas, "-arch", name, "program.ptx", "-o", output,
              options->has_line_numbers ? "-lineinfo" : NULL, NULL);
  Bytes code;
  if (!tools_run(tools, &command) || !file_read(arena, tools_path(tools, output), &code))
    return false;
  *list = append_code(arena, *list, arch, code);
  return true;
}

// Its version is in a line like "Cuda compilation tools, release 13.0, V13.0.88".
static bool enable_hints_if_known(const Tools *tools, const char *ptxas, Bytes *ptx) {
  static const char RELEASE[] = "release ";
  Arena *arena = tools->arena;
  Command command = {"asking ptxas for its version", "the assembler", "ACTC_PTXAS names it",
                     .output = tools_path(tools, "version"), .ignores_status = true};
  command_add(arena, &command, ptxas, "--version", NULL);
  Bytes text;
  if (!tools_run(tools, &command) || !file_read(arena, command.output, &text))
    return false;
  const char *release = strstr(text.bytes, RELEASE);
  if (release && strtol(release + strlen(RELEASE), NULL, 10) >= ACT_CUDA_WITH_HINTS / 1000) {
    char *hinted = arena_strndup(arena, ptx->bytes, ptx->length);
    acti_enable_hints(hinted);
    ptx->bytes = hinted;
  }
  return true;
}

static bool assemble_all(Arena *arena, const char *ptxas, const OffloadOptions *options, Bytes ptx,
                         Bytes *list) {
  Tools tools;
  if (!tools_open(&tools, arena, options->verbose))
    return false;
  bool ok = (!acti_has_hints(ptx.bytes) || enable_hints_if_known(&tools, ptxas, &ptx)) &&
            file_write(arena, tools_path(&tools, "program.ptx"), ptx, FILE_DATA);
  for (uint32_t i = 0; ok && i < options->archs.count; i++)
    ok = assemble_one(&tools, ptxas, options, options->archs.items[i], list);
  return tools_close(&tools) && ok;
}

bool offload_assemble(Arena *arena, const OffloadOptions *options, Bytes ptx, Bytes *list) {
  const Bytes nothing = {"", 0};
  const char *ptxas = offload_find_ptxas(arena);
  *list = nothing;
  if (!ptxas)
    report_note("ptxas is neither on the PATH nor in CUDA_HOME, so the program holds only PTX, "
                "which the CUDA driver compiles at the first run");
  else if (!assemble_all(arena, ptxas, options, ptx, list))
    return false;
  *list = append_code(arena, *list, 0, nothing);
  return true;
}
