// A message that starts by returning if its argument does not beat a field need not be sent, if the
// sender sees that it does not beat it now and the field only ever moves that way. A stale value
// only lets too much through. Needs simplified functions and their sides.
//
// If the message stores that argument, the field is as good by the time that any later message
// runs. So a hidden field keeps the best that has joined the queue, and senders must beat that too.
#include "frontend/passes/pass.h"

enum { MAX_GUARD_SIZE = 16, MAX_LOOK_BACK = 128 }; // Instructions.

typedef enum { FALLS = 1, RISES = 2 } Moves;

typedef struct {
  const IrDef *defs;
  IrCfg cfg;
} Shape;

typedef struct {
  unsigned moves;
  uint32_t promised; // The hidden member, or 0.
} Field;

// Which ways the store can move its field. It walks back, while there is one way and nothing else
// can write the field, to a load of it that bounds the value.
static unsigned moves_of_store(const Shape *s, const IrBlock *block, uint32_t at) {
  const IrInst *store = &block->insts.items[at], *bound = NULL;
  const IrInst *extreme = ir_sole_def(s->defs, store->args[0]);
  unsigned moves = 0;
  for (uint32_t i = 0; extreme && (extreme->op == IR_MIN || extreme->op == IR_MAX) && i < 2; i++) {
    const IrInst *load = ir_sole_def(s->defs, extreme->args[i]);
    if (loads_own_field(load) && load->place->member == store->place->member) {
      bound = load;
      moves = extreme->op == IR_MIN ? FALLS : RISES;
    }
  }
  for (int left = MAX_LOOK_BACK; left > 0 && (at || s->cfg.nodes[block->id].pred_count == 1);
       left--) {
    if (!at) {
      const IrBlock *before = s->cfg.nodes[block->id].preds[0];
      FieldTest test = field_test(s->defs, before);
      if (!bound && test.load && test.load->place->member == store->place->member &&
          ir_same_value(s->defs, test.other, store->args[0])) {
        bound = test.load;
        moves = block == test.if_less ? FALLS : RISES;
      }
      block = before;
      at = block->insts.count;
    }
    const IrInst *inst = &block->insts.items[--at];
    if (inst == bound)
      return moves;
    bool writes = ir_inst_names_field(inst) && inst->op != IR_LOAD &&
                  inst->place->member == store->place->member;
    if (writes || (inst->op == IR_CALL && inst->function->kind == IR_HELPER))
      break;
  }
  return FALLS | RISES;
}

static void note_moves(Pass *pass, const IrFunction *function, Field *const *fields) {
  Arena *arena = pass_scratch(pass);
  Shape shape = {ir_defs(arena, function), ir_cfg(arena, function)};
  const bool *is_idle = find_idle_actors(arena, function);
  for (IrWalk at = ir_walk(function); ir_walk_next(&at);) {
    const IrPlace *place = at.inst->place;
    if (!ir_inst_names_field(at.inst) || at.inst->op == IR_LOAD ||
        (place->base.kind == IR_VALUE_LOCAL && is_idle[place->base.index]))
      continue;
    bool is_plain = at.inst->op == IR_STORE && !place->step_count && ir_is_local(place->base, 0);
    fields[place->owner->id][place->member].moves |=
        is_plain ? moves_of_store(&shape, at.block, at.next_inst - 1) : FALLS | RISES;
  }
}

// The entry block must compute only from the arguments, but for the field that it compares.
static bool is_guard(const IrBlock *entry, FieldTest test) {
  uint32_t reads = 0;
  for (const IrInst *inst = entry->insts.items; inst < ir_terminator(entry); inst++) {
    if (inst != test.load && !computes_from_locals(inst))
      return false;
    for (uint32_t i = 0; i < ir_operand_count(inst); i++)
      reads += ir_is_local(*ir_operand(inst, i), test.load->dst.index);
  }
  return reads == 1 && entry->insts.count <= MAX_GUARD_SIZE;
}

static IrOpcode reducer_of(const Field *field) { return field->moves == FALLS ? IR_MIN : IR_MAX; }

// The parameter that the block gives the field, if that is what the test compares. Otherwise 0.
static uint32_t stored_param(const IrFunction *function, const IrDef *defs, FieldTest test,
                             const IrBlock *block) {
  if (test.other.kind != IR_VALUE_LOCAL || test.other.index >= function->param_count)
    return 0;
  for (const IrInst *inst = block->insts.items; inst < ir_terminator(block); inst++)
    if (inst->op == IR_STORE && ir_inst_names_field(inst) && ir_is_local(inst->place->base, 0) &&
        inst->place->member == test.load->place->member &&
        ir_same_value(defs, inst->args[0], test.other))
      return test.other.index;
  return 0;
}

static IrValue weakest_value(const IrType *type, IrOpcode reducer) {
  uint64_t most = UINT64_MAX >> (64 - (8 * type->size) + ir_is_signed(type));
  uint64_t least = ir_is_signed(type) ? ~most : 0;
  return ir_constant(type, reducer == IR_MIN ? most : least);
}

static void store_in_new_actors(IrModule *module, IrPlace place, IrValue value) {
  for (uint32_t i = 0; i < module->functions.count; i++) {
    const IrFunction *function = module->functions.items[i];
    for (uint32_t id = 0; id < function->blocks.count; id++) {
      IrBlock *block = function->blocks.items[id];
      bool makes_some = false;
      for (uint32_t j = 0; j < block->insts.count; j++)
        makes_some |= block->insts.items[j].op == IR_NEW_IDLE;
      IrBlock old = makes_some ? edit_take(block) : (IrBlock){0};
      for (uint32_t j = 0; j < old.insts.count; j++) {
        const IrInst *inst = &old.insts.items[j];
        edit_push(module, block, *inst);
        if (inst->op != IR_NEW_IDLE || inst->function->owner != place.owner)
          continue;
        place.base = inst->dst;
        IrInst store = {.op = IR_STORE, .arg_count = 1, .args = &value, .place = &place};
        edit_push(module, block, edit_clone(module, &store));
      }
    }
  }
}

static uint32_t add_promised_field(IrModule *module, IrClass *class, uint32_t member,
                                   IrOpcode reducer) {
  IrMember field = class->fields.items[member];
  field.name = arena_printf(module->arena, "%s.promised", field.name);
  LIST_PUSH(module->arena, class->fields, field);
  IrPlace place = {.kind = IR_PLACE_FIELD,
                   .owner = class,
                   .member = class->fields.count - 1,
                   .type = field.type};
  LIST_PUSH(module->arena, module->open_fields, (IrOpenField){class, place.member, reducer, NULL});
  store_in_new_actors(module, place, weakest_value(field.type, reducer));
  return place.member;
}

static void peek_at_field(IrModule *module, IrFunction *substitute, const IrInst *load,
                          const Field *field) {
  IrBlock *block = substitute->blocks.items[0];
  IrValue seen[2];
  for (uint32_t i = 0; i <= (field->promised != 0); i++) {
    IrInst *peek = edit_push(module, block, edit_clone(module, load));
    peek->op = IR_PEEK;
    if (field->promised)
      peek->dst = seen[i] = ir_local_new(module, substitute, NULL, load->dst.type);
    if (i)
      peek->place->member = field->promised;
  }
  if (field->promised)
    ir_append(module, block, reducer_of(field), load->dst, seen, 2);
}

// A copy of the entry block, which returns whether the message would.
static IrFunction *make_substitute(IrModule *module, const IrFunction *function,
                                   const IrBlock *returning, const Field *field) {
  IrFunction *substitute = substitute_new(module, function);
  const IrBlock *entry = function->blocks.items[0];
  const IrInst *branch = ir_terminator(entry);
  IrBlock *block = substitute->blocks.items[0];
  for (const IrInst *inst = entry->insts.items; inst < branch; inst++)
    if (ir_inst_names_field(inst))
      peek_at_field(module, substitute, inst, field);
    else
      edit_push(module, block, edit_clone(module, inst));
  IrValue returns = ir_local_new(module, substitute, NULL, substitute->result);
  ir_append(module, block, returning == branch->targets[0].block ? IR_COPY : IR_NOT, returns,
            branch->args, 1);
  ir_append(module, block, IR_RETURN, (IrValue){0}, &returns, 1);
  return substitute;
}

static IrFunction *find_guard(Pass *pass, IrFunction *function, Field *fields) {
  IrModule *module = pass->module;
  const IrBlock *entry = function->blocks.items[0];
  const IrDef *defs = ir_defs(pass_scratch(pass), function);
  FieldTest test = field_test(defs, entry);
  if (!test.load || !is_guard(entry, test))
    return NULL;
  uint32_t member = test.load->place->member;
  Field *field = &fields[member];
  bool falls = field->moves == FALLS;
  const IrBlock *returning = falls ? test.if_greater : test.if_less;
  if ((!falls && field->moves != RISES) || !only_returns(returning))
    return NULL;
  IrOpcode reducer = reducer_of(field);
  LIST_PUSH(module->arena, module->open_fields,
            (IrOpenField){function->owner, member, reducer, NULL});
  uint32_t param = stored_param(function, defs, test, falls ? test.if_less : test.if_greater);
  if (param && !field->promised)
    field->promised = add_promised_field(module, function->owner, member, reducer);
  if (param)
    function->promise = (IrPromise){param, field->promised, member, reducer};
  pass_remark(pass, function->site, "monotone-guard",
              "the field '%s' only %s, so '%s' is not sent if it would return at once%s",
              function->owner->fields.items[member].name, falls ? "falls" : "rises", function->name,
              param ? ", or after one that is pending" : "");
  return make_substitute(module, function, returning, field);
}

void guard_sends(Pass *pass) {
  const IrModule *module = pass->module;
  Field **fields = ARENA_ARRAY(pass->arena, Field *, module->classes.count);
  for (uint32_t id = 0; id < module->classes.count; id++)
    fields[id] = ARENA_ARRAY(pass->arena, Field, module->classes.items[id]->fields.count);
  for (uint32_t id = 0; id < module->functions.count; id++)
    note_moves(pass, module->functions.items[id], fields);
  const IrFunction **substitutes =
      ARENA_ARRAY(pass->arena, const IrFunction *, module->functions.count);
  for (uint32_t id = 0; id < module->functions.count; id++) {
    IrFunction *function = module->functions.items[id];
    // Before a constructor that is a message has run, a sender would see zeros.
    if (function->kind == IR_MESSAGE && !function->on_host &&
        !function->owner->constructor->on_device)
      substitutes[id] = find_guard(pass, function, fields[function->owner->id]);
  }
  replace_sends(pass, substitutes);
}
