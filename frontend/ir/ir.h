// The typed IR: what the front end produces and the code generator consumes.
//
// A function is a control-flow graph over typed, mutable locals; SSA is LLVM's job. Every check of
// the language is explicit, as a branch to IR_FAULT, so no instruction checks its operands. A local
// is written whole before it is read or written in part: every live reference is then valid, which
// the collector relies on.
//
// The heap holds actors and buffers only. Growable arrays, const arrays, strings and maps are built
// from buffers and structs by the front end. A string or const array is the struct
// {shared buffer, i32 offset, i32 length}, which the runtime knows as ActSlice.
#pragma once
#include "frontend/base/arena.h"

#include <stdbool.h>

// ---- For a debugger; no pass depends on these ----

// A function, or the part of one from a declaration to the end of its block.
typedef struct IrScope IrScope;
struct IrScope {
  IrScope *parent;    // A function has one only where it has been inlined,
  uint32_t call_line; // at this line.
  const char *name;   // Of a function, as "Sum.value". Otherwise NULL.
  const char *file;
  uint32_t line;
  IrScope *copy;          // The latest that inlining has made of it,
  const void *copied_for; // and what for.
};

typedef struct {
  IrScope *scope; // NULL in what a pass has added.
  uint32_t line;
} IrOrigin;

typedef struct {
  const char *name;
  int32_t value;
} IrEnumerator;

// A type of the source that its IrType does not name.
typedef struct {
  const char *name;
  LIST(IrEnumerator) enumerators;
} IrSpelling;

// ---- Types ----

typedef enum {
  IR_VOID,
  IR_BOOL, // One byte in memory, 0 or 1.
  IR_U8,
  IR_I32,
  IR_U32,
  IR_I64,
  IR_U64,
  IR_F32,
  IR_F64,
  IR_ACTOR,   // A 32-bit reference to an actor of any class; 0 is null and 1 the Host.
  IR_POINTER, // A native address for IR_EXTERN. Never in the heap, nor live across a suspension.
  IR_BUFFER,  // A 32-bit reference to a run of elements in the heap; 0 is null.
  IR_STRUCT,
  IR_ARRAY,
} IrTypeKind;

typedef struct IrType IrType;

typedef struct {
  const char *name;
  const IrType *type;
  uint32_t offset;            // Bytes.
  const IrSpelling *spelling; // Or NULL.
} IrMember;

// Layout is C's. Equal types are the same pointer; structs are nominal.
struct IrType {
  IrTypeKind kind;
  uint32_t id;          // Index in IrModule.types.
  uint32_t size, align; // Bytes. No type but IR_VOID has size 0.
  bool has_refs;        // Is, or holds, an actor or a buffer.
  // IR_BUFFER: other actors may see it. It is filled by IR_STORE and IR_COPY_ELEMENTS right after
  // its IR_ALLOC, with nothing that can suspend in between, and never changes afterwards (the
  // atomic instructions aside). A buffer that is not shared never leaves its actor.
  bool is_shared;
  const IrType *element; // IR_BUFFER, IR_ARRAY.
  uint32_t count;        // Of an array's elements or a struct's members.
  IrMember *members;     // IR_STRUCT.
  const char *name;      // IR_STRUCT.
};

// ---- Operands ----

typedef enum {
  IR_VALUE_NONE,
  IR_VALUE_LOCAL,    // `index` is in IrFunction.locals.
  IR_VALUE_CONSTANT, // `bits`: an integer extended by its signedness, or a float's or double's
                     // bits.
  IR_VALUE_DATA,     // A shared buffer that exists from the start; `index` is in IrModule.data.
} IrValueKind;

// A struct or an array is always a local. A constant reference is null or the Host.
typedef struct {
  IrValueKind kind;
  uint32_t index;
  const IrType *type;
  uint64_t bits;
} IrValue;

typedef struct IrClass IrClass;
typedef struct IrFunction IrFunction;
typedef struct IrBlock IrBlock;

typedef enum {
  IR_PLACE_LOCAL,   // The local `base`.
  IR_PLACE_FIELD,   // Field `member` of the actor `base`, whose class is `owner`.
  IR_PLACE_ELEMENT, // Element `index` (any integer type) of the buffer `base`.
  IR_PLACE_GLOBAL,  // IrModule.globals[member]. Only the Host stores to it.
} IrPlaceKind;

// One step into an aggregate: a struct's `member`, or an array's element `index`.
typedef struct {
  uint32_t member;
  IrValue index;
} IrStep;

typedef struct {
  IrPlaceKind kind;
  IrValue base, index;
  IrClass *owner;
  uint32_t member;
  uint32_t step_count;
  IrStep *steps;
  const IrType *type; // After the last step.
} IrPlace;

// ---- Instructions ----

// X(opcode, name). The operands are args[0], args[1]..., written a, b, c here. Arithmetic takes
// operands of the result's type, wraps, and is signed or unsigned as that type is.
#define IR_OPCODES(X)                                                                              \
  X(COPY, "copy") /* Of any type. */                                                               \
  X(ZERO, "zero") /* Of any type; no operands. */                                                  \
  X(ADD, "add")                                                                                    \
  X(SUB, "sub")                                                                                    \
  X(MUL, "mul")                                                                                    \
  X(DIV, "div") /* An integer b is not 0. MIN / -1 is MIN. */                                      \
  X(REM, "rem") /* Likewise; MIN % -1 is 0. Of floating point: fmod. */                            \
  X(AND, "and") /* These three and NOT take bool too. */                                           \
  X(OR, "or")                                                                                      \
  X(XOR, "xor")                                                                                    \
  X(NOT, "not")                                                                                    \
  X(NEG, "neg")                                                                                    \
  X(SHL, "shl") /* For these three, b is of any integer type and is masked. */                     \
  X(SHR, "shr")                                                                                    \
  X(ROTL, "rotl")                                                                                  \
  X(MIN, "min") /* Of floating point: ignores a NaN operand, and -0 is below +0. */                \
  X(MAX, "max")                                                                                    \
  X(ABS, "abs")                                                                                    \
  X(POPCOUNT, "popcount")                                                                          \
  X(CLZ, "clz") /* The width for 0, as is CTZ. */                                                  \
  X(CTZ, "ctz")                                                                                    \
  X(EQ, "eq") /* Comparisons: two scalars or references of one type; the result is bool. */        \
  X(NE, "ne") /* The only one that is true of a NaN. */                                            \
  X(LT, "lt")                                                                                      \
  X(LE, "le")                                                                                      \
  X(CONVERT, "convert") /* Between numbers, or from bool. To an integer it saturates; NaN is 0. */ \
  X(BITCAST, "bitcast") /* Between scalars of one size, or from an actor to u32. */                \
  X(MATH, "math")       /* The pure scalar function `name` of the math library. */                 \
  X(ON_HOST, "on_host") /* Whether the Host is running this. No operands. */                       \
  X(RANK, "rank")       /* Of the process that runs this (i32). No operands, nor has the next. */  \
  X(RANKS, "ranks")                                                                                \
  X(LOAD, "load")   /* From `place`. */                                                            \
  X(STORE, "store") /* a to `place`. */                                                            \
  X(ALLOC, "alloc") /* A zeroed buffer of a >= 0 (i32) elements. May suspend. */                   \
  X(THAW, "thaw")   /* An unshared buffer of the b (i32) elements of the shared buffer a, to which \
                       no other reference exists. May suspend. */                                  \
  X(RECYCLE, "recycle") /* Nothing refers any more to a, which is from a recycled ALLOC. */        \
  X(COPY_ELEMENTS, "copy_elements") /* (to, i32 at, from, i32 at, i32 count), as memmove. With a   \
                                       count of 0 the buffers may be null. */                      \
  X(ATOMIC_LOAD, "atomic_load")     /* Element 0 of a, a shared buffer of i64. */                  \
  X(ATOMIC_MIN, "atomic_min")       /* Offers b to that element; no result. */                     \
  X(ATOMIC_MAX, "atomic_max")                                                                      \
  X(SKIP_SEND, "skip_send") /* Counts a message that a pass has made needless. No operands. */     \
  X(PEEK, "peek")           /* Loads `place`, an integer field of an actor that may be running. */ \
  X(IS_OPEN, "is_open") /* Whether the actor a, of `function`'s class, was idle at some time since \
                           the phase turned and the Host last ran. May say no if it was. */        \
  X(ACCUMULATE, "accumulate") /* Combines a into `place`, a whole integer field of 4 or 8 bytes,   \
                                 by `reducer`, atomically. */                                      \
  X(JOIN_WAITING, "join_waiting") /* b (i32) more messages with arguments wait in the buffers of   \
                                     IrModule.joins[a]. Constants, unless b is 1 or -1. */         \
  X(CALL, "call")                 /* `function` with args. May suspend if it may. */               \
  X(ADDRESS, "address") /* Of `place`, which may be just past a buffer's end or in a null one.     \
                           Host only. */                                                           \
  X(EXTERN, "extern")   /* The C function `name`, typed as its scalar args and dst. Host only. */  \
  X(NEW, "new")         /* An actor of `function`'s class, whose first message is `function`       \
                           with args. No dst if the class is not allocated. */                     \
  X(NEW_IDLE, "new_idle") /* A zeroed actor of `function`'s class; its constructor is inlined. */  \
  X(SEND, "send")         /* `function` with b, c... to a, which is of that function's class. */   \
  X(PRINT, "print")       /* Formats args by `name`, a checked printf format, to `stream`. Each    \
                             is a number, a bool or a string. */                                   \
  X(PARALLEL, "parallel") /* The device calls `function` with (i, b, c...) for each i64 i from 0   \
                             up to a, in any order, and the Host waits. If there is a dst (i64),   \
                             it gets the results combined by `reducer`. Always suspends. Never     \
                             reached on the device. */                                             \
  X(POLL, "poll")         /* Suspends if the runtime asks for it. */                               \
  /* Terminators. */                                                                               \
  X(JUMP, "jump")         /* To targets[0]. */                                                     \
  X(BRANCH, "branch")     /* To targets[0] if a, else targets[1]. */                               \
  X(SWITCH, "switch")     /* To the target whose `value` is the integer a; the last is default. */ \
  X(DISPATCH, "dispatch") /* Likewise, by the IrClass.id of the actor a, which is not null. */     \
  X(RETURN, "return")     /* With a, unless the function returns void. */                          \
  X(FAULT, "fault") /* At the site a (u32), with the text `name`. There, %d and %u stand for the   \
                       next of up to two further integer args, %c for an actor arg's class. */

typedef enum {
#define X(opcode, name) IR_##opcode,
  IR_OPCODES(X)
#undef X
} IrOpcode;

// Only IR_STREAM_OUT is open to device actors. IR_STREAM_TEXT is the runtime's scratch text.
typedef enum { IR_STREAM_OUT, IR_STREAM_ERROR, IR_STREAM_TEXT } IrStream;

typedef struct {
  IrBlock *block;
  uint64_t value; // As IrValue.bits.
} IrTarget;

typedef struct {
  IrOpcode op;
  IrValue dst; // A local, or none.
  uint32_t arg_count, target_count;
  IrValue *args;
  IrTarget *targets;
  IrPlace *place;
  IrFunction *function;
  const char *name;
  // A u32 index in IrModule.sites, to blame if the instruction fails: set on ALLOC, THAW, CALL,
  // EXTERN, NEW, NEW_IDLE, SEND, PRINT and PARALLEL. Library functions get their caller's as a
  // parameter.
  IrValue site;
  IrStream stream;  // PRINT.
  bool is_later;    // SEND: held until the phase turns.
  bool is_fresh;    // SEND: the receiver was created by this activation, so it runs newest first.
  bool is_unzeroed; // ALLOC: every element is written before anything can suspend or read it.
  // ALLOC, on the Host, of a shared buffer: the functions of PARALLELs fill it, each element once.
  // The Host does not touch it before the last of them has ended. If its elements hold no
  // references it is not zeroed.
  bool is_for_device;
  // ACCUMULATE: it follows an IS_OPEN of that actor and `function`, with no suspension in between,
  // and may be put off until the phase turns or the Host runs.
  // NEW_IDLE: it is in the constructor that a NEW started, and that NEW has been counted.
  bool is_deferred;
  // SEND: the receiver comes from a NEW_IDLE of this activation, and has not yet been sent
  // anything, passed, stored or returned. It is also fresh.
  bool is_first;
  bool is_placed;   // NEW: on another rank, which is one more arg (i32).
  bool is_bound;    // ALLOC: it is for the atomic instructions.
  bool is_rare;     // ALLOC: it is seldom reached, so it may well cost a suspension.
  bool is_recycled; // ALLOC: of one unshared element, which is likely to end in a RECYCLE.
  bool is_direct;   // NEW, SEND: a CPU worker may run the message at once, as a call.
  bool is_tail;     // SEND: likewise, after the sender has unlocked, since it then returns.
  // STORE, COPY_ELEMENTS: it puts buffers that lead to no actor into a field or an element.
  bool keeps_buffers;
  // ACCUMULATE: IR_ADD, IR_MIN, IR_MAX, IR_AND, IR_OR or IR_XOR.
  // PARALLEL: IR_ADD, IR_MIN or IR_MAX; of nothing, it gives its identity. With no dst: IR_STORE if
  // the function only sets element i - c of the buffer b, else IR_COPY.
  IrOpcode reducer;
  bool needs_room; // POLL: also suspends unless IR_POLL_ROOM more messages fit in the outbox.
  IrOrigin origin;
} IrInst;

// NEW, SEND and PRINT each take one place in the outbox. A message starts with IR_ENTRY_ROOM.
enum { IR_ENTRY_ROOM = 31, IR_POLL_ROOM = 8 };

struct IrBlock {
  uint32_t id;        // Index in IrFunction.blocks.
  LIST(IrInst) insts; // The last, and only the last, is a terminator.
};

// ---- Functions, classes and the module ----

typedef struct {
  const char *name; // NULL for a temporary.
  const IrType *type;
  IrScope *scope;             // NULL unless the source declares it.
  const IrSpelling *spelling; // Or NULL.
  const char *alias;          // Of a temporary that has taken a variable's place.
} IrLocal;

typedef enum { IR_FUNCTION, IR_HELPER, IR_MESSAGE, IR_CONSTRUCTOR } IrFunctionKind;

// Once a message has joined its receiver's queue, the runtime may combine a parameter into a field
// of the receiver, which nothing else writes after NEW_IDLE.
typedef struct {
  uint32_t param;         // 0 if there is no promise.
  uint32_t member, about; // That field, and the one that will be at least as good.
  IrOpcode reducer;
} IrPromise;

// A message that is a side of a join.
typedef struct {
  uint32_t join;  // Index in IrModule.joins.
  uint32_t count; // Of its messages that each run of the body takes. 0 if it is no side.
} IrSide;

struct IrFunction {
  uint32_t id; // Index in IrModule.functions.
  IrFunctionKind kind;
  const char *name; // As in the source; need not be unique.
  IrClass *owner;   // NULL for IR_FUNCTION. Otherwise local 0 is the first parameter, `this`.
  uint32_t site;    // Of the declaration.
  IrScope *scope;   // NULL if a pass has made it.
  const IrType *result;
  uint32_t param_count; // The first locals. Only the Host's messages hold unshared buffers.
  LIST(IrLocal) locals;
  IrSide side;
  bool is_cold; // Not worth the time to optimise. Nothing is inlined into it, nor it into another.
  LIST(IrBlock *) blocks; // The first is the entry, which nothing jumps to.

  // Set by the passes. Each effect includes those of the functions that it calls.
  bool on_host, on_device; // Where it can run; neither, if it is unreachable.
  bool may_suspend, may_fault;
  bool may_post;     // Has a NEW, SEND or PRINT.
  bool may_allocate; // Has a NEW, NEW_IDLE, ALLOC or THAW.
  bool keeps_refs;   // Stores or copies what may lead to an actor into a field or an element.
  // A message whose class is not phased and is made by device code, and which is the only one that
  // device code sends to that class, first sends and the other sides of its join aside. A worker
  // delivers it without a lock to the actors that only it knows of.
  bool is_local;
  bool has_tail_sends;
  bool is_recursive; // Lies on a cycle of calls.
  IrPromise promise;
};

struct IrClass {
  uint32_t id; // Index in IrModule.classes. The Host is 0.
  const char *name;
  LIST(IrMember) fields;   // They start zeroed. The code generator chooses the offsets.
  IrFunction *constructor; // Always there; it holds the field initialisers too.

  // Set by the passes.
  bool is_allocated; // A reference to one can exist. If not, `this` is null and no field is used.
  bool is_phased;    // It can receive a `later` message.
  bool is_placed;    // Some NEW of it is.
};

// A place in the source. The names are NULL in a top-level function, where a fault names the
// running message instead.
typedef struct {
  const char *file;
  uint32_t line;
  const char *class_name, *method_name;
} IrSite;

// A shared buffer whose elements hold no references.
typedef struct {
  const IrType *type;
  uint32_t count;
  const void *bytes;
} IrData;

// The front end has made its sides messages, and its buffers fields.
typedef struct {
  const char *name; // Of its sides, as "top & left".
  uint32_t site;
  IrClass *owner;
} IrJoin;

// An integer field that senders touch. In the proxy of an actor on another rank, it starts as the
// reducer's identity.
typedef struct {
  IrClass *owner;
  uint32_t member;
  IrOpcode reducer;
  // If it is accumulated: the message by which the runtime hands in what senders have gathered.
  IrFunction *merge;
} IrOpenField;

typedef enum { IR_MAIN_SCALAR, IR_MAIN_STRING, IR_MAIN_REST } IrMainKind;

// A parameter of main. IR_MAIN_REST arrives as a const array of strings with offset 0.
typedef struct {
  const char *name;
  IrMainKind kind;
  const char *fallback; // The default as it would be typed on the command line, or NULL.
} IrMainParam;

typedef struct IrExports IrExports;

typedef struct {
  Arena *arena;
  LIST(IrType *) types;
  LIST(IrClass *) classes;
  LIST(IrFunction *) functions;
  LIST(IrMember) globals; // They start zeroed. The code generator chooses the offsets.
  LIST(IrData) data;
  LIST(IrSite) sites;
  LIST(IrJoin) joins;
  LIST(IrOpenField) open_fields;
  IrFunction *main;       // A message of the Host, sent right after the Host's constructor.
  IrFunction *serve_flow; // Another, which the runtime sends for tasks and timers; or NULL.
  IrExports *exports;     // Only in a library, where `main` is NULL: see exports.h.
  LIST(IrMainParam) main_params;
  LIST(const char *) pragmas; // Defaults for runtime options, as "heap=2G".
  struct IrTypeCache *type_cache;
} IrModule;
