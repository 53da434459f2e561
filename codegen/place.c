// From the IR's operands and places to values and addresses.
#include "codegen/gen.h"
#include "frontend/ir/query.h"

#include <string.h>

LLVMValueRef operand(const Gen *g, IrValue value) {
  if (value.kind == IR_VALUE_LOCAL)
    return load_scalar(g, g->locals[value.index], value.type);
  if (value.kind == IR_VALUE_DATA)
    return gen_i32(g, g->plan->data_refs[value.index]);
  LLVMTypeRef type = scalar_type(g->unit, value.type);
  if (value.type->kind == IR_POINTER)
    return LLVMConstIntToPtr(gen_i64(g, value.bits), type);
  uint32_t width = value.type->kind == IR_BOOL ? 1 : value.type->size * 8;
  LLVMValueRef bits = LLVMConstInt(LLVMIntTypeInContext(g->unit->context, width),
                                   value.bits & UINT64_MAX >> (64 - width), false);
  return LLVMConstBitCast(bits, type);
}

void store_operand(const Gen *g, Address to, IrValue value) {
  if (ir_is_aggregate(value.type))
    copy_value(g, to, g->locals[value.index], value.type);
  else
    store_scalar(g, to, value.type, operand(g, value));
}

void set_dst(const Gen *g, const IrInst *inst, LLVMValueRef value) {
  if (inst->dst.kind == IR_VALUE_LOCAL)
    store_scalar(g, g->locals[inst->dst.index], inst->dst.type, value);
}

// No two fields overlap, nor the elements of two types of buffer.
static LLVMValueRef alias_tag(const Gen *g, LLVMValueRef *tag, const char *kind, uint32_t first,
                              uint32_t second) {
  Unit *unit = g->unit;
  if (*tag)
    return *tag;
  if (!unit->alias_root) {
    LLVMValueRef name = LLVMMDStringInContext(unit->context, "actc", strlen("actc"));
    unit->alias_root = LLVMMDNodeInContext(unit->context, &name, 1);
  }
  const char *name = arena_printf(unit->arena, "%s %u %u", kind, first, second);
  LLVMValueRef type[] = {LLVMMDStringInContext(unit->context, name, (unsigned)strlen(name)),
                         unit->alias_root, gen_i64(g, 0)};
  LLVMValueRef node = LLVMMDNodeInContext(unit->context, type, 3);
  return *tag = LLVMMDNodeInContext(unit->context, (LLVMValueRef[]){node, node, gen_i64(g, 0)}, 3);
}

static LLVMValueRef buffer_alias(const Gen *g, const IrType *buffer) {
  Unit *unit = g->unit;
  if (!unit->buffer_aliases)
    unit->buffer_aliases = ARENA_ARRAY(unit->arena, LLVMValueRef, g->plan->module->types.count);
  return alias_tag(g, &unit->buffer_aliases[buffer->id], "buffer", buffer->id, 0);
}

bool may_be_young(const Gen *g, const Record *record) {
  return g->sprint && g->plan->layout.young_class &&
         record == &g->plan->classes[g->plan->layout.young_class];
}

// An actor stays young or old throughout a step, and LLVM sees when it is the last one again.
Address record_address(const Gen *g, LLVMValueRef ref, const Record *record) {
  Address address = object_address(g, ref);
  if (!may_be_young(g, record))
    return address;
  if (g->is_surely_young)
    return (Address){RUNTIME(g, "act_sprint_young_actor", "si", ref), ACT_CELL_BYTES / 2, NULL};
  LLVMTypeRef pointer = g->unit->pointer;
  LLVMBasicBlockRef find = gen_block(g, "find"), done = gen_block(g, "");
  LLVMValueRef last = LLVMBuildLoad2(g->b, g->unit->i32, g->last_actor, "");
  LLVMBuildCondBr(g->b, LLVMBuildICmp(g->b, LLVMIntEQ, last, ref, ""), done, find);
  gen_at(g, find);
  LLVMValueRef young = RUNTIME(g, "act_sprint_young_actor", "si", ref);
  LLVMBuildStore(g->b,
                 LLVMBuildSelect(g->b, RUNTIME(g, "act_sprint_is_young", "bi", ref),
                                 LLVMBuildAddrSpaceCast(g->b, young, pointer, ""),
                                 LLVMBuildAddrSpaceCast(g->b, address.pointer, pointer, ""), ""),
                 g->last_address);
  gen_enter(g, done);
  LLVMBuildStore(g->b, ref, g->last_actor);
  return (Address){LLVMBuildLoad2(g->b, pointer, g->last_address, ""), ACT_CELL_BYTES / 2, NULL};
}

// The globals count as one more class.
static Address member_address(const Gen *g, LLVMValueRef ref, const Record *record,
                              uint32_t member) {
  Unit *unit = g->unit;
  if (!unit->field_aliases)
    unit->field_aliases =
        ARENA_ARRAY(unit->arena, LLVMValueRef *, g->plan->module->classes.count + 1);
  LLVMValueRef **tags = &unit->field_aliases[record->shape];
  if (!*tags)
    *tags = ARENA_ARRAY(unit->arena, LLVMValueRef, record->count);
  Address address = address_plus(g, record_address(g, ref, record), record->offsets[member]);
  address.alias = alias_tag(g, &(*tags)[member], "field", record->shape, member);
  return address;
}

// An index has been checked, so it is not negative.
static Address index_into(const Gen *g, Address first, const IrType *element, LLVMValueRef index) {
  if (LLVMIsAConstantInt(index))
    return address_plus(g, first, LLVMConstIntGetZExtValue(index) * element->size);
  index = LLVMBuildZExtOrBitCast(g->b, index, g->unit->i64, "");
  uint32_t both = first.align | element->size;
  first.align = both & -both;
  first.pointer = LLVMBuildInBoundsGEP2(g->b, LLVMArrayType2(g->unit->i8, element->size),
                                        first.pointer, &index, 1, "");
  return first;
}

// The answer holds until the function is suspended, so a loop asks only when the object changes.
static void host_will_use(const Gen *g, LLVMValueRef ref, bool is_written) {
  if (g->side != SIDE_HOST)
    return;
  LLVMValueRef last = gen_zeroed_slot(g, g->unit->i32);
  LLVMBasicBlockRef ask = gen_block(g, "mirror"), done = gen_block(g, "");
  LLVMValueRef is_known =
      LLVMBuildICmp(g->b, LLVMIntEQ, LLVMBuildLoad2(g->b, g->unit->i32, last, ""), ref, "");
  LLVMBuildCondBr(g->b, is_known, done, ask);
  gen_at(g, ask);
  RUNTIME(g, is_written ? "act_host_will_write" : "act_host_will_read", "vLi", ref);
  gen_enter(g, done);
  LLVMBuildStore(g->b, ref, last);
}

Address element_address(const Gen *g, IrValue buffer, LLVMValueRef index, bool is_written) {
  LLVMValueRef ref = operand(g, buffer);
  if (buffer.type->is_shared && buffer.kind != IR_VALUE_DATA)
    host_will_use(g, ref, is_written);
  Address first = address_plus(g, object_address(g, ref), ACT_BUFFER_DATA * 4ULL);
  first.alias = buffer_alias(g, buffer.type);
  return index_into(g, first, buffer.type->element, index);
}

static Address place_root(const Gen *g, const IrPlace *place, bool is_written,
                          const IrType **type) {
  const Plan *plan = g->plan;
  switch (place->kind) {
  case IR_PLACE_LOCAL: *type = place->base.type; return g->locals[place->base.index];
  case IR_PLACE_ELEMENT:
    *type = place->base.type->element;
    return element_address(g, place->base, operand(g, place->index), is_written);
  case IR_PLACE_FIELD: {
    const Record *class = &plan->classes[place->owner->id];
    *type = class->types[place->member];
    Address own = {0};
    if (ir_is_local(place->base, 0) && find_own_field(g, place, is_written, &own))
      return own;
    bool is_host = place->owner->id == IR_HOST_CLASS;
    return member_address(g, is_host ? gen_i32(g, ACT_HOST) : operand(g, place->base), class,
                          place->member);
  }
  default:
    *type = plan->globals.types[place->member];
    if (is_written)
      host_will_use(g, gen_i32(g, plan->globals_ref), true);
    if (g->sprint && plan->layout.near_global_words)
      return address_plus(g, (Address){RUNTIME(g, "act_sprint_globals", "s", NULL), 8, NULL},
                          plan->globals.offsets[place->member]);
    return member_address(g, gen_i32(g, plan->globals_ref), &plan->globals, place->member);
  }
}

Address place_address(const Gen *g, const IrPlace *place, bool is_written) {
  const IrType *type = NULL;
  Address address = place_root(g, place, is_written, &type);
  for (uint32_t i = 0; i < place->step_count; i++) {
    const IrStep *step = &place->steps[i];
    if (type->kind == IR_ARRAY) {
      type = type->element;
      address = index_into(g, address, type, operand(g, step->index));
    } else {
      address = address_plus(g, address, type->members[step->member].offset);
      type = type->members[step->member].type;
    }
  }
  return address;
}

LLVMValueRef class_of(const Gen *g, IrValue actor) {
  LLVMValueRef ref = operand(g, actor);
  host_will_use(g, ref, false);
  if (!g->sprint || !g->plan->layout.young_class)
    return load_word(g, object_address(g, ref), ACT_OBJECT_SHAPE);
  // A young actor's cell is in no cache, so its lane reads one that is.
  LLVMValueRef is_young = RUNTIME(g, "act_sprint_is_young", "bi", ref);
  ref = LLVMBuildSelect(g->b, is_young, gen_i32(g, ACT_NULL), ref, "");
  return LLVMBuildSelect(g->b, is_young, gen_i32(g, g->plan->layout.young_class),
                         load_word(g, object_address(g, ref), ACT_OBJECT_SHAPE), "");
}
