// Chooses the methods that sprint, and the class whose youngest actors they keep in shared memory
// (see rt/gpu/young.h).
#include "codegen/lockstep.h"
#include "frontend/ir/query.h"

// Instructions. A larger method is not compiled again for the few actors that are not private.
enum { MAX_TWIN_SIZE = 200 };

// An idle lane has no box to read its arguments from.
static bool should_sprint(const Plan *plan, uint32_t number) {
  const Method *method = &plan->methods.items[number];
  const FunctionPlan *numbers = &plan->functions[method->function->id];
  return method->ring & ACT_RING_NEAR && !method->is_boxed &&
         !(is_twin(plan, number) && numbers->size > MAX_TWIN_SIZE) &&
         can_run_in_lockstep(plan, method->function);
}

// Its actors are one cell, with the fields in the second half, and get only lockless messages.
static const IrClass *find_young_class(const Plan *plan) {
  for (const uint32_t *at = plan->sprinters; at < plan->sprinters + plan->sprinter_count; at++) {
    const Method *method = &plan->methods.items[*at];
    const Record *class = &plan->classes[method->function->owner->id];
    bool fits = class->bytes <= ACT_CELL_BYTES;
    for (uint32_t i = 0; i < class->count; i++)
      fits &= class->offsets[i] >= ACT_CELL_BYTES / 2;
    if (method->tag & ACT_TAG_LOCAL && !(method->tag & ACT_TAG_CHECKED) && fits)
      return method->function->owner;
  }
  return NULL;
}

static bool passes_refs(const IrInst *call) {
  for (uint32_t i = 0; i < call->arg_count; i++)
    if (call->args[i].type->has_refs)
      return true;
  return false;
}

// Whether the instruction could reach a young actor in the heap, or take a young cell for another
// kind of object.
static bool disturbs(const Plan *plan, const IrClass *young, const IrInst *inst, uint32_t note) {
  switch (inst->op) {
  case IR_CALL: return passes_refs(inst) || plan->functions[inst->function->id].makes_records;
  case IR_NEW_IDLE: return inst->function->owner != young;
  case IR_NEW:
    return inst->function->owner->is_allocated ||
           plan->methods.items[plan->functions[inst->function->id].method].is_boxed;
  case IR_SEND: return plan->methods.items[send_method(plan, inst)].is_boxed;
  case IR_PRINT: return plan->methods.items[note].is_boxed;
  case IR_PEEK:
  case IR_ACCUMULATE: return inst->place->owner == young;
  default: return ir_inst_hashes_actor(inst);
  }
}

static bool can_keep_young(const Plan *plan, const IrClass *young) {
  bool makes_some = false;
  for (const uint32_t *at = plan->sprinters; at < plan->sprinters + plan->sprinter_count; at++) {
    const IrFunction *function = plan->methods.items[*at].function;
    const FunctionPlan *numbers = &plan->functions[function->id];
    if (numbers->needs & ACT_NEEDS_CELLS_MASK && !(numbers->needs & ACT_NEEDS_LOAN))
      return false;
    makes_some |= (numbers->needs & ACT_NEEDS_LOAN) != 0;
    for (IrWalk in = ir_walk(function); ir_walk_next(&in);)
      if (disturbs(plan, young, in.inst, numbers->notes[in.block->id][in.next_inst - 1]))
        return false;
  }
  return makes_some;
}

// The twin of a local method is needed less, so it comes last.
static void choose_sprinters(Plan *plan) {
  Method *methods = plan->methods.items;
  uint32_t left = ACT_MAX_SPRINTERS - plan->sprinter_count;
  for (int twins = 0; twins < 2; twins++)
    for (uint32_t i = ACT_METHOD_RESUME + 1; i < plan->layout.queue_count && left; i++)
      if (!methods[i].sprints && is_twin(plan, i) == twins && should_sprint(plan, i)) {
        methods[i].sprints = true;
        left--;
      }
  plan->sprinter_count = 0;
  for (uint32_t i = ACT_METHOD_RESUME + 1; i < plan->layout.queue_count; i++)
    if (methods[i].sprints)
      plan->sprinters[plan->sprinter_count++] = i;
}

void plan_sprinters(Plan *plan) {
  choose_sprinters(plan);
  const IrClass *young = find_young_class(plan);
  if (!young || !can_keep_young(plan, young))
    return;
  plan->layout.young_class = young->id;
  // The end of a sprint now costs more. These twins have the functions that have just been checked.
  Method *methods = plan->methods.items;
  for (const uint32_t *at = plan->sprinters; at < plan->sprinters + plan->sprinter_count; at++)
    if (methods[*at].twin)
      place_near(plan, &methods[methods[*at].twin]);
  choose_sprinters(plan);
}
