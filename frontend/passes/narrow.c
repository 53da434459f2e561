// Uses the flow of classes to drop the cases of a DISPATCH that cannot happen, and the comparisons
// with null that cannot be true.
#include "frontend/passes/flow.h"

typedef struct {
  Pass *pass;
  const Flow *flow;
  IrFunction *function;
} Narrower;

// The site of the fault that guards a check, which is where the source has it.
static uint32_t site_of_check(const Narrower *n, const IrInst *last) {
  for (uint32_t i = 0; i < last->target_count; i++) {
    const IrInst *fault = ir_terminator(last->targets[i].block);
    if (fault->op == IR_FAULT && fault->args[0].kind == IR_VALUE_CONSTANT)
      return (uint32_t)fault->args[0].bits;
  }
  return n->function->site;
}

static bool is_null(IrValue value) {
  return value.kind == IR_VALUE_CONSTANT && value.bits == IR_NULL_BITS;
}

static bool decide_comparison(Narrower *n, const IrBlock *block, IrInst *inst) {
  if ((inst->op != IR_EQ && inst->op != IR_NE) || inst->args[0].type->kind != IR_ACTOR ||
      is_null(inst->args[0]) == is_null(inst->args[1]) ||
      flow_of(n->flow, n->function, inst->args[is_null(inst->args[0])])->may_be_null)
    return false;
  edit_make_copy(n->pass->module, inst, ir_constant(inst->dst.type, inst->op == IR_NE));
  pass_remark(n->pass, site_of_check(n, ir_terminator(block)), "class-flow",
              "the reference is never null, so it is not checked");
  return true;
}

// The Host is known by its reference, which spares a load of the actor's class.
static void compare_with_host(Narrower *n, IrBlock *block, uint32_t host_target) {
  IrModule *module = n->pass->module;
  IrInst branch = block->insts.items[--block->insts.count];
  IrValue args[] = {branch.args[0], ir_constant(branch.args[0].type, IR_HOST_BITS)};
  IrValue test = ir_local_new(module, n->function, NULL, ir_scalar_type(module, IR_BOOL));
  ir_append(module, block, host_target == 0 ? IR_EQ : IR_NE, test, args, 2);
  branch.op = IR_BRANCH;
  branch.args[0] = test;
  edit_push(module, block, branch);
}

static bool narrow_dispatch(Narrower *n, IrBlock *block) {
  IrInst *inst = ir_terminator(block);
  const FlowSet *set = flow_of(n->flow, n->function, inst->args[0]);
  uint32_t site = site_of_check(n, inst), cases = inst->target_count - 1, kept = 0;
  for (uint32_t i = 0; i < cases; i++) {
    uint32_t class = (uint32_t)inst->targets[i].value;
    if (flow_has_class(set, class) && n->pass->module->classes.items[class]->is_allocated)
      inst->targets[kept++] = inst->targets[i];
  }
  // With every possible class among the cases, the last case serves as the default.
  bool is_complete = kept && !set->is_any_class && kept == set->count;
  if (!is_complete)
    inst->targets[kept] = inst->targets[cases];
  inst->target_count = kept + !is_complete;
  bool is_one_or_host = kept == 1 && !set->is_any_class && set->count == 2 &&
                        inst->targets[0].value != IR_HOST_CLASS &&
                        flow_has_class(set, IR_HOST_CLASS);
  if (inst->target_count == cases + 1 && !is_one_or_host)
    return false;
  pass_remark(n->pass, site, "class-flow", "%u of %u classes can get here%s", kept, cases,
              is_complete ? ", and no other" : "");
  if (inst->target_count == 2 && inst->targets[0].value == IR_HOST_CLASS)
    compare_with_host(n, block, 0);
  else if (is_one_or_host ||
           (inst->target_count == 2 && is_complete && inst->targets[1].value == IR_HOST_CLASS))
    compare_with_host(n, block, 1);
  return true;
}

void narrow_classes(Pass *pass) {
  Narrower n = {.pass = pass, .flow = flow_analyse(pass)};
  for (uint32_t i = 0; i < pass->module->functions.count; i++) {
    IrFunction *function = n.function = pass->module->functions.items[i];
    bool has_changed = false;
    for (IrWalk at = ir_walk(function); ir_walk_next(&at);)
      has_changed |= decide_comparison(&n, at.block, at.inst);
    for (uint32_t id = 0; id < function->blocks.count; id++)
      if (ir_terminator(function->blocks.items[id])->op == IR_DISPATCH)
        has_changed |= narrow_dispatch(&n, function->blocks.items[id]);
    if (has_changed)
      simplify_function(pass, function);
  }
}
