// What generated code calls. The short functions are in gpu.bc and cpu.bc, so that they are inlined
// and their constant arguments folded.
#pragma once
#include "rt/heap/sync.h"

// ---- Device methods ----

ACT_GLOBAL uint32_t *act_lane_heap(ActLane *lane);
// Uninitialised cells, from the reserve if need be. ACT_NULL means that the heap is exhausted.
ActRef act_lane_new(ActLane *lane, uint32_t cells);
// On the GPU: one of the cells that were set aside for the step.
ActRef act_lane_new_cell(ActLane *lane);
// On the CPU: the same for a box, which is handed back when its method has returned.
ActRef act_lane_new_box(ActLane *lane, uint32_t cells);
void act_lane_free_box(ActLane *lane, ActRef box, uint32_t cells, uint32_t status);
// A buffer with its header. On ACT_NULL the caller suspends, and asks again when it is resumed.
ActRef act_lane_new_buffer(ActLane *lane, uint32_t shape, uint32_t count, uint32_t element_bytes,
                           bool is_zeroed, uint32_t site);
// On the CPU: the same for one element, in cells that are handed back and reused like a box's.
ActRef act_lane_new_recycled(ActLane *lane, uint32_t shape, uint32_t count, uint32_t element_bytes,
                             bool is_zeroed, uint32_t site);
void act_lane_recycle(ActLane *lane, ActRef buffer, uint32_t element_bytes);
// On the GPU: copies the 16 bytes at a multiple of 16, in one load that no optimiser moves.
void act_lane_fetch(uint32_t *to, const ACT_GLOBAL uint32_t *from);
// As memmove, for addresses and a length that are multiples of `align`.
void act_lane_move(ActLane *lane, ACT_GLOBAL char *to, const ACT_GLOBAL char *from, uint64_t bytes,
                   uint32_t align);
int64_t act_lane_atomic_load(ActLane *lane, ActRef buffer);
void act_lane_atomic_offer(ActLane *lane, ActRef buffer, int64_t value, bool is_max);

int32_t act_lane_rank(ActLane *lane);
int32_t act_lane_ranks(ActLane *lane);
uint32_t act_lane_identity(ActLane *lane, ActRef actor);

// The word offset of the lock that a message with this tag runs under.
uint32_t act_lane_lock(ActLane *lane, uint32_t tag);
// The short way to post a message. Takes the target's lock if it is idle and nothing that this
// method posted earlier is still on its way.
bool act_lane_acquire(ActLane *lane, uint32_t tag, ActRef target);
// Whether a local message may go to this actor. Only on the GPU.
bool act_lane_owns(ActLane *lane, ActRef target);
// On the CPU: where to write the payload of a message that is ready to run.
uint32_t *act_lane_enter(ActLane *lane, uint32_t tag);
// On the GPU: a slot for it, or a negative number if its ring is full; and word `index` for that.
int32_t act_lane_push(uint32_t tag, uint32_t ring);
void act_lane_put(uint32_t ring, int32_t slot, uint32_t index, uint32_t word);
// The long way: where to write any payload, after which act_lane_posted() is called. On the GPU its
// words lie 32 apart.
uint32_t *act_lane_outbox(ActLane *lane, uint32_t tag);
void act_lane_posted(ActLane *lane);
// On the CPU, before that: the message is for an actor of this many bytes.
void act_lane_expect(ActLane *lane, ActRef target, uint32_t bytes);
// On the GPU: both of those, for a payload of up to so many words.
void act_lane_post_4(uint32_t tag, uint32_t a, uint32_t b, uint32_t c, uint32_t d);
void act_lane_post_8(uint32_t tag, uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e,
                     uint32_t f, uint32_t g, uint32_t h);
bool act_lane_has_room(ActLane *lane, uint32_t messages);
void act_lane_count(ActLane *lane, uint64_t messages);

// On the CPU: whether a message may run as a call. If so, its target is now locked. A spawn is a
// constructor or a first send. The mark is taken before the call, and handed in after it, with the
// actor that is left locked, if any.
bool act_lane_may_call(ActLane *lane, uint32_t tag, ActRef target, bool is_spawn);
ActRef act_lane_mark(ActLane *lane);
void act_lane_called(ActLane *lane, uint32_t tag, ActRef target, uint32_t status, ActRef mark,
                     bool may_allocate);
// On the CPU: whether a message may run with no lock, if it only uses its target's fields. If it
// then does, the second is called.
bool act_lane_may_inline(ActLane *lane, uint32_t tag, ActRef target);
void act_lane_inlined(ActLane *lane, bool keeps_refs);
// Whether the running message may go on with one to `to`. If so, it has unlocked `from` and locked
// `to`.
bool act_lane_hand_over(ActLane *lane, uint32_t from_tag, ActRef from, uint32_t tag, ActRef to,
                        bool is_call);
// A method that may do so returns the actor that is left locked, ACT_NULL or ACT_FAULTED, which the
// dispatcher hands in. If it is suspended it first leaves its frame, which becomes its plain
// status.
void act_lane_handed_over(ActLane *lane, uint32_t returned);
void act_lane_leave_frame(ActLane *lane, ActRef frame);
uint32_t act_lane_plain_status(ActLane *lane, uint32_t returned, bool may_suspend);
// On the CPU: the objects made so far outlive the running message.
void act_lane_keep_objects(ActLane *lane);

// Whether an accumulating method may run in its sender. An `accumulator` of ACT_MAX_ACCUMULATORS is
// none: the value then takes effect at once.
bool act_lane_is_open(ActLane *lane, uint32_t tag, ActRef target, uint32_t accumulator);
// Whether it may although the actor is not open, if each accumulated field of its class has one.
bool act_lane_withholds(ActLane *lane, ActRef target, uint32_t group);
// Whether all actors are, of the classes whose constructors are inlined. Any send that could make
// that false is preceded by act_lane_watch(), which on the Host too is for this phase or the next.
bool act_lane_are_all_open(ActLane *lane);
void act_lane_watch(ActLane *lane, bool is_later);
void act_lane_accumulate(ActLane *lane, ActRef target, uint32_t offset, uint32_t traits,
                         int64_t value, uint32_t accumulator, bool is_fixed);

// A function that makes actors or boxes suspends at its next poll once this is false.
bool act_lane_may_allocate(ActLane *lane);
// Each poll burns one unit of fuel. A function keeps the amount in a register between its calls.
int32_t act_lane_fuel(ActLane *lane);
void act_lane_keep_fuel(ActLane *lane, int32_t fuel);
// More fuel, or 0 if the method must suspend.
int32_t act_lane_refuel(ActLane *lane);
bool act_lane_is_too_deep(ActLane *lane);
// The caller then returns ACT_FAULTED.
void act_lane_fault(ActLane *lane, uint32_t cause, uint32_t site, uint64_t first, uint64_t second);

// ---- Pipelines ----

// Generated, for each pipeline. It returns how it ended, and leaves a result only if it returned.
typedef uint32_t ActElement(ActLane *lane, const void *captures, int64_t index, int64_t *result);
ActRef act_lane_captures(ActLane *lane);
// A worker's share of the pipeline. On the GPU it is the whole kernel.
void act_lane_pipeline(ActLane *lane, ActElement *element, const void *captures, uint32_t tag,
                       uint32_t traits, uint32_t needs);
// An element that was suspended has now returned.
void act_lane_element_done(ActLane *lane, uint32_t traits, int64_t result);

// ---- The GPU's dispatcher ----

// Generated. It runs a whole message, and returns how that ended.
typedef uint32_t ActRunner(ActLane *lane, const uint32_t *message);
// The whole warp runs up to 32 messages of one method.
void act_warp_step(uint32_t method, ActRunner *run);

typedef struct ActSprint ActSprint;
// Generated. All lanes call it, and it runs in lockstep the messages of those that are active.
typedef uint32_t ActLockstep(ActSprint *sprint, const uint32_t *message, bool is_active);
// The step of a constant method. False if it ends the sprint.
bool act_sprint_step(ActSprint *sprint, uint32_t method, ActLockstep *run);

// In lockstep, these replace their namesakes above.
ActRef act_sprint_new_cell(ActSprint *sprint);
uint32_t *act_sprint_outbox(ActSprint *sprint, uint32_t tag);
bool act_sprint_has_room(ActSprint *sprint, uint32_t messages);
void act_sprint_count(ActSprint *sprint, uint32_t messages);
// For the join of accumulator 0.
void act_sprint_count_waiting(ActSprint *sprint, int32_t change);
ACT_SHARED uint32_t *act_sprint_globals(void);
void act_sprint_fetch(uint32_t *to, const uint32_t *from); // From any memory.
// The second gives the address that a young actor would have, though only its fields are there.
bool act_sprint_is_young(ActRef actor);
ACT_SHARED char *act_sprint_young_actor(ActRef actor);
// Whether the actor is young, and no lane has asked this of it before. If each sender asks, the
// first has the actor's fields to itself.
bool act_sprint_is_first_to(ActRef actor);
// Where the lane writes a frame of up to ACT_MAX_STAGED_BYTES, before it returns ACT_STAGED.
ACT_GLOBAL uint32_t *act_sprint_frame(void);
// All lanes call this first in a method that may be local. Until then several may have messages for
// one actor, and an idle one has the receiver ACT_NULL. Returns whether the lane is active.
bool act_sprint_claim(ActSprint *sprint);
// All lanes call these after each round.
void act_sprint_gather(void);
// `local` is the method to use for a private target, or 0.
// If `posts` is not 0, room is made in the ring for that many from each lane.
void act_sprint_post(ActSprint *sprint, bool is_active, uint32_t tag, uint32_t local,
                     uint32_t posts, uint32_t *payload_words);
// Gives another message to each lane whose status is ACT_RETURNED, if the sprint allows. One that
// has not ended has a negative status.
bool act_sprint_take_more(ActSprint *sprint, uint32_t method, int32_t status, uint32_t *message);
bool act_sprint_any(ActSprint *sprint, bool vote);
bool act_sprint_goes_on(ActSprint *sprint, bool has_more);

typedef struct ActDrain ActDrain;
// All lanes call the function that drains, but only one has messages.
void act_drain_begin(ActDrain *drain);
// Writes the arguments of the actor's next message. False if there is none.
bool act_drain_next(ActDrain *drain, bool may_post, uint32_t *message);

// Generated.
uint32_t act_program_drain(ActDrain *drain, uint32_t method, ActRef target);
void act_program_step(uint32_t method);
bool act_program_sprint_step(ActSprint *sprint, uint32_t method);
extern const ACT_CONSTANT uint32_t act_sprinters[ACT_MAX_SPRINTERS]; // Methods, and then zeros.
extern const ActLayout act_layout;
extern const ACT_CONSTANT ActQueue act_queues[];
extern const ACT_CONSTANT ActAccumulator act_accumulators[];

// ---- Host code ----

// These replace their namesakes above. Each post goes the long way, and there is always room.
ActRef act_host_new(ActLane *lane, uint32_t cells);
ActRef act_host_new_buffer(ActLane *lane, uint32_t shape, uint32_t count, uint32_t element_bytes,
                           bool is_zeroed, uint32_t site);
int64_t act_host_atomic_load(ActLane *lane, ActRef buffer);
void act_host_atomic_offer(ActLane *lane, ActRef buffer, int64_t value, bool is_max);
uint32_t act_host_identity(ActLane *lane, ActRef actor);
void act_host_posted(ActLane *lane);
int32_t act_host_refuel(ActLane *lane);

// For a buffer that pipelines fill.
ActRef act_host_new_device_buffer(ActLane *lane, uint32_t shape, uint32_t count,
                                  uint32_t element_bytes, bool is_zeroed, uint32_t site);
// The caller then suspends, and is resumed when the pipeline has ended.
void act_host_start_pipeline(ActLane *lane, uint32_t method, int64_t count, ActRef captures);
int64_t act_host_pipeline_result(ActLane *lane);

// For frames and unshared buffers, which the device never sees.
ActRef act_host_new_private(ActLane *lane, uint32_t cells);
ActRef act_host_new_private_buffer(ActLane *lane, uint32_t shape, uint32_t count,
                                   uint32_t element_bytes, bool is_zeroed, uint32_t site);
// Come before reading an object that is not private, and before writing one.
void act_host_will_read(ActLane *lane, ActRef object);
void act_host_will_read_part(ActLane *lane, ActRef object, void *at, uint32_t bytes);
void act_host_will_write(ActLane *lane, ActRef object);
// A call of a C function. Each pointer that it gets is lent first. It is left out if the second
// returns false, and its result is what the third returns.
void act_host_lend(ActLane *lane, void *local, uint32_t bytes);
void act_host_lend_buffer(ActLane *lane, ActRef buffer, uint32_t element_bytes, bool is_shared);
bool act_host_will_call(ActLane *lane, const char *name, ActExtern kind);
uint64_t act_host_called(ActLane *lane, const char *name, ActExtern kind, uint64_t result);
void act_host_print(ActLane *lane, uint32_t method, const void *args);
__attribute__((noreturn)) void act_native_exit(int32_t status);
