// On the CPU, messages that run within their senders: as calls, or as the next round of a loop.
//
// However a call ends, its sender goes on. A method with tail sends returns the actor that it
// leaves locked, if any. If it is suspended, it leaves its frame with the worker.
#include "codegen/gen.h"
#include "frontend/ir/query.h"

// The runtime bounds the depth of the calls by their stack, and has a margin for the last of them.
enum { MAX_FRAME_BYTES = 32 << 10 };

static bool hands_over(const Gen *g, const IrFunction *function) {
  return g->side == SIDE_CPU && function->has_tail_sends;
}

LLVMValueRef gen_returned_status(const Gen *g) {
  return hands_over(g, g->function) ? operand(g, ir_local(g->function, 0))
                                    : gen_i32(g, ACT_RETURNED);
}

LLVMValueRef gen_suspended_status(const Gen *g, LLVMValueRef frame) {
  if (!hands_over(g, g->function))
    return frame;
  RUNTIME(g, "act_lane_leave_frame", "vLi", frame);
  return gen_returned_status(g);
}

static LLVMValueRef plain_status(const Gen *g, const IrFunction *function, LLVMValueRef returned) {
  return RUNTIME(g, "act_lane_plain_status", "iLib", returned, gen_bool(g, function->may_suspend));
}

LLVMValueRef gen_message_status(const Gen *g, const IrFunction *function, LLVMValueRef status) {
  if (!hands_over(g, function))
    return status;
  RUNTIME(g, "act_lane_handed_over", "vLi", status);
  return plain_status(g, function, status);
}

static void call(const Gen *g, const IrInst *inst, LLVMValueRef tag, LLVMValueRef target) {
  const IrFunction *callee = inst->function;
  uint32_t first = inst->op == IR_SEND;
  LLVMValueRef *args = new_call_args(g, inst->arg_count + 1);
  args[1] = target;
  uint32_t count = 2 + pass_operands(g, message_operands(inst), inst->arg_count - first, args + 2);
  bool shares_fuel = g->fuel && (callee->may_suspend || callee->may_allocate || first);
  if (shares_fuel)
    gen_keep_fuel(g);
  LLVMValueRef mark = RUNTIME(g, "act_lane_mark", "iL", NULL);
  LLVMValueRef status =
      gen_direct_call(g, g->unit->compiled[SIDE_CPU][callee->id].start, args, count);
  if (hands_over(g, callee)) {
    target = status;
    status = plain_status(g, callee, status);
  }
  RUNTIME(g, "act_lane_called", "vLiiiib", tag, target, status, mark,
          gen_bool(g, callee->may_allocate));
  if (shares_fuel)
    gen_take_fuel(g);
}

void replace_params(const Gen *g, const Address *params, const IrInst *send) {
  Address *copies = ARENA_ARRAY(g->unit->arena, Address, send->arg_count);
  for (uint32_t i = 0; i < send->arg_count; i++)
    store_operand(g, copies[i] = gen_temporary(g, send->args[i].type), send->args[i]);
  for (uint32_t i = 0; i < send->arg_count; i++)
    copy_value(g, params[i], copies[i], send->args[i].type);
}

static void start_again(const Gen *g, const IrInst *inst) {
  replace_params(g, g->locals, inst);
  gen_debug_this(g);
  LLVMBuildBr(g->b, g->blocks[0]);
}

static void hand_over(const Gen *g, const IrInst *inst, LLVMValueRef tag, LLVMValueRef target,
                      LLVMBasicBlockRef queued) {
  uint32_t own_tag = lock_tag(g->plan, g->function);
  bool is_call = inst->function != g->function;
  gen_expect(g,
             RUNTIME(g, "act_lane_hand_over", "bLiiiib", gen_i32(g, own_tag),
                     operand(g, ir_local(g->function, 0)), tag, target, gen_bool(g, is_call)),
             queued);
  if (!is_call) {
    start_again(g, inst);
    return;
  }
  call(g, inst, tag, target);
  gen_exit(g, gen_i32(g, ACT_NULL));
}

LLVMBasicBlockRef gen_try_direct(const Gen *g, const IrInst *inst, uint32_t method,
                                 LLVMValueRef target, bool is_spawn) {
  const Plan *plan = g->plan;
  if (!(inst->is_direct || inst->is_tail) || g->side != SIDE_CPU || !plan->layout.has_short_posts ||
      plan->device_frame_bytes > MAX_FRAME_BYTES || plan->functions[g->function->id].pipeline)
    return NULL;
  LLVMBasicBlockRef queued = gen_block(g, "queued"), done = NULL;
  LLVMValueRef tag = gen_i32(g, plan->methods.items[method].tag);
  if (inst->is_tail) {
    hand_over(g, inst, tag, target, queued);
  } else {
    gen_expect(g, RUNTIME(g, "act_lane_may_call", "bLiib", tag, target, gen_bool(g, is_spawn)),
               queued);
    call(g, inst, tag, target);
    LLVMBuildBr(g->b, done = gen_block(g, "delivered"));
  }
  gen_at(g, queued);
  return done;
}
