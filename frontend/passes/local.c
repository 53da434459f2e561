// Finds the messages that a worker may deliver without a lock to the actors that only it knows of.
// That is safe where device code sends a class just one method, first sends aside. The sides of a
// join count as one: each keeps its own order, and the body cannot tell in what order they came.
// Runs after every pass that adds or removes a send.
#include "frontend/passes/pass.h"

typedef struct {
  bool is_made, has_several;
  const IrFunction *message;
} Traffic;

static const bool *find_pipeline_elements(Pass *pass) {
  bool *is_element = ARENA_ARRAY(pass->arena, bool, pass->module->functions.count);
  for (uint32_t id = 0; id < pass->module->functions.count; id++)
    for (IrWalk at = ir_walk(pass->module->functions.items[id]); ir_walk_next(&at);)
      if (at.inst->op == IR_PARALLEL)
        is_element[at.inst->function->id] = true;
  return is_element;
}

// A join that stores actors is likely a stage of a stream, which is soon public.
static bool are_one(const IrFunction *a, const IrFunction *b) {
  return a == b || (a->side.count && b->side.count && a->side.join == b->side.join &&
                    !a->keeps_refs && !b->keeps_refs);
}

static void note_traffic(const IrFunction *function, bool is_element, Traffic *by_class,
                         bool *is_sent) {
  for (IrWalk at = ir_walk(function); ir_walk_next(&at);) {
    const IrInst *inst = at.inst;
    if (inst->op == IR_NEW || inst->op == IR_NEW_IDLE)
      by_class[inst->function->owner->id].is_made |= !is_element;
    if (inst->op != IR_SEND || inst->is_first)
      continue;
    Traffic *traffic = &by_class[inst->function->owner->id];
    traffic->has_several |= traffic->message && !are_one(traffic->message, inst->function);
    is_sent[inst->function->id] = true;
    traffic->message = inst->function;
  }
}

void find_local_messages(Pass *pass) {
  const IrModule *module = pass->module;
  const bool *is_element = find_pipeline_elements(pass);
  Traffic *by_class = ARENA_ARRAY(pass->arena, Traffic, module->classes.count);
  bool *is_sent = ARENA_ARRAY(pass->arena, bool, module->functions.count);
  for (uint32_t id = 0; id < module->functions.count; id++)
    if (module->functions.items[id]->on_device)
      note_traffic(module->functions.items[id], is_element[id], by_class, is_sent);
  for (uint32_t id = 0; id < module->functions.count; id++) {
    if (!is_sent[id])
      continue;
    IrFunction *message = module->functions.items[id];
    const IrClass *class = message->owner;
    Traffic traffic = by_class[class->id];
    // A worker that places an actor elsewhere would take the proxy for its own.
    if (!traffic.is_made || traffic.has_several || class->is_phased || class->is_placed)
      continue;
    message->is_local = true;
    pass_remark(pass, message->site, "local-delivery",
                "'%s' needs no lock while only one worker knows of its receiver", message->name);
  }
}
