// Decodes memory operations. Those on the parameters of calls become moves, since such parameters
// are rows.
#include "test/sim/parse.h"

typedef struct {
  Space space;
  Value base;
  int64_t offset;
  const Symbol *param; // Or else it is in this parameter.
} Address;

static Space take_space(Parser *p) {
  return (Space)(take_one_of(p, "global shared local const param") + 1);
}

// All memory is coherent here, so an ordering only marks a place to switch warps.
static bool take_ordering(Parser *p, const char *orderings) {
  if (take_one_of(p, orderings) >= 0)
    return need_one_of(p, "cta gpu sys") >= 0;
  return take_one_of(p, "weak volatile") == 1;
}

// address = "[" (register | symbol | number) [offset] "]"
static Address parse_address(Parser *p, Space space) {
  expect(p, "[");
  Address address = {.space = space};
  const Symbol *symbol = symbol_find(p, p->token);
  if (symbol && symbol->kind == SYMBOL_PARAM && space == SPACE_PARAM) {
    advance(p);
    address.param = symbol;
  } else if (p->token.kind == TOKEN_WORD) {
    if (space == SPACE_GENERIC && symbol && symbol->kind == SYMBOL_VARIABLE)
      address.space = p->module->variables.items[symbol->index].space;
    else if (space == SPACE_GENERIC && symbol && symbol->kind == SYMBOL_LOCAL)
      address.space = SPACE_LOCAL;
    else if (space == SPACE_PARAM && !p->function->is_kernel)
      address.space = SPACE_LOCAL; // Where an argument goes when its address is taken.
    address.base = parse_named(p);
  } else {
    address.base = constant(p, parse_literal(p, TYPE_U64));
  }
  if (address.base.bits == 32) {
    Value narrow = address.base;
    address.base = temporary(p, 64);
    emit_extend(p, address.base, narrow, TYPE_U32);
  } else if (address.base.bits % 64) {
    parse_error(p, "an address has 32 or 64 bits");
  }
  address.offset = parse_offset(p);
  expect(p, "]");
  return address;
}

// What ld and st have in common.
typedef struct {
  Type type;
  unsigned count, size; // Of the elements.
  bool is_load, is_ordered;
  Value elements[4];
  Address address;
} Transfer;

static Transfer take_transfer(Parser *p, bool is_load) {
  Transfer t = {.type = take_type(p), .is_load = is_load};
  t.count = 1U << (take_one_of(p, "v2 v4") + 1);
  t.size = type_bits(t.type) / 8;
  t.is_ordered = take_ordering(p, is_load ? "relaxed acquire" : "relaxed release");
  (void)take_one_of(p, is_load ? "ca cg cs lu cv" : "wb cg cs wt");
  if (!t.size || t.count * t.size > 16)
    unknown_instruction(p);
  return t;
}

static void parse_elements(Parser *p, Transfer *t) {
  bool has_braces = accept(p, "{");
  for (unsigned i = 0; i < t->count; i++) {
    if (i)
      expect(p, ",");
    t->elements[i] =
        t->is_load ? parse_destination(p, t->type, true) : parse_source(p, t->type, true);
  }
  if (has_braces)
    expect(p, "}");
}

static void transfer_param_element(Parser *p, const Transfer *t, Value element, uint32_t offset) {
  Value param = fixed_row(t->address.param->index + offset / 4, t->size == 8 ? 64 : 32);
  if (t->size >= 4) {
    if (t->is_load)
      emit_extend(p, element, param, t->type);
    else
      emit_move(p, param, element);
    return;
  }
  Handler *extract = type_is_signed(t->type) ? op_extract_s : op_extract_u;
  Instr *in = t->is_load ? EMIT(p, extract, 1, element, param)
                         : EMIT(p, op_insert, 1, param, element, param);
  in->number = offset % 4 * 8;
  in->count = (uint8_t)type_bits(t->type);
  if (t->is_load && element.bits == 64)
    emit_extend(p, element, element, t->type);
}

static void transfer_param(Parser *p, const Transfer *t) {
  const Symbol *param = t->address.param;
  uint64_t offset = (uint64_t)t->address.offset;
  if (offset % t->size || offset > param->count || offset + t->count * t->size > param->count)
    parse_error(p, "misaligned or out of bounds in '%.*s'", param->name.length, param->name.text);
  for (unsigned i = 0; i < t->count; i++)
    transfer_param_element(p, t, t->elements[i], (uint32_t)offset + i * t->size);
}

static void transfer_memory(Parser *p, const Transfer *t) {
  static Handler *const handlers[2][5] = {{op_store_narrow, op_store1, op_store2, NULL, op_store4},
                                          {op_load_narrow, op_load1, op_load2, NULL, op_load4}};
  Value operands[MAX_OPERANDS];
  int count = 0;
  for (unsigned i = 0; i < t->count; i++) {
    operands[count++] = t->elements[i];
    if (t->size == 8)
      operands[count++] = high_half(t->elements[i]);
  }
  operands[count] = t->address.base;
  Instr *in = emit(p, handlers[t->is_load][t->size < 4 ? 0 : count], t->is_load ? count : 0,
                   count + 1, operands);
  in->number = t->address.offset;
  in->space = t->address.space;
  in->count = (uint8_t)count;
  in->types[0] = t->type;
  in->flags = t->is_ordered ? FLAG_ORDERED : 0;
  // A load fills one row with zeros above the element, and leaves the rest to be done.
  for (unsigned i = 0; t->is_load && i < t->count; i++) {
    Value to = t->elements[i];
    if (to.bits > type_bits(t->type) && (to.bits == 64 || type_is_signed(t->type)))
      emit_extend(p, to, to, t->type);
  }
}

void decode_ld(Parser *p, int variant) {
  (void)variant;
  Transfer t = take_transfer(p, true);
  Space space = take_space(p);
  if (space == SPACE_GLOBAL && !take(p, "cs"))
    (void)take(p, "nc");
  parse_elements(p, &t);
  expect(p, ",");
  t.address = parse_address(p, space);
  if (t.address.param)
    transfer_param(p, &t);
  else
    transfer_memory(p, &t);
}

void decode_st(Parser *p, int variant) {
  (void)variant;
  Transfer t = take_transfer(p, false);
  t.address = parse_address(p, take_space(p));
  expect(p, ",");
  parse_elements(p, &t);
  if (t.address.param)
    transfer_param(p, &t);
  else if (t.address.space == SPACE_CONST || t.address.space == SPACE_PARAM)
    parse_error(p, "this memory cannot be written");
  else
    transfer_memory(p, &t);
}

// The variant says whether there is a result: atom has one, red has none.
void decode_atom(Parser *p, int variant) {
  Type type = take_type(p);
  AtomicOp op = (AtomicOp)need_one_of(p, "add exch cas and or xor min max inc dec");
  if (type_bits(type) < (op == ATOMIC_CAS ? 16U : 32U) || (type_is_float(type) && op != ATOMIC_ADD))
    unknown_instruction(p);
  (void)take_one_of(p, variant ? "relaxed acquire release acq_rel" : "relaxed release");
  (void)take_one_of(p, "cta gpu sys");
  Value to = variant ? parse_destination(p, type, false) : temporary(p, type_bits(type));
  if (variant)
    expect(p, ",");
  Address address = parse_address(p, (Space)(take_one_of(p, "global shared") + 1));
  Value b = next_source(p, type), c = op == ATOMIC_CAS ? next_source(p, type) : b;
  Instr *in = EMIT(p, op_atomic, 1, to, address.base, b, c);
  in->number = address.offset;
  in->space = address.space;
  in->types[0] = type;
  in->kind = op;
}

// Global and constant addresses are generic as they are.
void decode_cvta(Parser *p, int variant) {
  (void)variant;
  need_one_of(p, "u64");
  Space space = (Space)(need_one_of(p, "global shared local const") + 1);
  Value to = parse_destination(p, TYPE_U64, false), from = next_source(p, TYPE_U64);
  Handler *shift = take(p, "to") ? op_sub64 : op_add64;
  if (space == SPACE_SHARED || space == SPACE_LOCAL)
    EMIT(p, shift, 1, to, from, constant(p, space == SPACE_SHARED ? SHARED_WINDOW : LOCAL_WINDOW));
  else
    emit_move(p, to, from);
}

void decode_isspacep(Parser *p, int variant) {
  (void)variant;
  int space = need_one_of(p, "global shared local") + 1;
  decode_scalar(p, int_in_space, 1, (Type[]){TYPE_PRED, TYPE_U64})->space = (uint8_t)space;
}

// The variant says whether it is spelt membar.
void decode_fence(Parser *p, int variant) {
  if (!variant)
    (void)take_one_of(p, "sc acq_rel");
  need_one_of(p, variant ? "cta gl sys" : "cta gpu sys");
  emit(p, op_fence, 0, 0, NULL);
}

// The runtime uses it only as a hint to ptxas, so its result is not modelled.
void decode_ldmatrix(Parser *p, int variant) {
  (void)variant;
  static const char *const PARTS[] = {"sync", "aligned", "m8n8", "x1", "shared", "b16"};
  for (size_t i = 0; i < sizeof PARTS / sizeof *PARTS; i++)
    need_one_of(p, PARTS[i]);
  expect(p, "{");
  (void)parse_destination(p, TYPE_U32, false);
  expect(p, "}");
  expect(p, ",");
  (void)parse_address(p, SPACE_SHARED);
  emit(p, op_nothing, 0, 0, NULL);
}

void decode_prefetch(Parser *p, int variant) {
  (void)variant;
  need_one_of(p, "L1 L2");
  (void)take_one_of(p, "global local");
  (void)parse_address(p, SPACE_GENERIC);
  emit(p, op_nothing, 0, 0, NULL);
}
