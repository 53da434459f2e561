// Tells ptxas which blocks of the sprint are cold. It ignores their order in the PTX, and would put
// them between the hot ones, for which a warp then waits at the instruction cache. The hints are
// comments, since only a recent ptxas knows them: see rt/cuda/hints.h.
#include "codegen/unit.h"
#include "frontend/base/table.h"
#include "rt/cuda/hints.h"

#include <string.h>

// A block's frequency is that of its likeliest way in, on which each unlikely branch divides it.
// Other branches do not, since the lanes of a warp tend to take both sides. ptxas also heeds the
// ratio of the loop of steps to what lies outside it.
enum { HOT = 2048, DIVISOR = 16, COLDEST = 8, OUTSIDE = 32, UNLIKELY_ODDS = 16 };

typedef struct Block Block;
struct Block {
  LLVMBasicBlockRef self;
  uint32_t frequency;
  uint32_t number, lowest; // As in Tarjan's search for strong components.
  const Block *component;
};

typedef struct {
  Arena *arena;
  unsigned profile_kind;
  Table blocks;
  LIST(Block *) work;
  uint32_t block_count, largest_size;
  const Block *largest; // The component that is the loop of steps.
} Estimate;

static Block *find(const Estimate *e, LLVMBasicBlockRef block) {
  return table_get(&e->blocks, block, 0);
}

static Block *find_components(Estimate *e, LLVMBasicBlockRef self) {
  Block *block = ARENA_NEW(e->arena, Block);
  *block = (Block){.self = self, .number = e->block_count, .lowest = e->block_count};
  e->block_count++;
  table_put(e->arena, &e->blocks, self, 0, block);
  uint32_t first = e->work.count;
  LIST_PUSH(e->arena, e->work, block);
  LLVMValueRef branch = LLVMGetBasicBlockTerminator(self);
  for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++) {
    const Block *next = find(e, LLVMGetSuccessor(branch, i));
    next = next ? next : find_components(e, LLVMGetSuccessor(branch, i));
    if (!next->component && next->lowest < block->lowest)
      block->lowest = next->lowest;
  }
  if (block->lowest != block->number)
    return block;
  if (e->work.count - first > e->largest_size) {
    e->largest_size = e->work.count - first;
    e->largest = block;
  }
  while (e->work.count > first)
    e->work.items[--e->work.count]->component = block;
  return block;
}

static void reach(Estimate *e, Block *block, uint32_t frequency) {
  if (frequency <= block->frequency)
    return;
  block->frequency = frequency;
  LIST_PUSH(e->arena, e->work, block);
}

// By successor. They are all 0 if the branch has none.
static uint64_t *weights_of(const Estimate *e, LLVMValueRef branch) {
  unsigned count = LLVMGetNumSuccessors(branch);
  uint64_t *weights = ARENA_ARRAY(e->arena, uint64_t, count);
  LLVMValueRef node = LLVMGetMetadata(branch, e->profile_kind);
  unsigned length = node ? LLVMGetMDNodeNumOperands(node) : 0;
  if (length <= count)
    return weights;
  LLVMValueRef *operands = ARENA_ARRAY(e->arena, LLVMValueRef, length);
  LLVMGetMDNodeOperands(node, operands);
  for (unsigned i = 0; i < count; i++) // They follow one string or two.
    weights[i] = LLVMConstIntGetZExtValue(operands[length - count + i]);
  return weights;
}

static void leave(Estimate *e, const Block *block) {
  LLVMValueRef branch = LLVMGetBasicBlockTerminator(block->self);
  uint32_t same = block->frequency, lower = same / DIVISOR > COLDEST ? same / DIVISOR : COLDEST;
  const uint64_t *weights = weights_of(e, branch);
  uint64_t most = 0;
  for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
    most = weights[i] > most ? weights[i] : most;
  for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
    reach(e, find(e, LLVMGetSuccessor(branch, i)),
          weights[i] * UNLIKELY_ODDS < most ? lower : same);
}

static void hint(const Unit *unit, LLVMBasicBlockRef block, uint32_t frequency) {
  LLVMValueRef first = LLVMGetFirstInstruction(block);
  while (LLVMIsAPHINode(first))
    first = LLVMGetNextInstruction(first);
  LLVMPositionBuilderBefore(unit->builder, first);
  LLVMSetCurrentDebugLocation2(unit->builder, NULL);
  const char *text = arena_printf(unit->arena, ACT_PTX_HINT "%u\";", frequency);
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(unit->context), NULL, 0, false);
  LLVMValueRef code = LLVMGetInlineAsm(type, text, strlen(text), "", 0, true, false,
                                       LLVMInlineAsmDialectATT, false);
  LLVMBuildCall2(unit->builder, type, code, NULL, 0, "");
}

void hint_frequencies(const Unit *unit) {
  LLVMValueRef sprint = LLVMGetNamedFunction(unit->module, "acti_sprint");
  if (!sprint || !unit->plan->sprinter_count)
    return;
  Estimate e = {.arena = unit->arena,
                .profile_kind = LLVMGetMDKindIDInContext(unit->context, "prof", strlen("prof"))};
  reach(&e, find_components(&e, LLVMGetEntryBasicBlock(sprint)), HOT);
  while (e.work.count)
    leave(&e, e.work.items[--e.work.count]);
  for (LLVMBasicBlockRef at = LLVMGetFirstBasicBlock(sprint); at; at = LLVMGetNextBasicBlock(at)) {
    const Block *block = find(&e, at);
    if (block)
      hint(unit, at,
           block->component == e.largest || block->frequency < OUTSIDE ? block->frequency
                                                                       : OUTSIDE);
  }
}
