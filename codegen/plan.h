// What the GPU's code, the CPU's and the runtime must agree on: where fields, arguments and saved
// locals lie, and the numbers of shapes, methods and faults. It knows no LLVM.
#pragma once
#include "frontend/ir/ir.h"
#include "rt/abi.h"

// A scalar within a value.
typedef struct {
  uint32_t offset;
  const IrType *type;
} Leaf;

// An actor, the globals, a box or a frame.
typedef struct {
  uint32_t shape, bytes, count;
  const IrType **types;
  uint32_t *offsets; // Bytes from the object's start.
} Record;

// A suspended function.
typedef struct {
  Record record;
  uint32_t *locals; // One for each member of the record.
} Frame;

typedef struct {
  uint32_t tag, ring, ref_mask, site;
  const IrFunction *function; // NULL for output.
  const IrInst *print;
  // The offsets are from word `first_arg` of the message, unless they are those of a box.
  Record args;
  uint32_t first_arg;
  bool is_boxed, sprints, drains;
  bool is_rare;    // Only the runtime sends it.
  uint32_t twin;   // Of a local method.
  uint32_t traits; // Of a pipeline, whose function's first parameter is the index.
  ActPromise promise;
} Method;

enum { MAX_SHORTCUTS = 4, MAX_SHORTCUT_STEPS = 48 };

typedef struct {
  const IrInst *inst;
  uint32_t note;
  bool outcome;          // Of a BRANCH.
  bool is_zero_at_first; // It loads from a field that nothing but sides change.
} ShortcutStep;

// One way through a side of a join, without the jumps.
typedef struct {
  uint32_t count;
  ShortcutStep steps[MAX_SHORTCUT_STEPS];
  const IrInst *onward; // The SEND that it ends with, or NULL.
} Shortcut;

typedef struct {
  uint32_t method, fresh_method, local_method; // 0 if it is never sent that way.
  uint32_t pipeline;                           // Its method, if a PARALLEL runs it.
  // By block and instruction: a PRINT's method, a FAULT's cause, an ACCUMULATE's accumulator, or
  // the index in Plan.frames of an instruction that may suspend.
  uint32_t **notes;
  uint32_t size;        // Instructions.
  bool makes_records;   // It or a callee makes actors or boxes, which are never refused.
  uint32_t needs;       // As ActQueue.needs.
  bool has_cells_ready; // It starts a step, and those cells are sure to be enough.
  bool watches;         // It may use an accumulated field of its class other than by accumulating.
  uint32_t accumulator; // Of an accumulating method: the first that it uses, plus 1.
  uint32_t callback;    // As in ActSignature.
  uint32_t shortcut_count, onward_count; // The second are those that end in a send.
  Shortcut *shortcuts;
} FunctionPlan;

typedef struct {
  const IrModule *module;
  Arena *arena;
  Record *classes;
  Record globals;
  bool **is_peeked;        // By class and field.
  uint32_t *buffer_shapes; // By the element's IrType.id.
  FunctionPlan *functions;
  LIST(ActShape) shapes;
  LIST(uint32_t) ref_offsets;
  LIST(Method) methods;
  LIST(Frame) frames;
  LIST(const char *) fault_texts;
  ActAccumulator accumulators[ACT_MAX_ACCUMULATORS];
  bool *is_born_locked;    // By class: some actor starts with its constructor pending.
  bool *lacks_accumulator; // By class: for some field.
  bool *is_ownable;        // By class.
  uint32_t sprinters[ACT_MAX_SPRINTERS], sprinter_count; // Methods.
  ActLayout layout;
  uint32_t first_pipeline;
  ActRef globals_ref, waiting_ref, *data_refs;
  uint32_t static_cells;
  uint32_t bytes_shape, texts_shape, bound_shape;
  bool has_young_shortcuts; // Every message to a young actor has a shortcut with no send.
  bool has_identity;        // See ACT_ACTOR_IDENTITY.
  uint32_t frame_bytes, device_frame_bytes;
  bool has_local_arrays;              // Device code indexes one, so it can use many registers.
  uint32_t device_size, device_posts; // Instructions.
} Plan;

// NULL, or why the program is too large.
const char *plan_program(Plan *plan, const IrModule *module);

// records.c

enum { MAX_LEAVES = 4 * ACT_MAX_MESSAGE_WORDS };
// Returns how many scalars the type has, or MAX_LEAVES + 1 if they do not fit. `leaves` may be
// NULL.
uint32_t type_leaves(const IrType *type, Leaf *leaves);
Record record_new(Plan *plan, uint32_t count);
// Packs the members from byte `start` on, and gives the record a shape.
void record_lay_out(Plan *plan, Record *record, uint32_t start, bool has_callee);
// Makes two members of one word each an aligned pair, if that takes only a swap.
void record_pair_up(Record *record, uint32_t first, uint32_t second);
uint32_t buffer_shape(Plan *plan, const IrType *element);
// Of a SharedMax or a SharedMin, which the runtime must tell from any array.
void plan_bound_shape(Plan *plan);

static inline uint32_t cells_for(uint64_t bytes) {
  return (uint32_t)((bytes + ACT_CELL_BYTES - 1) / ACT_CELL_BYTES);
}

// methods.c

const char *plan_methods(Plan *plan);

// Which of its function's methods a SEND posts, if its target is not private.
uint32_t send_method(const Plan *plan, const IrInst *send);
// The tag of any method of a message that is sent. They all say the same of its lock.
uint32_t lock_tag(const Plan *plan, const IrFunction *message);
// Whether a device method is the one with a lock that stands in for a local one.
bool is_twin(const Plan *plan, uint32_t number);

// accumulators.c

void plan_accumulators(Plan *plan);
uint32_t reducer_traits(IrOpcode reducer, const IrType *type);

// describe.c

// For ActProgram.description.
const char *describe_program(const Plan *plan);

// needs.c

// Follows plan_methods().
void plan_needs(Plan *plan);

// shortcuts.c

// Follows plan_sprinters().
void plan_shortcuts(Plan *plan);
// A shortcut's other steps change only locals, and may all come before these.
bool is_put_off_in_shortcut(const IrInst *inst);

// sprinters.c

// Follows plan_program(), if the program is optimised.
void plan_sprinters(Plan *plan);

// rings.c

void plan_rings(Plan *plan);
// Puts the method's ring in shared memory, if there is room.
void place_near(Plan *plan, Method *method);

static inline uint32_t method_width(const Method *method) {
  return method->tag >> ACT_TAG_WIDTH_SHIFT & ACT_TAG_WIDTH_MASK;
}
