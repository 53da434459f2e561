// The rules for one instruction: first its shape, then its operands, then their types.
#include "frontend/ir/fold.h"
#include "frontend/ir/query.h"
#include "frontend/ir/verifier.h"

typedef enum { DST_NEVER, DST_ALWAYS, DST_MAYBE } DstRule;
enum { ANY = -1 };
enum { HAS_PLACE = 1, HAS_FUNCTION = 2, HAS_NAME = 4, HAS_SITE = 8 };

typedef struct {
  DstRule dst;
  int args, targets;
  int parts;
} Shape;

static Shape shape_of(IrOpcode op) {
  switch (op) {
  case IR_ON_HOST:
  case IR_RANK:
  case IR_RANKS:
  case IR_ZERO: return (Shape){DST_ALWAYS, 0, 0, 0};
  case IR_COPY:
  case IR_NOT:
  case IR_NEG:
  case IR_ABS:
  case IR_POPCOUNT:
  case IR_CLZ:
  case IR_CTZ:
  case IR_CONVERT:
  case IR_BITCAST:
  case IR_ATOMIC_LOAD: return (Shape){DST_ALWAYS, 1, 0, 0};
  case IR_MATH: return (Shape){DST_ALWAYS, ANY, 0, HAS_NAME};
  case IR_LOAD:
  case IR_ADDRESS: return (Shape){DST_ALWAYS, 0, 0, HAS_PLACE};
  case IR_STORE: return (Shape){DST_NEVER, 1, 0, HAS_PLACE};
  case IR_SKIP_SEND: return (Shape){DST_NEVER, 0, 0, 0};
  case IR_PEEK: return (Shape){DST_ALWAYS, 0, 0, HAS_PLACE};
  case IR_IS_OPEN: return (Shape){DST_ALWAYS, 1, 0, HAS_FUNCTION};
  case IR_ACCUMULATE: return (Shape){DST_NEVER, 1, 0, HAS_PLACE | HAS_FUNCTION};
  case IR_ALLOC: return (Shape){DST_ALWAYS, 1, 0, HAS_SITE};
  case IR_RECYCLE: return (Shape){DST_NEVER, 1, 0, 0};
  case IR_THAW: return (Shape){DST_ALWAYS, 2, 0, HAS_SITE};
  case IR_COPY_ELEMENTS: return (Shape){DST_NEVER, 5, 0, 0};
  case IR_JOIN_WAITING:
  case IR_ATOMIC_MIN:
  case IR_ATOMIC_MAX: return (Shape){DST_NEVER, 2, 0, 0};
  case IR_CALL:
  case IR_PARALLEL:
  case IR_NEW: return (Shape){DST_MAYBE, ANY, 0, HAS_FUNCTION | HAS_SITE};
  case IR_EXTERN: return (Shape){DST_MAYBE, ANY, 0, HAS_NAME | HAS_SITE};
  case IR_NEW_IDLE: return (Shape){DST_ALWAYS, 0, 0, HAS_FUNCTION | HAS_SITE};
  case IR_SEND: return (Shape){DST_NEVER, ANY, 0, HAS_FUNCTION | HAS_SITE};
  case IR_PRINT: return (Shape){DST_NEVER, ANY, 0, HAS_NAME | HAS_SITE};
  case IR_POLL: return (Shape){DST_NEVER, 0, 0, 0};
  case IR_JUMP: return (Shape){DST_NEVER, 0, 1, 0};
  case IR_BRANCH: return (Shape){DST_NEVER, 1, 2, 0};
  case IR_SWITCH:
  case IR_DISPATCH: return (Shape){DST_NEVER, 1, ANY, 0};
  case IR_RETURN: return (Shape){DST_NEVER, ANY, 0, 0};
  case IR_FAULT: return (Shape){DST_NEVER, ANY, 0, 0}; // With no text, a native has failed.
  default: return (Shape){DST_ALWAYS, 2, 0, 0};
  }
}

static void check_shape(Verifier *v) {
  const IrInst *inst = v->inst;
  Shape shape = shape_of(inst->op);
  bool has_dst = inst->dst.kind != IR_VALUE_NONE;
  verify_that(v, shape.dst == DST_MAYBE || has_dst == (shape.dst == DST_ALWAYS),
              has_dst ? "it cannot have a dst" : "it needs a dst");
  verify_that(v, !has_dst || inst->dst.kind == IR_VALUE_LOCAL, "its dst is not a local");
  verify_that(v, shape.args == ANY || inst->arg_count == (uint32_t)shape.args,
              "wrong number of args");
  verify_that(v,
              shape.targets == ANY ? inst->target_count > 0
                                   : inst->target_count == (uint32_t)shape.targets,
              "wrong number of targets");
  verify_that(v, !inst->place == !(shape.parts & HAS_PLACE), "a missing or needless place");
  verify_that(v, !inst->function == !(shape.parts & HAS_FUNCTION),
              "a missing or needless function");
  verify_that(v, inst->name || !(shape.parts & HAS_NAME), "it needs a name");
  verify_that(v, inst->site.kind != IR_VALUE_NONE || !(shape.parts & HAS_SITE), "it needs a site");
  for (uint32_t i = 0; i < inst->arg_count; i++)
    verify_that(v, inst->args[i].kind != IR_VALUE_NONE, "an arg is missing");
}

static bool is_valid_constant(const IrType *type, uint64_t bits) {
  if (type->kind == IR_VOID || ir_is_aggregate(type))
    return false;
  if (type->kind == IR_ACTOR || type->kind == IR_BUFFER)
    return bits == IR_NULL_BITS || (bits == IR_HOST_BITS && type->kind == IR_ACTOR);
  return bits == ir_wrap(type, bits);
}

static void check_value(Verifier *v, IrValue value) {
  if (value.kind == IR_VALUE_NONE)
    return;
  if (!value.type)
    verify_that(v, false, "a value has no type");
  else if (value.kind == IR_VALUE_CONSTANT)
    verify_that(v, is_valid_constant(value.type, value.bits), "a constant does not fit its type");
  else if (value.kind == IR_VALUE_LOCAL)
    verify_that(v,
                value.index < v->function->locals.count &&
                    v->function->locals.items[value.index].type == value.type,
                "no local has that index and type");
  else
    verify_that(v,
                value.index < v->module->data.count &&
                    v->module->data.items[value.index].type == value.type,
                "no data has that index and type");
}

static bool is_a(IrValue value, IrTypeKind kind) {
  return value.kind != IR_VALUE_NONE && value.type->kind == kind;
}

static bool is_integer(IrValue value) {
  return value.kind != IR_VALUE_NONE && ir_is_integer(value.type);
}

static bool is_number(const IrType *type) { return ir_is_integer(type) || ir_is_float(type); }

static bool is_site(const Verifier *v, IrValue site) {
  return is_a(site, IR_U32) &&
         (site.kind != IR_VALUE_CONSTANT || site.bits < v->module->sites.count);
}

// NULL if the place has no valid root.
static const IrType *root_type(const Verifier *v, const IrPlace *place) {
  switch (place->kind) {
  case IR_PLACE_LOCAL: return place->base.kind == IR_VALUE_LOCAL ? place->base.type : NULL;
  case IR_PLACE_FIELD:
    if (!is_a(place->base, IR_ACTOR) || !place->owner ||
        place->member >= place->owner->fields.count)
      return NULL;
    return place->owner->fields.items[place->member].type;
  case IR_PLACE_ELEMENT:
    return is_a(place->base, IR_BUFFER) && is_integer(place->index) ? place->base.type->element
                                                                    : NULL;
  default:
    return place->member < v->module->globals.count ? v->module->globals.items[place->member].type
                                                    : NULL;
  }
}

static void check_place(Verifier *v, const IrPlace *place) {
  const IrType *type = root_type(v, place);
  for (uint32_t i = 0; type && i < place->step_count; i++) {
    const IrStep *step = &place->steps[i];
    if (type->kind == IR_STRUCT && step->member < type->count)
      type = type->members[step->member].type;
    else
      type = type->kind == IR_ARRAY && is_integer(step->index) ? type->element : NULL;
  }
  verify_that(v, type && type == place->type, "its place does not lead to the place's type");
}

static void check_references(Verifier *v) {
  const IrInst *inst = v->inst;
  if (inst->site.kind != IR_VALUE_NONE)
    verify_that(v, is_site(v, inst->site), "its site does not exist");
  if (inst->function)
    verify_that(v,
                inst->function->id < v->module->functions.count &&
                    v->module->functions.items[inst->function->id] == inst->function,
                "its function is not in the module");
  for (uint32_t i = 0; i < inst->target_count; i++) {
    const IrBlock *target = inst->targets[i].block;
    verify_that(v,
                target && target->id > 0 && target->id < v->function->blocks.count &&
                    v->function->blocks.items[target->id] == target,
                "a target is the entry, or no block of this function");
  }
  verify_that(v, !v->function->owner || !ir_is_local(inst->dst, 0), "it assigns `this`");
  if (inst->place)
    check_place(v, inst->place);
}

// The args are the function's parameters from `first` on.
static bool args_match(const IrInst *inst, uint32_t first) {
  const IrFunction *function = inst->function;
  if (inst->arg_count + first != function->param_count + inst->is_placed)
    return false;
  for (uint32_t i = first; i < function->param_count; i++)
    if (inst->args[i - first].type != function->locals.items[i].type)
      return false;
  return !inst->is_placed || is_a(inst->args[inst->arg_count - 1], IR_I32);
}

static bool is_string(const IrType *type) {
  return type->kind == IR_STRUCT && type->count == 3 && type->members[0].type->is_shared &&
         type->members[0].type->element->kind == IR_U8;
}

static bool accepts_arg(const IrInst *inst, const IrType *type) {
  switch (inst->op) {
  case IR_MATH: return is_number(type);
  case IR_EXTERN: return !ir_is_aggregate(type) && !type->has_refs;
  case IR_PRINT: return is_number(type) || type->kind == IR_BOOL || is_string(type);
  default: return ir_is_integer(type) || type->kind == IR_ACTOR;
  }
}

static bool accepts_args(const IrInst *inst) {
  for (uint32_t i = 0; i < inst->arg_count; i++)
    if (!accepts_arg(inst, inst->args[i].type))
      return false;
  return true;
}

static bool is_well_typed_value(const IrInst *inst) {
  const IrType *dst = inst->dst.type;
  if (inst->op == IR_ON_HOST || inst->op == IR_RANK || inst->op == IR_RANKS)
    return dst->kind == (inst->op == IR_ON_HOST ? IR_BOOL : IR_I32);
  if (inst->op == IR_ZERO || inst->op == IR_MATH || inst->op == IR_LOAD)
    return inst->op == IR_LOAD ? dst == inst->place->type : accepts_args(inst);
  const IrType *a = inst->args[0].type, *b = inst->args[inst->arg_count - 1].type;
  switch (inst->op) {
  case IR_COPY: return a == dst;
  case IR_AND:
  case IR_OR:
  case IR_XOR:
  case IR_NOT: return a == dst && b == dst && (ir_is_integer(dst) || dst->kind == IR_BOOL);
  case IR_SHL:
  case IR_SHR:
  case IR_ROTL:
  case IR_POPCOUNT:
  case IR_CLZ:
  case IR_CTZ: return a == dst && ir_is_integer(a) && ir_is_integer(b);
  case IR_EQ:
  case IR_NE:
  case IR_LT:
  case IR_LE: return a == b && !ir_is_aggregate(a) && dst->kind == IR_BOOL;
  case IR_CONVERT: return is_number(dst) && (is_number(a) || a->kind == IR_BOOL);
  case IR_BITCAST:
    return a->kind == IR_ACTOR ? dst->kind == IR_U32
                               : is_number(a) && is_number(dst) && a->size == dst->size;
  default: return a == dst && b == dst && is_number(dst);
  }
}

static bool are_like_buffers(IrValue a, IrValue b) {
  return is_a(a, IR_BUFFER) && is_a(b, IR_BUFFER) && a.type->element == b.type->element;
}

static bool is_atomic_cell(IrValue value) {
  return is_a(value, IR_BUFFER) && value.type->is_shared && value.type->element->kind == IR_I64;
}

static bool is_integer_field(const IrPlace *place) {
  return place->kind == IR_PLACE_FIELD && !place->step_count && ir_is_integer(place->type) &&
         place->type->size >= 4;
}

static bool creates_actor(const IrInst *inst) {
  return inst->function->kind == IR_CONSTRUCTOR && inst->function->owner->id != IR_HOST_CLASS &&
         (inst->dst.kind == IR_VALUE_NONE || is_a(inst->dst, IR_ACTOR));
}

static bool are_cases_valid(const Verifier *v, const IrInst *inst) {
  for (uint32_t i = 0; i + 1 < inst->target_count; i++) {
    uint64_t value = inst->targets[i].value;
    if (inst->op == IR_SWITCH ? !is_valid_constant(inst->args[0].type, value)
                              : value >= v->module->classes.count)
      return false;
  }
  return true;
}

static bool is_well_typed_effect(const Verifier *v, const IrInst *inst) {
  const IrValue *args = inst->args;
  IrValue dst = inst->dst;
  const IrType *result = v->function->result;
  switch (inst->op) {
  case IR_STORE: return args[0].type == inst->place->type;
  case IR_PEEK: return is_integer_field(inst->place) && dst.type == inst->place->type;
  case IR_IS_OPEN: return is_a(args[0], IR_ACTOR) && is_a(dst, IR_BOOL);
  case IR_ACCUMULATE: return is_integer_field(inst->place) && args[0].type == inst->place->type;
  case IR_ALLOC: return is_a(dst, IR_BUFFER) && is_a(args[0], IR_I32);
  case IR_RECYCLE: return is_a(args[0], IR_BUFFER) && !args[0].type->is_shared;
  case IR_THAW:
    return are_like_buffers(dst, args[0]) && !dst.type->is_shared && args[0].type->is_shared &&
           is_a(args[1], IR_I32);
  case IR_COPY_ELEMENTS:
    return are_like_buffers(args[0], args[2]) && is_a(args[1], IR_I32) && is_a(args[3], IR_I32) &&
           is_a(args[4], IR_I32);
  case IR_ATOMIC_LOAD: return is_atomic_cell(args[0]) && is_a(dst, IR_I64);
  case IR_ATOMIC_MIN:
  case IR_ATOMIC_MAX: return is_atomic_cell(args[0]) && is_a(args[1], IR_I64);
  case IR_CALL:
    return inst->function->kind <= IR_HELPER && args_match(inst, 0) &&
           (dst.kind == IR_VALUE_NONE || dst.type == inst->function->result);
  case IR_PARALLEL:
    return inst->function->kind == IR_FUNCTION && args_match(inst, 0) && inst->arg_count &&
           is_a(args[0], IR_I64) && (dst.kind == IR_VALUE_NONE || is_a(dst, IR_I64));
  case IR_JOIN_WAITING:
    return is_a(args[0], IR_U32) && args[0].kind == IR_VALUE_CONSTANT &&
           args[0].bits < v->module->joins.count && is_a(args[1], IR_I32);
  case IR_ADDRESS: return is_a(dst, IR_POINTER);
  case IR_EXTERN:
    return accepts_args(inst) && (dst.kind == IR_VALUE_NONE || accepts_arg(inst, dst.type));
  case IR_NEW: return creates_actor(inst) && args_match(inst, 1);
  case IR_NEW_IDLE: return creates_actor(inst);
  case IR_SEND: return inst->function->kind == IR_MESSAGE && args_match(inst, 0);
  case IR_PRINT: return accepts_args(inst);
  case IR_BRANCH: return is_a(args[0], IR_BOOL);
  case IR_SWITCH: return is_integer(args[0]) && are_cases_valid(v, inst);
  case IR_DISPATCH: return is_a(args[0], IR_ACTOR) && are_cases_valid(v, inst);
  case IR_RETURN:
    return result->kind == IR_VOID ? !inst->arg_count
                                   : inst->arg_count == 1 && args[0].type == result;
  case IR_FAULT:
    return inst->arg_count >= 1 && inst->arg_count <= 3 && is_site(v, args[0]) &&
           accepts_args(inst);
  default: return true;
  }
}

void verify_inst(Verifier *v) {
  const IrInst *inst = v->inst;
  check_shape(v);
  check_value(v, inst->dst);
  for (uint32_t i = 0; i < ir_operand_count(inst); i++)
    check_value(v, *ir_operand(inst, i));
  if (!v->error)
    check_references(v);
  if (!v->error)
    verify_that(v,
                ir_inst_is_pure(inst) ? is_well_typed_value(inst) : is_well_typed_effect(v, inst),
                "its operands have the wrong types");
}
