// A local prints as %name.index, or %index if it has no name. A dst carries its type.
#include "frontend/ir/print.h"

#include "frontend/ir/query.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

enum { SHOWN_DATA_BYTES = 60 };

typedef struct {
  FILE *out;
  const IrModule *module;
  const IrFunction *function;
} Printer;

static const char *const OPCODE_NAMES[] = {
#define X(opcode, name) name,
    IR_OPCODES(X)
#undef X
};

__attribute__((format(printf, 2, 3))) static void put(const Printer *p, const char *format, ...) {
  va_list args;
  va_start(args, format);
  (void)vfprintf(p->out, format, args);
  va_end(args);
}

static void put_flag(const Printer *p, bool is_set, const char *name) {
  if (is_set)
    put(p, " %s", name);
}

static void put_quoted(const Printer *p, const char *text, size_t length) {
  put(p, "\"");
  for (size_t i = 0; i < length; i++) {
    unsigned char c = (unsigned char)text[i];
    if (c == '\n')
      put(p, "\\n");
    else if (c == '"' || c == '\\')
      put(p, "\\%c", c);
    else if (c < ' ' || c > '~')
      put(p, "\\x%02x", c);
    else
      put(p, "%c", c);
  }
  put(p, "\"");
}

static void put_type(const Printer *p, const IrType *type) {
  static const char *const NAMES[] = {"void", "bool", "u8",  "i32",   "u32",    "i64",
                                      "u64",  "f32",  "f64", "actor", "pointer"};
  if (!type) {
    put(p, "?");
  } else if (type->kind == IR_STRUCT) {
    put(p, "%s", type->name ? type->name : "struct");
  } else if (type->kind == IR_ARRAY) {
    put(p, "[%u x ", type->count);
    put_type(p, type->element);
    put(p, "]");
  } else if (type->kind == IR_BUFFER) {
    put(p, type->is_shared ? "shared<" : "buffer<");
    put_type(p, type->element);
    put(p, ">");
  } else {
    put(p, "%s", NAMES[type->kind]);
  }
}

static void put_constant(const Printer *p, const IrType *type, uint64_t bits) {
  union {
    uint32_t bits;
    float value;
  } single = {(uint32_t)bits};
  union {
    uint64_t bits;
    double value;
  } wide = {bits};
  switch (type ? type->kind : IR_U64) {
  case IR_BOOL: put(p, bits ? "true" : "false"); break;
  case IR_I32:
  case IR_I64: put(p, "%" PRId64, (int64_t)bits); break;
  case IR_F32: put(p, "%.9g", (double)single.value); break;
  case IR_F64: put(p, "%.17g", wide.value); break;
  case IR_ACTOR:
  case IR_BUFFER: put(p, bits ? "host" : "null"); break;
  default: put(p, "%" PRIu64, bits); break;
  }
}

static void put_value(const Printer *p, IrValue value) {
  switch (value.kind) {
  case IR_VALUE_NONE: put(p, "none"); break;
  case IR_VALUE_CONSTANT: put_constant(p, value.type, value.bits); break;
  case IR_VALUE_DATA: put(p, "$%u", value.index); break;
  case IR_VALUE_LOCAL:
    if (value.index < p->function->locals.count && p->function->locals.items[value.index].name)
      put(p, "%%%s.%u", p->function->locals.items[value.index].name, value.index);
    else
      put(p, "%%%u", value.index);
    break;
  }
}

static void put_typed(const Printer *p, IrValue value) {
  put_value(p, value);
  put(p, ": ");
  put_type(p, value.type);
}

static void put_index(const Printer *p, IrValue index) {
  put(p, "[");
  put_value(p, index);
  put(p, "]");
}

// Returns the member's type. The verifier prints broken IR too, so the index may be out of range.
static const IrType *put_member(const Printer *p, const IrMember *members, uint32_t count,
                                uint32_t index) {
  if (index < count && members[index].name)
    put(p, "%s", members[index].name);
  else
    put(p, "%u", index);
  return index < count ? members[index].type : NULL;
}

static const IrType *put_place_root(const Printer *p, const IrPlace *place) {
  if (place->kind == IR_PLACE_GLOBAL) {
    put(p, "global.");
    return put_member(p, p->module->globals.items, p->module->globals.count, place->member);
  }
  put_value(p, place->base);
  if (place->kind == IR_PLACE_FIELD && place->owner) {
    put(p, "->");
    return put_member(p, place->owner->fields.items, place->owner->fields.count, place->member);
  }
  if (place->kind == IR_PLACE_ELEMENT) {
    put_index(p, place->index);
    return place->base.type ? place->base.type->element : NULL;
  }
  return place->base.type;
}

static void put_place(const Printer *p, const IrPlace *place) {
  const IrType *type = put_place_root(p, place);
  for (uint32_t i = 0; i < place->step_count; i++) {
    if (type && type->kind == IR_STRUCT) {
      put(p, ".");
      type = put_member(p, type->members, type->count, place->steps[i].member);
    } else {
      put_index(p, place->steps[i].index);
      type = type ? type->element : NULL;
    }
  }
}

static void put_function_name(const Printer *p, const IrFunction *function) {
  if (function->owner && function->kind == IR_CONSTRUCTOR)
    put(p, "%s", function->owner->name);
  else if (function->owner)
    put(p, "%s.%s", function->owner->name, function->name);
  else
    put(p, "%s", function->name);
}

static void put_args(const Printer *p, const IrInst *inst, const char *first_separator) {
  for (uint32_t i = 0; i < inst->arg_count; i++) {
    put(p, "%s", i ? ", " : first_separator);
    put_value(p, inst->args[i]);
  }
}

static void put_targets(const Printer *p, const IrInst *inst) {
  for (uint32_t i = 0; i < inst->target_count; i++) {
    IrTarget target = inst->targets[i];
    put(p, i || inst->arg_count ? ", " : " ");
    if (inst->op == IR_SWITCH || inst->op == IR_DISPATCH) {
      if (i + 1 == inst->target_count)
        put(p, "default");
      else if (inst->op == IR_DISPATCH && target.value < p->module->classes.count)
        put(p, "%s", p->module->classes.items[target.value]->name);
      else
        put_constant(p, inst->arg_count ? inst->args[0].type : NULL, target.value);
      put(p, ": ");
    }
    put(p, "b%u", target.block ? target.block->id : UINT32_MAX);
  }
}

static void put_inst(const Printer *p, const IrInst *inst) {
  if (inst->dst.kind != IR_VALUE_NONE) {
    put_typed(p, inst->dst);
    put(p, " = ");
  }
  put(p, "%s", OPCODE_NAMES[inst->op]);
  put_flag(p, inst->is_later, "later");
  put_flag(p, inst->is_placed, "placed");
  put_flag(p, inst->is_bound, "bound");
  put_flag(p, inst->is_rare, "rare");
  put_flag(p, inst->is_recycled, "recycled");
  put_flag(p, inst->is_fresh, "fresh");
  put_flag(p, inst->is_first, "first");
  put_flag(p, inst->is_deferred, "deferred");
  put_flag(
      p, inst->op == IR_ACCUMULATE || (inst->op == IR_PARALLEL && inst->dst.kind != IR_VALUE_NONE),
      OPCODE_NAMES[inst->reducer]);
  put_flag(p, inst->is_for_device, "for_device");
  put_flag(p, inst->is_unzeroed, "unzeroed");
  put_flag(p, inst->needs_room, "room");
  put_flag(p, inst->stream == IR_STREAM_ERROR, "error");
  put_flag(p, inst->stream == IR_STREAM_TEXT, "text");
  if (inst->function || inst->place || inst->name)
    put(p, " ");
  if (inst->function && !inst->place) {
    put_function_name(p, inst->function);
    put(p, "(");
    put_args(p, inst, "");
    put(p, ")");
    put_flag(p, inst->is_direct, "direct");
    put_flag(p, inst->is_tail, "tail");
    return;
  }
  if (inst->place)
    put_place(p, inst->place);
  else if (inst->name)
    put_quoted(p, inst->name, strlen(inst->name));
  put_args(p, inst, inst->place || inst->name ? ", " : " ");
  put_targets(p, inst);
  put_flag(p, inst->keeps_buffers, "kept");
}

void ir_print_inst(FILE *out, const IrModule *module, const IrFunction *function,
                   const IrInst *inst) {
  put_inst(&(Printer){out, module, function}, inst);
}

static void put_signature(const Printer *p) {
  static const char *const KINDS[] = {"function", "helper", "message", "constructor"};
  const IrFunction *function = p->function;
  put(p, "%s ", KINDS[function->kind]);
  put_function_name(p, function);
  put(p, "(");
  for (uint32_t i = 0; i < function->param_count && i < function->locals.count; i++) {
    put(p, "%s", i ? ", " : "");
    put_typed(p, ir_local(function, i));
  }
  put(p, ")");
  if (function->result->kind != IR_VOID) {
    put(p, ": ");
    put_type(p, function->result);
  }
  put_flag(p, function->on_host, "on_host");
  put_flag(p, function->on_device, "on_device");
  put_flag(p, function->is_recursive, "recursive");
  put_flag(p, function->may_suspend, "suspends");
  put_flag(p, function->may_fault, "faults");
  put_flag(p, function->may_post, "posts");
  put_flag(p, function->may_allocate, "allocates");
  put_flag(p, function->keeps_refs, "keeps_refs");
  put_flag(p, function->is_local, "local");
  if (function->promise.param) {
    put(p, " promises ");
    put_value(p, ir_local(function, function->promise.param));
  }
}

void ir_print_function(FILE *out, const IrModule *module, const IrFunction *function) {
  const Printer *p = &(Printer){out, module, function};
  put_signature(p);
  put(p, " {\n");
  for (uint32_t i = 0; i < function->blocks.count; i++) {
    const IrBlock *block = function->blocks.items[i];
    put(p, "b%u:\n", block->id);
    for (uint32_t j = 0; j < block->insts.count; j++) {
      put(p, "  ");
      put_inst(p, &block->insts.items[j]);
      put(p, "\n");
    }
  }
  put(p, "}\n");
}

static void put_members(const Printer *p, const IrMember *members, uint32_t count) {
  put(p, " {");
  for (uint32_t i = 0; i < count; i++) {
    put(p, "%s", i ? ", " : "");
    const IrType *type = put_member(p, members, count, i);
    put(p, ": ");
    put_type(p, type);
  }
  put(p, "}\n");
}

static void put_data(const Printer *p, uint32_t index) {
  const IrData *data = &p->module->data.items[index];
  put(p, "data $%u: ", index);
  put_type(p, data->type);
  put(p, " x %u", data->count);
  if (data->type->element->kind == IR_U8) {
    put(p, " ");
    put_quoted(p, data->bytes, data->count < SHOWN_DATA_BYTES ? data->count : SHOWN_DATA_BYTES);
    put_flag(p, data->count > SHOWN_DATA_BYTES, "...");
  }
  put(p, "\n");
}

void ir_print_module(FILE *out, const IrModule *module) {
  const Printer *p = &(Printer){out, module, NULL};
  for (uint32_t i = 0; i < module->pragmas.count; i++)
    put(p, "pragma %s\n", module->pragmas.items[i]);
  for (uint32_t i = 0; i < module->types.count; i++) {
    const IrType *type = module->types.items[i];
    if (type->kind == IR_STRUCT) {
      put(p, "struct ");
      put_type(p, type);
      put_members(p, type->members, type->count);
    }
  }
  for (uint32_t i = 0; i < module->classes.count; i++) {
    const IrClass *class = module->classes.items[i];
    put(p, "class %s", class->name);
    put_flag(p, class->is_allocated, "allocated");
    put_flag(p, class->is_phased, "phased");
    put_members(p, class->fields.items, class->fields.count);
  }
  for (uint32_t i = 0; i < module->joins.count; i++)
    put(p, "join %u: %s.%s\n", i, module->joins.items[i].owner->name, module->joins.items[i].name);
  if (module->globals.count) {
    put(p, "globals");
    put_members(p, module->globals.items, module->globals.count);
  }
  for (uint32_t i = 0; i < module->data.count; i++)
    put_data(p, i);
  for (uint32_t i = 0; i < module->functions.count; i++) {
    put(p, "\n");
    ir_print_function(out, module, module->functions.items[i]);
  }
}
