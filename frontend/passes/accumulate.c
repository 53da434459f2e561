// A message that only combines its arguments into integer fields, each by an operator that
// commutes, becomes atomic operations in its sender. No program can tell if whatever else uses
// those fields is sent with `later` or by the Host: that holds the lock from the start of the phase
// or slice, so an actor that is seen idle has none pending. Needs simplified functions and their
// sides.
#include "frontend/passes/pass.h"

enum { MAX_SIZE = 48 }; // Instructions, which are copied to each send.

// A field is combined with a value by `reducer`.
typedef struct {
  IrInst *load, *store;
  IrInst *combine; // Or the branch of `if (value > field) field = value`.
  IrOpcode reducer;
} Update;

typedef struct {
  bool is_eager; // Device code sends it without `later`; or it is a helper of such a message.
  LIST(Update) updates; // None, unless that is all that it does.
} Method;

typedef struct {
  bool is_observed, has_merge;
  IrOpcode reducer; // IR_COPY if there is none yet.
} Field;

typedef struct {
  Pass *pass;
  Method *methods; // By function.
  Field **fields;  // By class and member.
} Accumulator;

// ---- Recognising a method ----

static bool is_same_field(const IrInst *a, const IrInst *b) {
  return ir_inst_names_field(a) && ir_is_local(a->place->base, 0) &&
         a->place->member == b->place->member;
}

// The next instruction of the block that names the load's field, or NULL.
static IrInst *next_access(IrInst *load) {
  for (IrInst *inst = load + 1; inst->op < IR_JUMP; inst++)
    if (is_same_field(inst, load))
      return inst;
  return NULL;
}

static bool find_combination(const IrDef *defs, Update *update) {
  IrInst *store = update->store = next_access(update->load);
  IrInst *combine = store && store->op == IR_STORE ? ir_sole_def(defs, store->args[0]) : NULL;
  if (!combine || combine->arg_count != 2 || defs[combine->dst.index].reads != 1)
    return false;
  IrOpcode op = combine->op;
  bool is_first = ir_is_local(combine->args[0], update->load->dst.index);
  bool commutes =
      op == IR_ADD || op == IR_MIN || op == IR_MAX || op == IR_AND || op == IR_OR || op == IR_XOR;
  update->combine = combine;
  update->reducer = op == IR_SUB ? IR_ADD : op;
  return is_first ? commutes || op == IR_SUB
                  : commutes && ir_is_local(combine->args[1], update->load->dst.index);
}

// The block only computes and stores the value, and then goes on as `other` does.
static IrInst *conditional_store(const IrDef *defs, FieldTest test, const IrBlock *block,
                                 const IrBlock *other) {
  IrInst *last = ir_terminator(block);
  bool rejoins = last->op == IR_JUMP ? last->targets[0].block == other
                                     : last->op == IR_RETURN && only_returns(other);
  if (!rejoins || block->insts.count < 2)
    return NULL;
  IrInst *store = last - 1;
  for (const IrInst *inst = block->insts.items; inst < store; inst++)
    if (inst->place || !ir_sole_def(defs, inst->dst))
      return NULL;
  return store->op == IR_STORE && is_same_field(store, test.load) &&
                 ir_same_value(defs, store->args[0], test.other)
             ? store
             : NULL;
}

static bool find_extreme(const IrDef *defs, const IrCfg *cfg, const IrBlock *block,
                         Update *update) {
  FieldTest test = field_test(defs, block);
  update->combine = ir_terminator(block);
  if (test.load != update->load || next_access(test.load) ||
      defs[update->combine->args[0].index].reads != 1)
    return false;
  update->store = conditional_store(defs, test, test.if_less, test.if_greater);
  update->reducer = update->store ? IR_MIN : IR_MAX;
  if (!update->store)
    update->store = conditional_store(defs, test, test.if_greater, test.if_less);
  const IrBlock *storing = update->reducer == IR_MIN ? test.if_less : test.if_greater;
  return update->store && cfg->nodes[storing->id].pred_count == 1;
}

static bool goes_forward(const IrBlock *block, const IrInst *inst) {
  for (uint32_t i = 0; i < inst->target_count; i++)
    if (inst->targets[i].block->id <= block->id)
      return false;
  return inst->op == IR_JUMP || inst->op == IR_BRANCH || inst->op == IR_SWITCH ||
         inst->op == IR_RETURN;
}

// Each load of a field must serve one update and nothing else, and each store belong to one.
static bool find_updates(Pass *pass, const IrFunction *function, Method *method) {
  Arena *arena = pass_scratch(pass);
  const IrDef *defs = ir_defs(arena, function);
  IrCfg cfg = ir_cfg(arena, function);
  uint32_t size = 0, stores = 0;
  for (IrWalk at = ir_walk(function); ir_walk_next(&at);) {
    IrInst *inst = at.inst;
    if (++size > MAX_SIZE)
      return false;
    if (inst->op == IR_STORE && ir_inst_names_field(inst)) {
      stores++;
    } else if (loads_own_field(inst)) {
      Update update = {.load = inst};
      if (!ir_sole_def(defs, inst->dst) || defs[inst->dst.index].reads != 1 ||
          !(find_combination(defs, &update) || find_extreme(defs, &cfg, at.block, &update)))
        return false;
      LIST_PUSH(pass->arena, method->updates, update);
    } else if (!computes_from_locals(inst) && !goes_forward(at.block, inst)) {
      return false;
    }
  }
  return stores == method->updates.count;
}

// ---- Finding who could tell ----

static Field *field_of(const Accumulator *a, const IrInst *inst) {
  return &a->fields[inst->place->owner->id][inst->place->member];
}

static void observe_fields(Accumulator *a, const IrFunction *function) {
  const bool *is_idle = find_idle_actors(a->pass->arena, function);
  for (IrWalk at = ir_walk(function); ir_walk_next(&at);) {
    const IrInst *inst = at.inst;
    if (ir_inst_names_field(inst) &&
        (inst->place->base.kind != IR_VALUE_LOCAL || !is_idle[inst->place->base.index]))
      field_of(a, inst)->is_observed = true;
    if (inst->op == IR_CALL && inst->function->kind == IR_HELPER &&
        !a->methods[inst->function->id].is_eager) {
      a->methods[inst->function->id].is_eager = true;
      observe_fields(a, inst->function);
    }
  }
}

static void find_methods(Accumulator *a) {
  const IrModule *module = a->pass->module;
  for (uint32_t id = 0; id < module->functions.count; id++)
    for (IrWalk at = ir_walk(module->functions.items[id]); ir_walk_next(&at);)
      if (at.function->on_device && at.inst->op == IR_SEND && !at.inst->is_later)
        a->methods[at.inst->function->id].is_eager = true;
  for (uint32_t id = 0; id < module->functions.count; id++) {
    const IrFunction *function = module->functions.items[id];
    Method *method = &a->methods[id];
    if (!method->is_eager || function->kind != IR_MESSAGE || function->on_host ||
        find_updates(a->pass, function, method))
      continue;
    method->updates.count = 0;
    observe_fields(a, function);
  }
}

// A method that cannot accumulate all its fields is an ordinary one, which observes them.
static bool drop_method(Accumulator *a, uint32_t id) {
  Method *method = &a->methods[id];
  for (uint32_t i = 0; i < method->updates.count; i++) {
    const Update *update = &method->updates.items[i];
    Field *field = field_of(a, update->load);
    if (field->reducer == IR_COPY)
      field->reducer = update->reducer;
    if (field->is_observed || field->reducer != update->reducer) {
      method->updates.count = 0;
      observe_fields(a, a->pass->module->functions.items[id]);
      return true;
    }
  }
  return false;
}

// ---- Rewriting ----

static void make_atomic(IrModule *module, IrFunction *function, const Update *update) {
  IrInst *store = update->store, *combine = update->combine;
  if (combine->op == IR_BRANCH) {
    // The block that stored is always taken now, and the operator does the comparing.
    const IrBlock *first = combine->targets[0].block;
    bool is_first = store >= first->insts.items && store <= ir_terminator(first);
    edit_make_jump(combine, combine->targets[!is_first].block);
  } else {
    IrValue value = combine->args[ir_is_local(combine->args[0], update->load->dst.index)];
    IrOpcode op = combine->op == IR_SUB ? IR_NEG : IR_COPY;
    edit_make_copy(module, combine, value);
    combine->op = op;
  }
  *update->load = (IrInst){.op = IR_ZERO, .dst = update->load->dst};
  store->op = IR_ACCUMULATE;
  store->reducer = update->reducer;
  store->function = function;
}

// If the receiver is open, does the method's work and returns true.
static IrFunction *make_substitute(IrModule *module, IrFunction *function) {
  IrFunction *substitute = substitute_new(module, function);
  IrBlock *entry = substitute->blocks.items[0];
  IrBlock *work = ir_block_new(module, substitute), *end = ir_block_new(module, substitute);
  IrValue *params = ARENA_ARRAY(module->arena, IrValue, function->param_count);
  for (uint32_t i = 0; i < function->param_count; i++)
    params[i] = ir_local(substitute, i);
  IrValue is_open = ir_local_new(module, substitute, NULL, substitute->result);
  ir_append(module, entry, IR_IS_OPEN, is_open, params, 1)->function = function;
  edit_branch(module, entry, is_open, work, end);
  IrInst call = {.function = function, .arg_count = function->param_count, .args = params};
  edit_jump(module, edit_splice(module, substitute, work, &call, (IrValue){0}), end);
  ir_append(module, end, IR_RETURN, (IrValue){0}, &is_open, 1);
  for (IrWalk at = ir_walk(substitute); ir_walk_next(&at);)
    at.inst->is_deferred = at.inst->op == IR_ACCUMULATE;
  return substitute;
}

// A message that accumulates its argument as `store` does.
static void add_merge(IrModule *module, const IrFunction *function, const IrInst *store) {
  IrClass *class = function->owner;
  const IrMember *field = &class->fields.items[store->place->member];
  IrFunction *merge =
      ir_function_new(module, IR_MESSAGE,
                      arena_printf(module->arena, "%s (summed by senders)", field->name), class);
  merge->site = function->site;
  merge->result = function->result;
  merge->on_device = true;
  merge->param_count = 2;
  LIST_PUSH(module->arena, merge->locals, (IrLocal){.type = function->locals.items[0].type});
  IrInst inst = edit_clone(module, store);
  inst.args[0] = ir_local_new(module, merge, NULL, field->type);
  inst.function = merge;
  inst.origin = (IrOrigin){0};
  edit_push(module, merge->blocks.items[0], inst);
  ir_append(module, merge->blocks.items[0], IR_RETURN, (IrValue){0}, NULL, 0);
  LIST_PUSH(module->arena, module->open_fields,
            (IrOpenField){class, store->place->member, store->reducer, merge});
}

static void rewrite(Accumulator *a, IrFunction *function) {
  const Method *method = &a->methods[function->id];
  for (uint32_t i = 0; i < method->updates.count; i++) {
    const Update *update = &method->updates.items[i];
    Field *field = field_of(a, update->store);
    make_atomic(a->pass->module, function, update);
    if (!field->has_merge)
      add_merge(a->pass->module, function, update->store);
    field->has_merge = true;
  }
  simplify_function(a->pass, function);
}

void accumulate_in_senders(Pass *pass) {
  IrModule *module = pass->module;
  Accumulator a = {pass, ARENA_ARRAY(pass->arena, Method, module->functions.count),
                   ARENA_ARRAY(pass->arena, Field *, module->classes.count)};
  for (uint32_t id = 0; id < module->classes.count; id++)
    a.fields[id] = ARENA_ARRAY(pass->arena, Field, module->classes.items[id]->fields.count);
  find_methods(&a);
  for (bool has_dropped = true; has_dropped;) {
    has_dropped = false;
    for (uint32_t id = 0; id < module->functions.count; id++)
      has_dropped |= drop_method(&a, id);
  }
  uint32_t count = module->functions.count; // No send goes to the merges, which follow these.
  const IrFunction **substitutes = ARENA_ARRAY(pass->arena, const IrFunction *, count);
  for (uint32_t id = 0; id < count; id++) {
    IrFunction *function = module->functions.items[id];
    if (!a.methods[id].updates.count)
      continue;
    rewrite(&a, function);
    substitutes[id] = make_substitute(module, function);
    pass_remark(pass, function->site, "accumulate",
                "'%s' only accumulates, so its senders do that for it", function->name);
  }
  replace_sends(pass, substitutes);
}
