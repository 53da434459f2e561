// The checked program: every name is resolved, every conversion is explicit, and what the library
// provides has become calls of its functions. A Term is an expression, and a Step a statement.
#pragma once
#include "frontend/ir/ir.h"
#include "frontend/sema/type.h"

// Holds every value of every integer type.
__extension__ typedef __int128 Wide;

typedef struct Term Term;
typedef struct Step Step;
typedef struct Local Local;
typedef struct Join Join;

typedef LIST(Term *) TermList;
typedef LIST(Step *) StepList;
typedef LIST(Local *) LocalList;
typedef LIST(Function *) FunctionList;

// ---- Variables ----

// A parameter, a local variable or a temporary.
struct Local {
  Name name;
  const Type *type;
  uint32_t index; // In Function.locals.
  bool is_const, is_ref;
  bool is_pending;  // Its initialiser is being checked.
  Term *constant;   // What its name stands for, if that is known.
  bool is_captured; // A closure's copy, which cannot be changed.
  bool is_snapshot; // Of a growable array, so it is a const one.
  bool may_be_view; // That array cannot change while the closure is in use.
  Local *shadowed;
  uint32_t scope; // Its depth of blocks.

  // A const array that is not kept may be a view of a growable array instead of a copy.
  int holds;         // Its uses, less those that only look at its elements.
  LocalList lenders; // Those whose values it may get, and which are kept if it is.
  bool is_kept;

  bool starts_unset;  // An int without an initialiser.
  bool is_read_first; // A `ref` parameter whose incoming value may be read.
  uint32_t flow_bit;
};

// A field of an actor, or a top-level constant.
typedef struct {
  const Decl *decl;
  Class *owner; // NULL at the top level.
  Progress progress;
  const Type *type;
  Term *value;           // Its initialiser, or NULL.
  bool is_inlined;       // The value is known and stands for it, so it has no storage.
  bool is_hidden;        // A join's or the library's, which starts at zero.
  Function *initialiser; // At the top level: returns the value.
  uint32_t index;        // Among its owner's fields, or Program.globals.
  uint32_t flow_bit;
} Slot;

typedef LIST(Slot *) SlotList;

// ---- Terms ----

// The operands are evaluated in order, unless the kind says otherwise.
typedef enum {
  TERM_CONSTANT, // `real`, or `integer` for a bool, an integer, an enum, null and the Host.
  TERM_TEXT,
  TERM_ZERO, // Of any type that has one. As void, it does nothing.
  TERM_THIS,
  TERM_LOCAL,
  TERM_FIELD, // Of `this`, or (object): an adapter, or for the library the Host.
  TERM_GLOBAL,
  TERM_MEMBER,    // (object)
  TERM_INDEX,     // (array, index)
  TERM_ENTRY,     // (map, key)
  TERM_SLICE,     // (array, from, to). Of a growable array: a view, for a call that copies it.
  TERM_FREEZE,    // (growable array): copied by `function`, unless a view will do.
  TERM_AGGREGATE, // (parts...): a struct, a fixed array or a const array.
  TERM_OP,        // One instruction of the IR. Integer division gets its check.
  TERM_CONVERT,   // (value): between numbers, or types that the IR does not tell apart.
  TERM_CAST,      // (value): to a class or an enum, with a check.
  TERM_AND,
  TERM_OR,
  TERM_CONDITIONAL,
  TERM_SEQUENCE,
  TERM_ASSIGN, // (target, value)
  TERM_CALL,
  TERM_PARALLEL, // (count, captures...): IR_PARALLEL, of what is otherwise a call.
  TERM_NEW,
  TERM_PLACED_NEW, // (arguments..., rank)
  TERM_SEND,       // (receiver, arguments...)
  TERM_PRINT,
  TERM_FAULT, // (details...). Without a text: the failure of a native.
  TERM_SITE,  // What the library's function blames; or (site), which it is to blame from now on.
  TERM_BLOCK, // Steps that run in place. A `return` among them gives the term's value.
} TermKind;

// What evaluating a term may do, its operands included.
enum {
  EFFECT_ASSIGNS = 1, // Changes a local.
  EFFECT_CHANGES = 2, // Changes anything at all.
  EFFECT_FIELDS = 4,  // Reads or writes a field.
  EFFECT_ALL = 7,
};

// Messages of one name and the same parameter types, in different classes.
typedef struct {
  FunctionList methods;
} Signature;

typedef struct {
  const Signature *signature;
  TermList args; // In terms of the send's temporaries, if it has any.
} Delivery;

typedef struct {
  Function *method; // If the receiver's class is known. Else one of the deliveries takes it.
  LIST(Delivery) deliveries;
  LocalList temporaries; // With several deliveries: one for each operand after the receiver.
  const char *name;
  bool is_later;
} Send;

struct Term {
  TermKind kind;
  uint8_t effects;
  bool is_untyped; // A constant, or a choice between such, whose type is only a default.
  bool is_mask;    // A negative constant from `~`, which fits unsigned types too.
  bool is_small;   // An int that is known to fit any type of number.
  bool is_natural; // A long that is known to fit a ulong.
  const Type *type;
  Span span;
  TermList operands;
  union {
    Wide integer;
    double real;
    struct {
      const char *bytes;
      uint32_t length;
      IrStream stream; // TERM_PRINT.
    } text;            // TERM_TEXT, TERM_PRINT, TERM_FAULT.
    Local *local;
    Slot *slot;
    uint32_t member;
    bool is_unchecked; // TERM_INDEX.
    struct {
      Function *find, *insert; // Each returns the entry's index.
    } entry;
    struct {
      IrOpcode code;
      bool is_swapped; // The instruction takes the operands in reverse.
      bool is_unzeroed, is_for_device, is_bound, is_rare, is_recycled; // IR_ALLOC.
    } op;
    struct {
      Local *old; // What the target held, for the value to use; or NULL.
      bool yields_old;
      bool is_default; // Of a field without an initialiser.
    } assign;
    Function *function; // TERM_FREEZE, TERM_CALL, TERM_NEW, TERM_PLACED_NEW.
    struct {
      Function *function;
      IrOpcode reducer;
    } parallel;
    Send *send;
    Step *block;
  };
};

// ---- Steps ----

typedef enum {
  STEP_TERM,
  STEP_DECLARE,
  STEP_RETURN,
  STEP_BLOCK,
  STEP_IF,
  STEP_LOOP,
  STEP_SWITCH,
  STEP_CASE, // Directly in a switch. Its term is a constant, a test, or NULL for `default`.
  STEP_BREAK,
  STEP_CONTINUE,
} StepKind;

struct Step {
  StepKind kind;
  Span span;     // Of its statement, if it is the whole of one,
  bool declares; // and whether that leaves variables behind.
  Term *term;    // The value, condition or subject; may be NULL.
  union {
    Local *local;
    StepList steps;
    struct {
      Step *then, *otherwise;
    } branch;
    struct {
      Step *body;
      Term *next;
      bool tests_last;
    } loop;
    struct {
      StepList steps;
      bool is_complete; // Some case is always taken.
    } choice;           // Without a subject, the cases are tests, which are tried in order.
    const Step *target;
  };
};

// ---- Functions and classes ----

typedef enum {
  FUNCTION_PLAIN,
  FUNCTION_HELPER,
  FUNCTION_MESSAGE,
  FUNCTION_CONSTRUCTOR,
  FUNCTION_EXTERN,
  FUNCTION_MATH,
  FUNCTION_INITIALISER, // Of a top-level constant.
  FUNCTION_CLOSURE,
} FunctionKind;

// Something that a function needs: another one, or else the Host.
typedef struct {
  Function *callee;
  Span span;
  const char *what; // Without a callee: what only the Host can do.
} Use;

typedef LIST(Use) UseList;

struct Function {
  FunctionKind kind;
  uint32_t id; // Index in Program.functions.
  Name name;
  const Decl *decl; // NULL if the compiler made it.
  Class *owner;
  const Function *home; // Itself, or for a closure the function that it is written in.
  const Join *join;     // That it is a side of,
  uint32_t join_index;  // in Program.joins,
  uint32_t join_count;  // and how many of its messages each run of the body takes.
  bool is_library; // Its faults blame its caller. With a `ref` parameter, it is always inlined.
  const Type **type_args;
  Span blame; // In the library: the program's call that first needed it.
  const Type *result;
  LocalList params;   // As a caller sees them.
  LocalList incoming; // As they arrive: a message's arrays and maps are packed.
  LocalList captures; // Of a closure: they stand for the members of its first parameter.
  LocalList locals;
  Step *body; // NULL for an extern, or after an error.

  UseList uses;
  bool is_resolving; // Its signature is being checked.
  bool never_returns;
  bool has_errors; // Its flow is not worth checking.
  // Each of these comes to include what its callees do.
  bool posts, writes_arrays;
  const Use *needs_host; // The first link of the chain.
};

// The kind of chain that an adapter fits. rt/lib/adapter.act has the same numbers.
typedef enum {
  ROLE_LINE,
  ROLE_EXIT,
  ROLE_TIMER,
  ROLE_GAUGE,
  ROLE_SCHEDULER,
  ROLE_NONE
} AdapterRole;

struct Class {
  const Decl *decl;
  const Type *type;
  uint32_t id; // Index in Program.classes, or of an adapter among the members of `_Link`.
  SlotList slots, fields; // The fields are the slots that have storage.
  FunctionList methods;
  Function *constructor;
  AdapterRole role;
  bool is_changed; // An adapter's field is assigned, other than by its constructor.
  Term *nature;    // An adapter's: a constant that find_natures() sets.
};

static inline bool is_adapter(const Class *class) { return class && class->decl->is_object; }

typedef struct {
  const char *name;
  const Function *body;
} JoinInfo;

// A message of a library's Host.
typedef struct {
  const Function *message;
  bool is_callback;
  const Local *obstacle; // A parameter that C cannot have, or NULL.
} Export;

typedef struct {
  Types types;
  LIST(const Type *) structs; // Each comes after those that it holds by value.
  LIST(Class *) classes;      // The Host is first.
  LIST(Class *) adapters;
  LIST(const Type *) objects;
  FunctionList functions;
  LIST(JoinInfo) joins;
  SlotList globals;
  // An initialiser starts actors, which may read a constant before its turn.
  bool guards_all_globals;
  Class *host;
  Function *main;
  bool is_embedded; // It is for -shared, where `main` is a message like any other.
  LIST(Export) exports;
  // Only with tasks, streams or nodes: the Host's field, what it starts as, and its message.
  Slot *flow;
  Function *new_flow, *serve_flow;
  LIST(IrMainParam) main_params;
  LIST(const char *) pragmas;
} Program;

// Reports what is wrong with the declarations, which include the library's. The result is fit for
// lowering only if `needs_host` and nothing was.
Program *check_program(Diags *diags, DeclList decls, bool needs_host, bool is_embedded);

// A constant, or a struct or a fixed array of such, that holds no reference.
bool term_is_plain_data(const Term *term);
