// Within a block, removes stores to an actor's fields that are overwritten unseen, or that put zero
// in a new actor, and forwards stored values to loads.
//
// It follows one actor at a time: `this`, or the last one made by NEW_IDLE. Any access through
// another reference, and any call of a helper, ends what is known. The collector may see a
// store that releases a reference.
#include "frontend/ir/liveness.h"
#include "frontend/passes/pass.h"

typedef struct {
  uint32_t stretch;      // In which the members below were set.
  IrInst *unseen;        // The last store, if it was whole and nothing has read it.
  IrValue value;         // What the field holds, if known...
  uint32_t value_writes; // ...while that local has been written this many times.
  uint32_t pauses;       // The tracker's, at that store.
  bool is_clear;         // But for that store, it holds zero.
} Field;

typedef struct {
  IrModule *module;
  Arena *arena;
  uint32_t *writes; // By local: those passed so far.
  bool has_address; // Some local may change unseen.
  Field *fields;
  uint32_t field_capacity;
  uint32_t stretch;
  uint32_t pauses; // Instructions passed at which there may be a collection.
  IrValue actor;
  bool is_new; // Fields that were not touched in this stretch are zero.
  bool has_changed;
} Tracker;

static void follow(Tracker *t, IrValue actor, bool is_new) {
  t->stretch++;
  t->actor = actor;
  t->is_new = is_new;
}

static Field *field_of(Tracker *t, const IrPlace *place) {
  if (!t->fields || place->owner->fields.count > t->field_capacity) {
    t->field_capacity = 2 * place->owner->fields.count;
    t->fields = ARENA_ARRAY(t->arena, Field, t->field_capacity);
  }
  Field *field = &t->fields[place->member];
  if (field->stretch != t->stretch) {
    const IrType *type = place->owner->fields.items[place->member].type;
    *field = (Field){.stretch = t->stretch, .is_clear = t->is_new};
    if (t->is_new && !ir_is_aggregate(type))
      field->value = ir_constant(type, 0);
  }
  return field;
}

static void visit_load(Tracker *t, IrInst *inst, Field *field) {
  IrValue value = field->value;
  // Forwarding a box would keep a second reference to it alive, and so keep it in the heap.
  if (value.kind == IR_VALUE_NONE || inst->place->step_count || is_box_type(value.type) ||
      (value.kind == IR_VALUE_LOCAL &&
       (t->has_address || t->writes[value.index] != field->value_writes))) {
    field->is_clear &= !field->unseen;
    field->unseen = NULL;
    return;
  }
  edit_make_copy(t->module, inst, value);
  t->has_changed = true;
}

static void visit_store(Tracker *t, IrInst *inst, Field *field) {
  IrValue value = inst->args[0];
  bool is_same = value.kind == IR_VALUE_CONSTANT && field->value.kind == IR_VALUE_CONSTANT &&
                 value.bits == field->value.bits;
  if (value.type->has_refs && !field->is_clear && field->pauses != t->pauses)
    field->unseen = NULL;
  IrInst *needless = is_same ? inst : field->unseen;
  if (needless) {
    edit_mark_removed(needless);
    t->has_changed = true;
  }
  if (!is_same)
    *field = (Field){.stretch = t->stretch,
                     .unseen = inst,
                     .value = value,
                     .value_writes = value.kind == IR_VALUE_LOCAL ? t->writes[value.index] : 0,
                     .pauses = t->pauses,
                     .is_clear = field->is_clear};
}

static void visit_access(Tracker *t, IrInst *inst) {
  const IrPlace *place = inst->place;
  if (t->actor.kind != IR_VALUE_LOCAL || !ir_is_local(place->base, t->actor.index))
    follow(t, place->base, false);
  Field *field = field_of(t, place);
  if (inst->op == IR_LOAD)
    visit_load(t, inst, field);
  else if (inst->op == IR_STORE && !place->step_count)
    visit_store(t, inst, field);
  else
    *field = (Field){.stretch = t->stretch};
}

static void visit(Tracker *t, IrInst *inst) {
  if (ir_inst_names_field(inst))
    visit_access(t, inst);
  t->pauses += inst->op == IR_CALL || ir_inst_may_suspend(inst);
  const IrValue *written = ir_inst_written(inst);
  if (written)
    t->writes[written->index]++;
  if (inst->op == IR_NEW_IDLE)
    follow(t, inst->dst, true);
  else if ((written && ir_is_local(t->actor, written->index)) || inst->op == IR_EXTERN ||
           (inst->op == IR_CALL && inst->function->kind == IR_HELPER))
    follow(t, (IrValue){0}, false);
}

bool remove_needless_stores(Pass *pass, IrFunction *function) {
  Arena *arena = pass_scratch(pass);
  Tracker t = {.module = pass->module,
               .arena = arena,
               .writes = ARENA_ARRAY(arena, uint32_t, function->locals.count)};
  for (IrWalk at = ir_walk(function); ir_walk_next(&at);)
    t.has_address |= at.inst->op == IR_ADDRESS && at.inst->place->kind == IR_PLACE_LOCAL;
  for (uint32_t id = 0; id < function->blocks.count; id++) {
    IrBlock *block = function->blocks.items[id];
    bool starts_actor = !id && function->kind == IR_CONSTRUCTOR;
    follow(&t, starts_actor ? ir_local(function, 0) : (IrValue){0}, starts_actor);
    for (uint32_t i = 0; i < block->insts.count; i++)
      visit(&t, &block->insts.items[i]);
    edit_sweep(block);
  }
  return t.has_changed;
}
