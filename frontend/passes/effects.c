// Sets each function's effects from its instructions and those of its callees.
#include "frontend/ir/calls.h"
#include "frontend/passes/pass.h"

typedef enum { SUSPENDS = 1, FAULTS = 2, POSTS = 4, ALLOCATES = 8, KEEPS_REFS = 16 } Effect;

// Types that are looked at before it is assumed that one holds an actor, as a recursive one may.
enum { MAX_SEARCHED_TYPES = 64 };

static bool may_lead_to_actor(const IrType *type, int *budget) {
  if (!type->has_refs)
    return false;
  if (type->kind == IR_ACTOR || --*budget < 0)
    return true;
  if (type->kind != IR_STRUCT)
    return may_lead_to_actor(type->element, budget);
  for (uint32_t i = 0; i < type->count; i++)
    if (may_lead_to_actor(type->members[i].type, budget))
      return true;
  return false;
}

// Only an actor that is kept can reach another worker, so mere buffers are no effect of a function.
static unsigned keep(IrInst *inst, const IrType *type) {
  bool keeps_actors = may_lead_to_actor(type, &(int){MAX_SEARCHED_TYPES});
  inst->keeps_buffers = type->has_refs && !keeps_actors;
  return keeps_actors ? KEEPS_REFS : 0;
}

static bool stores_in_old_object(const IrInst *store, const bool *is_idle) {
  const IrPlace *place = store->place;
  bool initialises = place->kind == IR_PLACE_FIELD && place->base.kind == IR_VALUE_LOCAL &&
                     is_idle[place->base.index];
  return store->args[0].kind == IR_VALUE_LOCAL && place->kind != IR_PLACE_LOCAL && !initialises;
}

// Whatever takes memory may find none: a frame, an actor, a buffer, or a box for wide arguments.
static unsigned effects_of(IrInst *inst, const unsigned *by_function, const bool *is_idle) {
  switch (inst->op) {
  case IR_PARALLEL:
  case IR_POLL: return SUSPENDS | FAULTS;
  case IR_ALLOC:
  case IR_THAW: return SUSPENDS | FAULTS | ALLOCATES;
  case IR_NEW: return FAULTS | POSTS | ALLOCATES;
  case IR_NEW_IDLE: return FAULTS | ALLOCATES;
  case IR_SEND:
  case IR_PRINT: return FAULTS | POSTS;
  case IR_EXTERN:
  case IR_FAULT: return FAULTS;
  case IR_STORE: return stores_in_old_object(inst, is_idle) ? keep(inst, inst->place->type) : 0;
  case IR_COPY_ELEMENTS: return keep(inst, inst->args[0].type->element);
  case IR_CALL: return by_function[inst->function->id];
  default: return 0;
  }
}

void find_effects(Pass *pass) {
  IrCalls calls = ir_calls(pass->arena, pass->module);
  unsigned *by_function = ARENA_ARRAY(pass->arena, unsigned, calls.count);
  for (uint32_t first = 0, end = 0; first < calls.count; first = end) {
    unsigned effects = calls.is_recursive[calls.order[first]->id] ? FAULTS : 0;
    for (; end < calls.count && calls.group[calls.order[end]->id] == first; end++) {
      const bool *is_idle = find_idle_actors(pass_scratch(pass), calls.order[end]);
      for (IrWalk at = ir_walk(calls.order[end]); ir_walk_next(&at);)
        effects |= effects_of(at.inst, by_function, is_idle);
    }
    for (uint32_t i = first; i < end; i++) {
      IrFunction *function = calls.order[i];
      by_function[function->id] = effects;
      function->is_recursive = calls.is_recursive[function->id];
      function->may_suspend = effects & SUSPENDS;
      function->may_fault = effects & FAULTS;
      function->may_post = effects & POSTS;
      function->may_allocate = effects & ALLOCATES;
      function->keeps_refs = effects & KEEPS_REFS;
    }
  }
}
