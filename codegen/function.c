// Compiles an IR function: its entry, its blocks and its one exit.
#include "codegen/gen.h"
#include "frontend/ir/liveness.h"
#include "frontend/ir/loops.h"
#include "frontend/ir/query.h"

#include <string.h>

// Instructions. In a larger program the methods stay out of the dispatcher, so that the time to
// compile it grows no faster than it does.
enum { MAX_INLINED_PROGRAM = 2000 };
// Instructions. A larger function that may suspend is compiled once, not twice, with both entries.
enum { MAX_DOUBLED_FUNCTION = 400 };

enum { DRAIN_UNROLLING = 4 };

typedef enum {
  ENTRY_START = 1,
  ENTRY_RESUME = 2,
  ENTRY_BOTH = 3,
  ENTRY_LOCKSTEP = 5,
  ENTRY_DRAIN = 9
} Entries;

void gen_exit(const Gen *g, LLVMValueRef status) {
  LLVMBuildStore(g->b, status, g->status);
  LLVMBuildBr(g->b, g->exit);
}

// All of a function's faults share one call.
static void add_fault_block(Gen *g) {
  LLVMBasicBlockRef here = LLVMGetInsertBlock(g->b);
  LLVMMetadataRef line = LLVMGetCurrentDebugLocation2(g->b);
  gen_debug_at(g, (IrOrigin){g->function->scope, 0});
  gen_at(g, g->fault = gen_block(g, "fault"));
  LLVMValueRef args[4];
  for (uint32_t i = 0; i < 4; i++) {
    LLVMTypeRef type = i < 2 ? g->unit->i32 : g->unit->i64;
    g->fault_slots[i] = gen_slot(g, type);
    args[i] = LLVMBuildLoad2(g->b, type, g->fault_slots[i], "");
  }
  LLVMValueRef call = gen_runtime(g, "act_lane_fault", "vLiill", args);
  LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, attribute(g->unit, "cold"));
  LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, // A sprint makes no call.
                           attribute(g->unit, g->sprint ? "alwaysinline" : "noinline"));
  gen_exit(g, gen_i32(g, ACT_FAULTED));
  gen_at(g, here);
  LLVMSetCurrentDebugLocation2(g->b, line);
}

void gen_fault(Gen *g, uint32_t cause, LLVMValueRef site, const LLVMValueRef *details) {
  if (!g->fault)
    add_fault_block(g);
  LLVMBuildStore(g->b, gen_i32(g, cause), g->fault_slots[0]);
  LLVMBuildStore(g->b, site, g->fault_slots[1]);
  for (uint32_t i = 0; i < 2; i++)
    LLVMBuildStore(g->b, details ? details[i] : gen_i64(g, 0), g->fault_slots[2 + i]);
  LLVMBuildBr(g->b, g->fault);
}

void gen_fault_unless(Gen *g, LLVMValueRef condition, uint32_t cause, LLVMValueRef site) {
  LLVMBasicBlockRef failed = gen_block(g, "");
  gen_expect(g, condition, failed);
  LLVMBasicBlockRef next = LLVMGetInsertBlock(g->b);
  gen_at(g, failed);
  gen_fault(g, cause, site, NULL);
  gen_at(g, next);
}

static void gen_fault_inst(Gen *g, const IrInst *inst) {
  LLVMValueRef details[2] = {gen_i64(g, 0), gen_i64(g, 0)};
  for (uint32_t i = 1; i < inst->arg_count; i++)
    details[i - 1] = inst->args[i].type->kind == IR_ACTOR
                         ? LLVMBuildZExt(g->b, class_of(g, inst->args[i]), g->unit->i64, "")
                         : gen_resize(g, inst->args[i], g->unit->i64);
  gen_fault(g, g->note, operand(g, inst->args[0]), details);
}

static void gen_switch(Gen *g, const IrInst *inst) {
  bool is_dispatch = inst->op == IR_DISPATCH;
  uint32_t cases = inst->target_count - 1;
  LLVMValueRef value = is_dispatch ? class_of(g, inst->args[0]) : operand(g, inst->args[0]);
  LLVMValueRef jump = LLVMBuildSwitch(g->b, value, gen_edge(g, inst->targets[cases].block), cases);
  for (uint32_t i = 0; i < cases; i++) {
    IrValue label = {IR_VALUE_CONSTANT, 0, inst->args[0].type, inst->targets[i].value};
    LLVMAddCase(jump, operand(g, label), gen_edge(g, inst->targets[i].block));
  }
}

static bool is_message(const IrFunction *function) {
  return function->kind == IR_MESSAGE || function->kind == IR_CONSTRUCTOR;
}

static void gen_return(const Gen *g, const IrInst *inst) {
  if (inst->arg_count)
    store_operand(g, g->result, inst->args[0]);
  if (g->next_message) {
    LLVMBuildBr(g->b, g->next_message);
    return;
  }
  // On the GPU each message starts with fuel of its own.
  if (g->fuel && !(g->side == SIDE_GPU && is_message(g->function)))
    gen_keep_fuel(g);
  gen_exit(g, gen_returned_status(g));
}

static void gen_jump(Gen *g, const IrBlock *to) {
  LLVMBasicBlockRef wavefront = gen_wavefront(g, to);
  LLVMBuildBr(g->b, wavefront ? wavefront : gen_edge(g, to));
}

void gen_inst(Gen *g, const IrInst *inst) {
  switch (inst->op) {
  case IR_COPY: store_operand(g, g->locals[inst->dst.index], inst->args[0]); break;
  case IR_ZERO: zero_value(g, g->locals[inst->dst.index], inst->dst.type); break;
  case IR_LOAD: gen_load(g, inst); break;
  case IR_STORE: gen_store(g, inst); break;
  case IR_ADDRESS: gen_address(g, inst); break;
  case IR_ALLOC:
  case IR_THAW:
  case IR_RECYCLE:
  case IR_COPY_ELEMENTS:
  case IR_ATOMIC_LOAD:
  case IR_ATOMIC_MIN:
  case IR_ATOMIC_MAX: gen_heap_inst(g, inst); break;
  case IR_JOIN_WAITING:
  case IR_PEEK:
  case IR_IS_OPEN:
  case IR_ACCUMULATE: gen_unlocked_inst(g, inst); break;
  case IR_CALL: gen_call(g, inst); break;
  case IR_EXTERN: gen_extern(g, inst); break;
  case IR_NEW:
  case IR_NEW_IDLE:
  case IR_SEND:
  case IR_SKIP_SEND:
  case IR_PRINT: gen_post_inst(g, inst); break;
  case IR_ON_HOST: set_dst(g, inst, gen_bool(g, g->side == SIDE_HOST)); break;
  case IR_RANK: set_dst(g, inst, RUNTIME(g, "act_lane_rank", "iL", NULL)); break;
  case IR_RANKS: set_dst(g, inst, RUNTIME(g, "act_lane_ranks", "iL", NULL)); break;
  case IR_PARALLEL: gen_parallel(g, inst); break;
  case IR_POLL: gen_poll(g, inst); break;
  case IR_JUMP: gen_jump(g, inst->targets[0].block); break;
  case IR_BRANCH:
    LLVMBuildCondBr(g->b, operand(g, inst->args[0]), gen_edge(g, inst->targets[0].block),
                    gen_edge(g, inst->targets[1].block));
    break;
  case IR_SWITCH:
  case IR_DISPATCH: gen_switch(g, inst); break;
  case IR_RETURN: gen_return(g, inst); break;
  case IR_FAULT: gen_fault_inst(g, inst); break;
  default: set_dst(g, inst, gen_arithmetic(g, inst));
  }
  if (inst->keeps_buffers && g->side == SIDE_CPU)
    RUNTIME(g, "act_lane_keep_objects", "vL", NULL);
}

// A large parameter that the function does not change stays where its caller has it.
static void take_params(const Gen *g, Arena *scratch) {
  const IrFunction *function = g->function;
  bool *is_written = ARENA_ARRAY(scratch, bool, function->locals.count);
  for (IrWalk at = ir_walk(function); ir_walk_next(&at);)
    if (ir_inst_written(at.inst))
      is_written[ir_inst_written(at.inst)->index] = true;
  LLVMValueRef *params = ARENA_ARRAY(scratch, LLVMValueRef, LLVMCountParams(g->self));
  LLVMGetParams(g->self, params);
  params += g->frame || g->sprint ? 2 : 1;
  for (uint32_t i = 0; i < function->param_count; i++) {
    const IrType *type = function->locals.items[i].type;
    if (!is_passed_by_address(type))
      params += store_leaves(g, g->locals[i], type, params);
    else if (is_written[i] || g->frame || g->sprint || function->has_tail_sends ||
             (g->debug && g->side != SIDE_GPU))
      copy_value(g, g->locals[i], (Address){*params++, type->align, NULL}, type);
    else
      g->locals[i].pointer = *params++;
  }
}

// See post_by_call().
static void limit_in_large_program(const Gen *g, LLVMValueRef call) {
  if (g->side == SIDE_GPU && !g->plan->layout.has_short_posts)
    LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, attribute(g->unit, "noinline"));
}

static void gen_exit_block(const Gen *g) {
  const Unit *unit = g->unit;
  gen_at(g, g->exit);
  gen_write_back_fields(g);
  if (g->sprint)
    gen_lockstep_end(g);
  LLVMValueRef messages = LLVMBuildLoad2(g->b, unit->i64, g->messages, "");
  if (g->sprint)
    RUNTIME(g, "act_sprint_count", "vpi", g->sprint, LLVMBuildTrunc(g->b, messages, unit->i32, ""));
  else if (g->counts_messages)
    limit_in_large_program(g, RUNTIME(g, "act_lane_count", "vLl", messages));
  LLVMValueRef values[1 + MAX_PASSED_LEAVES] = {LLVMBuildLoad2(g->b, unit->i32, g->status, "")};
  const IrType *type = g->function->result;
  if (type->kind == IR_VOID || is_passed_by_address(type))
    LLVMBuildRet(g->b, values[0]);
  else
    LLVMBuildAggregateRet(g->b, values, 1 + load_leaves(g, g->result, type, values + 1));
}

static bool burns_fuel(const IrFunction *function) {
  for (IrWalk at = ir_walk(function); function->may_suspend && ir_walk_next(&at);)
    if (ir_inst_may_suspend(at.inst) && at.inst->op != IR_ALLOC && at.inst->op != IR_THAW)
      return true;
  return false;
}

static void add_slots(Gen *g, Arena *scratch) {
  const IrFunction *function = g->function;
  g->locals = ARENA_ARRAY(scratch, Address, function->locals.count);
  for (uint32_t i = 0; i < function->locals.count; i++) {
    const IrLocal *local = &function->locals.items[i];
    g->locals[i] = gen_temporary(g, local->type);
    if (local->name)
      LLVMSetValueName2(g->locals[i].pointer, local->name, strlen(local->name));
  }
  if (is_passed_by_address(function->result))
    g->result = (Address){LLVMGetLastParam(g->self), function->result->align, NULL};
  else if (function->result->kind != IR_VOID)
    g->result = gen_temporary(g, function->result);
  g->status = gen_slot(g, g->unit->i32);
  g->messages = gen_zeroed_slot(g, g->unit->i64);
  if (burns_fuel(function)) {
    g->fuel = gen_slot(g, g->unit->i32);
    gen_take_fuel(g);
  }
}

// The function takes an ActDrain and `this`, and runs until that has no more messages.
static void gen_drain_loop(Gen *g, Arena *scratch) {
  const Method *method = &g->plan->methods.items[g->plan->functions[g->function->id].method];
  LLVMBuildStore(g->b, LLVMGetParam(g->self, 1), g->locals[0].pointer);
  gen_fetch_fields(g, scratch);
  RUNTIME(g, "act_drain_begin", "vp", LLVMGetParam(g->self, 0));
  Address message = gen_temporary(g, &(IrType){.size = ACT_MAX_MESSAGE_WORDS * 4, .align = 4});
  LLVMBasicBlockRef drained = gen_block(g, "drained");
  LLVMBasicBlockRef loop = gen_block(g, "drain");
  LLVMBuildBr(g->b, loop);
  gen_at(g, g->next_message = gen_block(g, "next"));
  mark_to_unroll_by(g, LLVMBuildBr(g->b, loop), DRAIN_UNROLLING);
  gen_at(g, loop);
  gen_expect(g,
             RUNTIME(g, "act_drain_next", "bpbp", LLVMGetParam(g->self, 0),
                     gen_bool(g, g->function->may_post), message.pointer),
             drained);
  gen_unpack_params(g, method, message);
  LLVMBuildBr(g->b, g->blocks[0]);
  gen_at(g, drained);
  gen_exit(g, gen_i32(g, ACT_RETURNED));
}

// With both entries, a null frame asks for the start.
static void gen_entries(Gen *g, Arena *scratch, Entries entries) {
  LLVMBasicBlockRef resume = NULL;
  if (entries & ENTRY_RESUME) {
    g->frame = LLVMGetParam(g->self, 1);
    resume = gen_block(g, "resumed");
  }
  if (entries == ENTRY_BOTH) {
    LLVMBasicBlockRef fresh = gen_block(g, "fresh");
    LLVMBuildCondBr(g->b, LLVMBuildIsNull(g->b, g->frame, ""), fresh, resume);
    gen_at(g, fresh);
  }
  if (entries & ENTRY_START)
    take_params(g, scratch);
  gen_debug_variables(g);
  if (entries & ENTRY_START)
    gen_debug_this(g);
  if (entries == ENTRY_LOCKSTEP)
    gen_lockstep_begin(g, scratch, LLVMGetParam(g->self, 1));
  if (!resume && !g->own_fields)
    gen_fetch_fields(g, scratch);
  LLVMBuildBr(g->b, entries & ENTRY_START ? g->blocks[0] : resume);
  if (!resume)
    return;
  gen_at(g, resume);
  LLVMValueRef shape = load_word(g, object_address(g, g->frame), ACT_OBJECT_SHAPE);
  LLVMBasicBlockRef never = gen_block(g, "");
  g->resume_switch = LLVMBuildSwitch(g->b, shape, never, 1);
  gen_at(g, never);
  LLVMBuildUnreachable(g->b);
}

static void compile(Unit *unit, Side side, const IrFunction *function, LLVMValueRef self,
                    Entries entries) {
  Gen g = gen_begin(unit, side, self, 0);
  Arena scratch = {0};
  g.function = function;
  gen_debug_begin(&g, &scratch);
  g.sprint = entries == ENTRY_LOCKSTEP ? LLVMGetParam(self, 0) : NULL;
  g.exit = gen_block(&g, "exit");
  g.blocks = ARENA_ARRAY(&scratch, LLVMBasicBlockRef, function->blocks.count);
  for (uint32_t id = 0; id < function->blocks.count; id++)
    g.blocks[id] = gen_block(&g, "");
  add_slots(&g, &scratch);
  if (function->is_recursive)
    gen_fault_unless(&g, LLVMBuildNot(g.b, RUNTIME(&g, "act_lane_is_too_deep", "bL", NULL), ""),
                     ACT_FAULT_STACK, gen_i32(&g, function->site));
  if (entries == ENTRY_DRAIN)
    gen_drain_loop(&g, &scratch);
  else
    gen_entries(&g, &scratch, entries);
  IrLoops loops = ir_loops(&scratch, function);
  if (unit->options->opt_level > 1) {
    ir_count_trips(&scratch, function, &loops);
    g.counted_loops = &loops;
  }
  LLVMValueRef *terminators = ARENA_ARRAY(&scratch, LLVMValueRef, function->blocks.count);
  for (IrWalk at = ir_walk(function); ir_walk_next(&at);) {
    if (at.next_inst == 1)
      gen_at(&g, g.blocks[at.block->id]);
    g.note = unit->plan->functions[function->id].notes[at.block->id][at.next_inst - 1];
    g.is_sprawling =
        entries == ENTRY_BOTH && !loops.is_irreducible && !loops.innermost[at.block->id];
    g.block = at.block;
    if (at.next_inst == 1)
      gen_debug_at(&g, (IrOrigin){function->scope, 0});
    gen_debug_at(&g, at.inst->origin);
    gen_inst(&g, at.inst);
    terminators[at.block->id] = LLVMGetLastInstruction(LLVMGetInsertBlock(g.b));
  }
  mark_loops_to_unroll(&g, terminators);
  gen_debug_at(&g, (IrOrigin){function->scope, 0});
  gen_exit_block(&g);
  arena_drop(&scratch);
}

static const char *name_of(const Unit *unit, Side side, const IrFunction *function,
                           const char *suffix) {
  return arena_printf(unit->arena, "%s%s_%s_%u%s", side == SIDE_HOST ? "host_" : "",
                      function->owner ? function->owner->name : "", function->name, function->id,
                      suffix);
}

static LLVMValueRef declare(const Unit *unit, Side side, const IrFunction *function, bool resumes) {
  LLVMValueRef value = add_function(unit, name_of(unit, side, function, resumes ? "_resume" : ""),
                                    function_type(unit, function, resumes));
  if (function->is_cold && function->may_suspend) // It only leads to a body: see compile_once().
    add_attribute(unit, value, "alwaysinline");
  else if (resumes || (is_message(function) && unit->plan->device_size > MAX_INLINED_PROGRAM))
    add_attribute(unit, value, "noinline");
  else if (unit->plan->functions[function->id].pipeline && side != SIDE_HOST)
    add_attribute(unit, value, "alwaysinline");
  if (function->is_cold && !function->may_suspend) {
    add_attribute(unit, value, "noinline");
    add_attribute(unit, value, "optnone");
  }
  if (function->is_recursive) // Endless recursion must end in a fault at every level.
    add_text_attribute(unit, value, "disable-tail-calls", "true");
  return value;
}

// Makes `entry` a call of `body`, which takes a lane, a frame, and the rest of what a start does.
static void forward(Unit *unit, Side side, LLVMValueRef entry, LLVMValueRef body, bool resumes) {
  Gen g = gen_begin(unit, side, entry, 0);
  uint32_t count = LLVMCountParams(body), own = LLVMCountParams(entry);
  LLVMValueRef *args = ARENA_ARRAY(unit->arena, LLVMValueRef, count);
  for (uint32_t i = 2; i < count; i++)
    args[i] =
        resumes ? LLVMConstNull(LLVMTypeOf(LLVMGetParam(body, i))) : LLVMGetParam(entry, i - 1);
  args[0] = g.lane;
  args[1] = resumes ? LLVMGetParam(entry, 1) : gen_i32(&g, ACT_NULL);
  if (resumes && own > 2) // The address of the result.
    args[count - 1] = LLVMGetLastParam(entry);
  LLVMBuildRet(g.b, gen_direct_call(&g, body, args, count));
}

// A function like `start`, with one more parameter after its first.
static LLVMValueRef declare_widened(const Unit *unit, LLVMValueRef start, const char *name,
                                    LLVMTypeRef second) {
  LLVMTypeRef type = LLVMGlobalGetValueType(start);
  uint32_t count = LLVMCountParamTypes(type) + 1;
  LLVMTypeRef *params = ARENA_ARRAY(unit->arena, LLVMTypeRef, count);
  LLVMGetParamTypes(type, params + 1);
  params[0] = unit->pointer;
  params[1] = second;
  return add_function(unit, name, LLVMFunctionType(LLVMGetReturnType(type), params, count, false));
}

LLVMValueRef compile_in_lockstep(Unit *unit, const IrFunction *function) {
  LLVMValueRef body = declare_widened(unit, unit->compiled[SIDE_GPU][function->id].start,
                                      name_of(unit, SIDE_GPU, function, "_lockstep"), unit->i1);
  add_attribute(unit, body, "alwaysinline");
  add_attribute(unit, body, "convergent");
  compile(unit, SIDE_GPU, function, body, ENTRY_LOCKSTEP);
  return body;
}

LLVMValueRef compile_drain(Unit *unit, const IrFunction *function) {
  LLVMTypeRef params[] = {unit->pointer, unit->i32};
  LLVMValueRef body = add_function(unit, name_of(unit, SIDE_GPU, function, "_drain"),
                                   LLVMFunctionType(unit->i32, params, 2, false));
  add_attribute(unit, body, "alwaysinline");
  compile(unit, SIDE_GPU, function, body, ENTRY_DRAIN);
  return body;
}

static void compile_once(Unit *unit, Side side, const IrFunction *function, Compiled compiled) {
  LLVMValueRef body =
      declare_widened(unit, compiled.start, name_of(unit, side, function, "_body"), unit->i32);
  add_attribute(unit, body, "noinline");
  if (function->is_cold)
    add_attribute(unit, body, "optnone");
  add_text_attribute(unit, body, "disable-tail-calls", "true");
  compile(unit, side, function, body, ENTRY_BOTH);
  forward(unit, side, compiled.start, body, false);
  forward(unit, side, compiled.resume, body, true);
}

void compile_functions(Unit *unit, Side side) {
  const IrModule *module = unit->plan->module;
  Compiled *compiled = ARENA_ARRAY(unit->arena, Compiled, module->functions.count);
  unit->compiled[side] = compiled;
  for (uint32_t id = 0; id < module->functions.count; id++) {
    const IrFunction *function = module->functions.items[id];
    if (!(side == SIDE_HOST ? function->on_host : function->on_device))
      continue;
    compiled[id].start = declare(unit, side, function, false);
    if (function->may_suspend)
      compiled[id].resume = declare(unit, side, function, true);
  }
  for (uint32_t id = 0; id < module->functions.count; id++) {
    const IrFunction *function = module->functions.items[id];
    if (compiled[id].resume &&
        (function->is_cold || unit->plan->functions[id].size > MAX_DOUBLED_FUNCTION)) {
      compile_once(unit, side, function, compiled[id]);
      continue;
    }
    if (compiled[id].start)
      compile(unit, side, function, compiled[id].start, ENTRY_START);
    if (compiled[id].resume)
      compile(unit, side, function, compiled[id].resume, ENTRY_RESUME);
  }
}
