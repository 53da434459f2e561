// `new`, sends and output.
#include "codegen/gen.h"
#include "frontend/ir/query.h"

enum {
  GPU_LANES = 32,
  MAX_ZEROED_WORDS = 32, // One by one, so that LLVM drops those that the constructor sets.
};

typedef struct {
  const Method *method;
  uint32_t tag;
  LLVMValueRef words[ACT_MAX_MESSAGE_WORDS];
  IrValue sources[ACT_MAX_MESSAGE_WORDS]; // Of the words that are one whole argument.
} Message;

static void pack_leaf(const Gen *g, LLVMValueRef *words, uint32_t offset, const IrType *type,
                      LLVMValueRef value) {
  LLVMTypeRef i32 = g->unit->i32;
  LLVMValueRef *word = &words[offset / 4];
  if (type->size == 8) {
    value = LLVMBuildBitCast(g->b, value, g->unit->i64, "");
    word[0] = LLVMBuildTrunc(g->b, value, i32, "");
    word[1] = LLVMBuildTrunc(g->b, LLVMBuildLShr(g->b, value, gen_i64(g, 32), ""), i32, "");
  } else if (type->size == 4) {
    *word = LLVMBuildBitCast(g->b, value, i32, "");
  } else {
    value = LLVMBuildShl(g->b, LLVMBuildZExt(g->b, value, i32, ""), gen_i32(g, offset % 4 * 8), "");
    *word = LLVMBuildOr(g->b, *word, value, "");
  }
}

void store_args(const Gen *g, Address to, const Record *layout, const IrValue *args) {
  for (uint32_t i = 0; i < layout->count; i++)
    store_operand(g, address_plus(g, to, layout->offsets[i]), args[i]);
}

static Message pack(Gen *g, const IrInst *inst, uint32_t number, const IrValue *args) {
  const Method *method = &g->plan->methods.items[number];
  Message message = {.method = method, .tag = method->tag | (inst->is_later ? ACT_TAG_LATER : 0)};
  for (uint32_t i = 0; i < ACT_MAX_MESSAGE_WORDS; i++)
    message.words[i] = gen_i32(g, 0);
  LLVMValueRef *words = message.words + method->first_arg;
  if (method->is_boxed) {
    *words = gen_new_record(g, &method->args, operand(g, inst->site), RECORD_BOX);
    store_args(g, object_address(g, *words), &method->args, args);
    return message;
  }
  for (uint32_t i = 0; i < method->args.count; i++) {
    Leaf leaves[MAX_LEAVES];
    LLVMValueRef values[MAX_LEAVES];
    if (ir_is_aggregate(args[i].type))
      load_leaves(g, g->locals[args[i].index], args[i].type, values);
    else
      values[0] = operand(g, args[i]);
    if (!ir_is_aggregate(args[i].type) && args[i].type->size == 4)
      message.sources[method->first_arg + (method->args.offsets[i] / 4)] = args[i];
    for (uint32_t j = 0, count = type_leaves(args[i].type, leaves); j < count; j++)
      pack_leaf(g, words, method->args.offsets[i] + leaves[j].offset, leaves[j].type, values[j]);
  }
  return message;
}

static void write_payload(const Gen *g, const Message *message, LLVMValueRef to, uint32_t step) {
  for (uint32_t i = 0; i < method_width(message->method); i++)
    store_word(g, (Address){to, 4, NULL}, i * step, message->words[i + 1]);
}

// The driver takes time to compile each instruction, so a program with many posts calls for them.
static void post_by_call(const Gen *g, const Message *message, LLVMValueRef tag) {
  uint32_t width = method_width(message->method);
  const LLVMValueRef *words = message->words;
  if (width <= 4)
    RUNTIME(g, "act_lane_post_4", "viiiii", tag, words[1], words[2], words[3], words[4]);
  else
    RUNTIME(g, "act_lane_post_8", "viiiiiiiii", tag, words[1], words[2], words[3], words[4],
            words[5], words[6], words[7], words[8]);
}

static void post_by_outbox(const Gen *g, const Message *message, LLVMValueRef tag) {
  if (g->side == SIDE_GPU && !g->sprint && !g->plan->layout.has_short_posts &&
      method_width(message->method) <= 8) {
    post_by_call(g, message, tag);
    return;
  }
  if (g->side == SIDE_CPU && message->tag & ACT_TAG_MAIL && message->tag & ACT_TAG_LOCKED)
    RUNTIME(g, "act_lane_expect", "vLii", message->words[ACT_MESSAGE_TARGET],
            gen_i32(g, g->plan->classes[message->method->function->owner->id].bytes));
  LLVMValueRef to = g->sprint ? RUNTIME(g, "act_sprint_outbox", "ppi", g->sprint, tag)
                              : RUNTIME(g, "act_lane_outbox", "pLi", tag);
  write_payload(g, message, to, g->side == SIDE_GPU ? GPU_LANES : 1);
  RUNTIME(g, g->side == SIDE_HOST ? "act_host_posted" : "act_lane_posted", "vL", NULL);
}

// Goes on where the message has been written, or else at `full`.
static void push(const Gen *g, const Message *message, LLVMBasicBlockRef full) {
  LLVMValueRef tag = gen_i32(g, message->tag), ring = gen_i32(g, message->method->ring);
  if (g->side != SIDE_GPU) {
    write_payload(g, message, RUNTIME(g, "act_lane_enter", "pLi", tag), 1);
    return;
  }
  LLVMValueRef slot = RUNTIME(g, "act_lane_push", "iii", tag, ring);
  gen_expect(g, LLVMBuildICmp(g->b, LLVMIntSGE, slot, gen_i32(g, 0), ""), full);
  for (uint32_t i = 0; i < method_width(message->method); i++)
    RUNTIME(g, "act_lane_put", "viiii", ring, slot, gen_i32(g, i), message->words[i + 1]);
}

// Goes on where the target is not private.
static void push_if_private(const Gen *g, const Message *message, uint32_t local,
                            LLVMBasicBlockRef full, LLVMBasicBlockRef done) {
  const Method *method = &g->plan->methods.items[local];
  Message lockless = {.method = method, .tag = method->tag};
  for (uint32_t i = 1; i <= method_width(method); i++)
    lockless.words[i] = message->words[i + 1];
  LLVMBasicBlockRef public = gen_block(g, "public");
  gen_expect(g, RUNTIME(g, "act_lane_owns", "bLi", message->words[ACT_MESSAGE_TARGET]), public);
  push(g, &lockless, full);
  LLVMBuildBr(g->b, done);
  gen_at(g, public);
}

// An accumulator past the last stands for the field itself.
static void make_promise(const Gen *g, const Message *message) {
  ActPromise promise = message->method->promise;
  if (!promise.word || !(message->tag & ACT_TAG_MAIL))
    return;
  const LLVMValueRef *words = message->words + promise.word;
  LLVMValueRef value = LLVMBuildZExt(g->b, words[0], g->unit->i64, "");
  if (!(promise.traits & ACT_TRAIT_NARROW))
    value = LLVMBuildOr(
        g->b, value,
        LLVMBuildShl(g->b, LLVMBuildZExt(g->b, words[1], g->unit->i64, ""), gen_i64(g, 32), ""),
        "");
  RUNTIME(g, "act_lane_accumulate", "vLiiilib", message->words[ACT_MESSAGE_TARGET],
          gen_i32(g, promise.offset), gen_i32(g, promise.traits), value,
          gen_i32(g, ACT_MAX_ACCUMULATORS), gen_bool(g, false));
}

// A message that gets its lock at once goes straight to its queue, if that has room. `local` is the
// method to use for a private target, or 0.
static void post(const Gen *g, const Message *message, uint32_t local) {
  LLVMValueRef tag = gen_i32(g, message->tag);
  bool is_put_off = message->tag & (ACT_TAG_HOST | ACT_TAG_LATER);
  if (g->sprint && !is_put_off) {
    write_payload(g, message, gen_note_post(g, message->tag, local, message->sources).pointer, 1);
    return;
  }
  if (g->side == SIDE_HOST || is_put_off || !g->plan->layout.has_short_posts) {
    post_by_outbox(g, message, tag);
    return;
  }
  LLVMBasicBlockRef outbox = gen_block(g, "outbox"), done = gen_block(g, "posted");
  LLVMValueRef outbox_tag = gen_slot(g, g->unit->i32);
  LLVMBuildStore(g->b, tag, outbox_tag);
  if (local && g->side == SIDE_GPU)
    push_if_private(g, message, local, outbox, done);
  if (message->tag & ACT_TAG_MAIL)
    gen_expect(g, RUNTIME(g, "act_lane_acquire", "bLii", tag, message->words[ACT_MESSAGE_TARGET]),
               outbox);
  make_promise(g, message);
  LLVMBuildStore(g->b, gen_i32(g, message->tag & ~(uint32_t)ACT_TAG_MAIL), outbox_tag);
  push(g, message, outbox);
  LLVMBuildBr(g->b, done);
  gen_at(g, outbox);
  post_by_outbox(g, message, LLVMBuildLoad2(g->b, g->unit->i32, outbox_tag, ""));
  gen_enter(g, done);
}

// No one else knows of the target, so its lock is simply written.
static void lock_unseen(const Gen *g, uint32_t tag, LLVMValueRef target) {
  LLVMValueRef lock = RUNTIME(g, "act_lane_lock", "iLi", gen_i32(g, tag));
  LLVMValueRef at =
      LLVMBuildInBoundsGEP2(g->b, g->unit->i32, object_address(g, target).pointer, &lock, 1, "");
  store_word(g, (Address){at, 4, NULL}, ACT_LOCK_TAIL, target);
}

static void clear_young_actor(const Gen *g, LLVMValueRef actor, const Record *class) {
  LLVMBasicBlockRef old = gen_block(g, "old"), done = gen_block(g, "");
  gen_expect(g, RUNTIME(g, "act_sprint_is_young", "bi", actor), old);
  LLVMBuildBr(g->b, done);
  gen_at(g, old);
  for (uint32_t i = 0; i < ACT_CELL_WORDS / 2; i++)
    store_word(g, object_address(g, actor), i,
               gen_i32(g, i == ACT_OBJECT_SHAPE ? class->shape : 0));
  gen_enter(g, done);
  Address address = record_address(g, actor, class);
  for (uint32_t i = ACT_CELL_WORDS / 2; i < ACT_CELL_WORDS; i++)
    store_word(g, address, i, gen_i32(g, 0));
}

// Whole cells are written, which spares the GPU from reading them first.
static LLVMValueRef new_actor(Gen *g, const IrInst *inst) {
  const Record *class = &g->plan->classes[inst->function->owner->id];
  LLVMValueRef actor = gen_new_record(g, class, operand(g, inst->site), RECORD_OTHER);
  if (may_be_young(g, class)) {
    clear_young_actor(g, actor, class);
    return actor;
  }
  Address address = object_address(g, actor);
  uint32_t words = cells_for(class->bytes) * ACT_CELL_WORDS;
  uint32_t singly = words <= MAX_ZEROED_WORDS ? words : ACT_CELL_WORDS;
  if (words > singly)
    zero_bytes(g, address_plus(g, address, singly * 4ULL), (words - singly) * 4);
  for (uint32_t i = 1; i < singly; i++)
    store_word(g, address, i, gen_i32(g, 0));
  return actor;
}

// A spawn has locked its target. `target` is null if the class is not allocated.
static void deliver(Gen *g, const IrInst *inst, uint32_t number, LLVMValueRef target,
                    bool is_spawn) {
  LLVMBasicBlockRef called = gen_try_direct(g, inst, number, target, is_spawn);
  Message message = pack(g, inst, number, message_operands(inst));
  if (message.tag & ACT_TAG_LOCKED)
    message.words[ACT_MESSAGE_TARGET] = message.words[ACT_MESSAGE_HOLDER] = target;
  if (message.tag & ACT_TAG_LOCKED && inst->op == IR_SEND)
    message.sources[ACT_MESSAGE_TARGET] = message.sources[ACT_MESSAGE_HOLDER] = inst->args[0];
  if (is_spawn)
    message.tag &= ~(uint32_t)ACT_TAG_MAIL;
  post(g, &message, is_spawn ? 0 : g->plan->functions[inst->function->id].local_method);
  if (called)
    gen_enter(g, called);
}

// The maker keeps a proxy, and the runtime takes the constructor to the rank.
static void post_placed(Gen *g, const IrInst *inst) {
  Message message = pack(g, inst, g->plan->functions[inst->function->id].method, inst->args);
  if (message.tag & ACT_TAG_LOCKED) {
    LLVMValueRef proxy = new_actor(g, inst);
    for (uint32_t lock = 0; lock <= inst->function->owner->is_phased; lock++)
      store_word(g, object_address(g, proxy),
                 ACT_ACTOR_LOCK + (lock * ACT_LOCK_WORDS) + ACT_LOCK_TAIL,
                 gen_i32(g, ACT_TAIL_PROXY));
    message.words[ACT_MESSAGE_TARGET] = message.words[ACT_MESSAGE_HOLDER] = proxy;
  }
  Method wider = *message.method;
  wider.tag = (wider.tag + (1 << ACT_TAG_WIDTH_SHIFT)) | ACT_TAG_HOST | ACT_TAG_MAIL;
  message.method = &wider;
  message.tag = wider.tag;
  message.words[method_width(&wider)] = operand(g, inst->args[inst->arg_count - 1]);
  post(g, &message, 0);
  if (message.tag & ACT_TAG_LOCKED)
    set_dst(g, inst, message.words[ACT_MESSAGE_TARGET]);
}

// The actor is born locked by its constructor.
static void post_new(Gen *g, const IrInst *inst) {
  uint32_t number = g->plan->functions[inst->function->id].method;
  uint32_t tag = g->plan->methods.items[number].tag;
  LLVMValueRef actor = gen_i32(g, ACT_NULL);
  if (tag & ACT_TAG_LOCKED)
    lock_unseen(g, tag, actor = new_actor(g, inst));
  deliver(g, inst, number, actor, true);
  if (tag & ACT_TAG_LOCKED)
    set_dst(g, inst, actor);
}

void gen_send(Gen *g, const IrInst *inst) {
  if (g->plan->functions[inst->function->id].watches && (inst->is_later || g->side == SIDE_HOST))
    RUNTIME(g, "act_lane_watch", "vLb", gen_bool(g, inst->is_later));
  uint32_t number = send_method(g->plan, inst);
  LLVMValueRef target = operand(g, inst->args[0]);
  bool is_first = inst->is_first && g->side != SIDE_HOST;
  if (is_first)
    lock_unseen(g, g->plan->methods.items[number].tag, target);
  deliver(g, inst, number, target, is_first);
}

static void post_print(Gen *g, const IrInst *inst) {
  if (g->side != SIDE_HOST) {
    Message message = pack(g, inst, g->note, inst->args);
    post(g, &message, 0);
    return;
  }
  const Record *layout = &g->plan->methods.items[g->note].args;
  Address args = gen_temporary(g, &(IrType){.size = layout->bytes + 1, .align = 8});
  store_args(g, args, layout, inst->args);
  RUNTIME(g, "act_host_print", "vLip", gen_i32(g, g->note), args.pointer);
}

void gen_count_message(Gen *g) {
  LLVMValueRef count = LLVMBuildLoad2(g->b, g->unit->i64, g->messages, "");
  LLVMBuildStore(g->b, LLVMBuildAdd(g->b, count, gen_i64(g, 1), ""), g->messages);
  g->counts_messages = true;
}

void gen_post_inst(Gen *g, const IrInst *inst) {
  if (inst->op != IR_PRINT && !(inst->op == IR_NEW_IDLE && inst->is_deferred))
    gen_count_message(g);
  switch (inst->op) {
  case IR_PRINT: post_print(g, inst); break;
  case IR_NEW_IDLE: set_dst(g, inst, new_actor(g, inst)); break;
  case IR_NEW: (inst->is_placed ? post_placed : post_new)(g, inst); break;
  case IR_SEND:
    if (!gen_inline_join(g, inst))
      gen_send(g, inst);
    break;
  default: break; // IR_SKIP_SEND.
  }
}
