// What a counterexample program uses to set up a state, run one step and check the outcome.
#ifndef VIGIL_HARNESS_H
#define VIGIL_HARNESS_H

#include <vigil/host.h>

typedef struct {
  const uint8_t *data;
  size_t length;
} byte_string;

#define BYTES(text) ((byte_string){(const uint8_t *)(text), sizeof(text) - 1})

// Before the step.
void set(const char *name, vig_number value);
void create_tables(void);
void will_draw(uint64_t number); // what the next call of vig_random gives
void will_filter(bool matched);  // and of vector_filter
void will_find(uint32_t place);
void will_search(uint32_t position);

// The step. `skew` is how far the bytes lie past an address that is a multiple of 64.
void step_nf_init(vig_time now);
void step_nf_process(vig_time now, byte_string frame, size_t skew, uint16_t port);
void step_nf_prefetch(vig_time now, byte_string frame, size_t skew, uint16_t port);
void step_nf_tick(vig_time now);
void step_nf_control(vig_time now, byte_string message, size_t skew);

// After it: what the prover says that the NF does.
void predict_result(int result);
void predict_frame(byte_string frame);
void predict_sent(uint32_t frames, uint32_t records);
void predict_emitted(uint32_t place, uint16_t port, byte_string frame);
void predict_logged(uint32_t place, byte_string record);

// The exit code: 1 if there were predictions and all came true, else 0.
int conclude(void);

// For the harness's other files.
extern vig_time step_time;
extern vig_packet packet; // what the fields of *pkt should be
extern bool in_step, in_nf_process;
void fault(const char *what);
void need(bool holds, const char *what);
void predict(bool came_true, const char *what);
bool same(const uint8_t *data, size_t length, byte_string bytes);

// The linker's --wrap sends the calls of each function that a line names so to its __wrap_ twin.
#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name

#endif
