// What the passes share: their context, helpers that edit the IR, and the passes themselves.
#pragma once
#include "frontend/ir/build.h"
#include "frontend/ir/cfg.h"
#include "frontend/ir/defs.h"
#include "frontend/ir/query.h"
#include "frontend/passes/passes.h"

typedef struct {
  IrModule *module;
  const PassOptions *options;
  Arena *arena;  // Dropped after each pass.
  Arena scratch; // See pass_scratch().
  const ArenaBlock *scratch_start;
} Pass;

// Memory for work on one function. Each call may free what was taken after the last.
Arena *pass_scratch(Pass *pass);
// `site` is an index in IrModule.sites.
__attribute__((format(printf, 4, 5))) void pass_remark(Pass *pass, uint32_t site, const char *name,
                                                       const char *format, ...);
// The instruction's site if it is a constant, else its function's.
uint32_t pass_site(const IrFunction *function, const IrInst *inst);

// ---- edit.c ----

// A copy that shares no memory with the original.
IrInst edit_clone(IrModule *module, const IrInst *inst);
// Empties the block and returns what it held, for the caller to put back with changes.
IrBlock edit_take(IrBlock *block);
// Each appends to the block.
IrInst *edit_push(IrModule *module, IrBlock *block, IrInst inst);
void edit_copy(IrModule *module, IrBlock *block, IrValue dst, IrValue value);
void edit_jump(IrModule *module, IrBlock *block, IrBlock *target);
void edit_branch(IrModule *module, IrBlock *block, IrValue test, IrBlock *yes, IrBlock *no);
// Each replaces the instruction. The copy keeps its dst; the jump needs a target to reuse.
void edit_make_copy(IrModule *module, IrInst *inst, IrValue value);
void edit_make_jump(IrInst *inst, IrBlock *target);
// Points a LOAD, STORE or ADDRESS at `local` instead of at its field.
void edit_field_to_local(IrModule *module, IrInst *inst, IrValue local);
// A block whose instructions are marked must be swept before anything else looks at it.
void edit_mark_removed(IrInst *inst);
void edit_sweep(IrBlock *block);
// Appends a copy of the callee's body to `block`, and returns the empty block where it ends. Its
// parameters are `self`, unless that is none, and then the args of `call`; a CALL's dst gets its
// result.
IrBlock *edit_splice(IrModule *module, IrFunction *caller, IrBlock *block, const IrInst *call,
                     IrValue self);

// ---- Needed at every level ----

// Leaves only reachable blocks, in reverse postorder, with no needless jumps.
void clean_function(Pass *pass, IrFunction *function);
// Only puts the reachable blocks in reverse postorder.
void sort_blocks(Pass *pass, IrFunction *function);
// Sets on_host, on_device, is_allocated and is_phased, and removes what cannot run.
void find_reachable(Pass *pass);
void find_effects(Pass *pass);
void place_polls(Pass *pass);

// ---- Optimisations ----

// Each returns whether it changed something.
bool propagate_values(Pass *pass, IrFunction *function);
bool remove_dead_code(Pass *pass, IrFunction *function);
bool remove_needless_stores(Pass *pass, IrFunction *function);
// Repeats those three, and leaves the function clean.
void simplify_function(Pass *pass, IrFunction *function);

void inline_calls(Pass *pass);
void narrow_classes(Pass *pass);
void unbox_locals(Pass *pass);
void unbox_fields(Pass *pass);
void remove_unread_fields(Pass *pass);
void elide_actors(Pass *pass);
void inline_constructors(Pass *pass);
void defer_actors(Pass *pass);
void accumulate_in_senders(Pass *pass);
void guard_sends(Pass *pass);
void mark_fresh_sends(Pass *pass);
void mark_first_sends(Pass *pass);
void mark_direct_calls(Pass *pass);
void find_local_messages(Pass *pass);
void promote_fields(Pass *pass);
void strip_mine_loops(Pass *pass);

// ---- constructors.c ----

// By local: only NEW_IDLE writes it, so the stores through it are an inlined constructor's.
const bool *find_idle_actors(Arena *arena, const IrFunction *function);

// ---- inline.c ----

uint64_t aggregate_bytes(const IrFunction *function);
// Whether a caller may take in so many bytes of an inlined function's aggregates.
bool frame_has_room(uint64_t bytes, bool is_recursive, bool is_sole_copy);

// ---- elide.c ----

uint64_t field_bytes(const IrClass *class);
// Gives the constructor a local for each field, zeroed by an instruction at its start, to use
// instead. Returns the index of the first.
uint32_t move_fields_to_locals(IrModule *module, const IrClass *class);
// Takes the dst from each NEW of a class that is not allocated.
void drop_unallocated_results(IrModule *module);

// ---- sends.c ----

// A LOAD of a whole integer field of `this`, of 4 or 8 bytes. `inst` may be NULL.
bool loads_own_field(const IrInst *inst);
// It only reads and writes locals, and is cheap.
bool computes_from_locals(const IrInst *inst);
bool only_returns(const IrBlock *block);

// A block's branch on the order of such a field and another value.
typedef struct {
  IrInst *load; // NULL if the block ends otherwise.
  IrValue other;
  const IrBlock *if_less, *if_greater; // By `other`. If they are equal, it goes to either.
} FieldTest;

FieldTest field_test(const IrDef *defs, const IrBlock *block);

// A substitute takes a message's parameters, and returns whether the message is needless. A new one
// is in no module, and has the message's locals and an empty block.
IrFunction *substitute_new(IrModule *module, const IrFunction *message);
// In code that runs only on the device, puts its substitute, if it has one, before each ordinary
// send of a message. They are by function.
void replace_sends(Pass *pass, const IrFunction *const *substitutes);

// ---- unbox.c ----

bool is_box_type(const IrType *type);
bool makes_box(const IrInst *inst);
// Whether this operand of the instruction only serves to read or write a box's struct.
bool looks_into_box(const IrInst *inst, const IrValue *operand);
