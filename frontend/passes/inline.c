// Inlines small functions, and larger ones that have one caller, so that the other passes see whole
// methods: their constants, their receivers and their use of fields. Callees go first, and every
// function is left simplified.
#include "frontend/ir/calls.h"
#include "frontend/passes/pass.h"

// Sizes count instructions. The limits bound what one call can grow to, which keeps time linear.
enum { SMALL_SIZE = 32, SOLE_CALL_SIZE = 256, FULL_CALLER_SIZE = 4096 };
// Each copy of a callee's aggregates takes room in its caller's frame, and a recursive caller would
// pay for them in every frame.
enum { COPIED_BYTES = 1024, RECURSIVE_CALLER_BYTES = 64 };

typedef struct {
  uint32_t calls, size;
  uint64_t aggregate_bytes;
} Facts;

typedef struct {
  Pass *pass;
  IrCalls calls;
  Facts *facts; // By function.
} Inliner;

uint64_t aggregate_bytes(const IrFunction *function) {
  uint64_t bytes = 0;
  for (uint32_t i = 0; i < function->locals.count; i++)
    if (ir_is_aggregate(function->locals.items[i].type))
      bytes += function->locals.items[i].type->size;
  return bytes;
}

bool frame_has_room(uint64_t bytes, bool is_recursive, bool is_sole_copy) {
  return is_recursive ? bytes <= RECURSIVE_CALLER_BYTES : is_sole_copy || bytes <= COPIED_BYTES;
}

static void measure(const IrFunction *function, Facts *facts) {
  facts->size = 0;
  for (uint32_t id = 0; id < function->blocks.count; id++)
    facts->size += function->blocks.items[id]->insts.count;
  facts->aggregate_bytes = aggregate_bytes(function);
}

static bool should_inline(const Inliner *in, const IrFunction *caller, const IrInst *inst) {
  if (inst->op != IR_CALL || in->calls.is_recursive[inst->function->id])
    return false;
  if (caller->is_cold || inst->function->is_cold)
    return false;
  const Facts *callee = &in->facts[inst->function->id];
  if (in->facts[caller->id].size > FULL_CALLER_SIZE ||
      !frame_has_room(callee->aggregate_bytes, in->calls.is_recursive[caller->id],
                      callee->calls == 1 || caller->side.count))
    return false;
  // To its author a join's body has one caller.
  if (caller->side.count && (uint64_t)callee->size * callee->calls <= SOLE_CALL_SIZE)
    return true;
  return callee->size <= (callee->calls == 1 ? SOLE_CALL_SIZE : SMALL_SIZE);
}

static void inline_in_block(Inliner *in, IrFunction *caller, IrBlock *block) {
  IrBlock old = edit_take(block);
  for (uint32_t i = 0; i < old.insts.count; i++) {
    const IrInst *inst = &old.insts.items[i];
    if (!should_inline(in, caller, inst)) {
      edit_push(in->pass->module, block, *inst);
      continue;
    }
    // A library function takes its sites from its caller, so its own calls are not worth telling.
    if (inst->site.kind == IR_VALUE_CONSTANT)
      pass_remark(in->pass, pass_site(caller, inst), "inline", "'%s' is inlined into '%s'",
                  inst->function->name, caller->name);
    in->facts[caller->id].size += in->facts[inst->function->id].size;
    block = edit_splice(in->pass->module, caller, block, inst, (IrValue){0});
  }
}

static bool has_call_to_inline(const Inliner *in, const IrFunction *caller, const IrBlock *block) {
  for (uint32_t i = 0; i < block->insts.count; i++)
    if (should_inline(in, caller, &block->insts.items[i]))
      return true;
  return false;
}

void inline_calls(Pass *pass) {
  Inliner in = {pass, ir_calls(pass->arena, pass->module),
                ARENA_ARRAY(pass->arena, Facts, pass->module->functions.count)};
  for (uint32_t i = 0; i < in.calls.count; i++)
    for (IrWalk at = ir_walk(in.calls.order[i]); ir_walk_next(&at);)
      if (at.inst->op == IR_CALL)
        in.facts[at.inst->function->id].calls++;
  for (uint32_t i = 0; i < in.calls.count; i++) {
    IrFunction *function = in.calls.order[i];
    measure(function, &in.facts[function->id]);
    for (uint32_t id = 0, count = function->blocks.count; id < count; id++)
      if (has_call_to_inline(&in, function, function->blocks.items[id]))
        inline_in_block(&in, function, function->blocks.items[id]);
    simplify_function(pass, function);
    measure(function, &in.facts[function->id]);
  }
}
