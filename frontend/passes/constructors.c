// A constructor that only computes its fields runs in `new`, which saves a message. No program can
// tell: nothing else can reach the actor before its constructor ends. Needs simplified functions.
#include "frontend/ir/calls.h"
#include "frontend/passes/pass.h"

enum { MAX_SIZE = 64 }; // Instructions.

const bool *find_idle_actors(Arena *arena, const IrFunction *function) {
  bool *is_idle = ARENA_ARRAY(arena, bool, function->locals.count);
  for (uint32_t i = function->param_count; i < function->locals.count; i++)
    is_idle[i] = true;
  for (IrWalk at = ir_walk(function); ir_walk_next(&at);)
    if (at.inst->dst.kind == IR_VALUE_LOCAL && at.inst->op != IR_NEW_IDLE)
      is_idle[at.inst->dst.index] = false;
  return is_idle;
}

// Globals and buffers are left out: a buffer that the Host has not fetched is the device's to read.
static bool only_sets_fields(const IrInst *inst) {
  if (inst->op == IR_LOAD || inst->op == IR_STORE)
    return inst->place->kind == IR_PLACE_FIELD || inst->place->kind == IR_PLACE_LOCAL;
  return (ir_inst_is_pure(inst) && inst->op != IR_MATH) || inst->op == IR_JUMP ||
         inst->op == IR_BRANCH || inst->op == IR_SWITCH || inst->op == IR_RETURN;
}

static bool is_simple(const IrFunction *constructor) {
  uint32_t size = 0;
  for (IrWalk at = ir_walk(constructor); ir_walk_next(&at);) {
    if (++size > MAX_SIZE || !only_sets_fields(at.inst))
      return false;
    for (uint32_t i = 0; i < at.inst->target_count; i++)
      if (at.inst->targets[i].block->id <= at.block->id)
        return false;
  }
  return true;
}

static bool can_inline(const bool *by_class, const IrInst *inst) {
  return inst->op == IR_NEW && !inst->is_placed && by_class[inst->function->owner->id];
}

static void inline_in_block(Pass *pass, IrFunction *function, IrBlock *block,
                            const bool *by_class) {
  IrModule *module = pass->module;
  IrBlock old = edit_take(block);
  for (uint32_t i = 0; i < old.insts.count; i++) {
    const IrInst *inst = &old.insts.items[i];
    if (!can_inline(by_class, inst)) {
      edit_push(module, block, *inst);
      continue;
    }
    // The dst may be one of the arguments, so it is written last.
    IrValue actor = ir_local_new(module, function, NULL, inst->dst.type);
    edit_push(module, block,
              (IrInst){.op = IR_NEW_IDLE,
                       .dst = actor,
                       .function = inst->function,
                       .site = inst->site,
                       .origin = inst->origin});
    block = edit_splice(module, function, block, inst, actor);
    edit_copy(module, block, inst->dst, actor);
    pass_remark(pass, pass_site(function, inst), "inline-constructors",
                "the constructor of '%s' only sets fields, so it runs in 'new'",
                inst->function->owner->name);
  }
}

static bool has_new_to_inline(const IrBlock *block, const bool *by_class) {
  for (uint32_t i = 0; i < block->insts.count; i++)
    if (can_inline(by_class, &block->insts.items[i]))
      return true;
  return false;
}

void inline_constructors(Pass *pass) {
  IrModule *module = pass->module;
  IrCalls calls = ir_calls(pass->arena, module);
  bool *anywhere = ARENA_ARRAY(pass->arena, bool, module->classes.count);
  bool *but_in_recursion = ARENA_ARRAY(pass->arena, bool, module->classes.count);
  for (uint32_t id = 0; id < module->classes.count; id++) {
    const IrClass *class = module->classes.items[id];
    if (!class->is_allocated || !is_simple(class->constructor))
      continue;
    uint64_t bytes = aggregate_bytes(class->constructor);
    anywhere[id] = frame_has_room(bytes, true, false);
    but_in_recursion[id] = frame_has_room(bytes, false, false);
  }
  for (uint32_t i = 0; i < module->functions.count; i++) {
    IrFunction *function = module->functions.items[i];
    const bool *by_class = calls.is_recursive[i] ? anywhere : but_in_recursion;
    uint32_t count = function->blocks.count;
    for (uint32_t id = 0; id < count; id++)
      if (has_new_to_inline(function->blocks.items[id], by_class))
        inline_in_block(pass, function, function->blocks.items[id], by_class);
    if (function->blocks.count > count)
      simplify_function(pass, function);
  }
}
