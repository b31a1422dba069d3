// The oldest form of SPIRV-Cross's C API, with no translator behind it. It fails in the way that $MOCK_FAULT names,
// but only at MSL 3.1, so that a test can see a worker recover.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OPTION_VERSION = 0x8000011, FAILING_VERSION = 30100, MEGABYTE = 1 << 20, LEAK = 64 << 20 };

static unsigned version;

static int is_fault(const char *name) {
    const char *fault = getenv("MOCK_FAULT");
    return fault && strcmp(fault, name) == 0;
}

static void store(volatile char *place) {
    *place = 1;
}

static void store_elsewhere(volatile char *place) {
    *place = 2;
}

static int descend(volatile int depth);

static int descend_further(volatile int depth) {
    return descend(depth + 1) + 1;
}

static int descend(volatile int depth) {
    return depth < 0 ? 0 : descend_further(depth + 1) + 1;
}

static void misbehave(void) {
    if (is_fault("null"))
        store(NULL);
    if (is_fault("other-null"))
        store_elsewhere(NULL);
    if (is_fault("overrun")) {
        char *block = malloc(4);
        store(block + 4);
        free(block);
    }
    if (is_fault("abort")) {
        fputs("mock: assertion failed \033[31m\n", stderr);
        abort();
    }
    assert(!is_fault("assert"));
    if (is_fault("recursion"))
        descend(0);
    if (is_fault("exit"))
        _exit(0);
    while (is_fault("spin"))
        continue;
    while (is_fault("sleep"))
        pause();
    if (is_fault("leak")) {
        static void *volatile lost;
        lost = memset(malloc(LEAK), 1, LEAK);
        (void)lost;
    }
    while (is_fault("memory"))
        memset(malloc(MEGABYTE), 1, MEGABYTE);
}

void spvc_get_version(unsigned *major, unsigned *minor, unsigned *patch) {
    *major = *minor = *patch = 0;
}

const char *spvc_context_get_last_error_string(void) {
    return is_fault("internal") ? "Bad cast" : "Feature 7 is not supported.";
}

int spvc_compiler_options_set_uint(void *options, int option, unsigned value) {
    (void)options;
    if (option != OPTION_VERSION)
        return -1;
    version = value;
    return 0;
}

int spvc_compiler_compile(void *compiler, const char **source) {
    (void)compiler;
    puts("chatter on standard output");
    *source = "// mock\n";
    if (version != FAILING_VERSION)
        return 0;
    misbehave();
    return is_fault("internal") || is_fault("refusal");
}

#define SUCCEEDS(name)      \
    int spvc_##name(void) { \
        return 0;           \
    }
SUCCEEDS(context_create)
SUCCEEDS(context_destroy)
SUCCEEDS(context_parse_spirv)
SUCCEEDS(context_create_compiler)
SUCCEEDS(compiler_create_compiler_options)
SUCCEEDS(compiler_install_compiler_options)
SUCCEEDS(compiler_set_entry_point)
SUCCEEDS(compiler_get_active_interface_variables)
SUCCEEDS(compiler_set_enabled_interface_variables)
