// Both ends are the same build on the same machine, so plain data travels as it lies in memory.
#include "worker/wire.h"

#include "base/file.h"
#include "target/group_witness.h"

#include <errno.h>
#include <sys/socket.h>

enum { MESSAGE_LIMIT = 256 << 20 };

Wire wire_writer(Arena *arena) {
    Wire wire = {{arena}};
    text_append_span(&wire.bytes, (const char *)&(uint32_t){0}, sizeof(uint32_t));
    return wire;
}

bool wire_send(Wire *wire, int socket) {
    uint32_t length = wire->bytes.length - sizeof length;
    memcpy(wire->bytes.characters, &length, sizeof length);
    for (size_t done = 0; done < wire->bytes.length;) {
        ssize_t sent = send(socket, wire->bytes.characters + done, wire->bytes.length - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent < 0 ? 0 : (size_t)sent;
    }
    return true;
}

bool wire_receive(Wire *wire, Arena *arena, int socket) {
    uint32_t length;
    if (!file_read_all(socket, &length, sizeof length) || length > MESSAGE_LIMIT)
        return false;
    *wire = (Wire){{arena, arena_alloc(arena, length + 1), length, length + 1}, .reading = true};
    return file_read_all(socket, wire->bytes.characters, length);
}

static void pass_bytes(Wire *wire, void *data, size_t size) {
    if (!wire->reading) {
        text_append_span(&wire->bytes, data, size);
    } else if (size > wire->bytes.length - wire->at) {
        wire->broken = true;
    } else if (size) {
        memcpy(data, wire->bytes.characters + wire->at, size);
        wire->at += size;
    }
}

#define pass_plain(wire, place) pass_bytes(wire, &(place), sizeof(place))

// Passes a vector's count and, when reading, returns room for its items.
static void *pass_count(Wire *wire, void *items, uint32_t *count, uint32_t *capacity, size_t size) {
    pass_plain(wire, *count);
    if (!wire->reading)
        return items;
    if (*count > wire->bytes.length - wire->at) {
        wire->broken = true;
        *count = 0;
    }
    *capacity = *count;
    return *count ? arena_alloc(wire->bytes.arena, *count * size) : NULL;
}

#define pass_length(wire, vector) \
    ((vector).items = pass_count(wire, (vector).items, &(vector).count, &(vector).capacity, sizeof *(vector).items))
#define pass_plain_vector(wire, vector) \
    (pass_length(wire, vector), pass_bytes(wire, (vector).items, (vector).count * sizeof *(vector).items))

static void pass_string(Wire *wire, const char **string) {
    Vector(char) bytes = {(char *)*string, !wire->reading && *string ? strlen(*string) + 1 : 0};
    pass_plain_vector(wire, bytes);
    if (wire->reading && bytes.count)
        bytes.items[bytes.count - 1] = '\0';
    *string = bytes.items;
}

static void pass_strings(Wire *wire, Strings *strings) {
    pass_length(wire, *strings);
    for (uint32_t i = 0; i < strings->count; i++)
        pass_string(wire, &strings->items[i]);
}

static void pass_options(Wire *wire, Options *options) {
    pass_bytes(wire, options, offsetof(Options, rows));
    if (options->row_bytes > sizeof options->rows) {
        wire->broken = true;
        options->row_bytes = 0;
    }
    pass_bytes(wire, options->rows, options->row_bytes);
}

void wire_greeting(Wire *wire, Greeting *greeting) {
    pass_string(wire, &greeting->name);
    pass_string(wire, &greeting->failure);
}

void wire_request(Wire *wire, JudgeRequest *request, Error *error) {
    Words words = wire->reading ? (Words){0} : spirv_write(wire->bytes.arena, request->module);
    pass_plain_vector(wire, words);
    pass_string(wire, &request->entry);
    pass_options(wire, &request->options);
    pass_string(wire, &request->msl);
    pass_strings(wire, &request->bindings);
    pass_plain(wire, request->validate);
    pass_plain(wire, request->any_version);
    pass_plain(wire, request->translate_only);
    pass_plain(wire, request->vet_only);
    pass_plain(wire, request->strict);
    pass_plain(wire, request->quick);
    pass_plain(wire, request->solver_seconds);
    pass_plain(wire, request->coverage);
    if (wire->reading && !wire->broken)
        request->module = spirv_read(wire->bytes.arena, words.items, words.count * sizeof *words.items, error);
}

// In these, a struct first travels whole, for its plain members; then each pointer in it is passed again.

static void pass_group(Wire *wire, WitnessGroup *group) {
    pass_plain(wire, *group);
    pass_plain_vector(wire, group->invocations);
    for (uint32_t i = 0; i < group->invocations.count; i++)
        pass_plain_vector(wire, group->invocations.items[i].scalars);
}

static void pass_witness(Wire *wire, Witness *witness) {
    pass_plain(wire, *witness);
    pass_plain_vector(wire, witness->resources);
    for (uint32_t i = 0; i < witness->resources.count; i++) {
        WitnessResource *resource = &witness->resources.items[i];
        pass_plain_vector(wire, resource->initial);
        pass_plain_vector(wire, resource->expected);
        pass_plain_vector(wire, resource->actual);
    }
    pass_plain_vector(wire, witness->scalars);
    pass_plain_vector(wire, witness->samplers);
    pass_plain_vector(wire, witness->expected.outputs);
    pass_plain_vector(wire, witness->actual.outputs);
    pass_strings(wire, &witness->lines);
    if (witness->group) {
        WitnessGroup *group =
            wire->reading ? arena_new(wire->bytes.arena, WitnessGroup) : (WitnessGroup *)witness->group;
        pass_group(wire, group);
        witness->group = group;
    }
}

// As its adapter states it, so with no bindings.
static void pass_target(Wire *wire, Target *target) {
    pass_plain(wire, *target);
    pass_plain_vector(wire, target->slots);
    pass_strings(wire, &target->user_bindings);
}

// The parts of the target that follow from the options do not travel.
static void restate_target(Arena *arena, Target *target, const Options *options) {
    const Target *stated = options_target(arena, options);
    target->resources = stated->resources;
    target->stage = stated->stage;
    target->tessellation = stated->tessellation;
    target->dispatch = stated->dispatch;
    target->unexecuted = stated->unexecuted;
    target->specializations = stated->specializations;
}

static void pass_result(Wire *wire, OracleResult *result) {
    pass_plain(wire, *result);
    const char **strings[] = {&result->kind,    &result->key.event, &result->key.construct, &result->key.text,
                              &result->message, &result->why,       &result->expected,      &result->actual};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        pass_string(wire, strings[i]);
    if (result->witness) {
        Witness *witness = wire->reading ? arena_new(wire->bytes.arena, Witness) : (Witness *)result->witness;
        pass_witness(wire, witness);
        result->witness = witness;
    }
    pass_string(wire, &result->interleaving.caption);
    pass_strings(wire, &result->interleaving.columns);
    pass_strings(wire, &result->interleaving.cells);
    pass_strings(wire, &result->assumes);
    pass_plain_vector(wire, result->notes);
    for (uint32_t i = 0; i < result->notes.count; i++) {
        pass_string(wire, &result->notes.items[i].name);
        pass_string(wire, &result->notes.items[i].message);
    }
    wire->broken |= (unsigned)result->verdict >= VERDICT_COUNT;
}

void wire_progress(Wire *wire, Progress *progress, Judgement *judgement) {
    pass_plain(wire, *progress);
    pass_options(wire, &judgement->options);
    pass_plain(wire, judgement->target.version); // which the verdict may settle
    if (*progress == PROGRESS_TRANSLATED) {
        pass_string(wire, &judgement->msl);
        pass_target(wire, &judgement->target);
    } else if (*progress == PROGRESS_DONE) {
        pass_result(wire, &judgement->result);
        pass_string(wire, &judgement->log);
        pass_plain_vector(wire, judgement->coverage);
    }
    if (wire->reading && !wire->broken && judgement->msl)
        restate_target(wire->bytes.arena, &judgement->target, &judgement->options);
}
