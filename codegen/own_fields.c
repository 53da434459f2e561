// On the GPU a message keeps its actor's first fields in registers: it fetches them in one trip to
// memory, and writes back what it has changed at its end. Left to LLVM, each load would sink to its
// use, and a store right behind a load of the same line would stall the multiprocessor's cache.
#include "codegen/gen.h"
#include "frontend/ir/query.h"

enum { QUAD_BYTES = 16, MAX_QUADS = 4 };

typedef struct {
  bool is_loaded, is_stored, is_excluded;
} Use;

struct OwnFields {
  const Record *class;
  Use *uses; // By member.
  Address copy, actor;
  LLVMValueRef pointer;               // A slot for the actor's.
  LLVMValueRef is_changed[MAX_QUADS]; // Slots, by the quad in which a field starts.
};

static bool has_constant_steps(const IrPlace *place) {
  for (uint32_t i = 0; i < place->step_count; i++)
    if (place->steps[i].index.kind == IR_VALUE_LOCAL)
      return false;
  return true;
}

// False if a helper could reach the fields. A PEEK may see any value that a field has had.
static bool survey(const IrFunction *function, const Record *class, Use *uses) {
  for (IrWalk at = ir_walk(function); ir_walk_next(&at);) {
    const IrInst *inst = at.inst;
    if (inst->op == IR_CALL && inst->function->kind == IR_HELPER)
      return false;
    if (!ir_inst_names_field(inst) || inst->place->owner != function->owner || inst->op == IR_PEEK)
      continue;
    uint32_t member = inst->place->member;
    uses[member].is_loaded |= inst->op == IR_LOAD;
    uses[member].is_stored |= inst->op == IR_STORE;
    uses[member].is_excluded |=
        (inst->op != IR_LOAD && inst->op != IR_STORE) || !ir_is_local(inst->place->base, 0) ||
        !has_constant_steps(inst->place) ||
        class->offsets[member] + class->types[member]->size > MAX_QUADS * QUAD_BYTES;
  }
  return true;
}

static bool is_kept(Use use) { return (use.is_loaded || use.is_stored) && !use.is_excluded; }

uint32_t count_own_fields(const Plan *plan, const IrFunction *function) {
  if (function->kind != IR_MESSAGE)
    return 0;
  const Record *class = &plan->classes[function->owner->id];
  Arena scratch = {0};
  Use *uses = ARENA_ARRAY(&scratch, Use, class->count);
  uint32_t count = 0;
  bool loads = false;
  if (survey(function, class, uses))
    for (uint32_t i = 0; i < class->count; i++) {
      count += is_kept(uses[i]);
      loads |= is_kept(uses[i]) && uses[i].is_loaded;
    }
  arena_drop(&scratch);
  return loads ? count : 0;
}

static Address own_actor(const Gen *g) {
  Address actor = g->own_fields->actor;
  actor.pointer = LLVMBuildLoad2(g->b, LLVMTypeOf(actor.pointer), g->own_fields->pointer, "");
  return actor;
}

void gen_fetch_fields(Gen *g, Arena *scratch) {
  if (g->side != SIDE_GPU || g->unit->options->opt_level < 2 ||
      !count_own_fields(g->plan, g->function))
    return;
  OwnFields *own = g->own_fields = ARENA_NEW(scratch, OwnFields);
  const Record *class = own->class = &g->plan->classes[g->function->owner->id];
  survey(g->function, class, own->uses = ARENA_ARRAY(scratch, Use, class->count));
  LLVMTypeRef words = LLVMArrayType2(g->unit->i32, MAX_QUADS * QUAD_BYTES / 4);
  own->copy = (Address){gen_zeroed_slot(g, words), QUAD_BYTES, NULL};
  LLVMSetAlignment(own->copy.pointer, QUAD_BYTES);
  LLVMValueRef self = operand(g, ir_local(g->function, 0));
  bool is_anywhere = may_be_young(g, class);
  if (is_anywhere) // An idle lane's is null, which must not pass for the last actor found.
    LLVMBuildStore(g->b, LLVMBuildNot(g->b, self, ""), g->last_actor);
  own->actor = record_address(g, self, class);
  own->pointer = gen_zeroed_slot(g, LLVMTypeOf(own->actor.pointer));
  LLVMBuildStore(g->b, own->actor.pointer, own->pointer);
  uint32_t quads = 0;
  for (uint32_t i = 0; i < class->count; i++)
    for (uint32_t byte = 0; is_kept(own->uses[i]) && byte < class->types[i]->size; byte++)
      quads |= 1U << (class->offsets[i] + byte) / QUAD_BYTES;
  for (uint32_t quad = 0; quad < MAX_QUADS; quad++) {
    uint64_t at = (uint64_t)quad * QUAD_BYTES;
    own->is_changed[quad] = gen_zeroed_slot(g, g->unit->i1);
    if (quads >> quad & 1)
      RUNTIME(g, is_anywhere ? "act_sprint_fetch" : "act_lane_fetch", is_anywhere ? "vpp" : "vph",
              address_plus(g, own->copy, at).pointer, address_plus(g, own_actor(g), at).pointer);
  }
}

bool find_own_field(const Gen *g, const IrPlace *place, bool is_written, Address *found) {
  const OwnFields *own = g->own_fields;
  if (!own || place->owner != g->function->owner || !is_kept(own->uses[place->member]))
    return false;
  uint32_t offset = own->class->offsets[place->member];
  if (is_written)
    LLVMBuildStore(g->b, gen_bool(g, true), own->is_changed[offset / QUAD_BYTES]);
  *found = address_plus(g, own->copy, offset);
  return true;
}

void gen_write_back_fields(const Gen *g) {
  const OwnFields *own = g->own_fields;
  for (uint32_t quad = 0; own && quad < MAX_QUADS; quad++) {
    LLVMBasicBlockRef write = gen_block(g, "write_back"), done = gen_block(g, "");
    LLVMBuildCondBr(g->b, LLVMBuildLoad2(g->b, g->unit->i1, own->is_changed[quad], ""), write,
                    done);
    gen_at(g, write);
    for (uint32_t i = 0; i < own->class->count; i++) {
      uint32_t offset = own->class->offsets[i];
      if (is_kept(own->uses[i]) && own->uses[i].is_stored && offset / QUAD_BYTES == quad)
        copy_value(g, address_plus(g, own_actor(g), offset), address_plus(g, own->copy, offset),
                   own->class->types[i]);
    }
    gen_enter(g, done);
    LLVMBuildStore(g->b, gen_bool(g, false), own->is_changed[quad]);
  }
}
