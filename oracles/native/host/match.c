#include "oracles/native/host/match.h"

#include "base/text.h"

#include <ctype.h>

typedef struct {
    Arena *arena;
    const OracleRequest *request;
    const Setup *setup;
    const Resource *resource;
} Matcher;

// Whether a descriptor is the resource; if so, which of its elements comes first.
typedef bool Evidence(const Matcher *matcher, const Descriptor *descriptor, uint32_t *element);

static bool is_backing(const Resource *resource, const Descriptor *descriptor) {
    return resource->kind == SLOT_BUFFER && descriptor_has_texels(descriptor);
}

static bool is_atomic_type(const char *name) {
    static const char *const types[] = {"atomic_int", "atomic_uint", "atomic_float", "atomic_long", "atomic_ulong"};
    return text_is_among(name, types, COUNT_OF(types));
}

static bool is_candidate(const Resource *resource, const Descriptor *descriptor) {
    if (descriptor->kind == DESCRIPTOR_DEVICE_MEMORY || (resource->is_table && !descriptor->is_array))
        return false;
    if (descriptor->kind == DESCRIPTOR_PUSH_CONSTANTS)
        return resource->kind == SLOT_BUFFER && resource->set == ANY_SET;
    if (resource->set == ANY_SET ? descriptor->set < 64 && (resource->enclosed >> descriptor->set & 1)
                                 : resource->set != descriptor->set)
        return false;
    if (resource->kind == SLOT_SAMPLER)
        return descriptor->kind == DESCRIPTOR_SAMPLER || descriptor->kind == DESCRIPTOR_COMBINED_IMAGE;
    if (resource->kind == SLOT_TEXTURE || is_atomic_type(resource->type_name))
        return descriptor_has_texels(descriptor);
    return descriptor->kind != DESCRIPTOR_SAMPLER && !descriptor_has_texels(descriptor);
}

static bool by_user(const Matcher *matcher, const Descriptor *descriptor, uint32_t *element) {
    const char *wanted =
        arena_format(matcher->arena, "%s=%u.%u", matcher->resource->name, descriptor->set, descriptor->binding);
    *element = 0;
    for (uint32_t i = 0; descriptor->kind != DESCRIPTOR_PUSH_CONSTANTS && i < matcher->request->bindings.count; i++)
        if (strcmp(matcher->request->bindings.items[i], wanted) == 0)
            return true;
    return false;
}

// The elements of an array of buffers take consecutive indices.
static bool by_slot(const Matcher *matcher, const Descriptor *descriptor, uint32_t *element) {
    SlotKind kind = is_backing(matcher->resource, descriptor) ? SLOT_BACKING : matcher->resource->kind;
    for (uint32_t i = 0; i < matcher->request->slots.count; i++) {
        const Slot *slot = &matcher->request->slots.items[i];
        *element = matcher->resource->index - slot->index;
        for (uint32_t variable = 0; variable < descriptor->variables.count; variable++)
            if (slot->variable == descriptor->variables.items[variable] && slot->kind == kind &&
                *element < descriptor->count)
                return true;
    }
    return false;
}

// What follows the id's name in `text`, or NULL. Translators write an id that has no name as _7, or m_7 in a struct.
static const char *after_name(const Matcher *matcher, const char *text, uint32_t id) {
    const char *names[] = {spirv_name(matcher->setup->module, id), arena_format(matcher->arena, "_%u", id),
                           arena_format(matcher->arena, "m_%u", id)};
    static const char escape[] = "_RESERVED_IDENTIFIER_FIXUP_";
    text += strncmp(text, escape, strlen(escape)) == 0 ? strlen(escape) : 0;
    for (uint32_t i = 0; i < COUNT_OF(names); i++) {
        if (!names[i] || !names[i][0])
            continue;
        const char *name = names[i], *rest = text;
        while (*name && *rest == (isalnum((unsigned char)*name) ? *name : '_'))
            name++, rest++;
        if (!*name)
            return rest;
    }
    return NULL;
}

static bool has_name(const Matcher *matcher, const Descriptor *descriptor, const char *renaming, uint32_t *element) {
    const Resource *resource = matcher->resource;
    const char *ending = is_backing(resource, descriptor)                                                  ? "_atomic"
                         : descriptor->kind == DESCRIPTOR_COMBINED_IMAGE && resource->kind == SLOT_SAMPLER ? "Smplr"
                                                                                                           : "";
    for (uint32_t i = 0; i < descriptor->variables.count; i++) {
        const char *rest = after_name(matcher, resource->name, descriptor->variables.items[i]);
        for (*element = 0; rest && *element < descriptor->count; ++*element) {
            if (strcmp(rest, arena_format(matcher->arena, "%s%s", renaming, ending)) == 0)
                return true;
            if (descriptor->is_array && resource->kind == SLOT_BUFFER &&
                strcmp(rest, arena_format(matcher->arena, "%s%s_%u", renaming, ending, *element)) == 0)
                return true;
        }
    }
    return false;
}

static bool by_name(const Matcher *matcher, const Descriptor *descriptor, uint32_t *element) {
    return has_name(matcher, descriptor, "", element);
}

// A name that is one of Metal's gains a 0, and that of a table an underscore.
static bool by_changed_name(const Matcher *matcher, const Descriptor *descriptor, uint32_t *element) {
    return has_name(matcher, descriptor, matcher->resource->is_table ? "_" : "0", element);
}

static bool by_binding_in_name(const Matcher *matcher, const Descriptor *descriptor, uint32_t *element) {
    const char *ending = arena_format(matcher->arena, "Set%uBinding%u", descriptor->set, descriptor->binding);
    const char *found = strstr(matcher->resource->name, ending);
    *element = 0;
    return descriptor->kind != DESCRIPTOR_PUSH_CONSTANTS && found && !isdigit((unsigned char)found[strlen(ending)]);
}

static bool by_decoration(const Matcher *matcher, const Descriptor *descriptor, uint32_t *element) {
    *element = 0;
    return options_get(matcher->request->options, OPTION_DECORATION_BINDING) && !descriptor->is_array &&
           descriptor->kind != DESCRIPTOR_PUSH_CONSTANTS && descriptor->binding == matcher->resource->index;
}

static bool by_type_name(const Matcher *matcher, const Descriptor *descriptor, uint32_t *element) {
    const char *rest = after_name(matcher, matcher->resource->type_name, descriptor->type);
    *element = 0;
    return !descriptor_has_texels(descriptor) && !descriptor->is_array && rest && !*rest;
}

static bool by_being_alone(const Matcher *matcher, const Descriptor *descriptor, uint32_t *element) {
    *element = 0;
    return strncmp(matcher->resource->name, "spv", strlen("spv")) != 0 &&
           (!descriptor->is_array || matcher->resource->kind != SLOT_BUFFER);
}

bool match_resource(Arena *arena, const OracleRequest *request, const Setup *setup, const Resource *resource,
                    Argument *argument) {
    static Evidence *const evidence[] = {by_user,         by_binding_in_name, by_slot,      by_name,
                                         by_changed_name, by_decoration,      by_type_name, by_being_alone};
    const Matcher matcher = {arena, request, setup, resource};
    for (uint32_t step = 0; step < COUNT_OF(evidence); step++) {
        uint32_t found = 0, element;
        for (uint32_t i = 0; i < setup->descriptors.count; i++) {
            const Descriptor *descriptor = &setup->descriptors.items[i];
            if (!is_candidate(resource, descriptor) || !evidence[step](&matcher, descriptor, &element))
                continue;
            found++;
            argument->kind = is_backing(resource, descriptor) ? ARGUMENT_BACKING : ARGUMENT_RESOURCE;
            argument->subject = i;
            argument->part = element;
        }
        if (found == 1)
            return true;
    }
    return false;
}
