// Terms as values and as conditions.
#include "frontend/lower/lowerer.h"

// A larger fixed array of constants is copied from the program's image.
enum { BUILT_ARRAY_BYTES = 64 };

IrValue hold(Lowerer *l, IrValue value, uint8_t later) {
  if (!(later & EFFECT_ASSIGNS) || value.kind != IR_VALUE_LOCAL ||
      !l->ir->locals.items[value.index].name)
    return value;
  IrValue copy = temporary(l, value.type);
  emit_copy(l, copy, value);
  return copy;
}

uint8_t *later_effects(Lowerer *l, TermList terms) {
  uint8_t *later = ARENA_ARRAY(l->arena, uint8_t, terms.count);
  for (uint32_t i = terms.count; i > 1; i--)
    later[i - 2] = later[i - 1] | terms.items[i - 1]->effects;
  return later;
}

IrValue *lower_operands(Lowerer *l, TermList terms) {
  const uint8_t *later = later_effects(l, terms);
  IrValue *values = ARENA_ARRAY(l->arena, IrValue, terms.count);
  for (uint32_t i = 0; i < terms.count; i++)
    values[i] = hold(l, lower_value(l, terms.items[i]), later[i]);
  return values;
}

// ---- Aggregates ----

static IrValue lower_run(Lowerer *l, const Term *term, IrValue buffer, uint32_t count) {
  return emit_slice(l, lower_type(l, term->type), buffer, int_constant(l, 0),
                    int_constant(l, (int32_t)count));
}

static IrValue lower_text(Lowerer *l, const Term *term) {
  return term->text.length ? lower_run(l, term, lower_data(l, term), term->text.length)
                           : emit_zero(l, lower_type(l, term->type));
}

static bool has_plain_parts(const Term *term) {
  for (uint32_t i = 0; i < term->operands.count; i++)
    if (!term_is_plain_data(term->operands.items[i]))
      return false;
  return true;
}

static IrValue lower_const_array(Lowerer *l, const Term *term) {
  uint32_t count = term->operands.count;
  if (has_plain_parts(term))
    return lower_run(l, term, lower_data(l, term), count);
  const IrValue *elements = lower_operands(l, term->operands);
  IrValue size = int_constant(l, (int32_t)count);
  IrValue buffer = temporary(l, lower_type(l, term->type)->members[MEMBER_BUFFER].type);
  IrInst *alloc = emit(l, IR_ALLOC, buffer, &size, 1);
  alloc->site = site_at(l, term->span);
  alloc->is_unzeroed = true;
  for (uint32_t i = 0; i < count; i++)
    emit_store(l, place_element(buffer, int_constant(l, (int32_t)i)), elements[i]);
  return lower_run(l, term, buffer, count);
}

static IrValue lower_aggregate(Lowerer *l, const Term *term) {
  if (term->type->kind == TYPE_FROZEN)
    return lower_const_array(l, term);
  bool is_array = term->type->kind == TYPE_FIXED;
  if (is_array && term->type->size > BUILT_ARRAY_BYTES && has_plain_parts(term))
    return emit_load(l, place_element(lower_data(l, term), int_constant(l, 0)));
  IrValue whole = emit_zero(l, lower_type(l, term->type));
  for (uint32_t i = 0; i < term->operands.count; i++) {
    const Term *part = term->operands.items[i];
    IrPlace place = is_array ? place_step(l, place_of(whole), 0, int_constant(l, (int32_t)i))
                             : place_step(l, place_of(whole), i, NO_VALUE);
    bool is_view = place.type != lower_type(l, part->type);
    emit_store(l, place, is_view ? lower_view(l, part) : lower_value(l, part));
  }
  return whole;
}

// ---- Operators ----

static IrValue lower_op(Lowerer *l, const Term *term) {
  IrOpcode op = term->op.code;
  const IrValue *args = lower_operands(l, term->operands);
  const IrType *type = lower_type(l, term->type);
  uint32_t count = term->operands.count;
  if (op > IR_BITCAST) {
    IrInst *inst = emit(l, op, temporary(l, type), args, count);
    inst->is_unzeroed = term->op.is_unzeroed;
    inst->is_for_device = term->op.is_for_device;
    inst->is_bound = term->op.is_bound;
    inst->is_rare = term->op.is_rare;
    inst->is_recycled = term->op.is_recycled;
    if (op == IR_ALLOC || op == IR_THAW)
      inst->site = site_at(l, term->span);
    return inst->dst;
  }
  if ((op == IR_DIV || op == IR_REM) && ir_is_integer(type))
    emit_check(l, emit_compare(l, IR_NE, args[1], ir_constant(type, 0)), term->span,
               "division by zero", NO_VALUE, NO_VALUE);
  if (term->op.is_swapped)
    return emit_op(l, op, type, args[1], args[0]);
  return emit_op(l, op, type, args[0], count > 1 ? args[1] : NO_VALUE);
}

// As in Java, null can be cast to any class.
static IrValue lower_class_cast(Lowerer *l, const Term *term, IrValue actor) {
  IrBlock *passed = block_new(l), *failed = block_new(l), *ask = block_new(l);
  emit_branch(l, emit_compare(l, IR_NE, actor, ir_constant(actor.type, IR_NULL_BITS)), ask, passed);
  l->block = ask;
  emit_terminator(l, IR_DISPATCH, actor, (IrTarget[]){{passed, term->type->class->id}, {failed, 0}},
                  2);
  l->block = failed;
  emit_fault(l, term->span,
             arena_printf(l->arena, "cannot cast an actor of class %%c to %s", term->type->name),
             actor, NO_VALUE);
  l->block = passed;
  return actor;
}

static IrValue lower_enum_cast(Lowerer *l, const Term *term, IrValue number) {
  const Type *type = term->type;
  IrBlock *passed = block_new(l), *failed = block_new(l);
  LIST(IrTarget) targets = {0};
  Table seen = {0};
  for (uint32_t i = 0; i < type->members.count; i++) {
    int64_t value = type->members.items[i]->value;
    if (table_get(&seen, type, (uintptr_t)value) || (value < 0 && !ir_is_signed(number.type)) ||
        (number.type->kind == IR_U8 && value > UINT8_MAX))
      continue;
    table_put(l->arena, &seen, type, (uintptr_t)value, passed);
    LIST_PUSH(l->arena, targets, (IrTarget){passed, (uint64_t)value});
  }
  LIST_PUSH(l->arena, targets, (IrTarget){failed, 0});
  emit_terminator(l, IR_SWITCH, number, targets.items, targets.count);
  l->block = failed;
  emit_fault(l, term->span,
             arena_printf(l->arena, "cannot cast %s to %s, which has no such value",
                          ir_is_signed(number.type) ? "%d" : "%u", type->name),
             number, NO_VALUE);
  l->block = passed;
  return emit_convert(l, number, lower_type(l, type));
}

void lower_condition(Lowerer *l, const Term *term, IrBlock *then, IrBlock *otherwise) {
  Term *const *operands = term->operands.items;
  if (term->kind == TERM_AND || term->kind == TERM_OR) {
    IrBlock *second = block_new(l);
    lower_condition(l, operands[0], term->kind == TERM_AND ? second : then,
                    term->kind == TERM_AND ? otherwise : second);
    l->block = second;
    lower_condition(l, operands[1], then, otherwise);
  } else if (term->kind == TERM_OP && term->op.code == IR_NOT) {
    lower_condition(l, operands[0], otherwise, then);
  } else {
    emit_branch(l, lower_value(l, term), then, otherwise);
  }
}

static IrValue lower_choice(Lowerer *l, const Term *term) {
  bool is_logical = term->kind != TERM_CONDITIONAL;
  IrValue result = temporary(l, lower_type(l, term->type));
  IrBlock *sides[2];
  sides[0] = block_new(l);
  sides[1] = block_new(l);
  IrBlock *end = block_new(l);
  lower_condition(l, is_logical ? term : term->operands.items[0], sides[0], sides[1]);
  for (uint32_t i = 0; i < 2; i++) {
    l->block = sides[i];
    emit_copy(l, result,
              is_logical ? ir_constant(result.type, !i)
                         : lower_value(l, term->operands.items[1 + i]));
    emit_jump(l, end);
  }
  l->block = end;
  return result;
}

// ---- Any term ----

static void lower_print(Lowerer *l, const Term *term) {
  const IrValue *args = lower_operands(l, term->operands);
  IrInst *inst = emit(l, IR_PRINT, NO_VALUE, args, term->operands.count);
  inst->name = term->text.bytes;
  inst->stream = term->text.stream;
  inst->site = site_at(l, term->span);
}

static void lower_fault(Lowerer *l, const Term *term) {
  const IrValue *details = lower_operands(l, term->operands);
  uint32_t count = term->operands.count;
  emit_fault(l, term->span, term->text.bytes, count > 0 ? details[0] : NO_VALUE,
             count > 1 ? details[1] : NO_VALUE);
}

IrValue lower_value(Lowerer *l, const Term *term) {
  Term *const *operands = term->operands.items;
  switch (term->kind) {
  case TERM_CONSTANT: return lower_constant(l, term);
  case TERM_TEXT: return lower_text(l, term);
  case TERM_ZERO: return emit_zero(l, lower_type(l, term->type));
  case TERM_THIS: return ir_local(l->ir, 0);
  case TERM_LOCAL: return emit_load(l, l->frame->locals[term->local->index]);
  case TERM_FIELD:
  case TERM_GLOBAL:
  case TERM_MEMBER:
  case TERM_INDEX:
  case TERM_ENTRY: return emit_load(l, resolve_path(l, lower_path(l, term, 0), false));
  case TERM_SLICE: return lower_slice(l, term, false);
  case TERM_FREEZE:
    return emit_call(l, term->function, (IrValue[]){lower_view(l, term)}, term->span);
  case TERM_AGGREGATE: return lower_aggregate(l, term);
  case TERM_OP: return lower_op(l, term);
  case TERM_CONVERT:
    if (operands[0]->type->kind == TYPE_NULL && operands[0]->kind != TERM_CONSTANT) {
      lower_value(l, operands[0]);
      return emit_zero(l, lower_type(l, term->type));
    }
    return emit_convert(l, lower_value(l, operands[0]), lower_type(l, term->type));
  case TERM_CAST:
    return term->type->class ? lower_class_cast(l, term, lower_value(l, operands[0]))
                             : lower_enum_cast(l, term, lower_value(l, operands[0]));
  case TERM_AND:
  case TERM_OR:
  case TERM_CONDITIONAL: return lower_choice(l, term);
  case TERM_SEQUENCE: lower_value(l, operands[0]); return lower_value(l, operands[1]);
  case TERM_ASSIGN: return lower_assignment(l, term);
  case TERM_CALL: return lower_call(l, term);
  case TERM_PARALLEL: return lower_parallel(l, term);
  case TERM_NEW:
  case TERM_PLACED_NEW: return lower_new(l, term);
  case TERM_SEND: lower_send(l, term); break;
  case TERM_PRINT: lower_print(l, term); break;
  case TERM_FAULT: lower_fault(l, term); break;
  case TERM_SITE:
    if (!term->operands.count)
      return emit_load(l, place_of(l->frame->site));
    emit_copy(l, l->frame->site, lower_value(l, operands[0]));
    break;
  case TERM_BLOCK: return lower_in_place(l, term->block, term->type, term->span);
  }
  return NO_VALUE;
}
