// Lives through the commonest crash of a translator, a null pointer, which saves the fork that a death costs.
// What the translator had allocated is lost, so a process should give way to its standby after some dozens.
#pragma once

#include <stdint.h>

// To be called after death_watch(), which keeps all other faults.
void rescue_watch(void);
// Returns 0 if the action ended, and else what death_cause() says.
uint64_t rescue_call(void (*action)(void *), void *context);
// How many calls did not end.
uint32_t rescue_count(void);
