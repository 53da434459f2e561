// Plans a program's actors, static objects, frames and faults.
#include "codegen/plan.h"

#include "frontend/ir/calls.h"
#include "frontend/ir/exports.h"
#include "frontend/ir/liveness.h"
#include "frontend/ir/query.h"
#include "frontend/ir/unrolling.h"

#include <string.h>

enum {
  CALL_OVERHEAD_BYTES = 256,
  RECENT_TEXTS = 64,
  // The short way is inlined at each post, which a large program would pay for in ptxas.
  MAX_SHORT_POSTS = 128,
};
static const uint64_t MAX_RECORD_BYTES = 1 << 30;

static bool lay_out_members(Plan *plan, Record *record, const IrMember *members, uint32_t count,
                            uint32_t first_word) {
  *record = record_new(plan, count);
  uint64_t bytes = 0;
  for (uint32_t i = 0; i < count; i++) {
    record->types[i] = members[i].type;
    bytes += members[i].type->size;
  }
  if (bytes > MAX_RECORD_BYTES)
    return false;
  // The GPU can then load all of them at once.
  uint32_t start =
      first_word == ACT_ACTOR_LOCK + ACT_LOCK_WORDS && bytes <= 16 ? 16 : first_word * 4;
  record_lay_out(plan, record, start, false);
  return true;
}

static bool hashes_actors(const IrModule *module) {
  for (uint32_t id = 0; id < module->functions.count; id++)
    for (IrWalk at = ir_walk(module->functions.items[id]); ir_walk_next(&at);)
      if (ir_inst_hashes_actor(at.inst))
        return true;
  return false;
}

// An actor's shape is its class, so the classes come first.
static const char *plan_records(Plan *plan) {
  const IrModule *module = plan->module;
  plan->classes = ARENA_ARRAY(plan->arena, Record, module->classes.count);
  plan->is_peeked = ARENA_ARRAY(plan->arena, bool *, module->classes.count);
  plan->has_identity = hashes_actors(module);
  for (uint32_t id = 0; id < module->classes.count; id++) {
    const IrClass *class = module->classes.items[id];
    plan->is_peeked[id] = ARENA_ARRAY(plan->arena, bool, class->fields.count);
    uint32_t header = ACT_ACTOR_LOCK + (ACT_LOCK_WORDS * (class->is_phased ? 2 : 1));
    header = plan->has_identity ? ACT_ACTOR_IDENTITY + 1 : header;
    if (!lay_out_members(plan, &plan->classes[id], class->fields.items, class->fields.count,
                         header))
      return arena_printf(plan->arena, "the fields of '%s' take more than 1 GiB", class->name);
  }
  for (uint32_t id = 0; id < module->functions.count; id++) {
    const IrFunction *function = module->functions.items[id];
    if (function->promise.param) // Senders read both.
      record_pair_up(&plan->classes[function->owner->id], function->promise.about,
                     function->promise.member);
  }
  if (!lay_out_members(plan, &plan->globals, module->globals.items, module->globals.count, 1))
    return "the run-time constants take more than 1 GiB";
  plan->buffer_shapes = ARENA_ARRAY(plan->arena, uint32_t, module->types.count);
  for (uint32_t id = 0; id < module->types.count; id++) {
    const IrType *type = module->types.items[id];
    if (type->kind == IR_BUFFER && type->element->size)
      buffer_shape(plan, type->element);
  }
  return NULL;
}

static void plan_statics(Plan *plan) {
  const IrModule *module = plan->module;
  plan->globals_ref = ACT_HOST + cells_for(plan->classes[IR_HOST_CLASS].bytes);
  plan->waiting_ref = plan->globals_ref + cells_for(plan->globals.bytes);
  plan->static_cells = plan->waiting_ref + cells_for(module->joins.count * sizeof(int64_t));
  uint32_t global_words = (plan->globals.bytes + 7) / 8 * 2;
  plan->layout.globals = plan->globals_ref;
  if (module->globals.count && global_words <= ACT_MAX_NEAR_GLOBAL_WORDS)
    plan->layout.near_global_words = global_words;
  plan->data_refs = ARENA_ARRAY(plan->arena, ActRef, module->data.count);
  for (uint32_t i = 0; i < module->data.count; i++) {
    const IrData *data = &module->data.items[i];
    plan->data_refs[i] = plan->static_cells;
    plan->static_cells +=
        cells_for(((uint64_t)data->count * data->type->element->size) + (ACT_BUFFER_DATA * 4ULL));
  }
}

// The runtime makes main's strings.
static void plan_main(Plan *plan) {
  const IrModule *module = plan->module;
  for (uint32_t i = 0; i < module->main_params.count; i++) {
    IrMainKind kind = module->main_params.items[i].kind;
    if (kind == IR_MAIN_SCALAR)
      continue;
    const IrType *element = module->main->locals.items[i + 1].type->members[0].type->element;
    if (kind == IR_MAIN_REST) {
      plan->texts_shape = buffer_shape(plan, element);
      element = element->members[0].type->element;
    }
    plan->bytes_shape = buffer_shape(plan, element);
  }
}

// And the strings and arrays that a library is sent.
static void plan_exports(Plan *plan) {
  const IrExports *exports = plan->module->exports;
  for (uint32_t i = 0; i < exports->types.count; i++) {
    const IrExportType *type = exports->types.items[i];
    uint32_t shape = ir_export_has_length(type) ? buffer_shape(plan, type->element->ir) : 0;
    if (type->kind == IR_EXPORT_STRING)
      plan->bytes_shape = shape;
  }
  for (uint32_t i = 0; i < exports->messages.count; i++)
    if (exports->messages.items[i].is_callback)
      plan->functions[exports->messages.items[i].function->id].callback = i + 1;
}

static uint32_t plan_fault(Plan *plan, const char *text) {
  if (!text)
    return ACT_FAULT_NATIVE;
  uint32_t count = plan->fault_texts.count;
  for (uint32_t i = count; i-- && count - i <= RECENT_TEXTS;)
    if (strcmp(plan->fault_texts.items[i], text) == 0)
      return ACT_FAULT_PROGRAM + i;
  LIST_PUSH(plan->arena, plan->fault_texts, text);
  return ACT_FAULT_PROGRAM + count;
}

static uint32_t add_this(uint32_t *locals, uint32_t count) {
  for (uint32_t i = 0; i < count; i++)
    if (locals[i] == 0)
      return count;
  locals[count] = 0;
  return count + 1;
}

// An allocation is tried again when it is resumed. Anything else goes on after itself.
static uint32_t plan_frame(Plan *plan, const IrLiveness *liveness, IrWalk at, uint32_t *live) {
  uint32_t index = at.next_inst - 1, count = 0;
  if (at.inst->op != IR_ALLOC && at.inst->op != IR_THAW) {
    for (uint32_t i = 0, all = ir_live_after(liveness, at.block, index, live); i < all; i++)
      if (!ir_is_local(at.inst->dst, live[i]))
        live[count++] = live[i];
  } else {
    count = index ? ir_live_after(liveness, at.block, index - 1, live)
                  : ir_live_in(liveness, at.block, live);
  }
  if (at.function->has_tail_sends) // It unlocks `this`, or returns it.
    count = add_this(live, count);
  Frame frame = {record_new(plan, count), ARENA_ARRAY(plan->arena, uint32_t, count)};
  for (uint32_t i = 0; i < count; i++) {
    frame.locals[i] = live[i];
    frame.record.types[i] = at.function->locals.items[live[i]].type;
  }
  record_lay_out(plan, &frame.record, ACT_FRAME_DATA * 4, at.inst->op == IR_CALL);
  LIST_PUSH(plan->arena, plan->frames, frame);
  return plan->frames.count - 1;
}

static void plan_function(Plan *plan, const IrFunction *function) {
  uint32_t **notes = ARENA_ARRAY(plan->arena, uint32_t *, function->blocks.count);
  plan->functions[function->id].notes = notes;
  for (uint32_t id = 0; id < function->blocks.count; id++)
    notes[id] = ARENA_ARRAY(plan->arena, uint32_t, function->blocks.items[id]->insts.count);
  Arena scratch = {0};
  const IrLiveness *liveness = function->may_suspend ? ir_liveness(&scratch, function) : NULL;
  uint32_t *live = liveness ? ARENA_ARRAY(&scratch, uint32_t, function->locals.count) : NULL;
  for (IrWalk at = ir_walk(function); ir_walk_next(&at);) {
    uint32_t *note = &notes[at.block->id][at.next_inst - 1];
    if (at.inst->op == IR_FAULT)
      *note = plan_fault(plan, at.inst->name);
    else if (liveness && ir_inst_may_suspend(at.inst))
      *note = plan_frame(plan, liveness, at, live);
    else if (at.inst->op == IR_PEEK)
      plan->is_peeked[at.inst->place->owner->id][at.inst->place->member] = true;
    if (at.inst->is_bound)
      plan_bound_shape(plan);
    plan->functions[function->id].size++;
    plan->has_local_arrays |= function->on_device && ir_indexes_small_local(at.inst);
    plan->device_size += function->on_device;
    plan->device_posts += function->on_device && ir_inst_posts(at.inst);
  }
  plan->layout.is_recursive |= function->on_device && function->is_recursive;
  arena_drop(&scratch);
}

// The stack that the longest chain of calls takes, going once round each cycle.
static uint64_t longest_chain(const Plan *plan, bool only_device) {
  IrCalls calls = ir_calls(plan->arena, plan->module);
  uint64_t *own = ARENA_ARRAY(plan->arena, uint64_t, calls.count);
  uint64_t *below = ARENA_ARRAY(plan->arena, uint64_t, calls.count), longest = 0;
  for (uint32_t i = 0; i < calls.count; i++) {
    const IrFunction *function = calls.order[i];
    if (only_device && !function->on_device)
      continue;
    uint32_t group = calls.group[function->id];
    own[group] += CALL_OVERHEAD_BYTES;
    for (uint32_t j = 0; j < function->locals.count; j++)
      own[group] += (function->locals.items[j].type->size + 7) & ~7U;
    for (IrWalk at = ir_walk(function); ir_walk_next(&at);) {
      uint32_t callee = at.inst->op == IR_CALL ? calls.group[at.inst->function->id] : group;
      if (callee != group && own[callee] + below[callee] > below[group])
        below[group] = own[callee] + below[callee];
    }
    longest = own[group] + below[group] > longest ? own[group] + below[group] : longest;
  }
  return longest;
}

const char *plan_program(Plan *plan, const IrModule *module) {
  *plan = (Plan){.module = module, .arena = module->arena};
  uint64_t chain = longest_chain(plan, false);
  if (chain > MAX_RECORD_BYTES)
    return "the locals of one chain of calls take more than 1 GiB";
  plan->frame_bytes = (uint32_t)chain;
  plan->device_frame_bytes = (uint32_t)longest_chain(plan, true);
  const char *error = plan_records(plan);
  if (error)
    return error;
  plan_statics(plan);
  plan_main(plan);
  plan->functions = ARENA_ARRAY(plan->arena, FunctionPlan, module->functions.count);
  if (module->exports)
    plan_exports(plan);
  for (uint32_t id = 0; id < module->functions.count; id++)
    plan_function(plan, module->functions.items[id]);
  plan->layout.has_short_posts = plan->device_posts <= MAX_SHORT_POSTS;
  error = plan_methods(plan);
  if (error)
    return error;
  plan_needs(plan);
  plan_accumulators(plan);
  plan_rings(plan);
  return NULL;
}
