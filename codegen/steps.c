// The steps of the GPU's scheduler: one for each method that sprints, and one for all others.
#include "codegen/gen.h"
#include "codegen/lockstep.h"

static void remark_on_lockstep(const Unit *unit, const IrFunction *function) {
  unit_remark(unit, function, "lockstep",
              "runs in lockstep on the GPU, with its queue in registers");
  if (unit->options->remark && plan_rounds(unit->plan, unit->arena, function).takes_more)
    unit_remark(unit, function, "lockstep",
                "gives new messages to the lanes that leave its loop first");
}

// An ActLockstep.
static LLVMValueRef define_lockstep(Unit *unit, const Method *method, LLVMValueRef *bodies) {
  const IrFunction *function = method->function;
  if (!bodies[function->id]) {
    bodies[function->id] = compile_in_lockstep(unit, function);
    remark_on_lockstep(unit, function);
  }
  LLVMTypeRef params[] = {unit->pointer, unit->pointer, unit->i1};
  LLVMValueRef self = add_function(unit, "run_one", LLVMFunctionType(unit->i32, params, 3, false));
  add_attribute(unit, self, "alwaysinline");
  add_attribute(unit, self, "convergent");
  LLVMAddAttributeAtIndex(self, 3, attribute(unit, "zeroext"));
  Gen g = gen_begin(unit, SIDE_GPU, self, -1);
  LLVMValueRef first[] = {LLVMGetParam(self, 0), LLVMGetParam(self, 2)};
  method = method->twin ? &unit->plan->methods.items[method->twin] : method;
  LLVMBuildRet(g.b, gen_run(&g, method, bodies[function->id], first, 2));
  return self;
}

static void define_sprint_step(Unit *unit) {
  const uint32_t *sprinters = unit->plan->sprinters, count = unit->plan->sprinter_count;
  LLVMValueRef *bodies =
      ARENA_ARRAY(unit->arena, LLVMValueRef, unit->plan->module->functions.count);
  LLVMValueRef runners[ACT_MAX_SPRINTERS];
  for (uint32_t i = 0; i < count; i++)
    runners[i] = define_lockstep(unit, &unit->plan->methods.items[sprinters[i]], bodies);
  LLVMValueRef self = LLVMGetNamedFunction(unit->module, "act_program_sprint_step");
  add_attribute(unit, self, "alwaysinline");
  Gen g = gen_begin(unit, SIDE_GPU, self, -1);
  LLVMValueRef jump = gen_method_switch(&g, LLVMGetParam(self, 1));
  uint32_t likely = 0;
  for (uint32_t i = 0; i < count; i++) {
    likely |= is_twin(unit->plan, sprinters[i]) ? 0 : 2U << i; // The default comes first.
    gen_method_case(&g, jump, sprinters[i]);
    LLVMBuildRet(g.b, RUNTIME(&g, "act_sprint_step", "bpip", LLVMGetParam(self, 0),
                              gen_i32(&g, sprinters[i]), runners[i]));
  }
  if (count)
    gen_weigh(&g, jump, likely);
}

static void define_drain(Unit *unit) {
  const Plan *plan = unit->plan;
  LLVMValueRef *bodies = ARENA_ARRAY(unit->arena, LLVMValueRef, plan->layout.queue_count);
  for (uint32_t i = 0; i < plan->layout.queue_count; i++) {
    const Method *method = &plan->methods.items[i];
    if (!method->drains)
      continue;
    bodies[i] = compile_drain(unit, method->function);
    unit_remark(unit, method->function, "drain", "runs a flooded mailbox in a row on the GPU");
  }
  LLVMValueRef self = LLVMGetNamedFunction(unit->module, "act_program_drain");
  add_attribute(unit, self, "alwaysinline");
  Gen g = gen_begin(unit, SIDE_GPU, self, -1);
  LLVMValueRef args[] = {LLVMGetParam(self, 0), LLVMGetParam(self, 2)};
  LLVMValueRef jump = gen_method_switch(&g, LLVMGetParam(self, 1));
  for (uint32_t i = 0; i < plan->layout.queue_count; i++) {
    if (!bodies[i])
      continue;
    gen_method_case(&g, jump, i);
    LLVMBuildRet(g.b, gen_direct_call(&g, bodies[i], args, 2));
  }
}

// It is kept apart, so that the registers of rare methods are not those of common ones.
static void define_general_step(Unit *unit) {
  LLVMValueRef runner = define_runner(unit);
  LLVMValueRef self = LLVMGetNamedFunction(unit->module, "act_program_step");
  add_attribute(unit, self, "noinline");
  Gen g = gen_begin(unit, SIDE_GPU, self, -1);
  RUNTIME(&g, "act_warp_step", "vip", LLVMGetParam(self, 0), runner);
  LLVMBuildRetVoid(g.b);
}

static void define_tables(const Unit *unit) {
  const Plan *plan = unit->plan;
  ActQueue *queues = ARENA_ARRAY(unit->arena, ActQueue, plan->layout.queue_count);
  for (uint32_t i = ACT_METHOD_RESUME; i < plan->layout.queue_count; i++) {
    const Method *method = &plan->methods.items[i];
    uint32_t needs = method->function ? plan->functions[method->function->id].needs
                                      : ACT_NEEDS_FUEL | ACT_MAX_READY_CELLS;
    queues[i] = (ActQueue){method->tag, method->ring, method->twin,
                           needs | (method->sprints ? ACT_NEEDS_SPRINT : 0) |
                               (method->drains ? ACT_NEEDS_DRAIN : 0),
                           method->promise};
  }
  define_constant(unit, "act_queues", queues, plan->layout.queue_count * sizeof *queues,
                  CONSTANT_SPACE);
  define_constant(unit, "act_sprinters", plan->sprinters, sizeof plan->sprinters, CONSTANT_SPACE);
  define_constant(unit, "act_accumulators", plan->accumulators, sizeof plan->accumulators,
                  CONSTANT_SPACE);
}

static void remark_on_fields(const Unit *unit) {
  const IrModule *module = unit->plan->module;
  for (uint32_t id = 0; id < module->functions.count; id++) {
    const IrFunction *function = module->functions.items[id];
    uint32_t count = function->on_device ? count_own_fields(unit->plan, function) : 0;
    if (count > 1)
      unit_remark(unit, function, "own-fields",
                  arena_printf(unit->arena, "fetches %u fields at once on the GPU", count));
  }
}

void define_gpu_steps(Unit *unit) {
  const Plan *plan = unit->plan;
  define_tables(unit);
  define_sprint_step(unit);
  define_drain(unit);
  define_general_step(unit);
  if (unit->options->remark && unit->options->opt_level > 1)
    remark_on_fields(unit);
  if (plan->layout.young_class)
    unit_remark(unit, plan->module->classes.items[plan->layout.young_class]->constructor,
                "young-actors", "keeps its newest actors in the GPU's shared memory");
}
