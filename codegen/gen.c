// Blocks, slots, and calls to the runtime and to intrinsics.
#include "codegen/gen.h"

#include <string.h>

enum { MAX_RUNTIME_PARAMS = 9, LIKELY_WEIGHT = 2000 };

Gen gen_begin(Unit *unit, Side side, LLVMValueRef function, int lane) {
  Gen g = {.unit = unit, .plan = unit->plan, .side = side, .b = unit->builder, .self = function};
  LLVMSetCurrentDebugLocation2(g.b, NULL);
  gen_at(&g, gen_block(&g, "slots"));
  LLVMBasicBlockRef start = gen_block(&g, "start");
  g.slots_end = LLVMBuildBr(g.b, start);
  gen_at(&g, start);
  g.lane = lane < 0 || side == SIDE_GPU ? LLVMConstNull(unit->pointer)
                                        : LLVMGetParam(function, (unsigned)lane);
  g.heap = RUNTIME(&g, "act_lane_heap", "hL", NULL);
  return g;
}

LLVMValueRef gen_i32(const Gen *g, uint32_t value) { return LLVMConstInt(g->unit->i32, value, 0); }
LLVMValueRef gen_i64(const Gen *g, uint64_t value) { return LLVMConstInt(g->unit->i64, value, 0); }
LLVMValueRef gen_bool(const Gen *g, bool value) { return LLVMConstInt(g->unit->i1, value, 0); }

// Moving the builder before an instruction also gives it that one's line.
static LLVMValueRef add_slot(const Gen *g, LLVMTypeRef type, bool is_zeroed) {
  LLVMBasicBlockRef here = LLVMGetInsertBlock(g->b);
  LLVMMetadataRef line = LLVMGetCurrentDebugLocation2(g->b);
  LLVMPositionBuilderBefore(g->b, g->slots_end);
  LLVMValueRef slot = LLVMBuildAlloca(g->b, type, "");
  if (is_zeroed)
    LLVMBuildStore(g->b, LLVMConstNull(type), slot);
  gen_at(g, here);
  LLVMSetCurrentDebugLocation2(g->b, line);
  return slot;
}

LLVMValueRef gen_slot(const Gen *g, LLVMTypeRef type) { return add_slot(g, type, false); }
LLVMValueRef gen_zeroed_slot(const Gen *g, LLVMTypeRef type) { return add_slot(g, type, true); }

Address gen_temporary(const Gen *g, const IrType *type) {
  LLVMValueRef slot = gen_slot(g, LLVMArrayType2(g->unit->i8, type->size));
  LLVMSetAlignment(slot, type->align);
  return (Address){slot, type->align, NULL};
}

LLVMBasicBlockRef gen_block(const Gen *g, const char *name) {
  return LLVMAppendBasicBlockInContext(g->unit->context, g->self, name);
}

void gen_at(const Gen *g, LLVMBasicBlockRef block) { LLVMPositionBuilderAtEnd(g->b, block); }

void gen_enter(const Gen *g, LLVMBasicBlockRef block) {
  LLVMBuildBr(g->b, block);
  gen_at(g, block);
}

void gen_weigh(const Gen *g, LLVMValueRef branch, uint32_t likely) {
  LLVMContextRef context = g->unit->context;
  unsigned count = LLVMGetNumSuccessors(branch);
  LLVMValueRef *weights = ARENA_ARRAY(g->unit->arena, LLVMValueRef, 1 + count);
  weights[0] = LLVMMDStringInContext(context, "branch_weights", strlen("branch_weights"));
  for (unsigned i = 0; i < count; i++)
    weights[1 + i] = gen_i32(g, likely >> i & 1 ? LIKELY_WEIGHT : 1);
  LLVMSetMetadata(branch, LLVMGetMDKindIDInContext(context, "prof", strlen("prof")),
                  LLVMMDNodeInContext(context, weights, 1 + count));
}

void gen_expect(const Gen *g, LLVMValueRef condition, LLVMBasicBlockRef otherwise) {
  LLVMBasicBlockRef next = gen_block(g, "");
  gen_weigh(g, LLVMBuildCondBr(g->b, condition, next, otherwise), 1);
  gen_at(g, next);
}

static LLVMTypeRef letter_type(const Unit *unit, char letter) {
  switch (letter) {
  case 'v': return LLVMVoidTypeInContext(unit->context);
  case 'b': return unit->i1;
  case 'i': return unit->i32;
  case 'l': return unit->i64;
  case 's': return LLVMPointerTypeInContext(unit->context, SHARED_SPACE);
  case 'h': return unit->heap_pointer;
  default: return unit->pointer;
  }
}

LLVMValueRef gen_runtime(const Gen *g, const char *name, const char *signature,
                         const LLVMValueRef *args) {
  LLVMTypeRef types[MAX_RUNTIME_PARAMS];
  LLVMValueRef values[MAX_RUNTIME_PARAMS];
  const char *letters = signature + 1;
  unsigned count = 0;
  for (; letters[count]; count++) {
    types[count] = letter_type(g->unit, letters[count]);
    values[count] = letters[count] == 'L' ? g->lane : *args++;
  }
  LLVMTypeRef type = LLVMFunctionType(letter_type(g->unit, *signature), types, count, false);
  LLVMValueRef function = LLVMGetNamedFunction(g->unit->module, name);
  if (!function)
    function = LLVMAddFunction(g->unit->module, name, type);
  LLVMValueRef call = LLVMBuildCall2(g->b, type, function, values, count, "");
  for (unsigned i = 0; i < count; i++)
    if (letters[i] == 'b')
      LLVMAddCallSiteAttribute(call, i + 1, attribute(g->unit, "zeroext"));
  return call;
}

void gen_limit_inlining(const Gen *g, LLVMValueRef call) {
  if (g->is_sprawling)
    LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, attribute(g->unit, "noinline"));
}

LLVMValueRef gen_direct_call(const Gen *g, LLVMValueRef callee, LLVMValueRef *args,
                             uint32_t count) {
  return LLVMBuildCall2(g->b, LLVMGlobalGetValueType(callee), callee, args, count, "");
}

LLVMValueRef gen_intrinsic(const Gen *g, const char *name, LLVMTypeRef *types, unsigned type_count,
                           LLVMValueRef *args, unsigned arg_count) {
  LLVMValueRef function = LLVMGetIntrinsicDeclaration(
      g->unit->module, LLVMLookupIntrinsicID(name, strlen(name)), types, type_count);
  return gen_direct_call(g, function, args, arg_count);
}
