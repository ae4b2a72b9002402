// What a counterexample program uses to set up a state, run one step and check the outcome.
#ifndef VIGIL_HARNESS_H
#define VIGIL_HARNESS_H

#include <vigil/host.h>

typedef struct {
  const uint8_t *data;
  size_t length;
} byte_string;

#define BYTES(text) ((byte_string){(const uint8_t *)(text), sizeof(text) - 1})

// Before the step. Entries go in from the oldest.
void set(const char *name, vig_number value);
void create_tables(void);
void bound_values(const vig_emap *table, vig_number least, vig_number most, bool is_signed);
void put(const vig_emap *table, byte_string key, byte_string value, vig_time stamp);
void put_many(const vig_emap *table, const char *key_file, long first, long count,
              byte_string value, vig_time stamp);

// The step. `skew` is how far the bytes lie past an address that is a multiple of 64.
void step_nf_init(vig_time now);
void step_nf_process(vig_time now, byte_string frame, size_t skew, uint16_t port);
void step_nf_tick(vig_time now);
void step_nf_control(vig_time now, byte_string message, size_t skew);

// After it: what the prover says that the NF does. Entries are checked from the oldest.
void predict_result(int result);
void predict_frame(byte_string frame);
void predict_sent(uint32_t frames, uint32_t records);
void predict_emitted(uint32_t place, uint16_t port, byte_string frame);
void predict_logged(uint32_t place, byte_string record);
void predict_absent(const vig_emap *table, byte_string key);
void predict_value(const vig_emap *table, byte_string key, byte_string value);
void predict_stamp(const vig_emap *table, byte_string key, vig_time stamp, bool expired);

// The exit code: 1 if there were predictions and all came true, else 0.
int conclude(void);

// For preconditions.c.
extern vig_time step_time;
extern bool in_step;
void fault(const char *what);

#endif
