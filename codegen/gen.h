// Building one LLVM function. Every IR local is a stack slot, which LLVM turns into registers.
//
// A compiled function takes the lane and then its parameters, and returns how it ended (see
// ACT_RETURNED) with its result. A value of a few scalars travels as those scalars. A larger
// parameter travels by address, and a larger result through an address that comes last.
#pragma once
#include "codegen/unit.h"
#include "frontend/ir/loops.h"

typedef struct {
  LLVMValueRef pointer;
  uint32_t align;
  LLVMValueRef alias; // The TBAA tag, or NULL.
} Address;

typedef struct Lockstep Lockstep;
typedef struct OwnFields OwnFields;
typedef struct FunctionDebug FunctionDebug;

typedef struct {
  Unit *unit;
  const Plan *plan;
  Side side;
  LLVMBuilderRef b;
  LLVMValueRef self, lane, heap;
  LLVMValueRef slots_end; // The branch that ends the entry block.

  // The rest is for IR functions.
  const IrFunction *function;
  Address *locals;
  LLVMBasicBlockRef *blocks;
  const IrBlock *block; // The current one.
  uint32_t note;        // Of the current instruction; see FunctionPlan.
  Address result;
  LLVMValueRef status, fuel, messages; // Slots.
  bool counts_messages;
  bool is_sprawling; // The current block is in a large function, and in none of its loops.
  LLVMBasicBlockRef exit, fault;
  LLVMValueRef fault_slots[4];
  LLVMValueRef frame, resume_switch;     // In a function that resumes.
  LLVMValueRef sprint;                   // In a function that runs in lockstep,
  Lockstep *lockstep;                    // where `exit` ends the round.
  LLVMValueRef last_actor, last_address; // Slots, for record_address().
  bool is_surely_young;                  // `this`, in a shortcut.
  LLVMBasicBlockRef next_message; // Where a function that drains a mailbox goes as it returns.
  OwnFields *own_fields;
  FunctionDebug *debug;         // NULL without -g.
  const IrLoops *counted_loops; // From -O2 on.
} Gen;

enum { MAX_PASSED_LEAVES = 8 };

static inline bool is_passed_by_address(const IrType *type) {
  return type_leaves(type, NULL) > MAX_PASSED_LEAVES;
}

// gen.c

// `lane` is the index of that parameter, or -1.
Gen gen_begin(Unit *unit, Side side, LLVMValueRef function, int lane);
LLVMValueRef gen_i32(const Gen *g, uint32_t value);
LLVMValueRef gen_i64(const Gen *g, uint64_t value);
LLVMValueRef gen_bool(const Gen *g, bool value);
LLVMValueRef gen_slot(const Gen *g, LLVMTypeRef type);
LLVMValueRef gen_zeroed_slot(const Gen *g, LLVMTypeRef type);
Address gen_temporary(const Gen *g, const IrType *type);
LLVMBasicBlockRef gen_block(const Gen *g, const char *name);
void gen_at(const Gen *g, LLVMBasicBlockRef block);
// Jumps to the block, and goes on there.
void gen_enter(const Gen *g, LLVMBasicBlockRef block);
// `likely` has a bit for each of its successors.
void gen_weigh(const Gen *g, LLVMValueRef branch, uint32_t likely);
// Branches, and goes on where the condition holds, which is the likely case.
void gen_expect(const Gen *g, LLVMValueRef condition, LLVMBasicBlockRef otherwise);
// `signature` has a letter for the result and for each parameter: v void, b bool, i 32 bits, l 64
// bits, p pointer, h heap pointer, s pointer to shared memory. An L stands for the lane, and takes
// no argument.
LLVMValueRef gen_runtime(const Gen *g, const char *name, const char *signature,
                         const LLVMValueRef *args);
#define RUNTIME(g, name, signature, ...)                                                           \
  gen_runtime(g, name, signature, (const LLVMValueRef[]){NULL, __VA_ARGS__} + 1)
// For a call of something with a loop, which is not worth a copy in sprawling code.
void gen_limit_inlining(const Gen *g, LLVMValueRef call);
LLVMValueRef gen_direct_call(const Gen *g, LLVMValueRef callee, LLVMValueRef *args, uint32_t count);
LLVMValueRef gen_intrinsic(const Gen *g, const char *name, LLVMTypeRef *types, unsigned type_count,
                           LLVMValueRef *args, unsigned arg_count);

// debug.c, which does nothing without -g.

void gen_debug_begin(Gen *g, Arena *scratch);
void gen_debug_at(const Gen *g, IrOrigin origin);
// Once each local has its place.
void gen_debug_variables(const Gen *g);
// After `this` has been set.
void gen_debug_this(const Gen *g);

// memory.c

Address address_plus(const Gen *g, Address address, uint64_t bytes);
Address object_address(const Gen *g, LLVMValueRef ref);
LLVMValueRef load_word(const Gen *g, Address address, uint32_t word);
void store_word(const Gen *g, Address address, uint32_t word, LLVMValueRef value);
LLVMValueRef load_scalar(const Gen *g, Address from, const IrType *type);
void store_scalar(const Gen *g, Address to, const IrType *type, LLVMValueRef value);
// Return the number of leaves.
uint32_t load_leaves(const Gen *g, Address from, const IrType *type, LLVMValueRef *values);
uint32_t store_leaves(const Gen *g, Address to, const IrType *type, const LLVMValueRef *values);
void copy_value(const Gen *g, Address to, Address from, const IrType *type);
void zero_value(const Gen *g, Address to, const IrType *type);
void zero_bytes(const Gen *g, Address to, uint32_t bytes);

// place.c

LLVMValueRef operand(const Gen *g, IrValue value);
void store_operand(const Gen *g, Address to, IrValue value);
void set_dst(const Gen *g, const IrInst *inst, LLVMValueRef value);
Address place_address(const Gen *g, const IrPlace *place, bool is_written);
Address element_address(const Gen *g, IrValue buffer, LLVMValueRef index, bool is_written);
// In a sprint, an actor of one class may have its fields in shared memory, and no header.
bool may_be_young(const Gen *g, const Record *record);
Address record_address(const Gen *g, LLVMValueRef ref, const Record *record);
LLVMValueRef class_of(const Gen *g, IrValue actor);

// own_fields.c

// How many of its actor's fields the function keeps in registers on the GPU.
uint32_t count_own_fields(const Plan *plan, const IrFunction *function);
void gen_fetch_fields(Gen *g, Arena *scratch);
// Whether the field is one of those.
bool find_own_field(const Gen *g, const IrPlace *place, bool is_written, Address *found);
void gen_write_back_fields(const Gen *g);

// lockstep.c

// Goes on in the first round of an active lane.
void gen_lockstep_begin(Gen *g, Arena *scratch, LLVMValueRef is_active);
// Where to branch, to get from the current block to this one. Any function may ask.
LLVMBasicBlockRef gen_edge(Gen *g, const IrBlock *to);
// Returns where to write the payload. `local` is the method for a private target, or 0. A word of
// the message that is one whole argument has that in `sources`.
Address gen_note_post(const Gen *g, uint32_t tag, uint32_t local, const IrValue *sources);
// Ends the lane's method, and goes on where it is to write the frame with this shape. Returns where
// to go from there.
LLVMBasicBlockRef gen_staging(const Gen *g, uint32_t shape);
LLVMValueRef gen_has_room_in_lockstep(const Gen *g);
// Ends a round, and goes on after the last.
void gen_lockstep_end(const Gen *g);

// arithmetic.c

LLVMValueRef gen_arithmetic(const Gen *g, const IrInst *inst);
// The operands may be vectors, if LLVM has one instruction for the operation.
LLVMValueRef gen_operation(const Gen *g, const IrInst *inst, LLVMValueRef a, LLVMValueRef b);
// Extends an integer or a bool by its signedness, or truncates it.
LLVMValueRef gen_resize(const Gen *g, IrValue value, LLVMTypeRef type);

// remainder.c

bool is_narrow_remainder(const Gen *g, const IrInst *inst);
LLVMValueRef gen_narrow_remainder(const Gen *g, const IrInst *inst, LLVMValueRef a);

// heap.c

typedef enum { RECORD_FRAME, RECORD_BOX, RECORD_OTHER } RecordKind; // A box is a message's.
// Faults if the heap is exhausted.
LLVMValueRef gen_new_record(Gen *g, const Record *record, LLVMValueRef site, RecordKind kind);
void gen_heap_inst(Gen *g, const IrInst *inst);

// load.c

void gen_load(const Gen *g, const IrInst *inst);

// unlocked.c

// A STORE, which is atomic if a PEEK may read its field.
void gen_store(const Gen *g, const IrInst *inst);
void gen_unlocked_inst(const Gen *g, const IrInst *inst);

// post.c

void gen_post_inst(Gen *g, const IrInst *inst);
// The two halves of a SEND that takes no shortcut.
void gen_count_message(Gen *g);
void gen_send(Gen *g, const IrInst *inst);
void store_args(const Gen *g, Address to, const Record *layout, const IrValue *args);

// direct.c

// What the function returns if it ends well, and what the worker is told of a message's status.
LLVMValueRef gen_returned_status(const Gen *g);
LLVMValueRef gen_suspended_status(const Gen *g, LLVMValueRef frame);
LLVMValueRef gen_message_status(const Gen *g, const IrFunction *function, LLVMValueRef status);
// With the send's receiver and arguments, which may be those very parameters.
void replace_params(const Gen *g, const Address *params, const IrInst *send);
// If the message may run at once, tries that, and goes on where it has not. Returns the block that
// a call ends in, or NULL.
LLVMBasicBlockRef gen_try_direct(const Gen *g, const IrInst *inst, uint32_t method,
                                 LLVMValueRef target, bool is_spawn);

// inline_join.c

// Compiles a SEND, if it has shortcuts here. Else returns false.
bool gen_inline_join(Gen *g, const IrInst *send);

// pipeline.c

void gen_parallel(Gen *g, const IrInst *inst);
// Resumes an element of the pipeline, and returns how it ended.
LLVMValueRef resume_element(const Gen *g, const Method *method, LLVMValueRef frame);

// dispatch.c

// A switch whose cases are all that can occur. The second goes on in the case that it adds.
LLVMValueRef gen_method_switch(const Gen *g, LLVMValueRef method);
void gen_method_case(const Gen *g, LLVMValueRef jump, uint32_t method);
// In a function whose second parameter is the message. `callee` takes the `count` arguments in
// `first`, and then the message's.
LLVMValueRef gen_run(const Gen *g, const Method *method, LLVMValueRef callee,
                     const LLVMValueRef *first, uint32_t count);
// Sets the parameters, all but `this`, from a message that is not boxed.
void gen_unpack_params(const Gen *g, const Method *method, Address message);

// call.c

LLVMTypeRef function_type(const Unit *unit, const IrFunction *function, bool resumes);
// Appends the parameters that pass the value, and returns their number.
uint32_t pass_value(const Gen *g, Address from, const IrType *type, LLVMValueRef *args);
// Room for the lane, the operands and a result.
LLVMValueRef *new_call_args(const Gen *g, uint32_t operands);
// The arguments of a send or a `new`, without a send's receiver. Those of a `new` may be NULL.
static inline const IrValue *message_operands(const IrInst *inst) {
  return inst->op == IR_SEND ? inst->args + 1 : inst->args;
}
uint32_t pass_operands(const Gen *g, const IrValue *operands, uint32_t count, LLVMValueRef *args);
void gen_call(Gen *g, const IrInst *inst);

// extern.c

void gen_address(const Gen *g, const IrInst *inst);
void gen_extern(const Gen *g, const IrInst *inst);

// suspend.c

// Ends the current block: saves the live locals, and returns the frame. `callee` may be NULL.
void gen_suspend(Gen *g, LLVMValueRef callee);
// In a function that resumes, starts the block that restores those locals. Else returns false.
bool gen_resume_point(const Gen *g);
void gen_poll(Gen *g, const IrInst *inst);
void gen_take_fuel(const Gen *g);
void gen_keep_fuel(const Gen *g);

// wavefront.c

// A faster way through the nest of loops that the current block jumps to, or NULL.
LLVMBasicBlockRef gen_wavefront(Gen *g, const IrBlock *to);

// unroll.c

void mark_to_unroll_by(const Gen *g, LLVMValueRef back_edge, uint32_t count);
// `terminators` has the last LLVM instruction of each IR block.
void mark_loops_to_unroll(const Gen *g, const LLVMValueRef *terminators);

// function.c

void gen_inst(Gen *g, const IrInst *inst);
// Each ends the current block. The details may be NULL.
void gen_exit(const Gen *g, LLVMValueRef status);
void gen_fault(Gen *g, uint32_t cause, LLVMValueRef site, const LLVMValueRef *details);
// Goes on where the condition holds.
void gen_fault_unless(Gen *g, LLVMValueRef condition, uint32_t cause, LLVMValueRef site);
