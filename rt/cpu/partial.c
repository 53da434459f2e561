// Hands in what a worker has accumulated for other actors, before it goes idle.
#include "rt/cpu/team.h"

#include <string.h>

static void send_withheld(ActWorker *worker) {
  const ActProgram *program = worker->team->program;
  ActWithheld *table = &worker->withheld;
  for (uint32_t i = 0; i < program->layout.accumulator_count; i++) {
    const ActAccumulator *field = &program->accumulators[i];
    for (uint32_t slot = 0; slot < ACT_WITHHELD_SLOTS; slot++) {
      if (!table->sums[i][slot])
        continue;
      ActRef target = table->targets[acti_group(field->traits)][slot];
      uint64_t value = acti_withheld_value(field->traits, table->sums[i][slot]);
      _Alignas(16) uint32_t message[ACT_MAX_MESSAGE_WORDS] = {
          field->merge, target, target, (uint32_t)value, (uint32_t)(value >> 32)};
      acti_worker_post(worker, message);
    }
  }
  memset(table, 0, sizeof *table);
}

void acti_worker_flush_partials(ActWorker *worker) {
  ActLane *lane = &worker->lane;
  const ActProgram *program = worker->team->program;
  for (uint32_t i = 0; i < program->layout.accumulator_count; i++) {
    const ActAccumulator *field = &program->accumulators[i];
    ActRef target = field->fixed ? field->fixed : lane->partial_targets[i];
    if (target)
      acti_worker_hand_in(worker, i, target, field->offset, field->traits);
    lane->partial_targets[i] = ACT_NULL;
    lane->partials[i] = 0;
  }
  if (worker->withheld.is_used)
    send_withheld(worker);
}
