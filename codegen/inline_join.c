// A send to a join may take a shortcut within its sender, with no lock and no message: on the CPU
// if the receiver is idle and private, and in a sprint if it is young and this is its first
// message. A shortcut changes nothing until all of its tests have passed, so where none fits, the
// message can still be sent.
#include "codegen/gen.h"
#include "frontend/ir/query.h"

typedef struct {
  const IrFunction *function;
  Address *locals;
  LLVMBasicBlockRef start;
} InlinedSide;

typedef struct {
  Gen *g;
  const IrInst *send;
  bool goes_on; // Some shortcut ends in a send, so the receiver and the arguments can change.
  LIST(InlinedSide) sides;
  LLVMBasicBlockRef done;
} Inliner;

static InlinedSide find_side(Inliner *in, const IrFunction *function) {
  for (uint32_t i = 0; i < in->sides.count; i++)
    if (in->sides.items[i].function == function)
      return in->sides.items[i];
  Arena *arena = in->g->unit->arena;
  InlinedSide side = {function, ARENA_ARRAY(arena, Address, function->locals.count),
                      gen_block(in->g, "join")};
  LIST_PUSH(arena, in->sides, side);
  return side;
}

static Address local_of(const Gen *g, Address *locals, IrValue local) {
  if (!locals[local.index].pointer)
    locals[local.index] = gen_temporary(g, local.type);
  return locals[local.index];
}

static void go_on(Inliner *in, const Gen *from, const IrInst *send) {
  InlinedSide to = find_side(in, send->function);
  for (uint32_t i = 0; i < send->arg_count; i++)
    local_of(from, to.locals, ir_local(to.function, i));
  replace_params(from, to.locals, send);
  LLVMBuildBr(from->b, to.start);
}

// As gen_expect(), where neither way is the likely one.
static void gen_if(const Gen *g, LLVMValueRef test, bool outcome, LLVMBasicBlockRef otherwise) {
  LLVMBasicBlockRef next = gen_block(g, "");
  LLVMBuildCondBr(g->b, test, outcome ? next : otherwise, outcome ? otherwise : next);
  gen_at(g, next);
}

// Goes on where a test has failed.
static void try_shortcut(Inliner *in, Gen *side, const Shortcut *way) {
  LLVMBasicBlockRef failed = gen_block(side, "");
  const ShortcutStep *end = way->steps + way->count;
  for (const ShortcutStep *step = way->steps; step < end; step++) {
    if (ir_inst_written(step->inst))
      local_of(side, side->locals, *ir_inst_written(step->inst));
    if (step->inst->op == IR_BRANCH) {
      gen_if(side, operand(side, step->inst->args[0]), step->outcome, failed);
    } else if (side->is_surely_young && step->is_zero_at_first) {
      zero_value(side, side->locals[step->inst->dst.index], step->inst->dst.type);
    } else if (!is_put_off_in_shortcut(step->inst)) {
      gen_inst(side, step->inst);
    }
  }
  bool keeps_refs = false;
  for (const ShortcutStep *step = way->steps; step < end; step++)
    if (is_put_off_in_shortcut(step->inst)) {
      side->note = step->note;
      gen_inst(side, step->inst);
      keeps_refs |= step->inst->args[0].type->has_refs;
    }
  if (side->side == SIDE_CPU)
    RUNTIME(side, "act_lane_inlined", "vLb", gen_bool(side, keeps_refs));
  if (way->onward) {
    gen_count_message(in->g);
    go_on(in, side, way->onward);
  } else {
    LLVMBuildBr(side->b, in->done);
  }
  gen_at(side, failed);
}

// As the sender's own send, but with the side's parameters, which join its locals meanwhile.
static void send_params(const Inliner *in, InlinedSide side) {
  Gen *g = in->g;
  uint32_t own = g->function->locals.count, count = side.function->param_count;
  Address *locals = g->locals;
  g->locals = ARENA_ARRAY(g->unit->arena, Address, own + count);
  IrInst send = *in->send;
  send.function = (IrFunction *)side.function;
  send.args = ARENA_ARRAY(g->unit->arena, IrValue, send.arg_count = count);
  for (uint32_t i = 0; i < own + count; i++)
    g->locals[i] = i < own ? locals[i] : side.locals[i - own];
  for (uint32_t i = 0; i < count; i++) {
    send.args[i] = ir_local(side.function, i);
    send.args[i].index += own;
  }
  gen_send(g, &send);
  g->locals = locals;
}

static void inline_side(Inliner *in, InlinedSide side) {
  const FunctionPlan *numbers = &in->g->plan->functions[side.function->id];
  Gen g = *in->g;
  g.function = side.function;
  g.locals = side.locals;
  g.own_fields = NULL;
  g.is_surely_young = g.side == SIDE_GPU;
  uint32_t tag = lock_tag(g.plan, side.function);
  LLVMBasicBlockRef sent = gen_block(&g, "sent");
  gen_at(&g, side.start);
  LLVMValueRef target = operand(&g, ir_local(side.function, 0));
  if (g.is_surely_young)
    gen_if(&g, RUNTIME(&g, "act_sprint_is_first_to", "bi", target), true, sent);
  else
    gen_expect(&g, RUNTIME(&g, "act_lane_may_inline", "bLii", gen_i32(&g, tag), target), sent);
  for (uint32_t i = 0; i < numbers->shortcut_count; i++)
    if (in->goes_on || !numbers->shortcuts[i].onward)
      try_shortcut(in, &g, &numbers->shortcuts[i]);
  gen_enter(&g, sent);
  if (in->goes_on)
    send_params(in, side);
  else
    gen_send(in->g, in->send);
  LLVMBuildBr(g.b, in->done);
}

void remark_on_shortcuts(const Unit *unit) {
  const Plan *plan = unit->plan;
  for (uint32_t id = 0; id < plan->module->functions.count; id++) {
    const IrFunction *function = plan->module->functions.items[id];
    const FunctionPlan *numbers = &plan->functions[id];
    if (numbers->shortcut_count)
      unit_remark(unit, function, "inline-joins",
                  numbers->onward_count
                      ? "may run within its sender on the CPU, and go on to the next receiver"
                      : "may run within its sender on the CPU");
    if (numbers->local_method && plan->has_young_shortcuts &&
        function->owner->id == plan->layout.young_class)
      unit_remark(unit, function, "inline-joins", "may run within its sender on the GPU");
  }
}

static bool may_take_shortcut(const Gen *g, const IrInst *send) {
  const Plan *plan = g->plan;
  if (g->side == SIDE_CPU)
    return plan->functions[send->function->id].shortcut_count && !send->is_later &&
           !plan->functions[g->function->id].pipeline;
  return plan->has_young_shortcuts && may_be_young(g, &plan->classes[send->function->owner->id]);
}

bool gen_inline_join(Gen *g, const IrInst *send) {
  if (!may_take_shortcut(g, send))
    return false;
  const FunctionPlan *numbers = &g->plan->functions[send->function->id];
  Inliner in = {.g = g, .send = send, .done = gen_block(g, "joined")};
  InlinedSide first = find_side(&in, send->function);
  // What a send to a new actor says of its receiver would not hold of the next.
  in.goes_on = numbers->onward_count && g->side == SIDE_CPU && !send->is_fresh;
  for (uint32_t i = 0; i < send->arg_count; i++)
    if (send->args[i].kind == IR_VALUE_LOCAL && !in.goes_on)
      first.locals[i] = g->locals[send->args[i].index];
    else
      store_operand(g, local_of(g, first.locals, ir_local(first.function, i)), send->args[i]);
  LLVMBuildBr(g->b, first.start);
  for (uint32_t i = 0; i < in.sides.count; i++)
    inline_side(&in, in.sides.items[i]);
  gen_at(g, in.done);
  return true;
}
