// The rules for modules, functions and blocks.
#include "frontend/ir/calls.h"
#include "frontend/ir/liveness.h"
#include "frontend/ir/print.h"
#include "frontend/ir/query.h"
#include "frontend/ir/verifier.h"

#include <stdlib.h>

static const char *describe_inst(const Verifier *v) {
  char *text = NULL;
  size_t length = 0;
  FILE *out = open_memstream(&text, &length);
  if (!out)
    return "";
  ir_print_inst(out, v->module, v->function, v->inst);
  const char *result = "";
  if (fclose(out) == 0)
    result = arena_printf(v->arena, ", at '%s' in b%u", text, v->block->id);
  free(text);
  return result;
}

bool verify_that(Verifier *v, bool holds, const char *problem) {
  if (holds || v->error)
    return holds;
  const IrFunction *function = v->function;
  if (!function)
    v->error = arena_printf(v->module->arena, "invalid IR: %s", problem);
  else
    v->error =
        arena_printf(v->module->arena, "invalid IR in %s%s%s: %s%s",
                     function->owner ? function->owner->name : "", function->owner ? "." : "",
                     function->name, problem, v->inst ? describe_inst(v) : "");
  return false;
}

static bool holds_unshared_buffer(const IrType *type) {
  if (type->kind == IR_BUFFER)
    return !type->is_shared;
  if (type->kind == IR_ARRAY)
    return holds_unshared_buffer(type->element);
  for (uint32_t i = 0; type->has_refs && i < type->count; i++)
    if (holds_unshared_buffer(type->members[i].type))
      return true;
  return false;
}

static void check_signature(Verifier *v) {
  const IrFunction *function = v->function;
  verify_that(v, (function->kind == IR_FUNCTION) == !function->owner, "wrong owner for its kind");
  verify_that(v, function->site < v->module->sites.count, "its site does not exist");
  for (uint32_t i = 0; i < function->locals.count; i++)
    verify_that(v, function->locals.items[i].type->size, "a local has no size");
  if (!verify_that(v, function->param_count <= function->locals.count, "too few locals") ||
      v->error)
    return;
  if (function->owner)
    verify_that(v, function->param_count && function->locals.items[0].type->kind == IR_ACTOR,
                "its first parameter is not an actor");
  if (function->kind != IR_MESSAGE && function->kind != IR_CONSTRUCTOR)
    return;
  verify_that(v, function->result->kind == IR_VOID, "a message has a result");
  for (uint32_t i = 0;
       i < function->param_count && function->owner && function->owner->id != IR_HOST_CLASS; i++)
    verify_that(v, !holds_unshared_buffer(function->locals.items[i].type),
                "a message holds an unshared buffer");
}

static void check_blocks(Verifier *v) {
  verify_that(v, v->function->blocks.count > 0, "it has no entry block");
  for (uint32_t id = 0; id < v->function->blocks.count && !v->error; id++) {
    const IrBlock *block = v->block = v->function->blocks.items[id];
    verify_that(v, block->id == id, "a block's id is not its index");
    if (!block->insts.count)
      verify_that(v, false, arena_printf(v->arena, "b%u is empty", id));
    for (uint32_t i = 0; i < block->insts.count && !v->error; i++) {
      v->inst = &block->insts.items[i];
      verify_that(v, (v->inst->op >= IR_JUMP) == (i + 1 == block->insts.count),
                  "a block must have one terminator, at its end");
      verify_inst(v);
    }
    v->inst = NULL;
  }
}

static bool has_pointer_local(const IrFunction *function) {
  for (uint32_t i = 0; i < function->locals.count; i++)
    if (function->locals.items[i].type->kind == IR_POINTER)
      return true;
  return false;
}

static void check_liveness(Verifier *v) {
  const IrFunction *function = v->function;
  const IrLiveness *liveness = ir_liveness(v->arena, function);
  uint32_t *live = ARENA_ARRAY(v->arena, uint32_t, function->locals.count);
  uint32_t count = ir_live_in(liveness, function->blocks.items[0], live);
  if (count && live[count - 1] >= function->param_count) {
    const char *name = function->locals.items[live[count - 1]].name;
    verify_that(v, false,
                arena_printf(v->arena, "%%%s%s%u may be read before it is written",
                             name ? name : "", name ? "." : "", live[count - 1]));
  }
  if (!has_pointer_local(function))
    return;
  for (IrWalk at = ir_walk(function); ir_walk_next(&at);) {
    v->block = at.block;
    v->inst = at.inst;
    count = ir_inst_may_suspend(at.inst) ? ir_live_after(liveness, at.block, at.next_inst - 1, live)
                                         : 0;
    for (uint32_t i = 0; i < count; i++)
      verify_that(v, function->locals.items[live[i]].type->kind != IR_POINTER,
                  "a pointer is live across a suspension");
  }
  v->inst = NULL;
}

static bool is_host_only(const IrInst *inst) {
  return inst->op == IR_ADDRESS || inst->op == IR_EXTERN ||
         (inst->op == IR_PRINT && inst->stream != IR_STREAM_OUT) ||
         (inst->op == IR_STORE && inst->place->kind == IR_PLACE_GLOBAL);
}

static void check_call_flags(Verifier *v, const IrFunction *callee) {
  const IrFunction *caller = v->function;
  verify_that(v, callee->on_host >= caller->on_host && callee->on_device >= caller->on_device,
              "the callee does not run wherever its caller does");
  verify_that(v,
              caller->may_suspend >= callee->may_suspend && caller->may_post >= callee->may_post &&
                  caller->may_fault >= callee->may_fault &&
                  caller->may_allocate >= callee->may_allocate,
              "the callee has an effect that its caller lacks");
}

static void check_inst_flags(Verifier *v) {
  const IrFunction *function = v->function;
  const IrInst *inst = v->inst;
  verify_that(v, !function->on_device || !is_host_only(inst), "Host-only code on the device");
  verify_that(v, function->may_suspend || !ir_inst_may_suspend(inst), "may_suspend is not set");
  verify_that(v, function->may_post || !ir_inst_posts(inst), "may_post is not set");
  verify_that(v, function->may_fault || inst->op != IR_FAULT, "may_fault is not set");
  if (ir_inst_names_field(inst))
    verify_that(v, inst->place->owner->is_allocated, "a field of a class that is not allocated");
  if (inst->op == IR_CALL)
    check_call_flags(v, inst->function);
  for (uint32_t i = 0; inst->op == IR_PARALLEL && i < inst->arg_count; i++)
    verify_that(v, !holds_unshared_buffer(inst->args[i].type), "it captures an unshared buffer");
  if (inst->op == IR_NEW || inst->op == IR_SEND || inst->op == IR_PARALLEL)
    verify_that(v, inst->function->on_host || inst->function->on_device, "it has no code to run");
  if (inst->op == IR_NEW || inst->op == IR_NEW_IDLE)
    verify_that(v, inst->function->owner->is_allocated == (inst->dst.kind == IR_VALUE_LOCAL),
                "only an allocated actor has a reference");
  if (inst->op == IR_SEND && inst->is_later)
    verify_that(v, inst->function->owner->is_phased, "is_phased is not set");
  if (inst->is_tail)
    verify_that(v, function->kind == IR_MESSAGE && function->has_tail_sends,
                "a tail send cannot unlock its sender");
}

static void check_flags(Verifier *v) {
  IrCalls calls = ir_calls(v->arena, v->module);
  for (uint32_t id = 0; id < v->module->functions.count; id++) {
    const IrFunction *function = v->function = v->module->functions.items[id];
    v->inst = NULL;
    verify_that(v, function->is_recursive == calls.is_recursive[id], "is_recursive is wrong");
    for (IrWalk at = ir_walk(function); ir_walk_next(&at);) {
      v->block = at.block;
      v->inst = at.inst;
      check_inst_flags(v);
    }
  }
}

static void check_module(Verifier *v) {
  const IrModule *module = v->module;
  verify_that(v, module->classes.count > 0, "there is no Host");
  for (uint32_t id = 0; id < module->classes.count; id++) {
    const IrClass *class = module->classes.items[id];
    const IrFunction *constructor = class->constructor;
    verify_that(v, class->id == id, "a class's id is not its index");
    verify_that(v,
                constructor && constructor->kind == IR_CONSTRUCTOR && constructor->owner == class,
                "a class has no constructor");
  }
  for (uint32_t id = 0; id < module->functions.count; id++)
    verify_that(v, module->functions.items[id]->id == id, "a function's id is not its index");
  const IrFunction *main = module->main;
  verify_that(
      v, !main || (main->kind == IR_MESSAGE && main->owner && main->owner->id == IR_HOST_CLASS),
      "main is not a message of the Host");
}

// Runs `check` on each function in turn, until one fails.
static void check_functions(Verifier *v, void (*check)(Verifier *)) {
  for (uint32_t id = 0; id < v->module->functions.count && !v->error; id++) {
    v->function = v->module->functions.items[id];
    check(v);
  }
}

const char *ir_verify(const IrModule *module, IrStage stage) {
  Arena arena = {0};
  Verifier v = {.module = module, .arena = &arena};
  check_module(&v);
  check_functions(&v, check_signature);
  check_functions(&v, check_blocks);
  check_functions(&v, check_liveness);
  if (stage == IR_STAGE_FINAL && !v.error)
    check_flags(&v);
  if (stage == IR_STAGE_FINAL && !v.error)
    verify_polls(&v);
  arena_drop(&arena);
  return v.error;
}
