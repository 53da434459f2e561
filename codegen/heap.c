// Allocation, and the instructions on whole buffers.
#include "codegen/gen.h"

static LLVMValueRef take_cells(const Gen *g, uint32_t cells, RecordKind kind) {
  const FunctionPlan *numbers = &g->plan->functions[g->function->id];
  if (g->side == SIDE_HOST)
    return RUNTIME(g, kind == RECORD_FRAME ? "act_host_new_private" : "act_host_new", "iLi",
                   gen_i32(g, cells));
  if (kind == RECORD_BOX && g->side == SIDE_CPU)
    return RUNTIME(g, "act_lane_new_box", "iLi", gen_i32(g, cells));
  if (cells == 1 && g->sprint && numbers->needs & ACT_NEEDS_LOAN)
    return RUNTIME(g, "act_sprint_new_cell", "ip", g->sprint);
  if (cells == 1 && g->side == SIDE_GPU && numbers->has_cells_ready)
    return RUNTIME(g, "act_lane_new_cell", "iL", NULL);
  return RUNTIME(g, "act_lane_new", "iLi", gen_i32(g, cells));
}

LLVMValueRef gen_new_record(Gen *g, const Record *record, LLVMValueRef site, RecordKind kind) {
  LLVMValueRef ref = take_cells(g, cells_for(record->bytes), kind);
  if (kind == RECORD_FRAME)
    LLVMAddCallSiteAttribute(ref, LLVMAttributeFunctionIndex, attribute(g->unit, "noinline"));
  gen_fault_unless(g, LLVMBuildIsNotNull(g->b, ref, ""), ACT_FAULT_MEMORY, site);
  if (!may_be_young(g, record))
    store_word(g, object_address(g, ref), ACT_OBJECT_SHAPE, gen_i32(g, record->shape));
  return ref;
}

// If the buffer is refused, the method is suspended, and then runs the instruction again.
static LLVMValueRef allocate(Gen *g, const IrInst *inst, IrValue count, bool is_zeroed) {
  LLVMBasicBlockRef retry = gen_block(g, "allocate"), refused = gen_block(g, "refused");
  LLVMBuildBr(g->b, g->sprint && inst->is_rare ? refused : retry); // A call slows all of a sprint.
  if (gen_resume_point(g))
    LLVMBuildBr(g->b, retry);
  gen_at(g, refused);
  gen_suspend(g, NULL);
  gen_at(g, retry);
  const IrType *type = inst->dst.type;
  const char *name = "act_lane_new_buffer";
  if (g->side == SIDE_CPU && inst->is_recycled)
    name = "act_lane_new_recycled";
  if (g->side == SIDE_HOST)
    name = type->is_shared ? "act_host_new_buffer" : "act_host_new_private_buffer";
  if (g->side == SIDE_HOST && inst->is_for_device) {
    name = "act_host_new_device_buffer";
    is_zeroed = type->element->has_refs;
  }
  uint32_t shape =
      inst->is_bound ? g->plan->bound_shape : g->plan->buffer_shapes[type->element->id];
  LLVMValueRef buffer =
      RUNTIME(g, name, "iLiiibi", gen_i32(g, shape), operand(g, count),
              gen_i32(g, type->element->size), gen_bool(g, is_zeroed), operand(g, inst->site));
  gen_limit_inlining(g, buffer);
  gen_expect(g, LLVMBuildIsNotNull(g->b, buffer, ""), refused);
  return buffer;
}

static void move(const Gen *g, Address to, Address from, const IrType *element, IrValue count) {
  LLVMValueRef bytes =
      LLVMBuildNUWMul(g->b, LLVMBuildZExt(g->b, operand(g, count), g->unit->i64, ""),
                      gen_i64(g, element->size), "");
  gen_limit_inlining(g, RUNTIME(g, "act_lane_move", "vLhhli", to.pointer, from.pointer, bytes,
                                gen_i32(g, element->align)));
}

// A device actor keeps the buffer that it was sent. The Host needs one in its private pages.
static LLVMValueRef thaw(Gen *g, const IrInst *inst) {
  if (g->side != SIDE_HOST)
    return operand(g, inst->args[0]);
  LLVMValueRef buffer = allocate(g, inst, inst->args[1], false);
  Address to = address_plus(g, object_address(g, buffer), ACT_BUFFER_DATA * 4ULL);
  move(g, to, element_address(g, inst->args[0], gen_i32(g, 0), false), inst->dst.type->element,
       inst->args[1]);
  return buffer;
}

static void copy_elements(const Gen *g, const IrValue *args) {
  LLVMBasicBlockRef done = gen_block(g, "");
  gen_expect(g, LLVMBuildIsNotNull(g->b, operand(g, args[4]), ""), done);
  Address to = element_address(g, args[0], operand(g, args[1]), true);
  move(g, to, element_address(g, args[2], operand(g, args[3]), false), args[0].type->element,
       args[4]);
  gen_enter(g, done);
}

// The GPU leaves it to the collector.
static void recycle(const Gen *g, IrValue buffer) {
  if (g->side == SIDE_CPU)
    RUNTIME(g, "act_lane_recycle", "vLii", operand(g, buffer),
            gen_i32(g, buffer.type->element->size));
}

void gen_heap_inst(Gen *g, const IrInst *inst) {
  bool is_host = g->side == SIDE_HOST;
  switch (inst->op) {
  case IR_ALLOC: set_dst(g, inst, allocate(g, inst, inst->args[0], !inst->is_unzeroed)); break;
  case IR_THAW: set_dst(g, inst, thaw(g, inst)); break;
  case IR_RECYCLE: recycle(g, inst->args[0]); break;
  case IR_COPY_ELEMENTS: copy_elements(g, inst->args); break;
  case IR_ATOMIC_LOAD:
    set_dst(g, inst,
            RUNTIME(g, is_host ? "act_host_atomic_load" : "act_lane_atomic_load", "lLi",
                    operand(g, inst->args[0])));
    break;
  default:
    RUNTIME(g, is_host ? "act_host_atomic_offer" : "act_lane_atomic_offer", "vLilb",
            operand(g, inst->args[0]), operand(g, inst->args[1]),
            gen_bool(g, inst->op == IR_ATOMIC_MAX));
  }
}
