// Describes the program to the runtime, in the structs of rt/abi.h.
#include "codegen/gen.h"
#include "codegen/table.h"
#include "frontend/ir/query.h"

#include <string.h>

// Ends with NULL.
static LLVMValueRef texts(const Unit *unit, const char *const *strings, uint32_t count) {
  Table table = table_new(unit, count + 1, sizeof(char *));
  for (uint32_t i = 0; i < count; i++)
    table.pointers[i] = text(unit, strings[i]);
  return table_finish(&table);
}

static ActType runtime_type(const IrType *type, bool is_printed) {
  switch (type->kind) {
  case IR_BOOL: return ACT_TYPE_BOOL;
  case IR_U8: return ACT_TYPE_BYTE;
  case IR_I32: return ACT_TYPE_INT;
  case IR_U32: return ACT_TYPE_UINT;
  case IR_I64: return ACT_TYPE_LONG;
  case IR_U64: return ACT_TYPE_ULONG;
  case IR_F32: return ACT_TYPE_FLOAT;
  case IR_F64: return ACT_TYPE_DOUBLE;
  case IR_ACTOR:
  case IR_BUFFER: return ACT_TYPE_REF;
  default: return is_printed ? ACT_TYPE_STRING : ACT_TYPE_AGGREGATE;
  }
}

static LLVMValueRef params(const Unit *unit, const Method *method) {
  const IrModule *module = unit->plan->module;
  Table table = table_new(unit, method->args.count, sizeof(ActParam));
  for (uint32_t i = 0; i < method->args.count; i++) {
    ActParam *param = (ActParam *)table.bytes + i;
    param->type = runtime_type(method->args.types[i], method->print);
    param->offset = method->args.offsets[i];
    param->bytes = method->args.types[i]->size;
    if (!module->main || method->function != module->main)
      continue;
    const IrMainParam *declared = &module->main_params.items[i];
    if (declared->kind != IR_MAIN_SCALAR)
      param->type = declared->kind == IR_MAIN_STRING ? ACT_TYPE_STRING : ACT_TYPE_STRINGS;
    point(&table, &param->name, text(unit, declared->name));
    point(&table, &param->fallback, text(unit, declared->fallback));
  }
  return table_finish(&table);
}

static LLVMValueRef signatures(Unit *unit) {
  const Plan *plan = unit->plan;
  Table table = table_new(unit, plan->methods.count, sizeof(ActSignature));
  for (uint32_t i = ACT_METHOD_RESUME + 1; i < plan->methods.count; i++) {
    const Method *method = &plan->methods.items[i];
    ActSignature *signature = (ActSignature *)table.bytes + i;
    if (i >= plan->first_pipeline) {
      signature->traits = method->traits;
      if (method->traits & ACT_TRAIT_FILLS)
        point(&table, &signature->params, params(unit, method));
      point(&table, &signature->name, text(unit, pipeline_name(unit, method)));
      point(&table, &signature->function, define_pipeline(unit, method));
    } else if (method->function) {
      point(&table, &signature->class_name, text(unit, method->function->owner->name));
      point(&table, &signature->name, text(unit, method->function->name));
    }
    if (!(method->tag & ACT_TAG_HOST))
      continue;
    signature->param_count = method->args.count;
    signature->box_shape = method->is_boxed ? method->args.shape : 0;
    signature->arg_bytes = method->args.bytes;
    point(&table, &signature->params, params(unit, method));
    if (method->function) {
      signature->callback = plan->functions[method->function->id].callback;
      point(&table, &signature->function, define_host_entry(unit, method));
    } else {
      signature->stream = method->print->stream;
      point(&table, &signature->format, text(unit, method->print->name));
    }
  }
  return table_finish(&table);
}

_Static_assert((int)IR_STREAM_ERROR == ACT_STREAM_ERROR && (int)IR_STREAM_TEXT == ACT_STREAM_TEXT,
               "the streams are numbered alike");

static LLVMValueRef methods(const Unit *unit) {
  const Plan *plan = unit->plan;
  ActMethod *items = ARENA_ARRAY(unit->arena, ActMethod, plan->methods.count);
  for (uint32_t i = 0; i < plan->methods.count; i++) {
    const Method *method = &plan->methods.items[i];
    const IrFunction *function = method->function;
    bool may_move = function && function->kind == IR_CONSTRUCTOR &&
                    !function->owner->is_allocated && !function->owner->is_placed;
    items[i] = (ActMethod){method->tag, method->ref_mask, method->site, may_move, method->promise};
  }
  return data(unit, items, plan->methods.count * sizeof *items);
}

// Neighbouring sites mostly have the same names.
static LLVMValueRef sites(const Unit *unit) {
  const IrModule *module = unit->plan->module;
  Table table = table_new(unit, module->sites.count, sizeof(ActSite));
  const char *last[3] = {0};
  LLVMValueRef values[3] = {0};
  for (uint32_t i = 0; i < module->sites.count; i++) {
    const IrSite *from = &module->sites.items[i];
    ActSite *site = (ActSite *)table.bytes + i;
    const char *names[3] = {from->file, from->class_name, from->method_name};
    const void *members[3] = {&site->file, &site->class_name, &site->method_name};
    for (uint32_t j = 0; j < 3; j++) {
      if (names[j] != last[j])
        values[j] = text(unit, last[j] = names[j]);
      point(&table, members[j], values[j]);
    }
    site->line = from->line;
  }
  return table_finish(&table);
}

static LLVMValueRef statics(const Unit *unit) {
  const Plan *plan = unit->plan;
  Table table = table_new(unit, plan->module->data.count, sizeof(ActStatic));
  for (uint32_t i = 0; i < plan->module->data.count; i++) {
    const IrData *from = &plan->module->data.items[i];
    ActStatic *object = (ActStatic *)table.bytes + i;
    object->ref = plan->data_refs[i];
    object->shape = plan->buffer_shapes[from->type->element->id];
    object->count = from->count;
    object->bytes = from->count * from->type->element->size;
    point(&table, &object->data, data(unit, from->bytes, object->bytes));
  }
  return table_finish(&table);
}

static LLVMValueRef joins(const Unit *unit) {
  const IrModule *module = unit->plan->module;
  Table table = table_new(unit, module->joins.count, sizeof(ActJoin));
  for (uint32_t i = 0; i < module->joins.count; i++) {
    const IrJoin *from = &module->joins.items[i];
    ActJoin *join = (ActJoin *)table.bytes + i;
    join->site = from->site;
    point(&table, &join->name,
          text(unit, arena_printf(unit->arena, "%s.%s", from->owner->name, from->name)));
  }
  return table_finish(&table);
}

static LLVMValueRef open_fields(const Unit *unit) {
  const Plan *plan = unit->plan;
  uint32_t count = plan->module->open_fields.count;
  ActOpenField *items = ARENA_ARRAY(unit->arena, ActOpenField, count);
  for (uint32_t i = 0; i < count; i++) {
    const IrOpenField *field = &plan->module->open_fields.items[i];
    const Record *class = &plan->classes[field->owner->id];
    items[i] = (ActOpenField){class->shape, class->offsets[field->member],
                              reducer_traits(field->reducer, class->types[field->member]),
                              field->merge ? plan->functions[field->merge->id].method : 0};
  }
  return data(unit, items, count * sizeof *items);
}

static LLVMValueRef lock_counts(const Unit *unit) {
  const IrModule *module = unit->plan->module;
  uint8_t *counts = ARENA_ARRAY(unit->arena, uint8_t, module->classes.count);
  for (uint32_t id = 0; id < module->classes.count; id++)
    counts[id] = module->classes.items[id]->is_phased ? 2 : 1;
  return data(unit, counts, module->classes.count);
}

static LLVMValueRef class_names(const Unit *unit) {
  const IrModule *module = unit->plan->module;
  const char **names = ARENA_ARRAY(unit->arena, const char *, module->classes.count);
  for (uint32_t id = 0; id < module->classes.count; id++)
    names[id] = module->classes.items[id]->name;
  return texts(unit, names, module->classes.count);
}

static bool removes_messages(const IrModule *module) {
  for (uint32_t id = 0; id < module->functions.count; id++)
    for (IrWalk at = ir_walk(module->functions.items[id]); ir_walk_next(&at);)
      if (at.inst->op == IR_SKIP_SEND || (at.inst->op == IR_NEW_IDLE && !at.inst->is_deferred))
        return true;
  return false;
}

static LLVMValueRef section_to_fill(const Unit *unit, const char *name) {
  static const ActMachineCode nothing;
  LLVMValueRef global = data(unit, &nothing, sizeof nothing);
  LLVMSetSection(global, name);
  LLVMSetUnnamedAddress(global, LLVMNoUnnamedAddr);
  LLVMSetExternallyInitialized(global, true);
  return global;
}

static void add_mark(const Unit *unit, const char *mark) {
  LLVMValueRef line = LLVMMDStringInContext(unit->context, mark, strlen(mark));
  LLVMAddNamedMetadataOperand(unit->module, "llvm.ident",
                              LLVMMDNodeInContext(unit->context, &line, 1));
}

static LLVMValueRef program_table(Unit *unit) {
  const Plan *plan = unit->plan;
  const IrModule *module = plan->module;
  Table table = table_new(unit, 1, sizeof(ActProgram));
  ActProgram *program = table.bytes;
  program->layout = plan->layout;
  program->method_count = plan->methods.count;
  program->shape_count = plan->shapes.count;
  program->ref_offset_count = plan->ref_offsets.count;
  program->static_count = module->data.count;
  program->static_cells = plan->static_cells;
  program->globals = plan->globals_ref;
  program->globals_shape = plan->globals.shape;
  program->host_constructor =
      plan->functions[module->classes.items[IR_HOST_CLASS]->constructor->id].method;
  program->main = module->main ? plan->functions[module->main->id].method : 0;
  program->serve_flow = module->serve_flow ? plan->functions[module->serve_flow->id].method : 0;
  program->first_pipeline = plan->first_pipeline;
  program->bytes_shape = plan->bytes_shape;
  program->texts_shape = plan->texts_shape;
  program->frame_bytes = plan->frame_bytes;
  program->device_frame_bytes = plan->device_frame_bytes;
  point(&table, &program->shapes,
        data(unit, plan->shapes.items, plan->shapes.count * sizeof(ActShape)));
  point(&table, &program->ref_offsets,
        data(unit, plan->ref_offsets.items, plan->ref_offsets.count * sizeof(uint32_t)));
  point(&table, &program->methods, methods(unit));
  point(&table, &program->signatures, signatures(unit));
  point(&table, &program->sites, sites(unit));
  point(&table, &program->class_names, class_names(unit));
  point(&table, &program->fault_texts,
        texts(unit, plan->fault_texts.items, plan->fault_texts.count));
  point(&table, &program->pragmas, texts(unit, module->pragmas.items, module->pragmas.count));
  program->join_count = module->joins.count;
  program->removes_messages = removes_messages(module);
  program->waiting = plan->waiting_ref;
  point(&table, &program->joins, joins(unit));
  program->open_field_count = module->open_fields.count;
  point(&table, &program->open_fields, open_fields(unit));
  point(&table, &program->lock_counts, lock_counts(unit));
  program->class_count = module->classes.count;
  program->has_identity = plan->has_identity;
  program->bound_shape = plan->bound_shape;
  point(&table, &program->statics, statics(unit));
  point(&table, &program->accumulators, data(unit, plan->accumulators, sizeof plan->accumulators));
  program->source = unit->options->source;
  program->compiler = unit->options->compiler;
  point(&table, &program->description, text(unit, describe_program(plan)));
  point(&table, &program->ptx, section_to_fill(unit, CODEGEN_PTX_SECTION));
  point(&table, &program->machine_code, section_to_fill(unit, CODEGEN_MACHINE_CODE_SECTION));
  point(&table, &program->run_on_cpu, define_runner(unit));
  point(&table, &program->resume_on_host, define_host_resumer(unit));
  return table_finish(&table);
}

void define_program(Unit *unit) {
  if (unit->options->mark)
    add_mark(unit, unit->options->mark);
  LLVMValueRef program = program_table(unit);
  if (unit->plan->module->exports) {
    define_library(unit, program);
    return;
  }
  LLVMTypeRef types[] = {unit->i32, unit->pointer};
  LLVMValueRef main =
      LLVMAddFunction(unit->module, "main", LLVMFunctionType(unit->i32, types, 2, false));
  LIST_PUSH(unit->arena, unit->entries, main);
  Gen g = {.unit = unit, .b = unit->builder, .self = main};
  LLVMSetCurrentDebugLocation2(g.b, NULL);
  gen_at(&g, gen_block(&g, ""));
  LLVMBuildRet(
      g.b, RUNTIME(&g, "act_main", "iipp", LLVMGetParam(main, 0), LLVMGetParam(main, 1), program));
}
