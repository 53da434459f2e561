// The functions that ActGPU cannot express, and the instructions of the IR that the library uses.
#include "frontend/sema/checker.h"

#include <string.h>

static Term *check_arg(Checker *c, const Expr *call, uint32_t index) {
  return check_value(c, call->call.args.items[index]);
}

static Term *check_arg_that(Checker *c, const Expr *call, uint32_t index,
                            bool (*holds)(const Type *), const char *what) {
  Term *arg = check_arg(c, call, index);
  if (is_poison(arg) || holds(arg->type))
    return arg;
  return term_error(c, arg->span, "'%s' takes %s, not '%s'", call->call.name.text, what,
                    arg->type->name);
}

// In a fault's text, a lone `%` would ask for a detail.
static const char *fault_text(Checker *c, const char *text) {
  char *result = arena_alloc(c->arena, 2 * strlen(text) + 1), *end = result;
  for (; *text; text++) {
    *end++ = (unsigned char)*text < ' ' ? ' ' : *text;
    if (*text == '%')
      *end++ = '%';
  }
  return result;
}

static Term *check_assert(Checker *c, const Expr *call, int variant) {
  (void)variant;
  const Expr *syntax = call->call.args.items[0];
  Term *condition = check_condition(c, syntax);
  const Term *message = call->call.args.count > 1 ? check_arg(c, call, 1) : NULL;
  if (message && message->kind != TERM_TEXT)
    return is_poison(message)
               ? term_poison(c, call->span)
               : term_error(c, message->span, "the text of 'assert' must be a constant string");
  const Type *none = basic(c, TYPE_VOID);
  Term *fault = term_new(c, TERM_FAULT, none, call->span);
  fault->effects = EFFECT_CHANGES;
  fault->text.bytes = arena_printf(
      c->arena, "assertion failed: %s",
      fault_text(c, message ? message->text.bytes : source_excerpt(c->sources, syntax->span)));
  Term *term = term_of(c, TERM_CONDITIONAL, none, call->span, condition,
                       term_new(c, TERM_ZERO, none, call->span));
  return term_add(c, term, fault);
}

static Term *check_extreme(Checker *c, const Expr *call, int op) {
  Term *result = check_arg_that(c, call, 0, type_is_number, "numbers");
  for (uint32_t i = 1; i < call->call.args.count; i++) {
    Term *next = check_arg_that(c, call, i, type_is_number, "numbers");
    bool are_bytes = result->type->kind == TYPE_BYTE && next->type == result->type;
    if (is_poison(result) || is_poison(next) ||
        (!are_bytes && !balance(c, &result, &next, call->call.name.span, call->call.name.text)))
      result = term_poison(c, call->span);
    else
      result = term_op(c, (IrOpcode)op, result->type, result, next, call->span);
  }
  return result;
}

static Term *check_abs(Checker *c, const Expr *call, int op) {
  Term *arg = check_arg_that(c, call, 0, type_is_number, "a number");
  return is_poison(arg) ? arg : term_op(c, (IrOpcode)op, arg->type, arg, NULL, call->span);
}

static Term *check_bit_count(Checker *c, const Expr *call, int op) {
  Term *arg = check_arg_that(c, call, 0, type_is_integer, "an integer");
  if (is_poison(arg))
    return arg;
  Term *count = term_convert(c, term_op(c, (IrOpcode)op, arg->type, arg, NULL, call->span),
                             basic(c, TYPE_INT));
  count->is_small = true;
  return count;
}

static Term *check_rotate(Checker *c, const Expr *call, int op) {
  Term *bits = check_arg_that(c, call, 0, type_is_integer, "integers");
  Term *count = check_arg_that(c, call, 1, type_is_integer, "integers");
  if (is_poison(bits) || is_poison(count))
    return term_poison(c, call->span);
  return term_op(c, (IrOpcode)op, bits->type, bits, count, call->span);
}

static Term *check_freeze(Checker *c, const Expr *call, int variant) {
  (void)variant;
  Term *array = check_arg_that(c, call, 0, type_is_array, "an array");
  if (array->kind == TERM_AGGREGATE) {
    array = term_copy(c, array, call->span);
    array->type = type_array(c->types, TYPE_FROZEN, array->type->element);
  }
  return is_poison(array) ? array : freeze(c, array, call->span);
}

static Term *check_rank(Checker *c, const Expr *call, int op) {
  Term *term = term_new(c, TERM_OP, basic(c, TYPE_INT), call->span);
  term->op.code = (IrOpcode)op;
  return term;
}

static bool is_hashable(const Type *type) { return !type_is_owned(type); }

static Term *check_hash(Checker *c, const Expr *call, int variant) {
  (void)variant;
  return derive_hash(c, check_arg_that(c, call, 0, is_hashable, "a value that cannot change"),
                     call->span);
}

// ---- For the library, whose arguments are trusted ----

static Term *add_args(Checker *c, Term *term, const Expr *call, uint32_t first) {
  for (uint32_t i = first; i < call->call.args.count; i++)
    term_add(c, term, check_arg(c, call, i));
  term->effects |= EFFECT_CHANGES;
  return terms_have_poison(term->operands) ? term_poison(c, call->span) : term;
}

static Term *check_instruction(Checker *c, const Expr *call, int op) {
  Term *term =
      term_new(c, TERM_OP, basic(c, op == IR_ATOMIC_LOAD ? TYPE_LONG : TYPE_VOID), call->span);
  term->op.code = (IrOpcode)op;
  term = add_args(c, term, call, 0);
  if (op == IR_THAW && !is_poison(term))
    term->type = type_array(c->types, TYPE_BUFFER, term->operands.items[0]->type->element);
  return term;
}

static Term *check_bitcast(Checker *c, const Expr *call, int kind) {
  return term_op(c, IR_BITCAST, basic(c, (TypeKind)kind), check_arg(c, call, 0), NULL, call->span);
}

typedef enum { UNZEROED, FOR_DEVICE, BOUND, RARE, RECYCLED } AllocationMark;

static Term *check_marked_allocation(Checker *c, const Expr *call, int mark) {
  Term *buffer = check_arg(c, call, 0);
  if (mark == UNZEROED || mark == FOR_DEVICE)
    buffer->op.is_unzeroed = mark == UNZEROED;
  buffer->op.is_for_device |= mark == FOR_DEVICE;
  buffer->op.is_bound |= mark == BOUND;
  buffer->op.is_rare |= mark == RARE;
  buffer->op.is_recycled |= mark == RECYCLED;
  return buffer;
}

static Term *check_apply(Checker *c, const Expr *call, int variant) {
  (void)variant;
  TermList args = check_args(c, call->call.args);
  if (terms_have_poison(args))
    return term_poison(c, call->span);
  Function *closure = args.items[0]->type->function;
  for (uint32_t i = 0; i < args.count; i++)
    args.items[i] = coerce(c, args.items[i], closure->params.items[i]->type, "");
  return term_call(c, closure, args, call->span);
}

// What goes to the device is kept, so that it is never a view of the Host's memory.
static Term *check_parallel(Checker *c, const Expr *call, int reducer) {
  Term *term = check_expr(c, call->call.args.items[0]);
  if (is_poison(term))
    return term;
  for (uint32_t i = 0; i < term->function->params.count; i++)
    term->function->params.items[i]->holds++;
  Function *function = term->function;
  term->kind = TERM_PARALLEL;
  term->parallel.function = function;
  term->effects |= EFFECT_CHANGES;
  term->parallel.reducer = (IrOpcode)reducer;
  return term;
}

static Term *check_fault(Checker *c, const Expr *call, int variant) {
  (void)variant;
  Term *fault = term_new(c, TERM_FAULT, basic(c, TYPE_VOID), call->span);
  if (call->call.args.count)
    fault->text.bytes = check_arg(c, call, 0)->text.bytes;
  return add_args(c, fault, call, 1);
}

static const Builtin BUILTINS[] = {
    {"printf", check_print, IR_STREAM_OUT, 1, UINT32_MAX},
    {"eprintf", check_print, IR_STREAM_ERROR, 1, UINT32_MAX},
    {"format", check_print, IR_STREAM_TEXT, 1, UINT32_MAX},
    {"assert", check_assert, 0, 1, 2},
    {"min", check_extreme, IR_MIN, 2, 8},
    {"max", check_extreme, IR_MAX, 2, 8},
    {"abs", check_abs, IR_ABS, 1, 1},
    {"popcount", check_bit_count, IR_POPCOUNT, 1, 1},
    {"clz", check_bit_count, IR_CLZ, 1, 1},
    {"ctz", check_bit_count, IR_CTZ, 1, 1},
    {"rotl", check_rotate, IR_ROTL, 2, 2},
    {"freeze", check_freeze, 0, 1, 1},
    {"hash", check_hash, 0, 1, 1},
    {"rank", check_rank, IR_RANK, 0, 0},
    {"ranks", check_rank, IR_RANKS, 0, 0},
    {"sort", check_sort, 0, 1, 2},
    {"_copy", check_instruction, IR_COPY_ELEMENTS, 5, 5},
    {"_thaw", check_instruction, IR_THAW, 2, 2},
    {"_atomicLoad", check_instruction, IR_ATOMIC_LOAD, 1, 1},
    {"_atomicMin", check_instruction, IR_ATOMIC_MIN, 2, 2},
    {"_atomicMax", check_instruction, IR_ATOMIC_MAX, 2, 2},
    {"_toBits", check_bitcast, TYPE_ULONG, 1, 1},
    {"_fromBits", check_bitcast, TYPE_DOUBLE, 1, 1},
    {"_unzeroed", check_marked_allocation, UNZEROED, 1, 1},
    {"_forDevice", check_marked_allocation, FOR_DEVICE, 1, 1},
    {"_bound", check_marked_allocation, BOUND, 1, 1},
    {"_rare", check_marked_allocation, RARE, 1, 1},
    {"_recycled", check_marked_allocation, RECYCLED, 1, 1},
    {"_recycle", check_instruction, IR_RECYCLE, 1, 1},
    {"_apply", check_apply, 0, 2, 3},
    {"_parallel", check_parallel, IR_COPY, 1, 1},
    {"_parallelFill", check_parallel, IR_STORE, 1, 1},
    {"_parallelAdd", check_parallel, IR_ADD, 1, 1},
    {"_parallelMin", check_parallel, IR_MIN, 1, 1},
    {"_hold", check_hold, 0, 2, 2},
    {"_each", check_each, 0, 3, 3},
    {"_nature", check_nature, 0, 1, 1},
    {"_flow", check_flow_field, 0, 0, 0},
    {"_site", check_site, 0, 0, 0},
    {"_blame", check_site, 0, 1, 1},
    {"_fault", check_fault, 0, 0, 3},
};

void declare_builtins(Checker *c) {
  for (size_t i = 0; i < sizeof BUILTINS / sizeof *BUILTINS; i++) {
    Name name = {.text = source_name(c->sources, BUILTINS[i].name)};
    symbol_add(c, SPACE_LIBRARY, SYMBOL_BUILTIN, name)->builtin = &BUILTINS[i];
  }
}
