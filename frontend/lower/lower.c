// The module: its classes, its globals, and each function once something asks for it.
#include "frontend/lower/lowerer.h"

static const IrType *result_type(Lowerer *l, const Function *function) {
  IrMember *members = ARENA_ARRAY(l->arena, IrMember, function->params.count + 1);
  uint32_t count = 0;
  members[0] = (IrMember){"result", lower_type(l, function->result), 0, NULL};
  count += function->result->kind != TYPE_VOID;
  for (uint32_t i = 0; i < function->params.count; i++) {
    const Local *param = function->params.items[i];
    if (param->is_ref)
      members[count++] = (IrMember){param->name.text, lower_type(l, param->type), 0, NULL};
  }
  if (count <= 1)
    return members[0].type;
  IrType *type =
      ir_struct_declare(l->module, arena_printf(l->arena, "results of %s", function->name.text));
  ir_struct_define(l->module, type, members, count);
  return type;
}

// The library's code for tasks is large, and only that with a parameter `lines` runs often.
static bool is_cold(const Lowerer *l, const Function *function) {
  bool has_objects = type_holds_objects(function->result);
  for (uint32_t i = 0; i < function->params.count; i++) {
    const Type *type = function->params.items[i]->type;
    if (type->kind == TYPE_STRING &&
        function->params.items[i]->name.text == source_name(l->sources, "lines"))
      return false;
    has_objects |= type_holds_objects(type);
  }
  return function->is_library && has_objects;
}

static IrFunction *declare_function(Lowerer *l, const Function *function, const IrValue *args) {
  static const IrFunctionKind kinds[] = {
      [FUNCTION_PLAIN] = IR_FUNCTION,       [FUNCTION_HELPER] = IR_HELPER,
      [FUNCTION_MESSAGE] = IR_MESSAGE,      [FUNCTION_CONSTRUCTOR] = IR_CONSTRUCTOR,
      [FUNCTION_INITIALISER] = IR_FUNCTION, [FUNCTION_CLOSURE] = IR_FUNCTION};
  IrModule *module = l->module;
  IrClass *owner = function->owner && !is_adapter(function->owner)
                       ? module->classes.items[function->owner->id]
                       : NULL;
  IrFunction *ir = ir_function_new(module, owner ? kinds[function->kind] : IR_FUNCTION,
                                   function->name.text, owner);
  ir->site = site_index(l, function, function->name.span);
  ir->is_cold = is_cold(l, function);
  ir->side = (IrSide){function->join_index, function->join_count};
  ir->result = result_type(l, function);
  if (owner)
    ir_local_new(module, ir, "this", scalar(l, IR_ACTOR));
  for (uint32_t i = 0; i < function->incoming.count; i++) {
    const Local *param = function->incoming.items[i];
    ir_local_new(module, ir, param->name.text, args ? args[i].type : lower_type(l, param->type));
  }
  if (function->is_library)
    ir_local_new(module, ir, "site", scalar(l, IR_U32));
  ir->param_count = ir->locals.count;
  return ir;
}

IrFunction *request_function(Lowerer *l, const Function *function, const IrValue *args) {
  uintptr_t views = 0;
  for (uint32_t i = 0; args && i < function->params.count; i++) {
    const Local *param = function->params.items[i];
    if (param->type->kind == TYPE_FROZEN && !param->is_kept)
      views = views << 1 | (args[i].type != lower_type(l, param->type));
  }
  IrFunction *ir = table_get(&l->functions, function, views);
  if (!ir) {
    ir = declare_function(l, function, args);
    table_put(l->arena, &l->functions, function, views, ir);
    LIST_PUSH(l->arena, l->jobs, (Job){function, ir});
  }
  return ir;
}

// The Host's hidden field comes first, since a constant's initialiser may make a task.
static void initialise_globals(Lowerer *l) {
  const Slot *flow = l->program->flow;
  if (flow)
    emit_store(l, place_field(l, ir_local(l->ir, 0), flow),
               emit_call(l, l->program->new_flow, NULL, flow->decl->name.span));
  for (uint32_t i = 0; i < l->program->globals.count; i++) {
    const Slot *slot = l->program->globals.items[i];
    Span span = slot->decl->name.span;
    if (slot->initialiser)
      assign_global(l, slot, emit_call(l, slot->initialiser, NULL, span), span);
  }
}

static void lower_function(Lowerer *l, const Function *function, IrFunction *ir) {
  Frame frame = {function, .locals = ARENA_ARRAY(l->arena, IrPlace, function->locals.count)};
  for (uint32_t i = 0; i < function->incoming.count; i++)
    frame.locals[function->incoming.items[i]->index] =
        place_of(ir_local(ir, i + (ir->owner != NULL)));
  for (uint32_t i = 0; i < function->captures.count; i++)
    frame.locals[function->captures.items[i]->index] =
        place_step(l, place_of(ir_local(ir, 0)), i, NO_VALUE);
  if (function->is_library)
    frame.site = ir_local(ir, ir->param_count - 1);
  l->frame = &frame;
  l->ir = ir;
  l->block = ir->blocks.items[0];
  origin_begin(l, function);
  if (function == l->program->host->constructor)
    initialise_globals(l);
  lower_step(l, function->body);
  l->origin.line = 0; // The line before may be in a branch that was not taken.
  emit_end(l, function->result, function->name.span);
  l->frame = NULL;
}

static void declare_classes(Lowerer *l) {
  for (uint32_t i = 0; i < l->program->classes.count; i++) {
    const Class *class = l->program->classes.items[i];
    IrClass *ir = ir_class_new(l->module, class->type->name);
    for (uint32_t j = 0; j < class->fields.count; j++) {
      const Slot *field = class->fields.items[j];
      LIST_PUSH(l->arena, ir->fields,
                (IrMember){field->decl->name.text, lower_type(l, field->type), 0,
                           spell_type(l, field->type)});
    }
    ir->constructor = request_function(l, class->constructor, NULL);
  }
}

static void declare_globals(Lowerer *l) {
  SlotList slots = l->program->globals;
  l->guards = ARENA_ARRAY(l->arena, uint32_t, slots.count);
  for (uint32_t i = 0; i < slots.count; i++)
    LIST_PUSH(
        l->arena, l->module->globals,
        (IrMember){slots.items[i]->decl->name.text, lower_type(l, slots.items[i]->type), 0, NULL});
  for (uint32_t i = 0; i < slots.count; i++) {
    if (slots.items[i]->initialiser && !l->program->guards_all_globals)
      continue;
    l->guards[i] = l->module->globals.count;
    const char *name = arena_printf(l->arena, "%s.is_assigned", slots.items[i]->decl->name.text);
    LIST_PUSH(l->arena, l->module->globals, (IrMember){name, scalar(l, IR_BOOL), 0, NULL});
  }
}

IrModule *lower_program(Sources *sources, const Program *program) {
  Arena *arena = sources->arena;
  IrModule *module = ir_module_new(arena);
  Lowerer l = {.arena = arena, .sources = sources, .program = program, .module = module};
  define_structs(&l);
  declare_globals(&l);
  declare_classes(&l);
  for (uint32_t i = 0; i < program->joins.count; i++) {
    const Function *body = program->joins.items[i].body;
    LIST_PUSH(arena, module->joins,
              (IrJoin){program->joins.items[i].name, site_index(&l, body, body->name.span),
                       module->classes.items[body->owner->id]});
  }
  if (program->is_embedded)
    lower_exports(&l);
  else
    module->main = request_function(&l, program->main, NULL);
  if (program->flow)
    module->serve_flow = request_function(&l, program->serve_flow, NULL);
  for (uint32_t i = 0; i < program->main_params.count; i++)
    LIST_PUSH(arena, module->main_params, program->main_params.items[i]);
  for (uint32_t i = 0; i < program->pragmas.count; i++)
    LIST_PUSH(arena, module->pragmas, program->pragmas.items[i]);
  for (uint32_t i = 0; i < l.jobs.count; i++)
    lower_function(&l, l.jobs.items[i].function, l.jobs.items[i].ir);
  return module;
}
