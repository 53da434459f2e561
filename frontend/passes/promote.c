// Keeps the fields that a loop uses in locals while it runs. LLVM cannot, since polls and sends are
// in its way. No one can tell: an actor's fields are its own, even while it is suspended. Only a
// helper sees them, so they are written back before a call of one, and read again after. The
// collector sees them too, so a reference that the loop replaces is cleared meanwhile.
#include "frontend/ir/loops.h"
#include "frontend/passes/pass.h"

// Each field costs registers, and code at each of the loop's exits and calls.
enum { MAX_FIELDS = 16, MAX_FIELD_BYTES = 32 };

typedef struct {
  uint32_t member;
  bool is_written, is_excluded;
  IrValue local;
} Field;

typedef struct {
  Pass *pass;
  IrFunction *function;
  IrLoops loops;
  uint32_t block_count; // Before any was added. `loops` knows only those.
  const bool *is_idle;  // By local: only NEW_IDLE writes it, so it is not `this`.
  const IrLoop *loop;
  Field fields[MAX_FIELDS];
  uint32_t field_count;
} Promoter;

static bool calls_helper(const IrInst *inst) {
  return inst->op == IR_CALL && inst->function->kind == IR_HELPER;
}

static bool may_be_own_field(const Promoter *p, const IrInst *inst) {
  return ir_inst_names_field(inst) && inst->place->owner == p->function->owner &&
         (inst->place->base.kind != IR_VALUE_LOCAL || !p->is_idle[inst->place->base.index]);
}

static Field *find_field(Promoter *p, uint32_t member) {
  for (uint32_t i = 0; i < p->field_count; i++)
    if (p->fields[i].member == member)
      return &p->fields[i];
  return NULL;
}

static void note_access(Promoter *p, const IrInst *inst) {
  const IrPlace *place = inst->place;
  if (place->owner->fields.items[place->member].type->size > MAX_FIELD_BYTES)
    return;
  Field *field = find_field(p, place->member);
  if (!field && p->field_count == MAX_FIELDS)
    return;
  if (!field) {
    field = &p->fields[p->field_count++];
    *field = (Field){.member = place->member};
  }
  field->is_written |= inst->op == IR_STORE;
  field->is_excluded |=
      (inst->op != IR_LOAD && inst->op != IR_STORE) || !ir_is_local(place->base, 0);
  // A local that is indexed by a variable lives in memory anyway.
  for (uint32_t i = 0; i < place->step_count; i++)
    field->is_excluded |= place->steps[i].index.kind == IR_VALUE_LOCAL;
}

// False if the loop has no field to keep, or would move fields around calls as often as it uses
// them.
static bool choose_fields(Promoter *p) {
  uint64_t accesses = 0, calls = 0;
  p->field_count = 0;
  for (uint32_t i = 0; i < p->loop->blocks.count; i++) {
    const IrBlock *block = p->loop->blocks.items[i];
    for (uint32_t j = 0; j < block->insts.count; j++) {
      const IrInst *inst = &block->insts.items[j];
      calls += calls_helper(inst);
      if (may_be_own_field(p, inst)) {
        note_access(p, inst);
        accesses++;
      }
    }
  }
  uint32_t kept = 0;
  for (uint32_t i = 0; i < p->field_count; i++)
    if (!p->fields[i].is_excluded)
      p->fields[kept++] = p->fields[i];
  p->field_count = kept;
  return kept && 2 * calls * kept < accesses;
}

static void access_field(const Promoter *p, IrInst *inst, const Field *field) {
  inst->place = ARENA_NEW(p->pass->module->arena, IrPlace);
  *inst->place = (IrPlace){.kind = IR_PLACE_FIELD,
                           .base = ir_local(p->function, 0),
                           .owner = p->function->owner,
                           .member = field->member,
                           .type = field->local.type};
}

static void store_field(const Promoter *p, IrBlock *block, const Field *field, IrValue value) {
  access_field(p, ir_append(p->pass->module, block, IR_STORE, (IrValue){0}, &value, 1), field);
}

static void load_field(const Promoter *p, IrBlock *block, const Field *field) {
  IrModule *module = p->pass->module;
  access_field(p, ir_append(module, block, IR_LOAD, field->local, NULL, 0), field);
  if (!field->is_written || !field->local.type->has_refs)
    return;
  IrValue zero = ir_local_new(module, p->function, NULL, field->local.type);
  ir_append(module, block, IR_ZERO, zero, NULL, 0);
  store_field(p, block, field, zero);
}

// Appends a LOAD of every field, or a STORE of those that the loop writes.
static void move_fields(Promoter *p, IrBlock *block, IrOpcode op) {
  for (const Field *field = p->fields; field < p->fields + p->field_count; field++)
    if (op == IR_LOAD)
      load_field(p, block, field);
    else if (field->is_written)
      store_field(p, block, field, field->local);
}

static IrBlock *moves_then_jump(Promoter *p, IrOpcode op, IrBlock *target) {
  IrBlock *block = ir_block_new(p->pass->module, p->function);
  move_fields(p, block, op);
  edit_jump(p->pass->module, block, target);
  return block;
}

static bool is_in_loop(const Promoter *p, const IrBlock *block) {
  return block->id < p->block_count && ir_loop_contains(&p->loops, p->loop, block);
}

// A fault ends the program, so it needs nothing written back.
static bool only_faults(const IrBlock *block) {
  return block->insts.count == 1 && block->insts.items[0].op == IR_FAULT;
}

static void rewrite_block(Promoter *p, IrBlock *block) {
  IrBlock old = edit_take(block);
  for (uint32_t i = 0; i < old.insts.count; i++) {
    IrInst *inst = &old.insts.items[i];
    const Field *field = may_be_own_field(p, inst) ? find_field(p, inst->place->member) : NULL;
    if (field)
      edit_field_to_local(p->pass->module, inst, field->local);
    if (calls_helper(inst))
      move_fields(p, block, IR_STORE);
    edit_push(p->pass->module, block, *inst);
    if (calls_helper(inst))
      move_fields(p, block, IR_LOAD);
  }
  const IrInst *last = ir_terminator(block);
  for (uint32_t i = 0; i < last->target_count; i++) {
    IrBlock **target = &last->targets[i].block;
    if (!is_in_loop(p, *target) && !only_faults(*target))
      *target = moves_then_jump(p, IR_STORE, *target);
  }
}

// Loops are taken last first, so the edges into this one are still as `loops` has them.
static void promote_in_loop(Promoter *p) {
  for (uint32_t i = 0; i < p->field_count; i++) {
    IrMember field = p->function->owner->fields.items[p->fields[i].member];
    p->fields[i].local = ir_local_new(p->pass->module, p->function, field.name, field.type);
    pass_remark(p->pass, p->function->site, "promote-fields",
                "the field '%s' is kept in a local during a loop of '%s'", field.name,
                p->function->name);
  }
  IrBlock *header = p->loop->header, *entry = moves_then_jump(p, IR_LOAD, header);
  const IrCfgNode *node = &p->loops.cfg.nodes[header->id];
  for (uint32_t i = 0; i < node->pred_count && !is_in_loop(p, node->preds[i]); i++) {
    const IrInst *last = ir_terminator(node->preds[i]);
    for (uint32_t j = 0; j < last->target_count; j++)
      if (last->targets[j].block == header)
        last->targets[j].block = entry;
  }
  for (uint32_t i = 0; i < p->loop->blocks.count; i++)
    rewrite_block(p, p->loop->blocks.items[i]);
}

static void promote_in_function(Pass *pass, IrFunction *function) {
  Arena *arena = pass_scratch(pass);
  Promoter p = {.pass = pass,
                .function = function,
                .loops = ir_loops(arena, function),
                .block_count = function->blocks.count,
                .is_idle = find_idle_actors(arena, function)};
  // Takes the outermost loop that gains, on each path down the nest.
  bool *is_covered = ARENA_ARRAY(arena, bool, p.loops.all.count);
  bool *is_chosen = ARENA_ARRAY(arena, bool, p.loops.all.count);
  for (uint32_t i = p.loops.all.count; i-- > 0;) {
    p.loop = p.loops.all.items[i];
    is_covered[i] = p.loop->parent && is_covered[p.loop->parent->id];
    is_chosen[i] = !is_covered[i] && choose_fields(&p);
    is_covered[i] |= is_chosen[i];
  }
  for (uint32_t i = 0; i < p.loops.all.count; i++) {
    p.loop = p.loops.all.items[i];
    if (is_chosen[i] && choose_fields(&p))
      promote_in_loop(&p);
  }
}

void promote_fields(Pass *pass) {
  for (uint32_t id = 0; id < pass->module->functions.count; id++)
    if (pass->module->functions.items[id]->owner)
      promote_in_function(pass, pass->module->functions.items[id]);
}
