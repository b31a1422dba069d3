#include "fuzzers/engines/libfuzzer/rescue.h"

#include "fuzzers/engines/death.h"

#include <setjmp.h>

enum { NULL_PAGE_SIZE = 4096 };

static struct {
    struct sigaction fatal;
    sigjmp_buf jump;
    volatile bool armed;
    volatile uint64_t cause;
    uint32_t count;
} rescue;

// Any other address may be a sign that memory is corrupt.
static void on_fault(int number, siginfo_t *fault, void *context) {
    (void)context;
    if (rescue.armed && fault->si_code == SEGV_MAPERR && (uintptr_t)fault->si_addr < NULL_PAGE_SIZE) {
        rescue.armed = false;
        rescue.cause = death_cause(number);
        siglongjmp(rescue.jump, 1);
    }
    sigaction(number, &rescue.fatal, NULL);
    if (fault->si_code <= 0) // it was sent, so it will not come again by itself
        raise(number);
}

void rescue_watch(void) {
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    sigaction(SIGSEGV, &action, &rescue.fatal);
}

uint64_t rescue_call(void (*action)(void *), void *context) {
    if (sigsetjmp(rescue.jump, false)) {
        rescue.count++;
        return rescue.cause;
    }
    rescue.armed = true;
    action(context);
    rescue.armed = false;
    return 0;
}

uint32_t rescue_count(void) {
    return rescue.count;
}
