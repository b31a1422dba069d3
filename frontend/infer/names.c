#include "frontend/infer/names.h"

#include <ctype.h>
#include <stdlib.h>

static bool is_number(const char *text, size_t length) {
    return length && length < 10 && strspn(text, "0123456789") >= length;
}

size_t names_without_number(const char *name, size_t length) {
    size_t stem = length;
    while (stem && isdigit((unsigned char)name[stem - 1]))
        stem--;
    return stem > 1 && name[stem - 1] == '_' && is_number(name + stem, length - stem) ? stem - 1 : length;
}

static size_t without_suffix(const char *name, size_t length, const char *suffix) {
    size_t size = strlen(suffix);
    return length > size && memcmp(name + length - size, suffix, size) == 0 ? length - size : length;
}

// The one that the options give, if the name has it.
static const char *sampler_suffix(const Target *target, const char *name) {
    const char *given = target->resources.sampler_suffix;
    return given && strstr(name, given) ? given : "Smplr";
}

size_t names_without_ending(const Target *target, const char *name, size_t length, SlotKind kind, bool is_untyped) {
    const char *own = kind == SLOT_BACKING ? "_atomic" : kind == SLOT_SAMPLER ? sampler_suffix(target, name) : "";
    size_t stem = without_suffix(name, length, own);
    if (!is_untyped)
        return stem;
    // The two endings come in either order.
    size_t bare = without_suffix(name, without_suffix(name, stem, "_vp"), "_");
    return stem < length ? bare : without_suffix(name, bare, own);
}

bool names_is_sampler(const Target *target, const char *name) {
    return strstr(name, sampler_suffix(target, name)) != NULL;
}

SlotKind names_auxiliary_kind(const char *name) {
    return strcmp(name, "spvBufferSizeConstants") == 0 ? SLOT_BUFFER_SIZES
           : strcmp(name, "spvSwizzleConstants") == 0  ? SLOT_SWIZZLES
           : strcmp(name, "spvDynamicOffsets") == 0    ? SLOT_DYNAMIC_OFFSETS
                                                       : SLOT_AUXILIARY;
}

// Whether it is the given name, once what MSL cannot spell has become single underscores.
static bool is_spelling(const char *name, size_t length, const char *given) {
    size_t i = 0;
    for (; *given && *given != '('; given++) {
        char wanted = isalnum((unsigned char)*given) ? *given : '_';
        if (i < length && name[i] == wanted)
            i++;
        else if (wanted != '_' || !i || name[i - 1] != '_')
            return false;
    }
    return i == length;
}

static Likeness likeness(const char *name, size_t length, const WorldVariable *variable) {
    size_t skipped = name[0] == 'm' && name[1] == '_' ? 2 : name[0] == '_';
    if (skipped && length > skipped && is_number(name + skipped, length - skipped))
        return strtoul(name + skipped, NULL, 10) == variable->id ? LIKENESS_ID : LIKENESS_NONE;
    if (!length || !variable->name || !variable->name[0])
        return LIKENESS_NONE;
    static const char fixup[] = "_RESERVED_IDENTIFIER_FIXUP_";
    if (length > strlen(fixup) && text_starts_with(name, fixup))
        skipped = strlen(fixup) - (variable->name[0] == '_');
    bool is_same = is_spelling(name, length, variable->name) ||
                   (name[length - 1] == '0' && is_spelling(name, length - 1, variable->name)) ||
                   (skipped && length > skipped && is_spelling(name + skipped, length - skipped, variable->name));
    return is_same ? LIKENESS_SAME : LIKENESS_NONE;
}

Likeness names_likeness(const char *name, size_t length, const WorldVariable *variable) {
    Likeness whole = likeness(name, length, variable);
    size_t stem = whole ? length : names_without_number(name, length);
    return stem < length && likeness(name, stem, variable) ? LIKENESS_NUMBERED : whole;
}

bool names_same_type(const Shape *declared, const Shape *shape) {
    return declared && declared->name && shape && shape->name &&
           is_spelling(declared->name, strlen(declared->name), shape->name);
}

bool names_is_entry(const char *name, const World *world) {
    return names_likeness(name, strlen(name), &(WorldVariable){.name = world->entry}) != LIKENESS_NONE;
}

NameRole names_role(const World *world, const char *name) {
    size_t length = strlen(name);
    if (text_starts_with(name, "gl_"))
        return strcmp(name, "gl_HelperInvocation") == 0 ? NAME_HELPER_FLAG : NAME_BUILT_IN;
    if (text_starts_with(name, "spv"))
        return NAME_HELPER;
    if (strcmp(name, "_atomic") == 0 || names_without_ending(NULL, name, length, SLOT_BACKING, false) < length)
        return NAME_BACKING;
    for (uint32_t i = 0; world && i < world->objects.count; i++) {
        const WorldObject *object = &world->objects.items[i];
        for (uint32_t j = 0; j < object->variables.count; j++)
            if (likeness(name, length, &object->variables.items[j]))
                return object->kind == OBJECT_WORKGROUP ? NAME_WORKGROUP : NAME_RESOURCE;
    }
    return (name[0] == '_' && isdigit((unsigned char)name[1])) || text_starts_with(name, "m_") ? NAME_TEMPORARY
                                                                                               : NAME_OTHER;
}

bool names_is_padding(const char *name) {
    return name[0] == '_' && strstr(name, "pad");
}

// As in _m3_pad.
bool names_pads_argument_buffer(const char *name) {
    size_t length = strlen(name), stem = without_suffix(name, length, "_pad");
    return stem < length && stem > 2 && text_starts_with(name, "_m") && is_number(name + 2, stem - 2);
}

// As in spvDescriptorSet1Binding2.
bool names_spell_binding(const char *name, const WorldObject *object) {
    const char *set = text_starts_with(name, "spv") ? strstr(name, "Set") : NULL;
    char *end;
    return set && strtoul(set + strlen("Set"), &end, 10) == object->set && text_starts_with(end, "Binding") &&
           strtoul(end + strlen("Binding"), NULL, 10) == object->binding;
}

uint32_t names_set(const char *name, uint32_t otherwise) {
    const char *set = strstr(name, "Set");
    return set && isdigit((unsigned char)set[strlen("Set")]) ? strtoul(set + strlen("Set"), NULL, 10) : otherwise;
}

bool names_constant_macro(const char *name, uint32_t *spec_id) {
    static const char prefix[] = NAMES_CONSTANT_MACRO;
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return false;
    char *end;
    *spec_id = strtoul(name + strlen(prefix), &end, 10);
    return end > name + strlen(prefix) && !*end;
}
