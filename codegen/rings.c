// Shares out a warp's shared memory. The methods that are likely to run most get their rings there.
#include "codegen/plan.h"
#include "frontend/ir/query.h"

// Of all near payloads together. Each word takes 512 bytes a warp, and more would cost warps.
// A program with young actors has fewer anyway.
enum { NEAR_WORDS = 12, NEAR_WORDS_WITH_YOUNG = 16, NEAR_OUTBOX_WORDS = 12 };
enum { MAX_DRAINS = 6, MAX_DRAINED_SIZE = 100 }; // The second in instructions.

static bool leads_on(const IrInst *inst) {
  return (inst->op == IR_CALL || inst->op == IR_NEW || inst->op == IR_SEND) &&
         inst->function->on_device;
}

// A function that keeps a predecessor lies on a cycle of calls and messages, or is fed by one.
static uint32_t *count_endless_predecessors(const Plan *plan) {
  const IrModule *module = plan->module;
  uint32_t *predecessors = ARENA_ARRAY(plan->arena, uint32_t, module->functions.count);
  uint32_t *ready = ARENA_ARRAY(plan->arena, uint32_t, module->functions.count), count = 0;
  for (uint32_t id = 0; id < module->functions.count; id++)
    for (IrWalk at = ir_walk(module->functions.items[id]); ir_walk_next(&at);)
      if (leads_on(at.inst))
        predecessors[at.inst->function->id]++;
  for (uint32_t id = 0; id < module->functions.count; id++)
    if (!predecessors[id])
      ready[count++] = id;
  while (count)
    for (IrWalk at = ir_walk(module->functions.items[ready[--count]]); ir_walk_next(&at);)
      if (leads_on(at.inst) && --predecessors[at.inst->function->id] == 0)
        ready[count++] = at.inst->function->id;
  return predecessors;
}

void place_near(Plan *plan, Method *method) {
  uint32_t words = method_width(method) * ACT_NEAR_RING_SLOTS;
  uint32_t most = plan->layout.young_class ? NEAR_WORDS_WITH_YOUNG : NEAR_WORDS;
  if (method->ring & ACT_RING_NEAR || method->is_rare ||
      plan->layout.near_ring_words + words > most * ACT_NEAR_RING_SLOTS)
    return;
  method->ring = ACT_RING_NEAR | plan->layout.near_ring_words;
  plan->layout.near_ring_words += words;
}

// A method that drains is compiled once more, and its arguments are staged in shared memory.
static void plan_drains(Plan *plan) {
  ActLayout *layout = &plan->layout;
  for (uint32_t i = ACT_METHOD_RESUME + 1, count = 0; i < layout->queue_count && count < MAX_DRAINS;
       i++) {
    Method *method = &plan->methods.items[i];
    const FunctionPlan *numbers = &plan->functions[method->function->id];
    method->drains = method->tag & ACT_TAG_MAIL && numbers->method == i && !method->is_boxed &&
                     !method->is_rare && !numbers->needs && numbers->size <= MAX_DRAINED_SIZE;
    uint32_t words = method_width(method) + 1 - ACT_MESSAGE_ARGS;
    if (method->drains && layout->drain_words < words + !words)
      layout->drain_words = words + !words;
    count += method->drains;
  }
}

void plan_rings(Plan *plan) {
  ActLayout *layout = &plan->layout;
  Method *methods = plan->methods.items;
  const uint32_t *is_endless = count_endless_predecessors(plan);
  for (int twins = 0; twins < 2; twins++) // The twin of a local method is needed less.
    for (uint32_t i = ACT_METHOD_RESUME + 1; i < layout->queue_count; i++)
      if (is_endless[methods[i].function->id] && is_twin(plan, i) == twins)
        place_near(plan, &methods[i]);
  if (!layout->near_ring_words)
    for (uint32_t i = ACT_METHOD_RESUME + 1; i < layout->queue_count; i++)
      place_near(plan, &methods[i]);
  for (uint32_t i = ACT_METHOD_RESUME; i < layout->queue_count; i++) {
    if (methods[i].ring)
      continue;
    methods[i].ring = layout->far_ring_words;
    layout->far_ring_words += method_width(&methods[i]) * ACT_FAR_RING_SLOTS;
  }
  layout->near_outbox_slots = layout->message_words <= NEAR_OUTBOX_WORDS;
  plan_drains(plan);
}
