// Suspension. A function saves its live locals in a frame in the heap and returns that, and so does
// each of its callers. A second copy of the function goes on from the frame, so the first keeps its
// plain loops; a large function has only that second copy, which can start too.
#include "codegen/gen.h"

static const Frame *current_frame(const Gen *g) { return &g->plan->frames.items[g->note]; }

static void save_frame(const Gen *g, Address address, LLVMValueRef callee) {
  const Frame *frame = current_frame(g);
  const Record *record = &frame->record;
  if (callee)
    store_word(g, address, ACT_FRAME_CALLEE, callee);
  for (uint32_t i = 0; i < record->count; i++)
    copy_value(g, address_plus(g, address, record->offsets[i]), g->locals[frame->locals[i]],
               record->types[i]);
}

static void stage_frame(const Gen *g, LLVMValueRef callee) {
  uint32_t shape = current_frame(g)->record.shape;
  LLVMValueRef slot = callee ? gen_zeroed_slot(g, g->unit->i32) : NULL;
  if (callee)
    LLVMBuildStore(g->b, callee, slot);
  LLVMBasicBlockRef done = gen_staging(g, shape);
  Address address = {RUNTIME(g, "act_sprint_frame", "h", NULL), ACT_CELL_BYTES, NULL};
  store_word(g, address, ACT_OBJECT_SHAPE, gen_i32(g, shape));
  save_frame(g, address, callee ? LLVMBuildLoad2(g->b, g->unit->i32, slot, "") : NULL);
  LLVMBuildBr(g->b, done);
}

void gen_suspend(Gen *g, LLVMValueRef callee) {
  const Record *record = &current_frame(g)->record;
  if (g->sprint) {
    stage_frame(g, callee);
    return;
  }
  LLVMValueRef ref = gen_new_record(g, record, gen_i32(g, g->function->site), RECORD_FRAME);
  save_frame(g, object_address(g, ref), callee);
  gen_exit(g, gen_suspended_status(g, ref));
}

bool gen_resume_point(const Gen *g) {
  if (!g->frame)
    return false;
  const Frame *frame = current_frame(g);
  const Record *record = &frame->record;
  LLVMBasicBlockRef block = gen_block(g, "resume");
  LLVMAddCase(g->resume_switch, gen_i32(g, record->shape), block);
  gen_at(g, block);
  Address address = object_address(g, g->frame);
  for (uint32_t i = 0; i < record->count; i++)
    copy_value(g, g->locals[frame->locals[i]], address_plus(g, address, record->offsets[i]),
               record->types[i]);
  gen_debug_this(g);
  return true;
}

void gen_take_fuel(const Gen *g) {
  LLVMBuildStore(g->b, RUNTIME(g, "act_lane_fuel", "iL", NULL), g->fuel);
}

void gen_keep_fuel(const Gen *g) {
  RUNTIME(g, "act_lane_keep_fuel", "vLi", LLVMBuildLoad2(g->b, g->unit->i32, g->fuel, ""));
}

// One branch, since each way out of a round copies all that lasts to the next.
static void poll_in_lockstep(Gen *g, const IrInst *inst) {
  LLVMValueRef fuel =
      LLVMBuildSub(g->b, LLVMBuildLoad2(g->b, g->unit->i32, g->fuel, ""), gen_i32(g, 1), "");
  LLVMBuildStore(g->b, fuel, g->fuel);
  LLVMValueRef may_go_on = LLVMBuildIsNotNull(g->b, fuel, "");
  if (g->plan->functions[g->function->id].makes_records)
    may_go_on = LLVMBuildAnd(g->b, may_go_on, RUNTIME(g, "act_lane_may_allocate", "bL", NULL), "");
  if (inst->needs_room)
    may_go_on = LLVMBuildAnd(g->b, may_go_on, gen_has_room_in_lockstep(g), "");
  LLVMBasicBlockRef suspend = gen_block(g, "suspend");
  gen_expect(g, may_go_on, suspend);
  LLVMBasicBlockRef done = LLVMGetInsertBlock(g->b);
  gen_at(g, suspend);
  gen_suspend(g, NULL);
  gen_at(g, done);
}

void gen_poll(Gen *g, const IrInst *inst) {
  if (g->sprint) {
    poll_in_lockstep(g, inst);
    return;
  }
  LLVMBasicBlockRef empty = gen_block(g, "refuel"), fueled = gen_block(g, "fueled");
  LLVMBasicBlockRef suspend = gen_block(g, "suspend"), done = gen_block(g, "polled");
  LLVMValueRef fuel =
      LLVMBuildSub(g->b, LLVMBuildLoad2(g->b, g->unit->i32, g->fuel, ""), gen_i32(g, 1), "");
  LLVMBuildStore(g->b, fuel, g->fuel);
  gen_expect(g, LLVMBuildIsNotNull(g->b, fuel, ""), empty);
  LLVMBuildBr(g->b, fueled);

  gen_at(g, empty);
  fuel = RUNTIME(g, g->side == SIDE_HOST ? "act_host_refuel" : "act_lane_refuel", "iL", NULL);
  LLVMBuildStore(g->b, fuel, g->fuel);
  LLVMBuildCondBr(g->b, LLVMBuildIsNotNull(g->b, fuel, ""), fueled, suspend);

  gen_at(g, fueled);
  if (g->plan->functions[g->function->id].makes_records)
    gen_expect(g, RUNTIME(g, "act_lane_may_allocate", "bL", NULL), suspend);
  if (inst->needs_room && g->side != SIDE_HOST)
    gen_expect(g, RUNTIME(g, "act_lane_has_room", "bLi", gen_i32(g, IR_POLL_ROOM)), suspend);
  LLVMBuildBr(g->b, done);

  gen_at(g, suspend);
  gen_suspend(g, NULL);
  if (gen_resume_point(g))
    LLVMBuildBr(g->b, done);
  gen_at(g, done);
}
