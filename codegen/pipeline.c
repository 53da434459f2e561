// Pipelines: the Host's part, and the kernel or the CPU loop that calls one function for each
// index.
#include "codegen/gen.h"

#include <string.h>

// Captures up to this size are read once, before the loop, and so can stay in registers.
enum { MAX_COPIED_CAPTURE_BYTES = 128 };

void gen_parallel(Gen *g, const IrInst *inst) {
  if (g->side != SIDE_HOST)
    return;
  uint32_t number = g->plan->functions[inst->function->id].pipeline;
  const Record *layout = &g->plan->methods.items[number].args;
  LLVMValueRef box = gen_new_record(g, layout, operand(g, inst->site), RECORD_OTHER);
  store_args(g, object_address(g, box), layout, inst->args + 1);
  RUNTIME(g, "act_host_start_pipeline", "vLili", gen_i32(g, number), operand(g, inst->args[0]),
          box);
  gen_suspend(g, NULL);
  if (!gen_resume_point(g))
    gen_at(g, gen_block(g, "never"));
  set_dst(g, inst, RUNTIME(g, "act_host_pipeline_result", "lL", NULL));
}

// Splits what an element returns.
static LLVMValueRef status_of(const Gen *g, const Method *method, LLVMValueRef returned,
                              LLVMValueRef *result) {
  bool has_result = method->function->result->kind != IR_VOID;
  *result = has_result ? LLVMBuildExtractValue(g->b, returned, 1, "") : gen_i64(g, 0);
  return has_result ? LLVMBuildExtractValue(g->b, returned, 0, "") : returned;
}

LLVMValueRef resume_element(const Gen *g, const Method *method, LLVMValueRef frame) {
  LLVMValueRef callee = g->unit->compiled[g->side][method->function->id].resume, result = NULL;
  LLVMValueRef status = status_of(
      g, method, gen_direct_call(g, callee, (LLVMValueRef[]){g->lane, frame}, 2), &result);
  LLVMBasicBlockRef done = gen_block(g, "");
  gen_expect(g, LLVMBuildIsNull(g->b, status, ""), done);
  RUNTIME(g, "act_lane_element_done", "vLil", gen_i32(g, method->traits), result);
  gen_enter(g, done);
  return status;
}

// An ActElement.
static LLVMValueRef define_element(Unit *unit, Side side, const Method *method) {
  LLVMTypeRef params[] = {unit->pointer, unit->pointer, unit->i64, unit->pointer};
  LLVMValueRef function = add_function(unit, arena_printf(unit->arena, "element_%u", method->tag),
                                       LLVMFunctionType(unit->i32, params, 4, false));
  add_attribute(unit, function, "alwaysinline");
  Gen g = gen_begin(unit, side, function, 0);
  const Record *layout = &method->args;
  LLVMValueRef *args =
      ARENA_ARRAY(unit->arena, LLVMValueRef, 2 + (layout->count * MAX_PASSED_LEAVES));
  uint32_t count = 0;
  args[count++] = g.lane;
  args[count++] = LLVMGetParam(function, 2);
  Address captures = {LLVMGetParam(function, 1), sizeof(uint64_t), NULL};
  for (uint32_t i = 0; i < layout->count; i++)
    count += pass_value(&g, address_plus(&g, captures, layout->offsets[i]), layout->types[i],
                        args + count);
  LLVMValueRef result = NULL, callee = unit->compiled[side][method->function->id].start;
  LLVMValueRef status = status_of(&g, method, gen_direct_call(&g, callee, args, count), &result);
  LLVMBuildStore(g.b, result, LLVMGetParam(function, 3));
  LLVMBuildRet(g.b, status);
  return function;
}

const char *pipeline_name(const Unit *unit, const Method *method) {
  return arena_printf(unit->arena, "act_pipeline_%u", method->tag - unit->plan->first_pipeline);
}

LLVMValueRef define_pipeline(Unit *unit, const Method *method) {
  Side side = unit->is_gpu ? SIDE_GPU : SIDE_CPU;
  LLVMValueRef element = define_element(unit, side, method);
  LLVMTypeRef type =
      LLVMFunctionType(LLVMVoidTypeInContext(unit->context), &unit->pointer, !unit->is_gpu, false);
  LLVMValueRef function = add_function(unit, "", type);
  const char *name = pipeline_name(unit, method);
  LLVMSetValueName2(function, name, strlen(name));
  Gen g = gen_begin(unit, side, function, 0);
  const Record *layout = &method->args;
  Address captures = object_address(&g, RUNTIME(&g, "act_lane_captures", "iL", NULL));
  if (layout->bytes <= MAX_COPIED_CAPTURE_BYTES) {
    Address copy = gen_temporary(&g, &(IrType){.size = layout->bytes, .align = sizeof(uint64_t)});
    for (uint32_t i = 0; i < layout->count; i++)
      copy_value(&g, address_plus(&g, copy, layout->offsets[i]),
                 address_plus(&g, captures, layout->offsets[i]), layout->types[i]);
    captures = copy;
  }
  RUNTIME(&g, "act_lane_pipeline", "vLppiii", element,
          LLVMBuildPointerCast(g.b, captures.pointer, unit->pointer, ""), gen_i32(&g, method->tag),
          gen_i32(&g, method->traits),
          gen_i32(&g, unit->plan->functions[method->function->id].needs));
  LLVMBuildRetVoid(g.b);
  return function;
}
