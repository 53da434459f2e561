// The contract between generated code and the runtime: the layout of heap objects and messages, and
// the tables that describe a program. The functions that generated code calls are in rt/lane.h.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// ---- The heap ----

// A reference is the number of an object's first cell, so the heap holds no native pointer.
typedef uint32_t ActRef;

enum {
  ACT_CELL_BYTES = 32,
  ACT_CELL_WORDS = 8,
  ACT_NULL = 0,
  ACT_HOST = 1, // The Host's own record; the program's other static objects follow it.
};

// Word offsets. Every object starts with the index of its ActShape; an actor's is its class.
enum {
  ACT_OBJECT_SHAPE = 0,
  // An actor has one lock, or one for even and one for odd phases if it can get `later` messages.
  // Its fields follow.
  ACT_ACTOR_LOCK = 1,
  ACT_LOCK_NEXT = 0, // The first waiting message, while the actor itself is the holder.
  ACT_LOCK_TAIL = 1, // 0 if idle, else the last waiting message or the holder.
  ACT_LOCK_WORDS = 2,
  // If the program hashes actors, their fields start after this: the hash, or 0 for the reference.
  ACT_ACTOR_IDENTITY = ACT_ACTOR_LOCK + (2 * ACT_LOCK_WORDS),
  ACT_BUFFER_COUNT = 1,
  ACT_BUFFER_DATA = 2,
  // A frame is a suspended function: its shape says where, and its live locals follow.
  ACT_FRAME_CALLEE = 1,
  ACT_FRAME_DATA = 2,
  ACT_BOX_NEXT = 1, // On a CPU worker's list of free ones.
  ACT_BOX_DATA = 2, // A box holds arguments that are too wide for their message.
};

// An actor on another rank is stood in for by a proxy of the same class, whose locks have one of
// these tails for ever. Its messages go to the Host's queue. An open one lets senders accumulate.
enum { ACT_TAIL_OPEN_PROXY = 1, ACT_TAIL_PROXY = 2 };

typedef struct {
  uint32_t bytes; // Of the whole record, or of one element of a buffer.
  uint32_t is_buffer;
  uint32_t first_ref, ref_count; // In ActProgram.ref_offsets: words from the record or element.
} ActShape;

// A string or a const array. Offset and length count elements.
typedef struct {
  ActRef buffer;
  int32_t offset, length;
} ActSlice;

// ---- Messages ----

// A message is a tag and then its payload. The tag's low bits index the method tables.
enum {
  ACT_TAG_METHOD_MASK = (1 << 16) - 1,
  ACT_TAG_WIDTH_SHIFT = 16, // The payload's length in words.
  ACT_TAG_WIDTH_MASK = 31,
  // These four concern private actors: see rt/heap/private.h.
  ACT_TAG_OWNABLE = 1 << 21,      // Device code makes actors of its class.
  ACT_TAG_HAS_REFS = 1 << 22,     // Among its arguments.
  ACT_TAG_KEEPS_REFS = 1 << 23,   // Its method may store what leads to an actor.
  ACT_TAG_LOCAL = 1 << 24,        // The payload is a private target and arguments. It has no lock.
  ACT_TAG_LOCKED = 1 << 25,       // The payload starts with a target and a holder, and runs locked.
  ACT_TAG_MAIL = 1 << 26,         // Posting it takes the lock. Otherwise it was born with it.
  ACT_TAG_NEWEST = 1 << 27,       // Runs newest first.
  ACT_TAG_PHASED = 1 << 28,       // Its class has two locks.
  ACT_TAG_HOST = 1 << 29,         // For the Host's queue: a Host method, or output.
  ACT_TAG_LATER = 1 << 30,        // Held until the phase turns.
  ACT_TAG_CHECKED = ACT_TAG_MAIL, // If local: a constructor or a first send may hold the lock.
};

// Of a mailbox node: the next one was written with it. The bit means nothing anywhere else.
#define ACT_TAG_CHAINED (1U << 31)

// Word offsets in a message. A constructor's that is for another rank goes to the Host's queue,
// with ACT_TAG_HOST and ACT_TAG_MAIL, and with that rank as one more word.
enum {
  ACT_MESSAGE_TAG = 0,
  ACT_MESSAGE_TARGET = 1,
  ACT_MESSAGE_HOLDER = 2, // Where the next waiting message will be linked: the target or a node.
  ACT_MESSAGE_ARGS = 3,   // Of a locked message. The others' follow the tag.
  ACT_RESUME_FRAME = 3,
  ACT_RESUME_TAG = 4, // Of the message that was suspended.
};

// Arguments are packed at 4-byte alignment. Those that do not fit go in a box.
enum {
  ACT_MAIL_ARG_WORDS = 6, // What fits in a mailbox node, which is one cell.
  ACT_MAX_MESSAGE_WORDS = 20,
  ACT_OUTBOX_SLOTS = 32, // The last is kept for the message that resumes a suspended method.
};

// Method 0 is none. Those below ActLayout.queue_count run on the device.
enum {
  ACT_METHOD_RESUME = 1,
  ACT_RESUME_WORDS = 5,
  ACT_TAG_RESUME = ACT_METHOD_RESUME | (ACT_RESUME_WORDS - 1) << ACT_TAG_WIDTH_SHIFT,
};

// Once a message has joined its target's queue, an argument may be reduced into a field of the
// target. That spares later senders a message: see frontend/passes/guard.c.
typedef struct {
  uint32_t offset;       // Of the field, in bytes.
  uint16_t word, traits; // Where the message has the argument. Both are 0 if there is no promise.
} ActPromise;

// What the scheduler and the collector know of a method.
typedef struct {
  uint32_t tag;
  uint32_t ref_mask; // Bit i: word i of the message is a reference.
  uint32_t site;     // Of its declaration.
  uint32_t may_move; // To another rank: it starts an actor that has no place and no reference.
  ActPromise promise;
} ActMethod;

// A device method's queue in each warp: a ring of payloads, stored word by word so that the lanes
// touch neighbouring addresses. Near rings are in shared memory and far ones in global memory.
typedef struct {
  uint32_t tag;
  uint32_t ring;  // A word offset among the warp's far rings, or with ACT_RING_NEAR its near ones.
  uint32_t twin;  // Of a local method: the same, with a lock.
  uint32_t needs; // How many one-cell objects a run is likely to make, and the flags below.
  ActPromise promise;
} ActQueue;

enum {
  ACT_NEEDS_CELLS_MASK = 255,
  ACT_NEEDS_FUEL = 1 << 8,
  ACT_NEEDS_ALLOCATOR = 1 << 9, // It may allocate more than those.
  ACT_NEEDS_LOAN = 1 << 10,     // It makes no more of one cell, but for its frame.
  ACT_NEEDS_SPRINT = 1 << 11,   // It is compiled to run in lockstep: see rt/gpu/sprint.h.
  ACT_NEEDS_DRAIN = 1 << 12,    // It is compiled to run many in a row: see rt/gpu/drain.c.
};

enum {
  ACT_MAX_READY_CELLS = 2,
  ACT_MAX_SPRINTERS = 6,
  ACT_MAX_STAGED_BYTES = 256,
  ACT_MAX_NEAR_GLOBAL_WORDS = 32,
  ACT_STEP_FUEL = 4096, // Polls until a method lets the other messages of its warp have a turn.
};

enum { ACT_RING_NEAR = 1 << 30, ACT_NEAR_RING_SLOTS = 128, ACT_FAR_RING_SLOTS = 64 };

// The sizes that the schedulers depend on. Code that is linked as bitcode sees them as constants.
typedef struct {
  uint32_t queue_count;
  uint32_t message_words;                   // Of the widest message, tag included.
  uint32_t near_ring_words, far_ring_words; // For each warp.
  uint32_t near_outbox_slots;
  uint32_t near_global_words; // A copy of the run-time constants, or 0 if they are too many.
  ActRef globals;
  uint32_t young_class;  // See rt/gpu/young.h; or 0.
  uint32_t drain_words;  // Of the widest arguments of a method that drains, and 1 at least; or 0.
  uint32_t local_count;  // The local methods follow ACT_METHOD_RESUME.
  uint32_t has_ownable;  // Some method is.
  uint32_t has_promises; // Some method makes one.
  uint32_t has_short_posts; // Methods take locks and fill rings themselves where they can.
  uint32_t accumulator_count;
  uint32_t withheld_groups; // The highest group of a class, plus 1: see rt/heap/withheld.h.
  uint32_t is_recursive;    // Device code recurses, so it needs a stack.
} ActLayout;

// How a function ended: one of these, or else the reference of the frame that it is suspended in.
// In lockstep a frame may be staged, for the scheduler to move to the heap.
enum { ACT_RETURNED = 0, ACT_FAULTED = 1, ACT_STAGED = 2 };

// ---- Reductions ----

typedef enum {
  ACT_REDUCE_NONE,
  ACT_REDUCE_ADD,
  ACT_REDUCE_MIN,
  ACT_REDUCE_MAX,
  ACT_REDUCE_UNSIGNED_MIN,
  ACT_REDUCE_UNSIGNED_MAX,
  ACT_REDUCE_AND,
  ACT_REDUCE_OR,
  ACT_REDUCE_XOR,
} ActReducer;

// Traits are an ActReducer, and these.
enum {
  ACT_TRAIT_REDUCER_MASK = 15,
  ACT_TRAIT_NARROW = 16, // What it is reduced into has 32 bits.
  // Of a pipeline, which is a method that has no queue and runs once for each of a range of
  // indices. It posts, allocates or may be suspended, so it needs a worker's queues and allocators.
  ACT_TRAIT_HEAVY = 32,
  ACT_TRAIT_LENDS = 64, // Any rank may run some of its indices.
  // Its first two parameters are a buffer with no references, and the index that fills element 0.
  ACT_TRAIT_FILLS = 128,
  ACT_TRAIT_GROUP_SHIFT = 8, // Of an accumulator: the number of the first of its class.
};

// A field for which each lane keeps a partial result, until it turns to another actor or goes idle.
typedef struct {
  uint32_t traits;
  uint32_t offset; // Bytes.
  ActRef fixed;    // The only object that has the field, or ACT_NULL.
  uint32_t merge;  // The tag of a message that adds its argument to the field, or 0.
} ActAccumulator;

enum { ACT_MAX_ACCUMULATORS = 6 };

// ---- What only the Host reads ----

// A field that senders touch. In a proxy it starts as the reducer's identity.
typedef struct {
  uint32_t shape, offset, traits;
  uint32_t merge; // If it is accumulated, a method that takes a value to add to it. Otherwise 0.
} ActOpenField;

typedef enum {
  ACT_TYPE_BOOL,
  ACT_TYPE_BYTE,
  ACT_TYPE_INT,
  ACT_TYPE_UINT,
  ACT_TYPE_LONG,
  ACT_TYPE_ULONG,
  ACT_TYPE_FLOAT,
  ACT_TYPE_DOUBLE,
  ACT_TYPE_REF,
  ACT_TYPE_STRING,    // An ActSlice of bytes. Passed to a Host method by address.
  ACT_TYPE_STRINGS,   // An ActSlice of strings: the rest of the command line. By address.
  ACT_TYPE_AGGREGATE, // Any other struct or array. By address.
} ActType;

typedef struct {
  uint32_t type;   // ActType.
  uint32_t offset; // Bytes from the first argument, or from the start of their box.
  uint32_t bytes;
  const char *name;     // Of main's parameters; else NULL.
  const char *fallback; // The default of one, as it would be typed on the command line, or NULL.
} ActParam;

typedef enum { ACT_STREAM_OUT, ACT_STREAM_ERROR, ACT_STREAM_TEXT } ActStream;

typedef struct {
  const char *class_name, *name; // A pipeline has only a name: that of its kernel.
  // A Host method: uint32_t (ActLane *, parameters...). A pipeline on the CPU: void (ActLane *).
  void (*function)(void);
  const char *format; // Output: a printf format that was checked against the parameters.
  const ActParam *params;
  uint32_t param_count;
  uint32_t box_shape; // Not 0 if the arguments are boxed.
  uint32_t stream;    // ActStream.
  uint32_t arg_bytes; // Where the arguments end.
  uint32_t traits;    // Of a pipeline.
  uint32_t callback;  // If a library's caller handles it: its index in ActLibrary.exports, plus 1.
} ActSignature;

#define ACT_NO_SITE UINT32_MAX

// The names are NULL where a fault is to name the running message instead.
typedef struct {
  const char *file, *class_name, *method_name;
  uint32_t line;
} ActSite;

// Causes below ACT_FAULT_PROGRAM are the runtime's. The rest index ActProgram.fault_texts, where %d
// and %u stand for the next detail, and %c for the name of the class that it numbers.
enum { ACT_FAULT_NONE, ACT_FAULT_MEMORY, ACT_FAULT_STACK, ACT_FAULT_NATIVE, ACT_FAULT_PROGRAM };

// How a call of a C function is recorded.
typedef enum {
  ACT_EXTERN_PLAIN,    // As its result, and what it changes in its arguments.
  ACT_EXTERN_FILLS,    // With the whole of its buffers, which were not yet set.
  ACT_EXTERN_REPEATED, // Not at all: a replay calls it too.
} ActExtern;

// A static object that is not all zeros after its header.
typedef struct {
  ActRef ref;
  uint32_t shape, count, bytes;
  const void *data;
} ActStatic;

typedef struct {
  const char *name;
  uint32_t site;
} ActJoin;

// The program as ptxas compiled it for one kind of GPU. Its image follows, and then the next of
// these, in rising order. The last has capability 0.
typedef struct {
  uint64_t capability; // As 90 for 9.0.
  uint64_t bytes;      // A multiple of 8.
} ActMachineCode;

// What generated code runs on: a CPU thread or the Host. On the GPU it is NULL.
typedef struct ActLane ActLane;

typedef struct {
  const ActShape *shapes;
  const uint32_t *ref_offsets;
  const ActMethod *methods;
  const ActSignature *signatures; // One for each method.
  const ActSite *sites;
  const char *const *class_names;
  const char *const *fault_texts;
  const char *const *pragmas; // Defaults for options, as "heap=2G"; ends with NULL.
  const ActStatic *statics;
  const ActAccumulator *accumulators;
  const ActJoin *joins;
  const ActOpenField *open_fields;
  const uint8_t *lock_counts; // By class.
  const char *ptx;
  const ActMachineCode *machine_code;
  const char *description; // Its types, classes and methods, as docs/log-format.md has it.
  // Hashes: of its source text, and of what else decides how that is compiled.
  uint64_t source, compiler;
  // Runs any device method. It has read all of the message before it posts another.
  uint32_t (*run_on_cpu)(ActLane *lane, const uint32_t *message);
  uint32_t (*resume_on_host)(ActLane *lane, uint32_t method, ActRef frame);

  ActLayout layout;
  uint32_t method_count, shape_count, ref_offset_count;
  uint32_t static_count, static_cells;
  ActRef globals; // The record of run-time constants.
  uint32_t globals_shape;
  uint32_t join_count, open_field_count;
  uint32_t class_count;      // The first shapes.
  uint32_t has_identity;     // Actors have ACT_ACTOR_IDENTITY.
  uint32_t bound_shape;      // Of a SharedMax or a SharedMin, or 0.
  uint32_t removes_messages; // Some sends or constructors may be done by their senders, or dropped.
  ActRef waiting; // An int64_t for each join: the messages with arguments that are in its buffers.
  uint32_t host_constructor, main; // Methods. In a library, the second is 0.
  uint32_t
      serve_flow; // The Host's, for tasks and timers, or 0. It takes an int: see rt/lib/flow.act.
  uint32_t first_pipeline;           // Those are the last methods.
  uint32_t bytes_shape, texts_shape; // Of shared buffers of bytes, and of strings.
  // The most stack that calls can take without recursing, generously: anywhere, and on the device.
  uint32_t frame_bytes, device_frame_bytes;
} ActProgram;

// A compiled program's main() returns this.
int act_main(int argc, char **argv, const ActProgram *program);
