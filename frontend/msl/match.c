// Decides which variable of the module each resource of the MSL stands for. The evidence is taken from the surest to
// the weakest, and a match that rests on a guess leaves a doubt, so that it never becomes a finding.
#include "frontend/msl/bind.h"

#include <ctype.h>
#include <stdlib.h>

enum { SCORE_TYPE_NAME = 2, SCORE_NUMBERED = 2, SCORE_EXACT = 3 };

typedef struct {
    uint32_t object, element;
    const WorldVariable *variable;
    SlotKind kind;
} Match;

// How well a variable suits a resource by one kind of evidence; 0 for not at all. It may set the element.
typedef uint32_t Evidence(const Msl *msl, const Resource *resource, Match *match);

static bool is_number(const char *text, size_t length) {
    return length && length < 10 && strspn(text, "0123456789") >= length;
}

// The length of the name without a last "_N".
static size_t without_number(const char *name, size_t length) {
    size_t stem = length;
    while (stem && isdigit((unsigned char)name[stem - 1]))
        stem--;
    return stem > 1 && name[stem - 1] == '_' && is_number(name + stem, length - stem) ? stem - 1 : length;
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

static bool is_rendering(const char *name, size_t length, const WorldVariable *variable) {
    size_t skipped = name[0] == 'm' && name[1] == '_' ? 2 : name[0] == '_';
    if (skipped && length > skipped && is_number(name + skipped, length - skipped))
        return strtoul(name + skipped, NULL, 10) == variable->id;
    if (!variable->name || !variable->name[0])
        return false;
    static const char fixup[] = "_RESERVED_IDENTIFIER_FIXUP_";
    if (length > strlen(fixup) && strncmp(name, fixup, strlen(fixup)) == 0)
        skipped = strlen(fixup) - (variable->name[0] == '_');
    return is_spelling(name, length, variable->name) ||
           (name[length - 1] == '0' && is_spelling(name, length - 1, variable->name)) ||
           (skipped && length > skipped && is_spelling(name + skipped, length - skipped, variable->name));
}

uint32_t msl_name_score(const char *name, size_t length, const WorldVariable *variable) {
    if (is_rendering(name, length, variable))
        return SCORE_EXACT;
    size_t stem = without_number(name, length);
    return stem < length && is_rendering(name, stem, variable) ? SCORE_NUMBERED : 0;
}

const WorldObject *msl_object_named(const Msl *msl, const char *name) {
    for (uint32_t i = 0; i < msl->world->objects.count; i++) {
        const WorldObject *object = &msl->world->objects.items[i];
        for (uint32_t j = 0; j < object->variables.count; j++)
            if (is_rendering(name, strlen(name), &object->variables.items[j]))
                return object;
    }
    return NULL;
}

void msl_doubt(Msl *msl, const char *text) {
    if (!msl->world->doubt)
        msl->world->doubt = text;
}

static const char *name_of(const Resource *resource) {
    return resource->declaration->name ? resource->declaration->name->text : "";
}

static const WorldObject *object_of(const Msl *msl, const Match *match) {
    return &msl->world->objects.items[match->object];
}

// `void*` or a pointer to descriptors: it may stand for an array of any kind of resource.
static bool is_untyped(const Resource *resource) {
    const Type *leaf = resource->leaf;
    return leaf->kind == TYPE_POINTER && (leaf->element->kind == TYPE_VOID || msl_wrapped_descriptor(leaf->element));
}

// Whether the resource can be the object at all; if so it settles the kind of the match.
static bool suits(const Resource *resource, const WorldObject *object, Match *match) {
    match->kind = resource->kind;
    if (resource->is_holder ||
        (is_untyped(resource) && resource->leaf->element->kind != TYPE_VOID && !object->is_array))
        return false; // a table of descriptors is no single one
    switch (object->kind) {
    case OBJECT_BUFFER:
    case OBJECT_PUSH_CONSTANTS: return resource->kind == SLOT_BUFFER;
    case OBJECT_SAMPLER: return resource->kind == SLOT_SAMPLER || is_untyped(resource);
    case OBJECT_IMAGE:
        if (is_untyped(resource))
            match->kind = strstr(name_of(resource), "Smplr") ? SLOT_SAMPLER : SLOT_TEXTURE;
        else if (resource->kind == SLOT_BUFFER && resource->leaf->element &&
                 resource->leaf->element->kind == TYPE_ATOMIC)
            match->kind = SLOT_BACKING;
        return match->kind == SLOT_TEXTURE || (match->kind == SLOT_SAMPLER && object->image.combined) ||
               (match->kind == SLOT_BACKING && object->image.storage);
    default: return false;
    }
}

// Whether the object's set is where the resource is: in its argument buffer, or in none.
static bool is_in_place(const Msl *msl, const Resource *resource, const WorldObject *object) {
    if (resource->holder)
        return object->kind != OBJECT_PUSH_CONSTANTS && object->set == resource->set;
    for (uint32_t i = 0; i < msl->binder->argument_sets.count && object->kind != OBJECT_PUSH_CONSTANTS; i++)
        if (msl->binder->argument_sets.items[i] == object->set)
            return false;
    return true;
}

static bool is_taken(const Msl *msl, const Match *match) {
    for (uint32_t i = 0; i < msl->binder->resources.count; i++) {
        const Resource *other = &msl->binder->resources.items[i];
        if (other->variable == match->variable && other->kind == match->kind && other->element == match->element)
            return true;
    }
    return false;
}

static bool is_single_element(const Resource *resource, const WorldObject *object) {
    return object->is_array && !resource->is_array && !is_untyped(resource);
}

// An array of descriptors may come as the arguments NAME_0, NAME_1 and so on. Returns the length of NAME.
static size_t split_element(const Msl *msl, const Resource *resource, Match *match) {
    const char *name = name_of(resource);
    size_t length = strlen(name), stem = without_number(name, length);
    if (stem == length || !is_single_element(resource, object_of(msl, match)))
        return length;
    match->element = strtoul(name + stem + 1, NULL, 10);
    return stem;
}

static uint32_t by_user(const Msl *msl, const Resource *resource, Match *match) {
    const WorldObject *object = object_of(msl, match);
    const char *name = name_of(resource);
    size_t length = strlen(name);
    for (uint32_t i = 0; i < msl->request->bindings.count && object->kind != OBJECT_PUSH_CONSTANTS; i++) {
        const char *binding = msl->request->bindings.items[i];
        char *end;
        if (strncmp(binding, name, length) == 0 && binding[length] == '=' &&
            strtoul(binding + length + 1, &end, 10) == object->set && *end == '.' &&
            strtoul(end + 1, NULL, 10) == object->binding) {
            split_element(msl, resource, match);
            return 1;
        }
    }
    return 0;
}

static uint32_t by_number(const Msl *msl, const Resource *resource, Match *match, uint32_t first) {
    const WorldObject *object = object_of(msl, match);
    // A table of descriptors has a buffer's index, which says nothing of the texture or sampler with that number.
    bool is_table = object->is_array && !object->elements;
    if (!resource->holder && object->kind != OBJECT_BUFFER && is_untyped(resource) != is_table)
        return 0;
    uint32_t span = is_single_element(resource, object) && object->elements ? object->elements : 1;
    if (!resource->has_index || !is_in_place(msl, resource, object) || resource->index - first >= span)
        return 0;
    match->element = resource->index - first;
    return 1;
}

static uint32_t by_slot(const Msl *msl, const Resource *resource, Match *match) {
    if (is_untyped(resource) && !object_of(msl, match)->elements)
        return 0;
    for (uint32_t i = 0; i < msl->request->slots.count; i++) {
        const Slot *slot = &msl->request->slots.items[i];
        if (slot->variable == match->variable->id && slot->kind == match->kind &&
            by_number(msl, resource, match, slot->index))
            return 1;
    }
    return 0;
}

static size_t without_suffix(const char *name, size_t length, const char *suffix) {
    size_t size = strlen(suffix);
    return length > size && memcmp(name + length - size, suffix, size) == 0 ? length - size : length;
}

// A name such as spvDescriptorSet1Binding2.
static bool names_binding(const char *name, const WorldObject *object) {
    const char *set = strncmp(name, "spv", 3) == 0 ? strstr(name, "Set") : NULL;
    char *end;
    return set && object->kind != OBJECT_PUSH_CONSTANTS && strtoul(set + 3, &end, 10) == object->set &&
           strncmp(end, "Binding", 7) == 0 && strtoul(end + 7, NULL, 10) == object->binding;
}

// A sampler or a backing buffer is named after its texture, whose match is known by now.
static bool follows_texture(const Msl *msl, const Resource *resource, size_t length, const Match *match) {
    for (uint32_t i = 0; i < msl->binder->resources.count; i++) {
        const Resource *texture = &msl->binder->resources.items[i];
        if (texture->variable == match->variable && texture->kind == SLOT_TEXTURE &&
            texture->holder == resource->holder && strncmp(name_of(texture), name_of(resource), length) == 0 &&
            !name_of(texture)[length])
            return true;
    }
    return false;
}

static uint32_t by_name(const Msl *msl, const Resource *resource, Match *match) {
    const WorldObject *object = object_of(msl, match);
    const char *name = name_of(resource);
    size_t whole = split_element(msl, resource, match), length = whole;
    if (!length || (resource->holder && !is_in_place(msl, resource, object)))
        return 0;
    if (names_binding(name, object))
        return SCORE_EXACT + SCORE_TYPE_NAME;
    if (object->kind == OBJECT_IMAGE && match->kind != SLOT_TEXTURE)
        length = without_suffix(name, length, match->kind == SLOT_BACKING ? "_atomic" : "Smplr");
    if (length < whole && follows_texture(msl, resource, length, match))
        return SCORE_EXACT + SCORE_TYPE_NAME;
    if (is_untyped(resource))
        length = without_suffix(name, without_suffix(name, length, "_vp"), "_");
    const Type *block = resource->leaf->element ? resource->leaf->element : resource->leaf;
    const Shape *shape = match->variable->shape;
    bool names_type = block->kind == TYPE_STRUCT && shape && shape->name &&
                      is_spelling(block->name, strlen(block->name), shape->name);
    return msl_name_score(name, length, match->variable) + (names_type ? SCORE_TYPE_NAME : 0);
}

static uint32_t by_decoration(const Msl *msl, const Resource *resource, Match *match) {
    const WorldObject *object = object_of(msl, match);
    return options_get(msl->request->options, OPTION_DECORATION_BINDING) && object->used &&
           object->kind != OBJECT_PUSH_CONSTANTS && by_number(msl, resource, match, object->binding);
}

static bool has_member_offsets(const Type *block, const Shape *shape) {
    if (block->kind != TYPE_STRUCT || !shape || shape->kind != SHAPE_STRUCT)
        return true;
    const Declarations *fields = &block->record->fields;
    uint32_t found = 0;
    for (uint32_t i = 0; i < shape->count; i++)
        for (uint32_t j = 0; j < fields->count; j++)
            found += fields->items[j].offset == shape->members[i].offset;
    return found >= shape->count;
}

static bool has_like_form(const Type *texture, const ImageType *image) {
    const TextureForm *form = texture->form;
    return msl_scalar_is_float(texture->scalar) == (image->scalar == SHAPE_FLOAT) &&
           form->multisampled == image->multisampled &&
           (form->dim == image->dim ? form->arrayed == image->arrayed
                                    : form->dim == SpvDim2D && image->dim != SpvDim3D);
}

static uint32_t by_type(const Msl *msl, const Resource *resource, Match *match) {
    const WorldObject *object = object_of(msl, match);
    const Type *leaf = resource->leaf;
    if (!object->used || strncmp(name_of(resource), "spv", 3) == 0 || !is_in_place(msl, resource, object))
        return 0;
    if (split_element(msl, resource, match) == strlen(name_of(resource)) && object->is_array != resource->is_array)
        return 0;
    if (leaf->kind == TYPE_TEXTURE)
        return has_like_form(leaf, &object->image);
    if (match->kind != SLOT_BUFFER)
        return 1;
    return (object->read_only || object->uniform || object->kind == OBJECT_PUSH_CONSTANTS ||
            !(leaf->qualifiers & SPACE_CONSTANT)) &&
           has_member_offsets(leaf->element ? leaf->element : leaf, match->variable->shape);
}

// Returns how many objects share the best score, if that is at least `least`. Of those it prefers the one whose
// binding is the resource's index.
static uint32_t find_best(Msl *msl, const Resource *resource, Evidence *evidence, uint32_t least, Match *best) {
    uint32_t best_score = 0, ties = 0;
    for (uint32_t i = 0; i < msl->world->objects.count; i++) {
        const WorldObject *object = &msl->world->objects.items[i];
        for (uint32_t j = 0; j < object->variables.count; j++) {
            Match match = {i, 0, &object->variables.items[j]};
            uint32_t score = suits(resource, object, &match) ? evidence(msl, resource, &match) : 0;
            msl_step(msl);
            if (score < least || (evidence != by_user && is_taken(msl, &match)))
                continue;
            score = 2 * score + object->used;
            if (score < best_score || (score == best_score && best->object == i))
                continue;
            ties = score > best_score ? 1 : ties + 1;
            if (score > best_score || object->binding == resource->index)
                *best = match;
            best_score = score;
        }
    }
    return ties;
}

static void take(Resource *resource, const Match *match) {
    resource->variable = match->variable;
    resource->object = match->object;
    resource->element = match->element;
    resource->kind = match->kind;
}

// By type alone, a match is sure only if no other resource could have it.
static bool has_rival(const Msl *msl, const Resource *resource, const Match *match) {
    for (uint32_t i = 0; i < msl->binder->resources.count; i++) {
        const Resource *other = &msl->binder->resources.items[i];
        Match rival = {match->object, 0, match->variable};
        if (other != resource && !other->variable && suits(other, object_of(msl, match), &rival) &&
            by_type(msl, other, &rival) && rival.kind == match->kind && rival.element == match->element)
            return true;
    }
    return false;
}

// Takes every sure match, again and again, since each may leave another without a rival. Returns whether all
// resources are matched.
static bool take_sure_matches(Msl *msl, Evidence *evidence, uint32_t least) {
    uint32_t open, taken;
    do {
        open = taken = 0;
        for (uint32_t i = 0; i < msl->binder->resources.count; i++) {
            Resource *resource = &msl->binder->resources.items[i];
            Match match;
            if (resource->variable || resource->is_holder)
                continue;
            bool is_sure = find_best(msl, resource, evidence, least, &match) == 1 &&
                           (evidence != by_type || !has_rival(msl, resource, &match));
            if (is_sure)
                take(resource, &match);
            *(is_sure ? &taken : &open) += 1;
        }
    } while (open && taken);
    return !open;
}

static void guess(Msl *msl, Resource *resource) {
    Match match;
    if (!find_best(msl, resource, by_name, 1, &match) && !find_best(msl, resource, by_type, 1, &match))
        return;
    take(resource, &match);
    const WorldObject *object = object_of(msl, &match);
    msl_doubt(msl,
              arena_format(msl->arena,
                           "the MSL's `%s` could be more than one descriptor, and was taken for set %u, binding %u; "
                           "say which with --bind %s=SET.BINDING",
                           name_of(resource), object->set, object->binding, name_of(resource)));
}

void msl_match_resources(Msl *msl) {
    if ((msl->request->bindings.count && take_sure_matches(msl, by_user, 1)) ||
        (msl->request->slots.count && take_sure_matches(msl, by_slot, 1)) ||
        take_sure_matches(msl, by_name, SCORE_EXACT + SCORE_TYPE_NAME) ||
        take_sure_matches(msl, by_name, SCORE_EXACT) || take_sure_matches(msl, by_decoration, 1) ||
        take_sure_matches(msl, by_name, 1) || take_sure_matches(msl, by_type, 1))
        return;
    for (uint32_t i = 0; i < msl->binder->resources.count; i++)
        if (!msl->binder->resources.items[i].variable)
            guess(msl, &msl->binder->resources.items[i]);
}
