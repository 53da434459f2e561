// Lays out heap objects, and describes them for the collector.
#include "codegen/plan.h"
#include "frontend/ir/query.h"

static uint32_t add_leaves(const IrType *type, uint32_t offset, Leaf *leaves, uint32_t count) {
  if (!ir_is_aggregate(type)) {
    if (leaves && count < MAX_LEAVES)
      leaves[count] = (Leaf){offset, type};
    return count + 1;
  }
  for (uint32_t i = 0; i < type->count && count <= MAX_LEAVES; i++)
    count =
        type->kind == IR_ARRAY
            ? add_leaves(type->element, offset + (i * type->element->size), leaves, count)
            : add_leaves(type->members[i].type, offset + type->members[i].offset, leaves, count);
  return count;
}

uint32_t type_leaves(const IrType *type, Leaf *leaves) {
  return type->kind == IR_VOID ? 0 : add_leaves(type, 0, leaves, 0);
}

static void add_refs(Plan *plan, const IrType *type, uint32_t offset) {
  if (!type->has_refs)
    return;
  if (!ir_is_aggregate(type))
    LIST_PUSH(plan->arena, plan->ref_offsets, offset / 4);
  else if (type->kind == IR_ARRAY)
    for (uint32_t i = 0; i < type->count; i++)
      add_refs(plan, type->element, offset + (i * type->element->size));
  else
    for (uint32_t i = 0; i < type->count; i++)
      add_refs(plan, type->members[i].type, offset + type->members[i].offset);
}

static uint32_t add_shape(Plan *plan, uint32_t bytes, bool is_buffer, uint32_t first_ref) {
  LIST_PUSH(plan->arena, plan->shapes,
            (ActShape){bytes, is_buffer, first_ref, plan->ref_offsets.count - first_ref});
  return plan->shapes.count - 1;
}

Record record_new(Plan *plan, uint32_t count) {
  return (Record){.count = count,
                  .types = ARENA_ARRAY(plan->arena, const IrType *, count),
                  .offsets = ARENA_ARRAY(plan->arena, uint32_t, count)};
}

// Places, in order, the members of this alignment that are not yet placed and end by `limit`.
static void place(Record *record, uint32_t align, uint32_t limit) {
  for (uint32_t i = 0; i < record->count; i++) {
    const IrType *type = record->types[i];
    uint32_t at = (record->bytes + align - 1) / align * align;
    if (record->offsets[i] || type->align != align || at + type->size > limit)
      continue;
    record->offsets[i] = at;
    record->bytes = at + type->size;
  }
}

void record_lay_out(Plan *plan, Record *record, uint32_t start, bool has_callee) {
  record->bytes = start;
  place(record, 4, (start + 7) / 8 * 8);
  for (uint32_t align = 8; align; align /= 2)
    place(record, align, UINT32_MAX);
  uint32_t first_ref = plan->ref_offsets.count;
  if (has_callee)
    LIST_PUSH(plan->arena, plan->ref_offsets, ACT_FRAME_CALLEE);
  for (uint32_t i = 0; i < record->count; i++)
    add_refs(plan, record->types[i], record->offsets[i]);
  record->shape = add_shape(plan, record->bytes, false, first_ref);
}

static bool swap_beside(Record *record, uint32_t staying, uint32_t moving) {
  for (uint32_t i = 0; i < record->count; i++) {
    const IrType *type = record->types[i];
    if (record->offsets[i] != (record->offsets[staying] ^ 4) || type->size != 4 || type->has_refs)
      continue;
    record->offsets[i] = record->offsets[moving];
    record->offsets[moving] = record->offsets[staying] ^ 4;
    return true;
  }
  return false;
}

void record_pair_up(Record *record, uint32_t first, uint32_t second) {
  if (record->types[first]->size == 4 && !swap_beside(record, first, second))
    (void)swap_beside(record, second, first);
}

uint32_t buffer_shape(Plan *plan, const IrType *element) {
  uint32_t *shape = &plan->buffer_shapes[element->id], first_ref = plan->ref_offsets.count;
  if (!*shape) {
    add_refs(plan, element, 0);
    *shape = add_shape(plan, element->size, true, first_ref);
  }
  return *shape;
}

void plan_bound_shape(Plan *plan) {
  if (!plan->bound_shape)
    plan->bound_shape = add_shape(plan, sizeof(int64_t), true, plan->ref_offsets.count);
}
