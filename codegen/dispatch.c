// From a message to the call of its method.
#include "codegen/gen.h"
#include "frontend/ir/query.h"

#include <string.h>

static LLVMValueRef unpack_leaf(const Gen *g, const LLVMValueRef *words, uint32_t offset,
                                const IrType *type) {
  LLVMValueRef value = words[offset / 4];
  if (type->size == 8) {
    LLVMValueRef high = LLVMBuildZExt(g->b, words[(offset / 4) + 1], g->unit->i64, "");
    value = LLVMBuildOr(g->b, LLVMBuildZExt(g->b, value, g->unit->i64, ""),
                        LLVMBuildShl(g->b, high, gen_i64(g, 32), ""), "");
  } else if (type->size == 1) {
    value = LLVMBuildLShr(g->b, value, gen_i32(g, offset % 4 * 8), "");
  }
  return LLVMBuildTruncOrBitCast(g->b, value, scalar_type(g->unit, type), "");
}

static Address unpack_arg(const Gen *g, const Method *method, const LLVMValueRef *words,
                          uint32_t index) {
  uint32_t offset = method->args.offsets[index];
  if (method->is_boxed)
    return address_plus(g, object_address(g, *words), offset);
  const IrType *type = method->args.types[index];
  Leaf leaves[MAX_LEAVES];
  LLVMValueRef values[MAX_LEAVES];
  for (uint32_t i = 0, count = type_leaves(type, leaves); i < count; i++)
    values[i] = unpack_leaf(g, words, offset + leaves[i].offset, leaves[i].type);
  Address value = gen_temporary(g, type);
  store_leaves(g, value, type, values);
  return value;
}

void gen_unpack_params(const Gen *g, const Method *method, Address message) {
  LLVMValueRef words[ACT_MAX_MESSAGE_WORDS] = {0};
  for (uint32_t i = 1; i <= method_width(method); i++)
    words[i] = load_word(g, message, i);
  for (uint32_t i = 0; i < method->args.count; i++)
    copy_value(g, g->locals[i + 1], unpack_arg(g, method, words + method->first_arg, i),
               method->args.types[i]);
}

static LLVMValueRef *new_args(const Gen *g, const Method *method, LLVMValueRef this) {
  LLVMValueRef *args =
      ARENA_ARRAY(g->unit->arena, LLVMValueRef, 3 + (method->args.count * MAX_PASSED_LEAVES));
  args[0] = g->lane;
  args[1] = this;
  return args;
}

LLVMValueRef gen_method_switch(const Gen *g, LLVMValueRef method) {
  LLVMBasicBlockRef never = gen_block(g, "");
  LLVMValueRef jump = LLVMBuildSwitch(g->b, method, never, 1);
  gen_at(g, never);
  LLVMBuildUnreachable(g->b);
  return jump;
}

void gen_method_case(const Gen *g, LLVMValueRef jump, uint32_t method) {
  LLVMBasicBlockRef block = gen_block(g, "method");
  LLVMAddCase(jump, gen_i32(g, method), block);
  gen_at(g, block);
}

static LLVMValueRef tag_method(const Gen *g, LLVMValueRef tag) {
  return LLVMBuildAnd(g->b, tag, gen_i32(g, ACT_TAG_METHOD_MASK), "");
}

static void resume(const Gen *g, LLVMValueRef number, LLVMValueRef frame) {
  LLVMBasicBlockRef none = gen_block(g, "");
  LLVMValueRef jump = LLVMBuildSwitch(g->b, number, none, 1);
  gen_at(g, none);
  LLVMBuildRet(g->b, gen_i32(g, ACT_RETURNED));
  for (uint32_t i = ACT_METHOD_RESUME + 1; i < g->plan->methods.count; i++) {
    const IrFunction *function = g->plan->methods.items[i].function;
    LLVMValueRef callee = function ? g->unit->compiled[g->side][function->id].resume : NULL;
    bool is_pipeline = i >= g->plan->first_pipeline;
    if (!callee || (is_pipeline && g->side == SIDE_HOST))
      continue;
    gen_method_case(g, jump, i);
    LLVMValueRef status = is_pipeline
                              ? resume_element(g, &g->plan->methods.items[i], frame)
                              : gen_direct_call(g, callee, (LLVMValueRef[]){g->lane, frame}, 2);
    LLVMBuildRet(g->b, gen_message_status(g, function, status));
  }
}

// ---- The device ----

// An ActRunner.
static Gen begin_runner(Unit *unit, const char *name) {
  LLVMTypeRef params[] = {unit->pointer, unit->pointer};
  LLVMValueRef function = add_function(unit, name, LLVMFunctionType(unit->i32, params, 2, false));
  if (unit->is_gpu) // The message is in registers.
    add_attribute(unit, function, "alwaysinline");
  return gen_begin(unit, unit->is_gpu ? SIDE_GPU : SIDE_CPU, function, 0);
}

static LLVMValueRef message_word(const Gen *g, uint32_t index) {
  return load_word(g, (Address){LLVMGetParam(g->self, 1), 4, NULL}, index);
}

LLVMValueRef gen_run(const Gen *g, const Method *method, LLVMValueRef callee,
                     const LLVMValueRef *first, uint32_t count) {
  LLVMValueRef words[ACT_MAX_MESSAGE_WORDS] = {0};
  for (uint32_t i = 1; i <= method_width(method); i++)
    words[i] = message_word(g, i);
  LLVMValueRef *args = new_args(g, method, NULL);
  memcpy((void *)args, (const void *)first, count * sizeof *args);
  args[count++] = method->tag & ACT_TAG_LOCKED ? words[ACT_MESSAGE_TARGET] : gen_i32(g, 0);
  for (uint32_t i = 0; i < method->args.count; i++)
    count += pass_value(g, unpack_arg(g, method, words + method->first_arg, i),
                        method->args.types[i], args + count);
  LLVMValueRef status =
      gen_message_status(g, method->function, gen_direct_call(g, callee, args, count));
  if (method->is_boxed && g->side == SIDE_CPU)
    RUNTIME(g, "act_lane_free_box", "vLiii", words[method->first_arg],
            gen_i32(g, cells_for(method->args.bytes)), status);
  return status;
}

// A local message is run as its twin, and all of a function's methods have the same layout.
LLVMValueRef define_runner(Unit *unit) {
  const Plan *plan = unit->plan;
  Gen g = begin_runner(unit, "run_any");
  LLVMValueRef jump = gen_method_switch(&g, tag_method(&g, message_word(&g, ACT_MESSAGE_TAG)));
  gen_method_case(&g, jump, ACT_METHOD_RESUME);
  resume(&g, tag_method(&g, message_word(&g, ACT_RESUME_TAG)), message_word(&g, ACT_RESUME_FRAME));
  LLVMBasicBlockRef *blocks =
      ARENA_ARRAY(unit->arena, LLVMBasicBlockRef, plan->module->functions.count);
  bool *is_added = ARENA_ARRAY(unit->arena, bool, plan->layout.queue_count);
  for (uint32_t i = ACT_METHOD_RESUME + 1; i < plan->layout.queue_count; i++) {
    uint32_t number = plan->methods.items[i].twin ? plan->methods.items[i].twin : i;
    const Method *method = &plan->methods.items[number];
    if ((unit->is_gpu && plan->methods.items[i].sprints) || is_added[number])
      continue;
    is_added[number] = true;
    LLVMBasicBlockRef *block = &blocks[method->function->id];
    if (!*block) {
      gen_at(&g, *block = gen_block(&g, "method"));
      LLVMValueRef start = unit->compiled[g.side][method->function->id].start;
      LLVMBuildRet(g.b, gen_run(&g, method, start, &g.lane, 1));
    }
    LLVMAddCase(jump, gen_i32(&g, number), *block);
  }
  return g.self;
}

// ---- The Host ----

LLVMValueRef define_host_resumer(Unit *unit) {
  LLVMTypeRef params[] = {unit->pointer, unit->i32, unit->i32};
  LLVMValueRef function =
      add_function(unit, "resume_on_host", LLVMFunctionType(unit->i32, params, 3, false));
  Gen g = gen_begin(unit, SIDE_HOST, function, 0);
  resume(&g, LLVMGetParam(function, 1), LLVMGetParam(function, 2));
  return function;
}

LLVMValueRef define_host_entry(Unit *unit, const Method *method) {
  const Record *params = &method->args;
  LLVMTypeRef *types = ARENA_ARRAY(unit->arena, LLVMTypeRef, 1 + params->count);
  types[0] = unit->pointer;
  for (uint32_t i = 0; i < params->count; i++)
    types[i + 1] =
        ir_is_aggregate(params->types[i]) ? unit->pointer : scalar_type(unit, params->types[i]);
  const char *name = arena_printf(unit->arena, "enter_%s", method->function->name);
  LLVMValueRef function =
      add_function(unit, name, LLVMFunctionType(unit->i32, types, 1 + params->count, false));
  Gen g = gen_begin(unit, SIDE_HOST, function, 0);
  LLVMValueRef *args = new_args(&g, method, gen_i32(&g, ACT_HOST));
  uint32_t count = 2;
  for (uint32_t i = 0; i < params->count; i++) {
    const IrType *type = params->types[i];
    LLVMValueRef param = LLVMGetParam(function, i + 1);
    if (ir_is_aggregate(type))
      count += pass_value(&g, (Address){param, type->align, NULL}, type, args + count);
    else
      args[count++] = param;
  }
  LLVMBuildRet(
      g.b, gen_direct_call(&g, unit->compiled[SIDE_HOST][method->function->id].start, args, count));
  return function;
}
