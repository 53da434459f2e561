// Numbers the messages that a program can post, and lays out their arguments.
#include "codegen/plan.h"
#include "frontend/ir/exports.h"
#include "frontend/ir/query.h"

enum {
  HOST_ARG_WORDS = 7,
  // Each warp keeps a word of shared memory for each queue.
  MAX_QUEUES = 7000,
};

static void mask_refs(Method *method) {
  for (uint32_t i = 0; i < method->args.count; i++) {
    Leaf leaves[MAX_LEAVES];
    uint32_t count = type_leaves(method->args.types[i], leaves);
    for (uint32_t j = 0; j < count; j++)
      if (leaves[j].type->has_refs)
        method->ref_mask |=
            1U << (method->first_arg + ((method->args.offsets[i] + leaves[j].offset) / 4));
  }
}

// Returns the words that the arguments take in the message.
static uint32_t lay_out_args(Plan *plan, Method *method, uint32_t most_words) {
  Record *args = &method->args;
  uint64_t words = 0;
  for (uint32_t i = 0; i < args->count; i++)
    words += (args->types[i]->size + 3) / 4;
  method->is_boxed = words > most_words;
  if (method->is_boxed) {
    record_lay_out(plan, args, ACT_BOX_DATA * 4, false);
    method->ref_mask |= 1U << method->first_arg;
    return 1;
  }
  for (uint32_t i = 0; i < args->count; i++) {
    args->offsets[i] = args->bytes;
    args->bytes += (args->types[i]->size + 3) / 4 * 4;
  }
  mask_refs(method);
  return (uint32_t)words;
}

static uint32_t add_method(Plan *plan, Method method, uint32_t flags) {
  bool is_locked = flags & ACT_TAG_LOCKED;
  method.first_arg = is_locked ? ACT_MESSAGE_ARGS : 1;
  method.ref_mask = is_locked ? 1U << ACT_MESSAGE_TARGET : 0;
  uint32_t rank_words = method.function && method.function->kind == IR_CONSTRUCTOR &&
                        method.function->owner->is_placed;
  uint32_t most_words = ACT_MAX_MESSAGE_WORDS - method.first_arg - rank_words;
  if (flags & (ACT_TAG_HOST | ACT_TAG_MAIL))
    most_words = flags & ACT_TAG_HOST ? HOST_ARG_WORDS : ACT_MAIL_ARG_WORDS;
  uint32_t words = method.first_arg + lay_out_args(plan, &method, most_words);
  if (words + rank_words > plan->layout.message_words)
    plan->layout.message_words = words + rank_words;
  if (method.ref_mask >> method.first_arg)
    flags |= ACT_TAG_HAS_REFS;
  method.tag = plan->methods.count | (words - 1) << ACT_TAG_WIDTH_SHIFT | flags;
  LIST_PUSH(plan->arena, plan->methods, method);
  return plan->methods.count - 1;
}

// Its arguments are the parameters after the first.
static Method method_for(Plan *plan, const IrFunction *function) {
  Method method = {.function = function,
                   .site = function->site,
                   .args = record_new(plan, function->param_count - 1)};
  for (uint32_t i = 0; i < method.args.count; i++)
    method.args.types[i] = function->locals.items[i + 1].type;
  return method;
}

static void plan_promise(Plan *plan, Method *method) {
  IrPromise promise = method->function->promise;
  if (!promise.param || method->is_boxed)
    return;
  const Record *class = &plan->classes[method->function->owner->id];
  method->promise =
      (ActPromise){class->offsets[promise.member],
                   (uint16_t)(method->first_arg + (method->args.offsets[promise.param - 1] / 4)),
                   (uint16_t)reducer_traits(promise.reducer, class->types[promise.member])};
  plan->layout.has_promises = true;
}

static uint32_t add_message(Plan *plan, const IrFunction *function, uint32_t flags) {
  const IrClass *class = function->owner;
  Method method = method_for(plan, function);
  if (class->id != IR_HOST_CLASS && class->is_allocated)
    flags |= ACT_TAG_LOCKED | (class->is_phased ? ACT_TAG_PHASED : 0) |
             (plan->is_ownable[class->id] ? ACT_TAG_OWNABLE : 0) |
             (function->keeps_refs ? ACT_TAG_KEEPS_REFS : 0);
  uint32_t number = add_method(plan, method, flags);
  plan_promise(plan, &plan->methods.items[number]);
  return number;
}

// The local methods come first, so they are numbered before their twins are known.
static void reserve_local_methods(Plan *plan) {
  for (uint32_t id = 0; id < plan->module->functions.count && plan->layout.has_short_posts; id++) {
    const IrFunction *function = plan->module->functions.items[id];
    if (!function->is_local || !plan->is_ownable[function->owner->id])
      continue;
    plan->functions[id].local_method = plan->methods.count;
    plan->layout.local_count++;
    LIST_PUSH(plan->arena, plan->methods, (Method){.function = function});
  }
}

// A local message is its twin without the holder.
static void define_local_method(Plan *plan, uint32_t number) {
  const IrFunction *function = plan->methods.items[number].function;
  uint32_t *twin = &plan->functions[function->id].method;
  if (!*twin)
    *twin = add_message(plan, function, ACT_TAG_MAIL);
  Method method = plan->methods.items[*twin];
  method.twin = *twin;
  method.promise = (ActPromise){0};
  method.tag = number | (method_width(&method) - 1) << ACT_TAG_WIDTH_SHIFT | ACT_TAG_LOCAL;
  plan->methods.items[number] = method;
}

bool is_twin(const Plan *plan, uint32_t number) {
  const FunctionPlan *numbers = &plan->functions[plan->methods.items[number].function->id];
  return numbers->local_method && numbers->method == number;
}

// What a pipeline makes is public by the time that any message can reach it.
static void find_ownable(Plan *plan) {
  const IrModule *module = plan->module;
  bool *is_element = ARENA_ARRAY(plan->arena, bool, module->functions.count);
  plan->is_ownable = ARENA_ARRAY(plan->arena, bool, module->classes.count);
  for (uint32_t id = 0; id < module->functions.count; id++)
    for (IrWalk at = ir_walk(module->functions.items[id]); ir_walk_next(&at);)
      if (at.inst->op == IR_PARALLEL)
        is_element[at.inst->function->id] = true;
  for (uint32_t id = 0; id < module->functions.count; id++) {
    if (is_element[id] || !module->functions.items[id]->on_device)
      continue;
    for (IrWalk at = ir_walk(module->functions.items[id]); ir_walk_next(&at);)
      if ((at.inst->op == IR_NEW || at.inst->op == IR_NEW_IDLE) &&
          at.inst->function->owner->is_allocated)
        plan->layout.has_ownable = plan->is_ownable[at.inst->function->owner->id] = true;
  }
}

static void add_pipeline(Plan *plan, const IrInst *inst) {
  const IrFunction *function = inst->function;
  Method method = method_for(plan, function);
  method.tag = plan->functions[function->id].pipeline = plan->methods.count;
  method.is_boxed = true;
  record_lay_out(plan, &method.args, ACT_BOX_DATA * 4, false);
  if (function->result->kind != IR_VOID)
    method.traits = reducer_traits(inst->reducer, function->result);
  if (function->may_suspend || function->may_post || function->may_allocate)
    method.traits |= ACT_TRAIT_HEAVY;
  if (inst->reducer == IR_STORE && !inst->args[1].type->element->has_refs)
    method.traits |= ACT_TRAIT_FILLS;
  if (!function->may_post && method.traits & (ACT_TRAIT_REDUCER_MASK | ACT_TRAIT_FILLS))
    method.traits |= ACT_TRAIT_LENDS;
  LIST_PUSH(plan->arena, plan->methods, method);
}

// Inlining may have copied a PARALLEL.
static void add_pipelines(Plan *plan) {
  plan->first_pipeline = plan->methods.count;
  for (uint32_t id = 0; id < plan->module->functions.count; id++)
    for (IrWalk at = ir_walk(plan->module->functions.items[id]); ir_walk_next(&at);)
      if (at.inst->op == IR_PARALLEL && at.function->on_host &&
          !plan->functions[at.inst->function->id].pipeline)
        add_pipeline(plan, at.inst);
}

static uint32_t add_print(Plan *plan, const IrFunction *function, const IrInst *inst) {
  Method method = {.print = inst, .site = function->site};
  method.args = record_new(plan, inst->arg_count);
  for (uint32_t i = 0; i < inst->arg_count; i++)
    method.args.types[i] = inst->args[i].type;
  return add_method(plan, method, ACT_TAG_HOST);
}

// In the order that a warp prefers their queues.
typedef enum { SENDS, FRESH_SENDS, CONSTRUCTORS, HOST_MESSAGES, OUTPUT, GROUP_COUNT } Group;

// Unless it is its receiver's first, a send that may be local keeps to the order of the others.
static bool runs_newest_first(const Plan *plan, const IrInst *send) {
  return send->is_fresh && send->function->owner->id != IR_HOST_CLASS &&
         (send->is_first || !plan->functions[send->function->id].local_method);
}

uint32_t send_method(const Plan *plan, const IrInst *send) {
  const FunctionPlan *numbers = &plan->functions[send->function->id];
  return runs_newest_first(plan, send) ? numbers->fresh_method : numbers->method;
}

uint32_t lock_tag(const Plan *plan, const IrFunction *message) {
  const FunctionPlan *numbers = &plan->functions[message->id];
  return plan->methods.items[numbers->method ? numbers->method : numbers->fresh_method].tag;
}

static Group group_of(const Plan *plan, const IrInst *inst) {
  if (inst->op == IR_PRINT)
    return OUTPUT;
  if (inst->function->owner->id == IR_HOST_CLASS)
    return HOST_MESSAGES;
  if (inst->op == IR_NEW)
    return CONSTRUCTORS;
  return runs_newest_first(plan, inst) ? FRESH_SENDS : SENDS;
}

static void add_once(Plan *plan, const IrFunction *function, Group group) {
  static const uint32_t FLAGS[GROUP_COUNT] = {[SENDS] = ACT_TAG_MAIL,
                                              [FRESH_SENDS] = ACT_TAG_MAIL | ACT_TAG_NEWEST,
                                              [CONSTRUCTORS] = ACT_TAG_NEWEST,
                                              [HOST_MESSAGES] = ACT_TAG_HOST | ACT_TAG_MAIL};
  FunctionPlan *numbers = &plan->functions[function->id];
  uint32_t *method = group == FRESH_SENDS ? &numbers->fresh_method : &numbers->method;
  if (!*method)
    *method = add_message(plan, function, FLAGS[group]);
}

static void add_group(Plan *plan, Group group) {
  for (uint32_t id = 0; id < plan->module->functions.count; id++) {
    const IrFunction *function = plan->module->functions.items[id];
    for (IrWalk at = ir_walk(function); ir_walk_next(&at);) {
      if (!ir_inst_posts(at.inst) || group_of(plan, at.inst) != group)
        continue;
      if (group == OUTPUT)
        plan->functions[id].notes[at.block->id][at.next_inst - 1] =
            add_print(plan, function, at.inst);
      else
        add_once(plan, at.inst->function, group);
    }
  }
}

static void add_merges(Plan *plan) {
  for (uint32_t i = 0; i < plan->module->open_fields.count; i++) {
    const IrFunction *merge = plan->module->open_fields.items[i].merge;
    if (!merge)
      continue;
    add_once(plan, merge, SENDS);
    plan->methods.items[plan->methods.count - 1].is_rare = true;
  }
}

static void mark_checked(Plan *plan) {
  bool *may_be_held = ARENA_ARRAY(plan->arena, bool, plan->module->classes.count);
  Method *first = plan->methods.items + ACT_METHOD_RESUME + 1;
  for (const Method *at = first; at < plan->methods.items + plan->layout.queue_count; at++)
    may_be_held[at->function->owner->id] |= (at->tag & ACT_TAG_NEWEST) != 0;
  for (Method *at = first; at < first + plan->layout.local_count; at++)
    at->tag |= may_be_held[at->function->owner->id] ? ACT_TAG_CHECKED : 0;
}

const char *plan_methods(Plan *plan) {
  const IrModule *module = plan->module;
  LIST_PUSH(plan->arena, plan->methods, (Method){0});
  LIST_PUSH(plan->arena, plan->methods,
            (Method){.tag = ACT_TAG_RESUME,
                     .site = ACT_NO_SITE,
                     .ref_mask = 1U << ACT_MESSAGE_TARGET | 1U << ACT_RESUME_FRAME});
  plan->layout.message_words = ACT_RESUME_WORDS;
  find_ownable(plan);
  reserve_local_methods(plan);
  for (uint32_t i = 0; i < plan->layout.local_count; i++)
    define_local_method(plan, ACT_METHOD_RESUME + 1 + i);
  for (Group group = SENDS; group < HOST_MESSAGES; group++)
    add_group(plan, group);
  add_merges(plan);
  plan->layout.queue_count = plan->methods.count;
  mark_checked(plan);
  add_once(plan, module->classes.items[IR_HOST_CLASS]->constructor, HOST_MESSAGES);
  if (module->main)
    add_once(plan, module->main, HOST_MESSAGES);
  for (uint32_t i = 0; module->exports && i < module->exports->messages.count; i++)
    add_once(plan, module->exports->messages.items[i].function, HOST_MESSAGES);
  if (module->serve_flow)
    add_once(plan, module->serve_flow, HOST_MESSAGES);
  add_group(plan, HOST_MESSAGES);
  add_group(plan, OUTPUT);
  add_pipelines(plan);
  if (plan->layout.queue_count > MAX_QUEUES)
    return arena_printf(plan->arena, "the program has %u kinds of device message; the limit is %d",
                        plan->layout.queue_count, MAX_QUEUES);
  if (plan->methods.count > ACT_TAG_METHOD_MASK)
    return arena_printf(plan->arena, "the program has %u messages and printfs; the limit is %d",
                        plan->methods.count, ACT_TAG_METHOD_MASK);
  return NULL;
}
