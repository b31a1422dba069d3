// The two processes take turns. Each fills in the memory that they share, sends a byte, and waits for one.
#include "fuzzers/engines/libfuzzer/executor.h"

#include "fuzzers/engines/death.h"
#include "fuzzers/engines/libfuzzer/batch.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct Exchange {
    bool mutates;
    Showing showing; // if it does not
    uint64_t seed;
    size_t max_size;
    bool has_counters; // the answer; then `input` is what reached them
    size_t size;
    char input[INPUT_LIMIT];
    uint8_t features[FEATURE_COUNT];
    uint8_t edges[];
};

// False if the other process has ended.
static bool await_turn(int socket) {
    char byte;
    ssize_t got;
    while ((got = read(socket, &byte, 1)) < 0 && errno == EINTR)
        continue;
    return got == 1;
}

static bool pass_turn(int socket) {
    return send(socket, "", 1, MSG_NOSIGNAL) == 1 && await_turn(socket);
}

static void put_input(Exchange *exchange, Bytes input) {
    exchange->size = input.size < INPUT_LIMIT ? input.size : INPUT_LIMIT;
    if (exchange->size)
        memcpy(exchange->input, input.data, exchange->size);
}

static void move_counters(uint8_t *to, uint8_t *from, size_t count) {
    if (!count)
        return;
    memcpy(to, from, count);
    memset(from, 0, count);
}

static bool answer(const Executor *executor, Batch *batch) {
    Exchange *exchange = executor->exchange;
    if (!exchange->mutates) {
        Execution execution = harness_run(executor->harness, (const uint8_t *)exchange->input, exchange->size,
                                          executor->coverage, exchange->showing);
        return execution.is_new || exchange->showing == SHOW_ALL;
    }
    batch->random.state += exchange->seed;
    batch_offer(batch, (Bytes){exchange->input, exchange->size});
    put_input(exchange, batch_run(batch, exchange->max_size));
    return exchange->size;
}

static _Noreturn void serve(const Executor *executor, int socket) {
    Harness *harness = executor->harness;
    const Coverage *coverage = executor->coverage;
    Exchange *exchange = executor->exchange;
    death_watch(harness->recorder.worker);
    recorder_take_over(&harness->recorder, &harness->scratch);
    Batch *batch = arena_new(&harness->lasting, Batch);
    *batch = (Batch){harness, executor->mutator, coverage};
    for (bool is_asked = await_turn(socket); is_asked; is_asked = pass_turn(socket)) {
        if (!answer(executor, batch))
            continue;
        move_counters(exchange->features, coverage->features, FEATURE_COUNT);
        move_counters(exchange->edges, coverage->edges, coverage->edge_count);
        exchange->has_counters = true;
    }
    _exit(0);
}

static _Noreturn void give_up(const char *step) {
    Error error;
    error_set(&error, "cannot %s: %s", step, strerror(errno));
    death_by_error(&error);
}

static void start(Executor *executor) {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0 || (executor->child = fork()) < 0)
        give_up("start the executor");
    if (!executor->child) {
        close(sockets[0]);
        serve(executor, sockets[1]);
    }
    close(sockets[1]);
    executor->socket = sockets[0];
}

static Exchange *open_exchange(Executor *executor) {
    if (executor->exchange)
        return executor->exchange;
    executor->exchange = mmap(NULL, sizeof(Exchange) + executor->coverage->edge_count, PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (executor->exchange == MAP_FAILED)
        give_up("share memory with the executor");
    return executor->exchange;
}

// If the child dies, the next one accounts for its death.
static void ask(Executor *executor, Bytes input) {
    if (!executor->child)
        start(executor);
    put_input(executor->exchange, input);
    executor->exchange->has_counters = false;
    if (pass_turn(executor->socket))
        return;
    close(executor->socket);
    while (waitpid(executor->child, NULL, 0) < 0 && errno == EINTR)
        continue;
    executor->child = 0;
    executor->exchange->has_counters = false;
    if (executor->harness->recorder.worker->phase == PHASE_ENGINE)
        death_by_error(&(Error){"the executor died between two inputs"});
}

Bytes executor_mutate(Executor *executor, Bytes parent, size_t max_size, uint64_t seed) {
    Exchange *exchange = open_exchange(executor);
    exchange->mutates = true;
    exchange->seed = seed;
    exchange->max_size = max_size;
    ask(executor, parent);
    return (Bytes){exchange->input, exchange->has_counters ? exchange->size : 0};
}

void executor_run(Executor *executor, Bytes input, Showing showing) {
    Exchange *exchange = open_exchange(executor);
    exchange->mutates = false;
    exchange->showing = showing;
    ask(executor, input);
}

void executor_show(const Executor *executor) {
    const Coverage *coverage = executor->coverage;
    if (!executor->exchange->has_counters)
        return;
    memcpy(coverage->features, executor->exchange->features, FEATURE_COUNT);
    if (coverage->edge_count)
        memcpy(coverage->edges, executor->exchange->edges, coverage->edge_count);
}
