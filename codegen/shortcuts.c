// Finds the shortcuts through the sides of joins: the ways that use only the actor's fields, and
// end in a return or in one send to the same join. A message that waits in a field can take one,
// as can one that passes a result up a tree.
#include "codegen/plan.h"
#include "frontend/ir/query.h"

enum {
  MAX_SEARCHED_BLOCKS = 128,
  MAX_LOCAL_BYTES = 64,
  // Each send gets a copy of all the sides that it can lead to.
  MAX_ONWARD_POSTS = 32,
  MAX_ONWARD_SIDES = 4,
};

typedef struct {
  Plan *plan;
  const IrFunction *function;
  const bool *is_set_elsewhere; // By field of its class: by what is not a side.
  bool may_go_on;
  Shortcut way;
  uint32_t blocks_left;
} Search;

bool is_put_off_in_shortcut(const IrInst *inst) {
  return inst->op == IR_JOIN_WAITING || (inst->op == IR_STORE && ir_inst_names_field(inst));
}

static bool may_overtake(const IrInst *inst, const IrInst *effect) {
  if (inst->op == IR_LOAD && ir_inst_names_field(inst) && effect->place &&
      inst->place->member == effect->place->member)
    return false;
  const IrValue *written = ir_inst_written(inst);
  for (uint32_t i = 0; written && i < ir_operand_count(effect); i++)
    if (ir_is_local(*ir_operand(effect, i), written->index))
      return false;
  return true;
}

static bool may_follow(const Search *s, const IrInst *inst) {
  const IrValue *written = ir_inst_written(inst);
  if (written &&
      (written->index < s->function->param_count || written->type->size > MAX_LOCAL_BYTES))
    return false;
  for (const ShortcutStep *step = s->way.steps; step < s->way.steps + s->way.count; step++)
    if (is_put_off_in_shortcut(step->inst) && !may_overtake(inst, step->inst))
      return false;
  if (inst->op == IR_LOAD || inst->op == IR_STORE)
    return inst->place->kind == IR_PLACE_LOCAL ||
           (ir_inst_names_field(inst) && ir_is_local(inst->place->base, 0));
  return inst->op <= IR_BITCAST || inst->op == IR_JOIN_WAITING || inst->op == IR_BRANCH;
}

static bool extend(Search *s, const IrBlock *block, uint32_t index, bool outcome) {
  const IrInst *inst = &block->insts.items[index];
  if (s->way.count == MAX_SHORTCUT_STEPS || !may_follow(s, inst))
    return false;
  uint32_t note = s->plan->functions[s->function->id].notes[block->id][index];
  bool is_zero_at_first =
      inst->op == IR_LOAD && ir_inst_names_field(inst) && !s->is_set_elsewhere[inst->place->member];
  s->way.steps[s->way.count++] = (ShortcutStep){inst, note, outcome, is_zero_at_first};
  return true;
}

// Keeps the shortest, in that order.
static void found(Search *s, const IrInst *onward) {
  FunctionPlan *numbers = &s->plan->functions[s->function->id];
  if (!numbers->shortcuts)
    numbers->shortcuts = ARENA_ARRAY(s->plan->arena, Shortcut, MAX_SHORTCUTS + 1);
  uint32_t at = numbers->shortcut_count;
  for (; at && numbers->shortcuts[at - 1].count > s->way.count; at--)
    numbers->shortcuts[at] = numbers->shortcuts[at - 1];
  numbers->shortcuts[at] = s->way;
  numbers->shortcuts[at].onward = onward;
  numbers->shortcut_count += numbers->shortcut_count < MAX_SHORTCUTS;
}

// A tail send is the side's last act, and its arguments are small.
static bool goes_on(const Search *s, const IrInst *inst) {
  return s->may_go_on && inst->op == IR_SEND && inst->is_tail && !inst->is_fresh &&
         inst->function->side.count && inst->function->side.join == s->function->side.join;
}

static void search(Search *s, const IrBlock *block) {
  if (!s->blocks_left)
    return;
  s->blocks_left--;
  uint32_t last = block->insts.count - 1;
  for (uint32_t i = 0; i < last; i++) {
    if (goes_on(s, &block->insts.items[i]))
      found(s, &block->insts.items[i]);
    if (!extend(s, block, i, false))
      return;
  }
  const IrInst *end = ir_terminator(block);
  if (end->op == IR_RETURN)
    found(s, NULL);
  for (uint32_t i = 0, count = s->way.count; i < end->target_count; i++) {
    s->way.count = count;
    if (end->op == IR_JUMP || extend(s, block, last, !i))
      search(s, end->targets[i].block);
  }
}

static bool has_small_params(const IrFunction *function) {
  for (uint32_t i = 0; i < function->param_count; i++)
    if (function->locals.items[i].type->size > MAX_LOCAL_BYTES)
      return false;
  return true;
}

static bool **find_fields_set_elsewhere(const Plan *plan) {
  const IrModule *module = plan->module;
  bool **is_set = ARENA_ARRAY(plan->arena, bool *, module->classes.count);
  for (uint32_t id = 0; id < module->classes.count; id++)
    is_set[id] = ARENA_ARRAY(plan->arena, bool, module->classes.items[id]->fields.count);
  for (uint32_t id = 0; id < module->functions.count; id++)
    for (IrWalk at = ir_walk(module->functions.items[id]); ir_walk_next(&at);) {
      const IrInst *inst = at.inst;
      if (!ir_inst_names_field(inst) || inst->op == IR_LOAD)
        continue;
      bool is_by_side = at.function->side.count && ir_is_local(inst->place->base, 0);
      is_set[inst->place->owner->id][inst->place->member] |= !is_by_side;
    }
  return is_set;
}

static bool has_young_shortcuts(const Plan *plan) {
  for (uint32_t id = 0; id < plan->module->functions.count; id++) {
    const FunctionPlan *numbers = &plan->functions[id];
    if (numbers->local_method && numbers->shortcut_count == numbers->onward_count &&
        plan->module->functions.items[id]->owner->id == plan->layout.young_class)
      return false;
  }
  return plan->layout.young_class;
}

void plan_shortcuts(Plan *plan) {
  const IrModule *module = plan->module;
  if (!module->joins.count || !plan->layout.has_short_posts)
    return;
  bool **is_set_elsewhere = find_fields_set_elsewhere(plan);
  uint32_t *sides = ARENA_ARRAY(plan->arena, uint32_t, module->joins.count);
  for (uint32_t id = 0; id < module->functions.count; id++)
    if (module->functions.items[id]->side.count)
      sides[module->functions.items[id]->side.join]++;
  for (uint32_t id = 0; id < module->functions.count; id++) {
    const IrFunction *function = module->functions.items[id];
    if (!function->on_device || !function->side.count)
      continue;
    Search s = {.plan = plan, .function = function, .blocks_left = MAX_SEARCHED_BLOCKS};
    s.is_set_elsewhere = is_set_elsewhere[function->owner->id];
    s.may_go_on = plan->device_posts <= MAX_ONWARD_POSTS &&
                  sides[function->side.join] <= MAX_ONWARD_SIDES && has_small_params(function);
    search(&s, function->blocks.items[0]);
    FunctionPlan *numbers = &plan->functions[id];
    for (uint32_t i = 0; i < numbers->shortcut_count; i++)
      numbers->onward_count += numbers->shortcuts[i].onward != NULL;
  }
  plan->has_young_shortcuts = has_young_shortcuts(plan);
}
