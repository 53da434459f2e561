// Compiles the rounds of a function that runs in lockstep.
#include "codegen/lockstep.h"

#include "codegen/gen.h"
#include "frontend/ir/query.h"

// The status also says where a lane goes on: a loop is AT_LOOP less its id. A staged frame's is
// ACT_STAGED plus its shape, until the last round is over.
enum { AT_START = -1, AT_LOOP = -2 };

typedef struct {
  const IrBlock *block;
  uint32_t tag, local;
  LLVMValueRef is_noted; // A slot.
  Address payload;
  IrValue sources[ACT_MAX_MESSAGE_WORDS];
} Site;

struct Lockstep {
  Rounds rounds;
  LLVMValueRef *has_noted; // By loop: a slot.
  LLVMValueRef staging;    // The switch to the blocks that write frames.
  LLVMBasicBlockRef round, start, staged;
  uint32_t site_count;
  Site sites[MAX_NOTED_POSTS]; // In the order of a round.
};

static LLVMValueRef load_status(const Gen *g) {
  return LLVMBuildLoad2(g->b, g->unit->i32, g->status, "");
}

static void set_status(const Gen *g, int32_t status) {
  LLVMBuildStore(g->b, gen_i32(g, (uint32_t)status), g->status);
}

// All that lasts from one round to the next starts zeroed. To ptxas, a register that some path
// leaves unset is live from the start of the kernel.
void gen_lockstep_begin(Gen *g, Arena *scratch, LLVMValueRef is_active) {
  Lockstep *lockstep = g->lockstep = ARENA_NEW(scratch, Lockstep);
  lockstep->rounds = plan_rounds(g->plan, scratch, g->function);
  lockstep->has_noted = ARENA_ARRAY(scratch, LLVMValueRef, lockstep->rounds.loops.all.count);
  for (uint32_t i = 0; i < lockstep->rounds.loops.all.count; i++)
    lockstep->has_noted[i] = gen_slot(g, g->unit->i1);
  for (uint32_t i = g->function->param_count; i < g->function->locals.count; i++)
    if (!is_passed_by_address(g->function->locals.items[i].type))
      zero_value(g, g->locals[i], g->function->locals.items[i].type);
  g->last_actor = gen_zeroed_slot(g, g->unit->i32);
  g->last_address = gen_zeroed_slot(g, g->unit->pointer);
  if (g->plan->functions[g->function->id].local_method) {
    gen_fetch_fields(g, scratch); // They arrive while the lanes compare their receivers.
    is_active = RUNTIME(g, "act_sprint_claim", "bp", g->sprint);
  }
  _Static_assert(AT_START == -1 && ACT_RETURNED == 0, "as a bool extends");
  LLVMBuildStore(g->b, LLVMBuildSExt(g->b, is_active, g->unit->i32, ""), g->status);
  LLVMBuildBr(g->b, lockstep->round = gen_block(g, "round"));
  lockstep->staged = gen_block(g, "staged");
  gen_at(g, gen_block(g, "staging"));
  lockstep->staging = LLVMBuildSwitch(g->b, load_status(g), lockstep->staged, 1);
  gen_at(g, lockstep->start = gen_block(g, "first"));
  if (g->fuel)
    LLVMBuildStore(g->b, gen_i32(g, ACT_STEP_FUEL), g->fuel);
}

// Goes on where the lane stays in the loop.
static void copy_test(Gen *g, const IrBlock *header, const IrBlock *body) {
  const IrBlock *latch = g->block;
  const IrInst *last = ir_terminator(header);
  g->block = header;
  for (const IrInst *inst = header->insts.items; inst < last; inst++)
    gen_inst(g, inst);
  bool stays_if = last->targets[0].block == body;
  LLVMBasicBlockRef stay = gen_block(g, ""), leave = gen_edge(g, last->targets[stays_if].block);
  LLVMBuildCondBr(g->b, operand(g, last->args[0]), stays_if ? stay : leave,
                  stays_if ? leave : stay);
  g->block = latch;
  gen_at(g, stay);
}

// A loop around one that posts always waits at its back edge. So no cycle is entered in its middle.
LLVMBasicBlockRef gen_edge(Gen *g, const IrBlock *to) {
  const Rounds *rounds = g->lockstep ? &g->lockstep->rounds : NULL;
  const IrLoop *loop = rounds ? ir_loop_headed_by(&rounds->loops, to) : NULL;
  if (!loop || !rounds->waits[loop->id] || !ir_edge_retreats(&rounds->loops.cfg, g->block, to))
    return g->blocks[to->id];
  LLVMBasicBlockRef here = LLVMGetInsertBlock(g->b), edge = gen_block(g, "again");
  gen_at(g, edge);
  const IrBlock *start = round_start(rounds, loop);
  if (start != to)
    copy_test(g, to, start);
  if (rounds->waits[loop->id] == WAITS_IF_POSTED) {
    LLVMBasicBlockRef wait = gen_block(g, "wait");
    LLVMBuildCondBr(g->b, LLVMBuildLoad2(g->b, g->unit->i1, g->lockstep->has_noted[loop->id], ""),
                    wait, g->blocks[start->id]);
    gen_at(g, wait);
  }
  gen_exit(g, gen_i32(g, (uint32_t)AT_LOOP - loop->id));
  gen_at(g, here);
  return edge;
}

Address gen_note_post(const Gen *g, uint32_t tag, uint32_t local, const IrValue *sources) {
  Lockstep *lockstep = g->lockstep;
  uint32_t at = lockstep->site_count++;
  for (; at && round_precedes(&lockstep->rounds, g->block, lockstep->sites[at - 1].block); at--)
    lockstep->sites[at] = lockstep->sites[at - 1];
  LLVMValueRef payload = gen_zeroed_slot(g, LLVMArrayType2(g->unit->i32, ACT_MAX_MESSAGE_WORDS));
  Site *site = &lockstep->sites[at];
  *site = (Site){g->block, tag, local, gen_slot(g, g->unit->i1), {payload, 4, NULL}, {{0}}};
  for (uint32_t i = 1; i < ACT_MAX_MESSAGE_WORDS; i++)
    site->sources[i - 1] = sources[i];
  LLVMBuildStore(g->b, gen_bool(g, true), site->is_noted);
  const IrLoop *loop = lockstep->rounds.loops.innermost[g->block->id];
  if (loop)
    LLVMBuildStore(g->b, gen_bool(g, true), lockstep->has_noted[loop->id]);
  return site->payload;
}

// The frame is written after the last round, or ptxas would predicate it into each.
LLVMBasicBlockRef gen_staging(const Gen *g, uint32_t shape) {
  gen_exit(g, gen_i32(g, ACT_STAGED + shape));
  gen_at(g, gen_block(g, "stage"));
  LLVMAddCase(g->lockstep->staging, gen_i32(g, ACT_STAGED + shape), LLVMGetInsertBlock(g->b));
  set_status(g, ACT_STAGED);
  return g->lockstep->staged;
}

// What is noted may yet go to the outbox.
LLVMValueRef gen_has_room_in_lockstep(const Gen *g) {
  return RUNTIME(g, "act_sprint_has_room", "bpi", g->sprint,
                 gen_i32(g, IR_POLL_ROOM + MAX_NOTED_POSTS));
}

static void begin_round(const Gen *g) {
  const Lockstep *lockstep = g->lockstep;
  const Rounds *rounds = &lockstep->rounds;
  gen_at(g, lockstep->round);
  for (uint32_t i = 0; i < lockstep->site_count; i++)
    LLVMBuildStore(g->b, gen_bool(g, false), lockstep->sites[i].is_noted);
  for (uint32_t i = 0; i < rounds->loops.all.count; i++)
    LLVMBuildStore(g->b, gen_bool(g, false), lockstep->has_noted[i]);
  LLVMValueRef jump = LLVMBuildSwitch(g->b, load_status(g), g->exit, 1);
  LLVMAddCase(jump, gen_i32(g, (uint32_t)AT_START), lockstep->start);
  for (uint32_t i = 0; i < rounds->loops.all.count; i++)
    if (rounds->waits[i])
      LLVMAddCase(jump, gen_i32(g, (uint32_t)AT_LOOP - i),
                  g->blocks[round_start(rounds, rounds->loops.all.items[i])->id]);
}

static uint32_t site_method(const Site *site) { return site->tag & ACT_TAG_METHOD_MASK; }

// How many sites post to the same ring, or 0 if this is not the first of them.
static uint32_t posts_from(const Lockstep *lockstep, const Site *site) {
  uint32_t posts = 0;
  for (const Site *other = lockstep->sites; other < lockstep->sites + lockstep->site_count;
       other++) {
    if (other->local || site_method(other) != site_method(site))
      continue;
    if (other < site)
      return 0;
    posts++;
  }
  return posts;
}

// A word that is a constant, or a parameter that never changes, needs no register of its own.
static void post_site(const Gen *g, const Site *site) {
  for (uint32_t i = 0; i < ACT_MAX_MESSAGE_WORDS; i++) {
    IrValue source = site->sources[i];
    if (source.kind == IR_VALUE_CONSTANT ||
        (source.kind == IR_VALUE_LOCAL && !g->lockstep->rounds.is_written[source.index]))
      store_operand(g, address_plus(g, site->payload, i * 4ULL), source);
  }
  RUNTIME(g, "act_sprint_post", "vpbiiip", g->sprint,
          LLVMBuildLoad2(g->b, g->unit->i1, site->is_noted, ""), gen_i32(g, site->tag),
          gen_i32(g, site->local), gen_i32(g, posts_from(g->lockstep, site)),
          site->payload.pointer);
}

// Goes on where no lane's status compares so with the bound.
static void branch_if_any(const Gen *g, const char *vote, LLVMIntPredicate predicate,
                          uint32_t bound, LLVMBasicBlockRef to) {
  LLVMBasicBlockRef next = gen_block(g, "");
  LLVMValueRef mine = LLVMBuildICmp(g->b, predicate, load_status(g), gen_i32(g, bound), "");
  LLVMBuildCondBr(g->b, RUNTIME(g, vote, "bpb", g->sprint, mine), to, next);
  gen_at(g, next);
}

static void take_more(const Gen *g) {
  uint32_t number = g->plan->functions[g->function->id].method;
  Address words = gen_temporary(g, &(IrType){.size = ACT_MAX_MESSAGE_WORDS * 4, .align = 4});
  LLVMBasicBlockRef taken = gen_block(g, "taken"), done = gen_block(g, "");
  LLVMBuildCondBr(g->b,
                  RUNTIME(g, "act_sprint_take_more", "bpiip", g->sprint, gen_i32(g, number),
                          load_status(g), words.pointer),
                  taken, done);
  gen_at(g, taken);
  gen_unpack_params(g, &g->plan->methods.items[number], words);
  set_status(g, AT_START);
  gen_enter(g, done);
}

void gen_lockstep_end(const Gen *g) {
  const Lockstep *lockstep = g->lockstep;
  RUNTIME(g, "act_sprint_gather", "v", NULL);
  for (uint32_t i = 0; i < lockstep->site_count; i++)
    post_site(g, &lockstep->sites[i]);
  if (lockstep->rounds.takes_more)
    take_more(g);
  if (lockstep->rounds.has_several)
    branch_if_any(g, "act_sprint_goes_on", LLVMIntSLT, 0, lockstep->round);
  if (g->function->may_suspend)
    branch_if_any(g, "act_sprint_any", LLVMIntSGE, ACT_STAGED,
                  LLVMGetInstructionParent(lockstep->staging));
  LLVMBasicBlockRef ended = gen_block(g, "ended");
  LLVMBuildBr(g->b, ended);
  gen_at(g, lockstep->staged);
  RUNTIME(g, "act_sprint_gather", "v", NULL);
  LLVMBuildBr(g->b, ended);
  begin_round(g);
  gen_at(g, ended);
}
