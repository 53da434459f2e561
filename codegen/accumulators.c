// Chooses the fields for which each lane keeps a partial result.
#include "codegen/plan.h"
#include "frontend/ir/query.h"

uint32_t reducer_traits(IrOpcode reducer, const IrType *type) {
  uint32_t width = type->size == 4 ? ACT_TRAIT_NARROW : 0;
  switch (reducer) {
  case IR_MIN: return width | (ir_is_signed(type) ? ACT_REDUCE_MIN : ACT_REDUCE_UNSIGNED_MIN);
  case IR_MAX: return width | (ir_is_signed(type) ? ACT_REDUCE_MAX : ACT_REDUCE_UNSIGNED_MAX);
  case IR_AND: return width | ACT_REDUCE_AND;
  case IR_OR: return width | ACT_REDUCE_OR;
  case IR_XOR: return width | ACT_REDUCE_XOR;
  default: return width | ACT_REDUCE_ADD;
  }
}

// The object is a class, or for a join none. Returns ACT_MAX_ACCUMULATORS if no place is left.
static uint32_t find_or_add(Plan *plan, const IrClass **classes, const IrClass *class,
                            ActAccumulator field) {
  uint32_t i = 0;
  while (i < plan->layout.accumulator_count &&
         (classes[i] != class || plan->accumulators[i].offset != field.offset))
    i++;
  if (i == plan->layout.accumulator_count && i < ACT_MAX_ACCUMULATORS) {
    plan->accumulators[i] = field;
    classes[plan->layout.accumulator_count++] = class;
    uint32_t group = 0;
    while (classes[group] != class)
      group++;
    plan->accumulators[i].traits |= group << ACT_TRAIT_GROUP_SHIFT;
    if (class && group == i)
      plan->layout.withheld_groups = group + 1;
  }
  return i;
}

static uint32_t merge_tag(const Plan *plan, const IrPlace *place) {
  for (uint32_t i = 0; i < plan->module->open_fields.count; i++) {
    const IrOpenField *field = &plan->module->open_fields.items[i];
    if (field->merge && field->owner == place->owner && field->member == place->member)
      return plan->methods.items[plan->functions[field->merge->id].method].tag;
  }
  return 0;
}

static uint32_t choose(Plan *plan, const IrClass **classes, const IrInst *inst) {
  if (inst->op == IR_JOIN_WAITING)
    return find_or_add(plan, classes, NULL,
                       (ActAccumulator){ACT_REDUCE_ADD,
                                        (uint32_t)(inst->args[0].bits * sizeof(int64_t)),
                                        plan->waiting_ref, 0});
  const IrPlace *place = inst->place;
  uint32_t index =
      find_or_add(plan, classes, place->owner,
                  (ActAccumulator){reducer_traits(inst->reducer, place->type),
                                   plan->classes[place->owner->id].offsets[place->member], 0,
                                   merge_tag(plan, place)});
  FunctionPlan *method = &plan->functions[inst->function->id];
  if (index < ACT_MAX_ACCUMULATORS && !method->accumulator)
    method->accumulator = index + 1;
  plan->lacks_accumulator[place->owner->id] |=
      index == ACT_MAX_ACCUMULATORS || !plan->accumulators[index].merge;
  return index;
}

// Returns, by class, which fields are accumulated, or NULL if none is.
static bool **find_accumulated(Plan *plan) {
  const IrModule *module = plan->module;
  bool **fields = ARENA_ARRAY(plan->arena, bool *, module->classes.count);
  plan->is_born_locked = ARENA_ARRAY(plan->arena, bool, module->classes.count);
  for (uint32_t id = 0; id < module->functions.count; id++)
    for (IrWalk at = ir_walk(module->functions.items[id]); ir_walk_next(&at);) {
      if (at.inst->op == IR_NEW)
        plan->is_born_locked[at.inst->function->owner->id] = true;
      if (at.inst->op != IR_ACCUMULATE)
        continue;
      const IrClass *class = at.inst->place->owner;
      if (!fields[class->id])
        fields[class->id] = ARENA_ARRAY(plan->arena, bool, class->fields.count);
      fields[class->id][at.inst->place->member] = true;
    }
  return fields;
}

static void find_watchers(Plan *plan) {
  bool **fields = find_accumulated(plan);
  for (uint32_t id = 0; id < plan->module->functions.count; id++) {
    const IrFunction *function = plan->module->functions.items[id];
    const bool *is_accumulated = function->owner ? fields[function->owner->id] : NULL;
    for (IrWalk at = ir_walk(function); is_accumulated && ir_walk_next(&at);)
      plan->functions[id].watches |=
          at.inst->op == IR_CALL ? at.inst->function->kind == IR_HELPER
                                 : ir_inst_names_field(at.inst) && at.inst->op != IR_ACCUMULATE &&
                                       at.inst->place->owner == function->owner &&
                                       is_accumulated[at.inst->place->member];
  }
}

void plan_accumulators(Plan *plan) {
  find_watchers(plan);
  plan->lacks_accumulator = ARENA_ARRAY(plan->arena, bool, plan->module->classes.count);
  const IrClass *classes[ACT_MAX_ACCUMULATORS] = {0};
  for (uint32_t id = 0; id < plan->module->functions.count; id++) {
    for (IrWalk at = ir_walk(plan->module->functions.items[id]); ir_walk_next(&at);) {
      bool is_join = at.inst->op == IR_JOIN_WAITING;
      if (is_join || at.inst->op == IR_ACCUMULATE)
        plan->functions[id].notes[at.block->id][at.next_inst - 1] =
            at.function->on_device && (is_join || at.inst->is_deferred)
                ? choose(plan, classes, at.inst)
                : ACT_MAX_ACCUMULATORS;
    }
  }
}
