// IR_LOAD, which has two special ways to read an element of a shared buffer.
#include "codegen/gen.h"

// The Host, outside any loop, may fetch only those bytes from a device.
static Address address_of_few(const Gen *g, const IrPlace *place) {
  Gen unmirrored = *g;
  unmirrored.side = SIDE_CPU;
  Address address = place_address(&unmirrored, place, false);
  RUNTIME(g, "act_host_will_read_part", "vLipi", operand(g, place->base), address.pointer,
          gen_i32(g, place->type->size));
  return address;
}

// Which half of an aligned pair of words the place is, or -1.
static int half_of_pair(const IrPlace *place) {
  const IrType *type = place->base.type->element;
  if (type->size % 8 || place->type->size != 4 || place->type->kind >= IR_STRUCT)
    return -1;
  uint32_t offset = 0;
  for (uint32_t i = 0; i < place->step_count; i++) {
    if (type->kind != IR_STRUCT)
      return -1;
    offset += type->members[place->steps[i].member].offset;
    type = type->members[place->steps[i].member].type;
  }
  return (int)(offset / 4 % 2);
}

// Each of a GPU's scattered loads is a trip to memory, and LLVM merges none across a check. It does
// merge equal loads, and narrows one whose other half is unused.
static LLVMValueRef load_half(const Gen *g, const IrPlace *place, int half) {
  Address pair = address_plus(g, place_address(g, place, false), (uint64_t)(-4LL * half));
  pair.align = 8;
  LLVMValueRef both = load_scalar(g, pair, &(IrType){.kind = IR_U64, .size = 8, .align = 8});
  LLVMValueRef word = LLVMBuildLShr(g->b, both, gen_i64(g, 32ULL * (uint32_t)half), "");
  return LLVMBuildBitCast(g->b, LLVMBuildTrunc(g->b, word, g->unit->i32, ""),
                          scalar_type(g->unit, place->type), "");
}

void gen_load(const Gen *g, const IrInst *inst) {
  const IrPlace *place = inst->place;
  bool is_shared = place->kind == IR_PLACE_ELEMENT && place->base.type->is_shared &&
                   place->base.kind != IR_VALUE_DATA && g->counted_loops;
  int half = is_shared && g->side == SIDE_GPU ? half_of_pair(place) : -1;
  if (half >= 0) {
    set_dst(g, inst, load_half(g, place, half));
    return;
  }
  bool is_few = is_shared && g->side == SIDE_HOST && !g->counted_loops->innermost[g->block->id];
  copy_value(g, g->locals[inst->dst.index],
             is_few ? address_of_few(g, place) : place_address(g, place, false), inst->dst.type);
}
