#include "cli/parallel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    uint32_t index;
    size_t output_size, result_size;
} Header;

typedef struct {
    Header header;
    char *bytes; // the output and then the result; NULL until they have come
} Answer;

static _Noreturn void serve(const Tasks *tasks, _Atomic uint32_t *next, int channel) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    cli_progress_hide();
    tasks->begin(tasks->context);
    bool sound = true;
    for (uint32_t index; sound && (index = (*next)++) < tasks->count;) {
        Header header = {index};
        char *output = NULL;
        stdout = open_memstream(&output, &header.output_size);
        json_t *result = stdout ? tasks->run(tasks->context, index) : NULL;
        char *text = result && fclose(stdout) == 0 ? json_dumps(result, JSON_COMPACT) : NULL;
        header.result_size = text ? strlen(text) : 0;
        sound = text && file_write_all(channel, &header, sizeof header) &&
                file_write_all(channel, output, header.output_size) &&
                file_write_all(channel, text, header.result_size);
        json_decref(result);
        free(text);
        free(output);
    }
    tasks->end(tasks->context);
    _exit(0);
}

// False once that process has nothing more to say.
static bool receive(int channel, Answer *answers) {
    Header header;
    if (!file_read_all(channel, &header, sizeof header))
        return false;
    char *bytes = malloc(header.output_size + header.result_size);
    bool whole = bytes && file_read_all(channel, bytes, header.output_size + header.result_size);
    if (whole)
        answers[header.index] = (Answer){header, bytes};
    else
        free(bytes);
    return whole;
}

static void take(const Tasks *tasks, const Answer *answer) {
    size_t output_size = answer->header.output_size;
    if (output_size) {
        cli_progress_end();
        fwrite(answer->bytes, 1, output_size, stdout);
        fflush(stdout);
    }
    json_t *result = json_loadb(answer->bytes + output_size, answer->header.result_size, 0, NULL);
    tasks->take(tasks->context, answer->header.index, result);
    json_decref(result);
    free(answer->bytes);
}

static uint32_t run_here(const Tasks *tasks) {
    uint32_t taken = 0;
    tasks->begin(tasks->context);
    for (json_t *result; taken < tasks->count && (result = tasks->run(tasks->context, taken)); json_decref(result)) {
        fflush(stdout);
        tasks->take(tasks->context, taken++, result);
    }
    tasks->end(tasks->context);
    return taken;
}

static uint32_t collect(const Tasks *tasks, Arena *arena, const pid_t *children, struct pollfd *channels,
                        uint32_t jobs) {
    enum { WATCH_MILLISECONDS = 100 };
    Answer *answers = arena_array(arena, Answer, tasks->count);
    uint32_t taken = 0;
    bool passed_on = false;
    for (uint32_t running = jobs; running;) {
        // The signal may have been sent to this process alone.
        for (uint32_t i = 0; *cli_interrupted() && !passed_on && i < jobs; i++)
            kill(children[i], SIGUSR1);
        passed_on = *cli_interrupted();
        int ready = poll(channels, jobs, WATCH_MILLISECONDS);
        for (uint32_t i = 0; ready > 0 && i < jobs; i++) {
            if (!channels[i].revents || receive(channels[i].fd, answers))
                continue;
            close(channels[i].fd);
            channels[i].fd = -1;
            running--;
        }
        for (; taken < tasks->count && answers[taken].bytes; taken++)
            take(tasks, &answers[taken]);
    }
    for (uint32_t i = taken; i < tasks->count; i++)
        free(answers[i].bytes);
    return taken;
}

uint32_t parallel_run(const Tasks *tasks, uint32_t jobs) {
    jobs = jobs < tasks->count ? jobs : tasks->count;
    if (jobs <= 1)
        return run_here(tasks);
    Arena arena = {0};
    pid_t *children = arena_array(&arena, pid_t, jobs);
    struct pollfd *channels = arena_array(&arena, struct pollfd, jobs);
    _Atomic uint32_t *next = mmap(NULL, sizeof *next, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    fflush(stdout);
    for (uint32_t i = 0; i < jobs; i++) {
        int ends[2];
        if (next == MAP_FAILED || pipe2(ends, O_CLOEXEC) != 0 || (children[i] = fork()) < 0)
            cli_fail("cannot start %u jobs: %s", jobs, strerror(errno));
        if (children[i] == 0)
            serve(tasks, next, ends[1]);
        close(ends[1]);
        channels[i] = (struct pollfd){ends[0], POLLIN};
    }
    uint32_t taken = collect(tasks, &arena, children, channels, jobs);
    for (uint32_t i = 0; i < jobs; i++)
        while (waitpid(children[i], NULL, 0) < 0 && errno == EINTR)
            continue;
    munmap((void *)next, sizeof *next);
    arena_free(&arena);
    if (taken < tasks->count && !*cli_interrupted())
        cli_fail("a job died, so the run is incomplete: %u of %u are done", taken, tasks->count);
    return taken;
}
