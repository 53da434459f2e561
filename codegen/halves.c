// Emits the GPU's module on two threads. The second takes a copy, and some of the functions that
// hold none of the program's code. Each thread makes stubs of the other's functions, so both texts
// have the same declarations and the same functions in the same order, and the PTX takes each
// function from the text that has its body. It does not depend on the number of cores.
#include "codegen/unit.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/DebugInfo.h>
#include <pthread.h>
#include <string.h>

static const char MARK[] = "act-program";
static const char FUNCTION_END[] = "\n\n}\n";
enum { COPY_PERCENT = 45 }; // Less than half, since the copy must first be read.

// LLVM 19 numbers the calls of all threads with one counter, so the numbers vary. That of a direct
// call is only in a comment, while it is too small to share a constant with an intrinsic's number.
enum { MAX_CALLS = 1000 };

// ---- The shares ----

static bool is_marked(LLVMValueRef function) {
  return LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, MARK, strlen(MARK));
}

static void mark(const Unit *unit, LLVMValueRef function) {
  if (is_marked(function))
    return;
  add_text_attribute(unit, function, MARK, "");
  for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
    if (!LLVMIsAInstruction(LLVMGetUser(use)))
      continue;
    LLVMValueRef user = LLVMGetBasicBlockParent(LLVMGetInstructionParent(LLVMGetUser(use)));
    if (!is_generated(user)) // The others get their turn, so this goes no deeper than the runtime.
      mark(unit, user);
  }
}

void halves_mark(const Unit *unit) {
  for (LLVMValueRef at = LLVMGetFirstFunction(unit->module); at; at = LLVMGetNextFunction(at))
    if (is_generated(at))
      mark(unit, at);
}

typedef struct {
  uint64_t size, calls;
  bool calls_indirectly;
  bool has_lines; // Each text numbers the source files in its own way.
} Body;

static Body measure(LLVMValueRef function) {
  Body body = {0};
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
       block = LLVMGetNextBasicBlock(block))
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
      body.size++;
      body.has_lines |= LLVMInstructionGetDebugLoc(at) != NULL;
      LLVMValueRef callee = LLVMIsACallInst(at) ? LLVMGetCalledValue(at) : NULL;
      if (callee && LLVMIsAFunction(callee))
        body.calls += !LLVMGetIntrinsicID(callee);
      else if (callee && !LLVMIsAInlineAsm(callee))
        body.calls_indirectly = true;
    }
  return body;
}

// For each function that has a body, whether the copy emits it.
typedef LIST(bool) Shares;

// Empty if the module must be emitted whole.
static Shares share_out(const Unit *unit) {
  Shares shares = {0};
  uint64_t total = 0, calls = 0, taken = 0;
  for (LLVMValueRef at = LLVMGetFirstFunction(unit->module); at; at = LLVMGetNextFunction(at)) {
    Body body = measure(at);
    total += body.size;
    calls += body.calls;
    if (body.calls_indirectly || calls > MAX_CALLS)
      return shares;
  }
  for (LLVMValueRef at = LLVMGetFirstFunction(unit->module); at; at = LLVMGetNextFunction(at)) {
    if (LLVMIsDeclaration(at))
      continue;
    Body body = measure(at);
    bool is_taken =
        !is_marked(at) && !body.has_lines && (taken + body.size) * 100 <= total * COPY_PERCENT;
    taken += is_taken ? body.size : 0;
    LIST_PUSH(unit->arena, shares, is_taken);
  }
  return shares;
}

// The body stays, out of reach, so that what it calls is still declared.
static void make_stubs(const Unit *unit, const Shares *shares, bool is_copy) {
  uint32_t index = 0;
  for (LLVMValueRef at = LLVMGetFirstFunction(unit->module); at; at = LLVMGetNextFunction(at)) {
    if (LLVMIsDeclaration(at) || shares->items[index++] == is_copy)
      continue;
    LLVMPositionBuilderAtEnd(unit->builder, LLVMInsertBasicBlockInContext(
                                                unit->context, LLVMGetEntryBasicBlock(at), ""));
    LLVMSetCurrentDebugLocation2(unit->builder, NULL);
    LLVMBuildUnreachable(unit->builder);
  }
}

// ---- The copy ----

typedef struct {
  Unit unit;
  Arena arena;
  LLVMMemoryBufferRef bitcode;
  Shares shares;
  CodegenResult text;
} Copy;

static void *emit_copy(void *context) {
  Copy *copy = context;
  if (unit_open_copy(&copy->unit, copy->bitcode)) {
    make_stubs(&copy->unit, &copy->shares, true);
    unit_emit_module(&copy->unit, &copy->text);
  }
  unit_close(&copy->unit);
  return NULL;
}

// ---- The PTX ----

// Where the first function starts. Only a definition has its parenthesis on the line of its name.
static const char *end_of_declarations(const char *text) {
  for (const char *line = text, *end; (end = strchr(line, '\n')); line = end + 1)
    if (*line == '.' && (end[-1] == '(' || strncmp(end - 2, "()", 2) == 0))
      return line;
  return NULL;
}

// Whether each statement before `end` is among those of `own`.
static bool declares_all(const char *own, size_t length, const char *text, const char *end) {
  for (const char *stop; (stop = memchr(text, ';', (size_t)(end - text))); text = stop + 1)
    if (!memmem(own, length, text, (size_t)(stop - text)))
      return false;
  return true;
}

// Returns the new length.
static size_t drop_call_numbers(char *ptx) {
  char *to = ptx;
  for (const char *from = ptx;;) {
    const char *comment = strstr(from, " // callseq ");
    size_t length = comment ? (size_t)(comment - from) : strlen(from);
    to = (char *)memmove(to, from, length) + length;
    if (!comment)
      break;
    from = strchrnul(comment, '\n');
  }
  *to = 0;
  return (size_t)(to - ptx);
}

static bool merge(const Unit *unit, const Copy *copy, CodegenResult *result) {
  const char *own = end_of_declarations(result->bytes);
  const char *other = end_of_declarations(copy->text.bytes);
  if (!own || !other)
    return false;
  size_t length = (size_t)(own - result->bytes);
  if (!declares_all(result->bytes, length, copy->text.bytes, other))
    return false;
  char *merged = arena_alloc(unit->arena, result->length + copy->text.length + 1);
  char *to = mempcpy(merged, result->bytes, length);
  for (uint32_t i = 0; i < copy->shares.count; i++) {
    const char *own_end = strstr(own, FUNCTION_END), *other_end = strstr(other, FUNCTION_END);
    if (!own_end || !other_end)
      return false;
    own_end += strlen(FUNCTION_END);
    other_end += strlen(FUNCTION_END);
    to = copy->shares.items[i] ? mempcpy(to, other, (size_t)(other_end - other))
                               : mempcpy(to, own, (size_t)(own_end - own));
    own = own_end;
    other = other_end;
  }
  memcpy(to, own, strlen(own) + 1);
  *result = (CodegenResult){.bytes = merged, .length = drop_call_numbers(merged)};
  return !strstr(own, FUNCTION_END);
}

// For a version of LLVM whose text is laid out in another way.
static void emit_whole(Unit *unit, LLVMMemoryBufferRef bitcode, CodegenResult *result) {
  unit_close(unit);
  *result = (CodegenResult){0};
  if (unit_open_copy(unit, bitcode))
    unit_emit_module(unit, result);
}

bool halves_emit(Unit *unit, CodegenResult *result) {
  Copy copy = {.shares = share_out(unit)};
  if (!copy.shares.count)
    return unit_emit_module(unit, result);
  copy.bitcode = LLVMWriteBitcodeToMemoryBuffer(unit->module);
  copy.unit = (Unit){
      .options = unit->options, .arena = &copy.arena, .is_gpu = true, .opt_level = unit->opt_level};
  pthread_t thread;
  bool has_thread = pthread_create(&thread, NULL, emit_copy, &copy) == 0;
  make_stubs(unit, &copy.shares, false);
  unit_emit_module(unit, result);
  if (has_thread)
    pthread_join(thread, NULL);
  else
    emit_copy(&copy);
  if (!unit->error && copy.unit.error)
    unit->error = arena_printf(unit->arena, "%s", copy.unit.error);
  if (!unit->error && !merge(unit, &copy, result))
    emit_whole(unit, copy.bitcode, result);
  LLVMDisposeMemoryBuffer(copy.bitcode);
  arena_drop(&copy.arena);
  return !unit->error;
}
