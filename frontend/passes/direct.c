// Marks the messages that a CPU worker may run as calls, in the middle of their senders. That is
// one of the legal orders, since the receiver is locked as ever, so this only judges where it pays.
//
// Any constructor or first send may: the worker calls those only while no other worker is idle. Any
// other message must be too light to be worth another core, and must not branch out into several
// sends, which would turn a breadth-first search into a depth-first one. One that may come back to
// its sender's class must be the sender's last act, so that the sender can unlock first; sent by
// itself, it becomes a loop. Needs the first sends and the effects.
#include "frontend/ir/loops.h"
#include "frontend/passes/pass.h"

enum {
  MAX_LIGHT_WORK = 128, // Instructions on one path, and in all rounds of loops.
  MAX_LOOPING_PARAM_BYTES = 64,
};

typedef struct {
  uint32_t work, sends;
} Weight;

static uint32_t larger(uint32_t a, uint32_t b) { return a > b ? a : b; }

static bool takes_long(const IrInst *inst) { return inst->op == IR_CALL || inst->op == IR_MATH; }

// The most times that the block runs, or more than `limit`.
static uint64_t count_runs(const IrLoops *loops, const IrBlock *block, uint64_t limit) {
  uint64_t runs = 1;
  for (const IrLoop *loop = loops->innermost[block->id]; loop && runs <= limit; loop = loop->parent)
    runs = loop->test ? runs * (loop->trips + 1) : limit + 1;
  return runs;
}

// A join's body is spread over the messages that it waits for. The blocks are in reverse postorder.
static bool is_light(Arena *arena, const IrFunction *function) {
  if (function->kind != IR_MESSAGE)
    return false;
  uint64_t limit = MAX_LIGHT_WORK * (uint64_t)larger(function->side.count, 1), in_loops = 0;
  IrLoops loops = ir_loops(arena, function);
  if (loops.is_irreducible)
    return false;
  ir_count_trips(arena, function, &loops);
  Weight *before = ARENA_ARRAY(arena, Weight, function->blocks.count);
  uint32_t longest = 0;
  for (IrWalk at = ir_walk(function); ir_walk_next(&at);) {
    Weight *weight = &before[at.block->id];
    bool is_in_loop = loops.innermost[at.block->id];
    if (is_in_loop)
      in_loops += count_runs(&loops, at.block, limit);
    else
      longest = larger(longest, ++weight->work);
    weight->sends += at.inst->op == IR_SEND;
    if (longest + in_loops > limit || weight->sends > 1 || takes_long(at.inst) ||
        (is_in_loop ? ir_inst_posts(at.inst) : at.inst->op == IR_POLL))
      return false;
    for (uint32_t i = 0; i < at.inst->target_count; i++) {
      Weight *next = &before[at.inst->targets[i].block->id];
      *next = (Weight){larger(next->work, weight->work), larger(next->sends, weight->sends)};
    }
  }
  return true;
}

// A reply would find the sender still locked, and have to go through its mailbox.
static bool may_reply(const IrFunction *message, const IrFunction *sender) {
  if (sender->kind != IR_MESSAGE)
    return false;
  for (IrWalk at = ir_walk(message); ir_walk_next(&at);)
    if (at.inst->op == IR_SEND && !at.inst->is_later && at.inst->function->owner == sender->owner)
      return true;
  return false;
}

static bool is_last_act(IrWalk at) {
  const IrInst *next = at.inst + 1;
  if (at.function->kind != IR_MESSAGE ||
      !(next->op == IR_RETURN || (next->op == IR_JUMP && only_returns(next->targets[0].block))))
    return false;
  for (uint32_t i = 0; i < at.inst->arg_count; i++)
    if (at.inst->args[i].type->size > MAX_LOOPING_PARAM_BYTES)
      return false;
  return true;
}

// Returns when the message runs as a call, or NULL.
static const char *mark(IrWalk at, const bool *by_function) {
  IrInst *inst = at.inst;
  if (inst->op == IR_NEW || inst->is_first) {
    inst->is_direct = true;
    return "runs as a call while every worker is busy";
  }
  if (!by_function[inst->function->id])
    return NULL;
  bool is_to_self = at.function->owner && ir_is_local(inst->args[0], 0);
  inst->is_direct = !is_to_self && !may_reply(inst->function, at.function);
  if (inst->is_direct)
    return "runs as a call if its receiver is idle";
  inst->is_tail = is_last_act(at);
  if (!inst->is_tail)
    return NULL;
  return inst->function == at.function ? "goes on to the next receiver in a loop"
                                       : "runs as a call once its sender has let go of its lock";
}

static void mark_in_function(Pass *pass, IrFunction *function, const bool *by_function) {
  for (IrWalk at = ir_walk(function); ir_walk_next(&at);) {
    const IrInst *inst = at.inst;
    if ((inst->op != IR_NEW && inst->op != IR_SEND) || inst->is_later || inst->is_placed ||
        inst->function->owner->id == IR_HOST_CLASS)
      continue;
    const char *how = mark(at, by_function);
    function->has_tail_sends |= inst->is_tail;
    if (how)
      pass_remark(pass, pass_site(function, inst), "direct-calls", "on the CPU, '%s' %s",
                  inst->function->name, how);
  }
}

void mark_direct_calls(Pass *pass) {
  const IrModule *module = pass->module;
  bool *by_function = ARENA_ARRAY(pass->arena, bool, module->functions.count);
  for (uint32_t id = 0; id < module->functions.count; id++)
    by_function[id] = is_light(pass_scratch(pass), module->functions.items[id]);
  for (uint32_t id = 0; id < module->functions.count; id++)
    if (module->functions.items[id]->on_device)
      mark_in_function(pass, module->functions.items[id], by_function);
}
