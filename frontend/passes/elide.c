// An actor that nothing refers to only ever runs its constructor. If that holds for a whole class,
// its actors are never allocated: the constructor keeps the fields in locals. Needs simplified
// functions.
#include "frontend/passes/pass.h"

// Larger fields stay in the heap: locals are on a small stack, and are saved at each suspension.
enum { MAX_FIELD_BYTES = 1024 };

// `this` as the base of the constructor's own field, or handed on to a helper, which is checked
// too.
static bool is_private_use(const IrFunction *function, const IrInst *inst, const IrValue *operand) {
  if (ir_inst_names_field(inst) && operand == &inst->place->base)
    return function->kind == IR_CONSTRUCTOR;
  return inst->op == IR_CALL && inst->function->kind == IR_HELPER && operand == &inst->args[0];
}

static void find_references(Pass *pass, const IrFunction *function, bool *is_referenced) {
  bool *is_read = ARENA_ARRAY(pass_scratch(pass), bool, function->locals.count);
  for (IrWalk at = ir_walk(function); ir_walk_next(&at);) {
    for (uint32_t i = 0; i < ir_operand_count(at.inst); i++) {
      const IrValue *operand = ir_operand(at.inst, i);
      if (operand->kind != IR_VALUE_LOCAL)
        continue;
      is_read[operand->index] = true;
      if (function->owner && !operand->index && !is_private_use(function, at.inst, operand))
        is_referenced[function->owner->id] = true;
    }
  }
  for (IrWalk at = ir_walk(function); ir_walk_next(&at);)
    if (at.inst->op == IR_SEND || (at.inst->op == IR_NEW && is_read[at.inst->dst.index]))
      is_referenced[at.inst->function->owner->id] = true;
}

uint64_t field_bytes(const IrClass *class) {
  uint64_t bytes = 0;
  for (uint32_t i = 0; i < class->fields.count; i++)
    bytes += class->fields.items[i].type->size;
  return bytes;
}

uint32_t move_fields_to_locals(IrModule *module, const IrClass *class) {
  IrFunction *function = class->constructor;
  uint32_t first = function->locals.count;
  IrBlock *entry = function->blocks.items[0];
  IrBlock old = edit_take(entry);
  for (uint32_t i = 0; i < class->fields.count; i++) {
    IrMember field = class->fields.items[i];
    ir_append(module, entry, IR_ZERO, ir_local_new(module, function, field.name, field.type), NULL,
              0);
    function->locals.items[first + i].scope = function->scope;
    function->locals.items[first + i].spelling = field.spelling;
  }
  for (uint32_t i = 0; i < old.insts.count; i++)
    edit_push(module, entry, old.insts.items[i]);
  for (IrWalk at = ir_walk(function); ir_walk_next(&at);)
    if (ir_inst_names_field(at.inst) && ir_is_local(at.inst->place->base, 0)) // Not a new actor's.
      edit_field_to_local(module, at.inst, ir_local(function, first + at.inst->place->member));
  return first;
}

void drop_unallocated_results(IrModule *module) {
  for (uint32_t id = 0; id < module->functions.count; id++)
    for (IrWalk at = ir_walk(module->functions.items[id]); ir_walk_next(&at);)
      if (at.inst->op == IR_NEW && !at.inst->function->owner->is_allocated)
        at.inst->dst = (IrValue){0};
}

void elide_actors(Pass *pass) {
  IrModule *module = pass->module;
  bool *is_referenced = ARENA_ARRAY(pass->arena, bool, module->classes.count);
  is_referenced[IR_HOST_CLASS] = true;
  for (uint32_t id = 0; id < module->functions.count; id++)
    find_references(pass, module->functions.items[id], is_referenced);
  for (uint32_t id = 0; id < module->classes.count; id++) {
    IrClass *class = module->classes.items[id];
    if (is_referenced[id] || !class->is_allocated || field_bytes(class) > MAX_FIELD_BYTES)
      continue;
    move_fields_to_locals(module, class);
    class->fields.count = 0;
    class->is_allocated = false;
    simplify_function(pass, class->constructor);
    pass_remark(pass, class->constructor->site, "elide-actors",
                "'%s' only runs its constructor, so it is never allocated", class->name);
  }
  drop_unallocated_results(module);
}
