// Joins. Each side is an ordinary message that keeps its arguments in hidden fields, and the last
// to arrive calls the body, which is a helper. A side with a count first gathers that many
// messages; a side of `&` then queues each complete set, one in its own field and the rest in the
// heap. A wide side keeps all of them in the heap, so that an actor at which nothing waits is
// small.
#include "frontend/sema/checker.h"

// An array of more messages is put together in a loop.
enum { UNROLLED_COUNT = 8 };
// Of two messages' arguments. With more, storing the second's may cost more than a branch.
enum { MAX_BRANCHLESS_BYTES = 32 };
// Of one message's arguments. More travel in the heap anyway, and so may as well wait there.
enum { MAX_NARROW_BYTES = 24 };

typedef struct {
  Slot *queued;       // A count, or the record of a wide side. It is zero if no set waits.
  Slot *first, *rest; // Of a narrow side with parameters.
} Queue;

typedef struct {
  Function *message;
  uint32_t count; // The N of <N>; 0 without one.
  Slot *gathered; // How many of them have arrived,
  SlotList held;  // and for each parameter, their arguments.
  Type *set;      // A record of the arguments as the body gets them.
  Queue queue;
} Side;

struct Join {
  Function *body;
  LIST(Side) sides;
  Slot *is_second; // If the two sides share a queue: whose sets are in it.
};

static Slot *hidden_field(Checker *c, const Function *message, const char *role, const Type *type) {
  Class *class = message->owner;
  Decl *decl = ARENA_NEW(c->arena, Decl);
  decl->name =
      (Name){arena_printf(c->arena, "%s.%s", message->name.text, role), message->name.span};
  Slot *slot = ARENA_NEW(c->arena, Slot);
  *slot = (Slot){
      .decl = decl, .owner = class, .type = type, .index = class->fields.count, .is_hidden = true};
  LIST_PUSH(c->arena, class->fields, slot);
  return slot;
}

// ---- Declaring ----

static bool check_count(Checker *c, Side *side, const Expr *expr) {
  const Term *count = check_integer_constant(c, expr, "the count of a join");
  if (is_poison(count))
    return false;
  if (count->integer < 1 || count->integer > INT32_MAX) {
    diag_error(c->diags, expr->span, "the count of a join is from 1 to %d", INT32_MAX);
    return false;
  }
  side->count = (uint32_t)count->integer;
  return true;
}

// Adds the body's parameter for one of the side's.
static bool add_param(Checker *c, Side *side, uint32_t index) {
  Function *body = c->body->function;
  const Local *declared = side->message->params.items[index];
  const Type *type = declared->type, *incoming = side->message->incoming.items[index]->type;
  if (side->count && type_is_owned(type)) {
    diag_error(c->diags, declared->name.span, "a join with a count cannot take '%s'", type->name);
    diag_note(c->diags, declared->name.span,
              "it gets an array of its arguments, which can hold a const array or a fixed one");
    return false;
  }
  if (side->count)
    type = incoming = checked_fixed_type(c, type, side->count, declared->name.span);
  if (type_is_poison(type))
    return false;
  if (side->count > 1)
    LIST_PUSH(c->arena, side->held,
              hidden_field(c, side->message, declared->name.text,
                           type_fixed(c->types, declared->type, side->count - 1)));
  Local *param = local_new(c, declared->name, type);
  param->is_const = declared->is_const;
  LIST_PUSH(c->arena, body->params, param);
  LIST_PUSH(c->arena, body->incoming,
            incoming == type ? param : local_new(c, declared->name, incoming));
  type_add_member(c->types, side->set, declared->name, incoming);
  return true;
}

static bool is_wide(const Side *side) {
  return side->set->size > (uint64_t)MAX_NARROW_BYTES * (side->count ? side->count : 1);
}

static const Type *queue_record(Checker *c, const Side *side, const Type *rest) {
  Name name = side->message->name;
  Type *record = type_record(c->types, arena_printf(c->arena, "queue of %s", name.text));
  type_add_member(c->types, record, (Name){source_name(c->sources, "first"), name.span}, side->set);
  type_add_member(c->types, record, (Name){source_name(c->sources, "rest"), name.span}, rest);
  type_add_member(c->types, record, (Name){source_name(c->sources, "count"), name.span},
                  basic(c, TYPE_BYTE));
  type_lay_out(record);
  return type_array(c->types, TYPE_BUFFER, record);
}

static void add_queue(Checker *c, Side *side) {
  const Function *message = side->message;
  if (!message->params.count) {
    side->queue.queued = hidden_field(c, message, "queued", basic(c, TYPE_LONG));
    return;
  }
  const Type *ring = type_keyed(c->types, TYPE_PAIR, type_array(c->types, TYPE_BUFFER, side->set),
                                type_fixed(c->types, basic(c, TYPE_INT), 3));
  const Type *rest = type_array(c->types, TYPE_BUFFER, ring);
  if (is_wide(side)) {
    side->queue.queued = hidden_field(c, message, "queued", queue_record(c, side, rest));
    return;
  }
  side->queue.queued = hidden_field(c, message, "queued", basic(c, TYPE_BYTE));
  side->queue.first = hidden_field(c, message, "first", side->set);
  side->queue.rest = hidden_field(c, message, "rest", rest);
}

static bool are_alike(const Type *a, const Type *b) {
  bool are_equal = a->members.count && a->members.count == b->members.count;
  for (uint32_t i = 0; are_equal && i < a->members.count; i++)
    are_equal = a->members.items[i]->type == b->members.items[i]->type;
  return are_equal;
}

// Of two sides only one can be waiting, so one queue does for both if their arguments are alike.
static void add_queues(Checker *c, Join *join) {
  Side *sides = join->sides.items;
  if (join->sides.count != 2 || !are_alike(sides[0].set, sides[1].set)) {
    for (uint32_t i = 0; i < join->sides.count; i++)
      add_queue(c, &sides[i]);
    return;
  }
  add_queue(c, &sides[0]);
  sides[1].set = sides[0].set;
  sides[1].queue = sides[0].queue;
  join->is_second = hidden_field(c, sides[1].message, "waits", basic(c, TYPE_BOOL));
}

static bool declare_side(Checker *c, Side *side) {
  const Function *message = side->message;
  const Expr *count = message->decl->function.fan_in;
  if (type_is_poison(message->result) || (count && !check_count(c, side, count)))
    return false;
  side->set = type_record(c->types, arena_printf(c->arena, "arguments of %s", message->name.text));
  if (side->count > 1)
    side->gathered = hidden_field(c, message, "gathered", basic(c, TYPE_INT));
  for (uint32_t i = 0; i < message->params.count; i++)
    if (!add_param(c, side, i))
      return false;
  type_lay_out(side->set);
  if (side->set->size > TYPE_MAX_BYTES) {
    diag_error(c->diags, message->name.span, "the arguments of a join's side are limited to %d KiB",
               TYPE_MAX_BYTES >> 10);
    return false;
  }
  return true;
}

// Returns the join's name, or NULL if a side is not a message of its own.
static const char *find_sides(Checker *c, Join *join, const Decl *first) {
  const char *name = NULL;
  for (const Decl *decl = first; decl; decl = decl->function.next_side) {
    Function *message = find_method(c, join->body->owner, decl->name.text);
    if (decl->name.text == join->body->owner->type->name ||
        (message && message == c->program->main))
      diag_error(c->diags, decl->name.span, "'%s' runs once, so it cannot be part of a join",
                 decl->name.text);
    if (!message || message->decl != decl || message == c->program->main)
      return NULL;
    LIST_PUSH(c->arena, join->sides, (Side){.message = message});
    if (join->sides.count <= UNROLLED_COUNT)
      name = name ? arena_printf(c->arena, "%s & %s", name, decl->name.text) : decl->name.text;
  }
  return name;
}

void declare_join(Checker *c, Class *class, const Decl *first) {
  Join *join = ARENA_NEW(c->arena, Join);
  join->body = function_new(c, FUNCTION_HELPER, first->name, class);
  join->body->decl = first;
  join->body->result = basic(c, TYPE_POISON);
  const char *name = find_sides(c, join, first);
  bool is_valid = name;
  Body body;
  body_enter(c, &body, join->body);
  for (uint32_t i = 0; i < join->sides.count && is_valid; i++)
    is_valid = declare_side(c, &join->sides.items[i]);
  if (is_valid && join->sides.count > 1)
    add_queues(c, join);
  body_leave(c);
  if (!is_valid)
    return;
  join->body->result = basic(c, TYPE_VOID);
  for (const Side *side = join->sides.items; side < join->sides.items + join->sides.count; side++) {
    side->message->join = join;
    side->message->join_index = c->program->joins.count;
    side->message->join_count = side->count ? side->count : 1;
  }
  LIST_PUSH(c->arena, c->program->joins, (JoinInfo){name, join->body});
}

// ---- The sides' bodies ----

typedef struct {
  Checker *c;
  const Join *join;
  Span span;
} Builder;

static Term *field(const Builder *b, Slot *slot) { return term_field(b->c, slot, b->span); }

static Term *number(const Builder *b, TypeKind kind, int64_t value) {
  return term_integer(b->c, basic(b->c, kind), value, b->span);
}

static void run(const Builder *b, Step *block, Term *term) {
  step_add(b->c, block, step_new(b->c, STEP_TERM, term));
}

static Term *keep(const Builder *b, Step *block, const char *name, Term *value) {
  Local *local = local_temporary(b->c, name, value->type);
  step_add(b->c, block, step_declare(b->c, local, value));
  return term_local(b->c, local, b->span);
}

static void assign(const Builder *b, Step *block, Term *to, Term *value) {
  run(b, block, term_assign(b->c, to, value, b->span));
}

static void add_to(const Builder *b, Step *block, Slot *slot, int amount) {
  Term *sum = term_op(b->c, IR_ADD, slot->type, field(b, slot), number(b, slot->type->kind, amount),
                      b->span);
  assign(b, block, field(b, slot), sum);
}

static void note_waiting(const Builder *b, Step *block, const Side *side, Term *change) {
  if (side->message->params.count)
    run(b, block,
        term_op(b->c, IR_JOIN_WAITING, basic(b->c, TYPE_VOID),
                number(b, TYPE_UINT, side->message->join_index), change, b->span));
}

// Adds an `if` that ends with a `return`. The result is the block that runs before that.
static Step *add_early_exit(const Builder *b, Step *block, Term *condition) {
  Step *test = step_new(b->c, STEP_IF, condition), *early = step_new(b->c, STEP_BLOCK, NULL);
  test->branch.then = step_new(b->c, STEP_BLOCK, NULL);
  step_add(b->c, test->branch.then, early);
  step_add(b->c, test->branch.then, step_new(b->c, STEP_RETURN, NULL));
  step_add(b->c, block, test);
  return early;
}

static Term *element_of(const Builder *b, Slot *held, Term *index) {
  Term *element = term_index(b->c, field(b, held), index, b->span);
  element->is_unchecked = true;
  return element;
}

// The array of one parameter's arguments, of which `last` has just arrived.
static Term *all_arguments(const Builder *b, const Side *side, uint32_t param, Term *last) {
  Checker *c = b->c;
  const Type *type = side->set->members.items[param]->type;
  if (side->count > UNROLLED_COUNT)
    return call_library_for(c, "_withLast", type,
                            terms_of(c, field(b, side->held.items[param]), last), b->span);
  Term *array = term_new(c, TERM_AGGREGATE, type, b->span);
  for (uint32_t i = 0; i + 1 < side->count; i++)
    term_add(c, array, element_of(b, side->held.items[param], number(b, TYPE_INT, i)));
  return term_add(c, array, last);
}

// As gather(), for a count of 2. Both messages store their arguments and flip the count, so the
// lanes of a warp part only for the body.
static void gather_two(const Builder *b, Step *block, const Side *side, TermList args) {
  Checker *c = b->c;
  const Type *type = basic(c, TYPE_INT);
  Term *before = keep(b, block, "before", field(b, side->gathered));
  for (uint32_t i = 0; i < args.count; i++) {
    Term *both = keep(b, block, "all", all_arguments(b, side, i, args.items[i]));
    assign(b, block, element_of(b, side->held.items[i], number(b, TYPE_INT, 0)), args.items[i]);
    args.items[i] = both;
  }
  Term *after =
      keep(b, block, "after", term_op(c, IR_SUB, type, number(b, TYPE_INT, 1), before, b->span));
  assign(b, block, field(b, side->gathered), after);
  note_waiting(b, block, side, term_op(c, IR_SUB, type, after, before, b->span));
  add_early_exit(b, block,
                 term_op(c, IR_EQ, basic(c, TYPE_BOOL), before, number(b, TYPE_INT, 0), b->span));
}

// Returns early unless this is the last message of a count. Replaces `args` with their arrays.
static void gather(const Builder *b, Step *block, const Side *side, TermList args) {
  Checker *c = b->c;
  if (side->count == 2 && !side->set->has_refs && side->set->size <= MAX_BRANCHLESS_BYTES) {
    gather_two(b, block, side, args);
    return;
  }
  if (side->gathered) {
    Step *early = add_early_exit(b, block,
                                 term_op(c, IR_LT, basic(c, TYPE_BOOL), field(b, side->gathered),
                                         number(b, TYPE_INT, side->count - 1), b->span));
    for (uint32_t i = 0; i < args.count; i++) {
      Term *index = side->count == 2 ? number(b, TYPE_INT, 0) : field(b, side->gathered);
      assign(b, early, element_of(b, side->held.items[i], index), args.items[i]);
    }
    add_to(b, early, side->gathered, 1);
    note_waiting(b, early, side, number(b, TYPE_INT, 1));
    assign(b, block, field(b, side->gathered), number(b, TYPE_INT, 0));
    note_waiting(b, block, side, number(b, TYPE_INT, 1 - (int64_t)side->count));
  }
  for (uint32_t i = 0; i < args.count; i++) {
    args.items[i] = keep(b, block, "all", all_arguments(b, side, i, args.items[i]));
    Slot *held = side->gathered ? side->held.items[i] : NULL;
    if (held && held->type->has_refs)
      assign(b, block, field(b, held), term_new(c, TERM_ZERO, held->type, b->span));
  }
}

// The library has an overload for each kind of queue.
static Term *call_on_queue(const Builder *b, const char *name, const Side *side, Term *last) {
  TermList args = {0};
  LIST_PUSH(b->c->arena, args, field(b, side->queue.queued));
  if (side->queue.first) {
    LIST_PUSH(b->c->arena, args, field(b, side->queue.first));
    LIST_PUSH(b->c->arena, args, field(b, side->queue.rest));
  }
  LIST_PUSH(b->c->arena, args, last);
  return call_library(b->c, name, args, b->span);
}

// Returns early, with the arguments queued, if another side has none. If all have some, this side's
// queue is empty, or the body would have run before.
static void wait_for_others(const Builder *b, Step *block, const Side *side, TermList args) {
  Checker *c = b->c;
  const Type *truth = basic(c, TYPE_BOOL);
  Slot *is_second = b->join->is_second;
  Local *lacks = local_temporary(c, "lacks", truth);
  step_add(c, block, step_declare(c, lacks, number(b, TYPE_BOOL, false)));
  for (uint32_t i = 0; i < b->join->sides.count; i++) {
    Slot *queued = b->join->sides.items[i].queue.queued;
    if (&b->join->sides.items[i] == side)
      continue;
    Term *is_empty = term_op(c, IR_EQ, truth, field(b, queued),
                             term_new(c, TERM_ZERO, queued->type, b->span), b->span);
    if (is_second) {
      Term *is_own =
          term_op(c, IR_EQ, truth, field(b, is_second), number(b, TYPE_BOOL, !i), b->span);
      is_empty = term_op(c, IR_OR, truth, is_empty, is_own, b->span);
    }
    Term *either = term_op(c, IR_OR, truth, term_local(c, lacks, b->span), is_empty, b->span);
    assign(b, block, term_local(c, lacks, b->span), either);
  }
  Step *early = add_early_exit(b, block, term_local(c, lacks, b->span));
  Term *set = term_new(c, TERM_AGGREGATE, side->set, b->span);
  set->operands = args;
  if (is_second)
    assign(b, early, field(b, is_second), number(b, TYPE_BOOL, side != b->join->sides.items));
  if (args.count)
    run(b, early, call_on_queue(b, "_enqueue", side, keep(b, early, "set", set)));
  else
    add_to(b, early, side->queue.queued, 1);
  note_waiting(b, early, side, number(b, TYPE_INT, side->message->join_count));
}

static Term *oldest_set(const Builder *b, const Side *side) {
  if (side->queue.first)
    return field(b, side->queue.first);
  Term *record = element_of(b, side->queue.queued, number(b, TYPE_INT, 0));
  return term_member(b->c, record, 0, b->span); // `first`.
}

static void take_oldest(const Builder *b, Step *block, const Side *side, TermList *args) {
  Checker *c = b->c;
  note_waiting(b, block, side, number(b, TYPE_INT, -(int64_t)side->message->join_count));
  if (!side->message->params.count) {
    add_to(b, block, side->queue.queued, -1);
    return;
  }
  Local *set = local_temporary(c, "oldest", side->set);
  Term *clears = number(b, TYPE_BOOL, side->set->has_refs);
  step_add(c, block, step_declare(c, set, oldest_set(b, side)));
  run(b, block, call_on_queue(b, "_dequeue", side, clears));
  for (uint32_t i = 0; i < side->set->members.count; i++)
    LIST_PUSH(c->arena, *args, term_member(c, term_local(c, set, b->span), i, b->span));
}

Step *side_body(Checker *c, const Function *message) {
  const Join *join = message->join;
  Builder b = {c, join, message->name.span};
  const Side *own = join->sides.items;
  while (own->message != message)
    own++;
  Step *block = step_new(c, STEP_BLOCK, NULL);
  TermList args = {0}, all = {0};
  for (uint32_t i = 0; i < message->incoming.count; i++)
    LIST_PUSH(c->arena, args, term_local(c, message->incoming.items[i], b.span));
  if (own->count)
    gather(&b, block, own, args);
  if (own->queue.queued)
    wait_for_others(&b, block, own, args);
  for (uint32_t i = 0; i < join->sides.count; i++) {
    if (&join->sides.items[i] != own)
      take_oldest(&b, block, &join->sides.items[i], &all);
    for (uint32_t j = 0; &join->sides.items[i] == own && j < args.count; j++)
      LIST_PUSH(c->arena, all, args.items[j]);
  }
  run(&b, block, term_call(c, join->body, all, b.span));
  return block;
}
