// A box is an unshared buffer of one small struct, such as the header of a growable array. While
// only one local refers to it, that local holds the struct instead. The box is allocated where the
// last use hands it on, if one does, so never more often than before. Needs a simplified function.
#include "frontend/ir/liveness.h"
#include "frontend/passes/pass.h"

enum { MAX_BOX_BYTES = 64 };

typedef struct Heir {
  uint32_t local;
  struct Heir *next;
} Heir;

typedef struct {
  bool is_unboxed;
  Heir *heirs;     // The locals that it is copied to.
  IrValue content; // The new local.
} Candidate;

typedef struct {
  Pass *pass;
  Arena *arena;
  IrFunction *function;
  const IrLiveness *liveness;
  Candidate *locals;
  IrValue site; // To blame if a box cannot be allocated.
} Unboxer;

bool is_box_type(const IrType *type) {
  return type->kind == IR_BUFFER && !type->is_shared && type->element->kind == IR_STRUCT &&
         type->element->size <= MAX_BOX_BYTES;
}

bool makes_box(const IrInst *inst) {
  return inst->op == IR_ALLOC && !inst->is_recycled && is_box_type(inst->dst.type) &&
         inst->args[0].kind == IR_VALUE_CONSTANT && inst->args[0].bits == 1;
}

bool looks_into_box(const IrInst *inst, const IrValue *operand) {
  return inst->place && operand == &inst->place->base && inst->op != IR_ADDRESS &&
         inst->place->index.kind == IR_VALUE_CONSTANT && !inst->place->index.bits;
}

static bool is_unboxed(const Unboxer *u, IrValue value) {
  return value.kind == IR_VALUE_LOCAL && u->locals[value.index].is_unboxed;
}

static void keep_boxed(Unboxer *u, uint32_t first) {
  LIST(uint32_t) work = {0};
  LIST_PUSH(u->arena, work, first);
  while (work.count) {
    Candidate *local = &u->locals[work.items[--work.count]];
    for (const Heir *heir = local->heirs; heir; heir = heir->next)
      LIST_PUSH(u->arena, work, heir->local);
    *local = (Candidate){0};
  }
}

// Whether the instruction takes over the box, which nothing then reads through this local again.
static bool takes_over(const Unboxer *u, IrWalk at, uint32_t local) {
  const IrInst *inst = at.inst;
  uint32_t uses = 0;
  for (uint32_t i = 0; i < ir_operand_count(inst); i++)
    uses += ir_is_local(*ir_operand(inst, i), local);
  bool may_take =
      inst->op == IR_COPY || inst->op == IR_STORE || inst->op == IR_CALL || inst->op == IR_RETURN;
  return may_take && uses == 1 && !ir_is_local(inst->dst, local) &&
         !ir_is_live_after(u->liveness, at.block, at.next_inst - 1, local);
}

static void check_inst(Unboxer *u, IrWalk at) {
  const IrInst *inst = at.inst;
  for (uint32_t i = 0; i < ir_operand_count(inst); i++) {
    const IrValue *operand = ir_operand(inst, i);
    if (is_unboxed(u, *operand) && !looks_into_box(inst, operand) &&
        (i >= inst->arg_count || !takes_over(u, at, operand->index)))
      keep_boxed(u, operand->index);
  }
  if (!is_unboxed(u, inst->dst) || makes_box(inst))
    return;
  if (inst->op != IR_COPY || !is_unboxed(u, inst->args[0])) {
    keep_boxed(u, inst->dst.index);
    return;
  }
  Heir *heir = ARENA_NEW(u->arena, Heir);
  *heir = (Heir){inst->dst.index, u->locals[inst->args[0].index].heirs};
  u->locals[inst->args[0].index].heirs = heir;
}

static IrValue box(Unboxer *u, IrBlock *block, IrValue value) {
  IrModule *module = u->pass->module;
  const IrType *i32 = ir_scalar_type(module, IR_I32);
  IrValue made = ir_local_new(module, u->function, NULL, value.type), one = ir_constant(i32, 1);
  IrInst *alloc = ir_append(module, block, IR_ALLOC, made, &one, 1);
  alloc->site = u->site;
  alloc->is_unzeroed = true;
  IrInst *store =
      ir_append(module, block, IR_STORE, (IrValue){0}, &u->locals[value.index].content, 1);
  store->place = ARENA_NEW(module->arena, IrPlace);
  *store->place = (IrPlace){.kind = IR_PLACE_ELEMENT,
                            .base = made,
                            .index = ir_constant(i32, 0),
                            .type = value.type->element};
  return made;
}

static void rewrite_inst(Unboxer *u, IrBlock *block, IrInst inst) {
  if (inst.place && is_unboxed(u, inst.place->base)) {
    inst.place->kind = IR_PLACE_LOCAL;
    inst.place->base = u->locals[inst.place->base.index].content;
    inst.place->index = (IrValue){0};
  }
  if (!is_unboxed(u, inst.dst)) {
    for (uint32_t i = 0; i < inst.arg_count; i++)
      if (is_unboxed(u, inst.args[i]))
        inst.args[i] = box(u, block, inst.args[i]);
  } else if (inst.op == IR_COPY) {
    inst.args[0] = u->locals[inst.args[0].index].content;
    inst.dst = u->locals[inst.dst.index].content;
  } else {
    pass_remark(u->pass, pass_site(u->function, &inst), "unbox",
                "the header of an array or a map is kept in a local of '%s'", u->function->name);
    inst = (IrInst){.op = IR_ZERO, .dst = u->locals[inst.dst.index].content};
  }
  edit_push(u->pass->module, block, inst);
}

static void unbox_in_function(Pass *pass, IrFunction *function) {
  Unboxer u = {.pass = pass, .function = function};
  for (IrWalk at = ir_walk(function); ir_walk_next(&at) && u.site.kind == IR_VALUE_NONE;)
    if (makes_box(at.inst))
      u.site = at.inst->site;
  if (u.site.kind == IR_VALUE_NONE)
    return;
  // A library function's site is a parameter, which is there wherever the box is needed.
  if (u.site.kind != IR_VALUE_LOCAL || u.site.index >= function->param_count)
    u.site = ir_constant(u.site.type, function->site);
  uint32_t count = function->locals.count;
  u.arena = pass_scratch(pass);
  u.liveness = ir_liveness(u.arena, function);
  u.locals = ARENA_ARRAY(u.arena, Candidate, count);
  for (uint32_t i = function->param_count; i < count; i++)
    u.locals[i].is_unboxed = is_box_type(function->locals.items[i].type);
  for (IrWalk at = ir_walk(function); ir_walk_next(&at);)
    check_inst(&u, at);
  for (uint32_t i = 0; i < count; i++) {
    IrLocal local = function->locals.items[i];
    if (u.locals[i].is_unboxed)
      u.locals[i].content = ir_local_new(pass->module, function, local.name, local.type->element);
  }
  for (uint32_t id = 0; id < function->blocks.count; id++) {
    IrBlock old = edit_take(function->blocks.items[id]);
    for (uint32_t i = 0; i < old.insts.count; i++)
      rewrite_inst(&u, function->blocks.items[id], old.insts.items[i]);
  }
  simplify_function(pass, function);
}

void unbox_locals(Pass *pass) {
  for (uint32_t id = 0; id < pass->module->functions.count; id++)
    unbox_in_function(pass, pass->module->functions.items[id]);
}
