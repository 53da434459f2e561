// The instructions that touch shared words without a lock.
#include "codegen/gen.h"
#include "frontend/ir/query.h"

#include <string.h>

// A volatile load would bypass the cache. This one is the first to leave it, since most actors are
// only looked at. It reads an aligned pair of words, so that LLVM can merge two neighbours' loads.
// Without the clobber its back end would move the load to where idle lanes run it too.
static LLVMValueRef peek_on_gpu(const Gen *g, const IrPlace *place) {
  static const char TEXT[] = "ld.global.cs.u64 $0, [$1];", OPERANDS[] = "=l,l,~{memory}";
  uint32_t offset = g->plan->classes[place->owner->id].offsets[place->member];
  LLVMValueRef pair =
      address_plus(g, object_address(g, operand(g, place->base)), offset & ~7U).pointer;
  LLVMTypeRef pointer = LLVMTypeOf(pair), type = LLVMFunctionType(g->unit->i64, &pointer, 1, false);
  LLVMValueRef code = LLVMGetInlineAsm(type, TEXT, sizeof TEXT - 1, OPERANDS, sizeof OPERANDS - 1,
                                       false, false, LLVMInlineAsmDialectATT, false);
  LLVMValueRef both = LLVMBuildCall2(g->b, type, code, &pair, 1, "");
  enum { READS_ARGUMENTS = 1 }; // As LLVM encodes memory(argmem: read).
  LLVMAddCallSiteAttribute(
      both, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
      LLVMCreateEnumAttribute(g->unit->context,
                              LLVMGetEnumAttributeKindForName("memory", strlen("memory")),
                              READS_ARGUMENTS));
  LLVMAddCallSiteAttribute(both, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                           attribute(g->unit, "nounwind"));
  return LLVMBuildTruncOrBitCast(g->b, LLVMBuildLShr(g->b, both, gen_i64(g, offset % 8 * 8ULL), ""),
                                 scalar_type(g->unit, place->type), "");
}

// Any value that the field has had will do.
static LLVMValueRef peek(const Gen *g, const IrPlace *place) {
  if (g->side == SIDE_GPU)
    return peek_on_gpu(g, place);
  Address address = place_address(g, place, false);
  address.alias = NULL;
  LLVMValueRef value = load_scalar(g, address, place->type);
  LLVMSetOrdering(value, LLVMAtomicOrderingMonotonic);
  return value;
}

void gen_store(const Gen *g, const IrInst *inst) {
  const IrPlace *place = inst->place;
  store_operand(g, place_address(g, place, true), inst->args[0]);
  if (g->side != SIDE_GPU && ir_inst_names_field(inst) &&
      g->plan->is_peeked[place->owner->id][place->member])
    LLVMSetOrdering(LLVMGetLastInstruction(LLVMGetInsertBlock(g->b)), LLVMAtomicOrderingMonotonic);
}

static LLVMValueRef is_open(const Gen *g, const IrInst *inst) {
  const IrClass *class = inst->function->owner;
  uint32_t accumulator = g->plan->functions[inst->function->id].accumulator;
  LLVMValueRef answer = gen_slot(g, g->unit->i1);
  LLVMBasicBlockRef look = gen_block(g, "look"), done = gen_block(g, "");
  LLVMBuildStore(g->b, gen_bool(g, true), answer);
  LLVMBuildCondBr(g->b,
                  g->plan->is_born_locked[class->id]
                      ? gen_bool(g, false)
                      : RUNTIME(g, "act_lane_are_all_open", "bL", NULL),
                  done, look);
  gen_at(g, look);
  LLVMValueRef target = operand(g, inst->args[0]);
  LLVMBasicBlockRef busy = gen_block(g, "busy");
  LLVMBuildCondBr(g->b,
                  RUNTIME(g, "act_lane_is_open", "bLiii",
                          gen_i32(g, class->is_phased ? ACT_TAG_PHASED : 0), target,
                          gen_i32(g, accumulator ? accumulator - 1 : ACT_MAX_ACCUMULATORS)),
                  done, busy);
  gen_at(g, busy);
  LLVMValueRef withholds = gen_bool(g, false);
  if (accumulator && !g->plan->lacks_accumulator[class->id])
    withholds =
        RUNTIME(g, "act_lane_withholds", "bLii", target,
                gen_i32(g, g->plan->accumulators[accumulator - 1].traits >> ACT_TRAIT_GROUP_SHIFT));
  LLVMBuildStore(g->b, withholds, answer);
  gen_enter(g, done);
  return LLVMBuildLoad2(g->b, g->unit->i1, answer, "");
}

static void accumulate(const Gen *g, const IrInst *inst) {
  const IrPlace *place = inst->place;
  uint32_t traits = g->note < ACT_MAX_ACCUMULATORS ? g->plan->accumulators[g->note].traits
                                                   : reducer_traits(inst->reducer, place->type);
  RUNTIME(g, "act_lane_accumulate", "vLiiilib", operand(g, place->base),
          gen_i32(g, g->plan->classes[place->owner->id].offsets[place->member]), gen_i32(g, traits),
          gen_resize(g, inst->args[0], g->unit->i64), gen_i32(g, g->note), gen_bool(g, false));
}

enum { MAX_SPRINT_WAITING = 64 }; // Larger changes could overflow the sum of a sprint.

static void count_waiting(const Gen *g, const IrInst *inst) {
  IrValue change = inst->args[1];
  bool is_small = change.kind != IR_VALUE_CONSTANT || (int32_t)change.bits >= -MAX_SPRINT_WAITING;
  if (g->sprint && g->note == 0 && is_small) {
    RUNTIME(g, "act_sprint_count_waiting", "vpi", g->sprint, operand(g, change));
    return;
  }
  RUNTIME(g, "act_lane_accumulate", "vLiiilib", gen_i32(g, g->plan->waiting_ref),
          gen_i32(g, (uint32_t)(inst->args[0].bits * sizeof(int64_t))), gen_i32(g, ACT_REDUCE_ADD),
          gen_resize(g, inst->args[1], g->unit->i64),
          gen_i32(g, g->side == SIDE_HOST ? ACT_MAX_ACCUMULATORS : g->note), gen_bool(g, true));
}

void gen_unlocked_inst(const Gen *g, const IrInst *inst) {
  if (inst->op == IR_JOIN_WAITING)
    count_waiting(g, inst);
  else if (inst->op == IR_ACCUMULATE)
    accumulate(g, inst);
  else
    set_dst(g, inst, inst->op == IR_PEEK ? peek(g, inst->place) : is_open(g, inst));
}
