// Weighs each declared resource against each variable of the module, once, and binds the pairs that stand out. Whatever
// is left is guessed, and marked so.
#include "frontend/infer/infer.h"

#include "frontend/infer/dispatch.h"
#include "frontend/infer/evidence.h"
#include "frontend/infer/names.h"
#include "frontend/infer/root_table.h"
#include "frontend/infer/sizes.h"
#include "frontend/infer/stage.h"

#include <stdlib.h>

enum { MOST_CANDIDATES = 1 << 21 };

typedef struct {
    Inference inference;
    Diagnostics *diagnostics;
    Target *target;
    const DeclaredResource *resources;
    uint32_t rows, columns; // resources and variables
    Candidate *candidates;  // row by row; one that is ruled out has no evidence
} Matching;

static Candidate *candidate_at(const Matching *matching, uint32_t row, uint32_t column) {
    return &matching->candidates[(size_t)row * matching->columns + column];
}

static bool is_open(const Matching *matching, uint32_t row) {
    return matching->target->bindings.items[row].kind == SLOT_UNKNOWN;
}

static void weigh_row(Matching *matching, const World *world, uint32_t row) {
    const DeclaredResource *resource = &matching->resources[row];
    Candidate *first = candidate_at(matching, row, 0), *next = first;
    uint32_t stated = 0;
    for (const WorldObject *object = world->objects.items; next < first + matching->columns; object++) {
        for (uint32_t i = 0; i < object->variables.count; i++, next++) {
            *next = evidence_stated(&matching->inference, resource, object, &object->variables.items[i]);
            stated += next->evidence != 0;
        }
    }
    for (next = first; stated != 1 && next < first + matching->columns; next++)
        evidence_infer(&matching->inference, resource, next);
}

static bool same_descriptor(const Candidate *a, const Candidate *b) {
    return a->kind == b->kind && a->element == b->element;
}

// The column with the most evidence, or `columns` if none has any. Of a tie it takes the one whose binding is the
// resource's index, or else the first.
static uint32_t best_column(const Matching *matching, uint32_t row, bool *is_tied) {
    const Candidate *first = candidate_at(matching, row, 0), *best = NULL;
    for (const Candidate *it = first; it < first + matching->columns; it++) {
        if (!it->evidence || (best && it->evidence < best->evidence + (it->object == best->object)))
            continue;
        *is_tied = best && it->evidence == best->evidence;
        if (!*is_tied || (it->kind != SLOT_THREADGROUP && it->object->binding == matching->resources[row].index))
            best = it;
    }
    return best ? best - first : matching->columns;
}

// Whether another resource has a better claim to the descriptor; by type alone, an equal one is enough.
static bool has_rival(const Matching *matching, uint32_t row, uint32_t column) {
    const Candidate *own = candidate_at(matching, row, column);
    uint32_t enough = own->evidence + (own->evidence >= EVIDENCE_LIKE_NAME || own->kind == SLOT_THREADGROUP);
    for (uint32_t other = 0; other < matching->rows && own->evidence < EVIDENCE_USER; other++) {
        const Candidate *rival = candidate_at(matching, other, column);
        if (other != row && is_open(matching, other) && rival->evidence >= enough && same_descriptor(own, rival))
            return true;
    }
    return false;
}

// A sampler or a backing buffer is named after its texture.
static bool follows_texture(const Target *target, const DeclaredResource *resource, SlotKind kind,
                            const DeclaredResource *texture) {
    size_t length = strlen(resource->name), stem = names_without_ending(target, resource->name, length, kind, false);
    return stem < length && resource->holder == texture->holder && strncmp(resource->name, texture->name, stem) == 0 &&
           !texture->name[stem];
}

static void note_guess(Matching *matching, const char *text) {
    if (!matching->target->guess)
        matching->target->guess = text;
}

static const char *describe_guess(Arena *arena, const char *name, const Candidate *taken) {
    if (taken->kind == SLOT_THREADGROUP)
        return arena_format(
            arena, "the threadgroup variable `%s` could be more than one Workgroup variable; give those distinct names",
            name);
    return arena_format(arena,
                        "the MSL's `%s` was only guessed to be set %u, binding %u; say which descriptor it is with "
                        "--bind %s=SET.BINDING",
                        name, taken->object->set, taken->object->binding, name);
}

// SPIRV-Cross declares an array of one where it is told no length, and an argument NAME_N for each of the buffers.
static uint32_t length_shown(const DeclaredResource *resource, uint32_t element) {
    size_t length = strlen(resource->name);
    if (resource->is_array)
        return resource->count > 1 ? resource->count : 0;
    return names_without_number(resource->name, length) < length ? element + 1 : 0;
}

static void bind(Matching *matching, uint32_t row, uint32_t column, bool is_sure) {
    const DeclaredResource *resource = &matching->resources[row];
    const Candidate taken = *candidate_at(matching, row, column);
    Binding *binding = &matching->target->bindings.items[row];
    binding->kind = taken.kind;
    binding->basis = !is_sure ? BASIS_GUESSED : taken.evidence >= EVIDENCE_SLOT ? BASIS_STATED : BASIS_INFERRED;
    binding->variable = taken.variable->id;
    binding->element = taken.element;
    binding->is_table =
        resource->is_table || (resource->is_void && (!taken.object->elements || taken.object->kind == OBJECT_IMAGE));
    if (matching->target->is_pipeline_open && !taken.object->elements && !binding->is_table && !resource->is_void)
        binding->length = length_shown(resource, taken.element);
    if (!is_sure)
        note_guess(matching, describe_guess(matching->inference.arena, resource->name, &taken));
    for (uint32_t other = 0; other < matching->rows; other++) {
        Candidate *rival = candidate_at(matching, other, column);
        if (same_descriptor(&taken, rival) && rival->evidence < EVIDENCE_USER)
            rival->evidence = 0;
        else if (taken.kind == SLOT_TEXTURE &&
                 follows_texture(matching->target, &matching->resources[other], rival->kind, resource))
            rival->evidence |= EVIDENCE_BOTH_NAMES;
    }
}

// Returns whether it bound any. Each binding may leave another resource without a rival.
static bool bind_sure(Matching *matching) {
    bool any = false;
    for (uint32_t row = 0; row < matching->rows; row++) {
        bool is_tied = false;
        uint32_t column = is_open(matching, row) ? best_column(matching, row, &is_tied) : matching->columns;
        if (column == matching->columns || is_tied || has_rival(matching, row, column) ||
            !evidence_is_sure(&matching->resources[row], candidate_at(matching, row, column)))
            continue;
        bind(matching, row, column, true);
        any = true;
    }
    return any;
}

static void bind_rest(Matching *matching, uint32_t row) {
    const DeclaredResource *resource = &matching->resources[row];
    uint32_t column = best_column(matching, row, &(bool){false});
    const Candidate *best = column < matching->columns ? candidate_at(matching, row, column) : NULL;
    // A name that the type contradicts is not worth a guess.
    if (best && ((best->evidence & EVIDENCE_TYPE) || evidence_is_sure(resource, best)))
        bind(matching, row, column, false);
    else if (resource->kind != DECLARED_THREADGROUP && names_role(NULL, resource->name) == NAME_HELPER)
        matching->target->bindings.items[row].kind = names_auxiliary_kind(resource->name);
}

static void guess_size_table(Matching *matching, const World *world, uint32_t row) {
    const char *guess =
        sizes_guess_table(matching->inference.arena, matching->target, world, &matching->resources[row]);
    if (!guess)
        return;
    matching->target->bindings.items[row].kind = SLOT_SIZE_TABLE;
    matching->target->bindings.items[row].basis = BASIS_GUESSED;
    note_guess(matching, guess);
}

// Beside a root table, no argument is a descriptor of the module.
static void bind_root_table(Matching *matching, const World *world) {
    Target *target = matching->target;
    uint32_t root = 0;
    Basis basis = BASIS_DEFAULT;
    while (root < matching->rows &&
           !(basis = root_table_recognize(target, matching->inference.declared, &matching->resources[root])))
        root++;
    if (!basis)
        return;
    root_table_describe(target);
    bool has_bytes = false;
    for (uint32_t row = 0; row < matching->rows; row++) {
        const DeclaredResource *resource = &matching->resources[row];
        Binding *binding = &target->bindings.items[row];
        bool is_bytes = !has_bytes && root_table_holds_workgroup(matching->inference.arena, world, resource);
        has_bytes |= is_bytes;
        binding->kind = row == root ? SLOT_ROOT_TABLE : is_bytes ? SLOT_WORKGROUP_BYTES : SLOT_AUXILIARY;
        binding->basis = basis;
    }
    const char *name = matching->resources[root].name;
    if (basis == BASIS_GUESSED)
        note_guess(
            matching,
            arena_format(matching->inference.arena,
                         "the MSL's `%s` was only guessed to be a root table; if the pipeline layout "
                         "has just the module's bindings, none dynamic, say so with --bind %s=" TARGET_ROOT_TABLE,
                         name, name));
}

static void infer_bindings(Matching *matching, const World *world) {
    Arena *arena = matching->inference.arena;
    for (uint32_t i = 0; i < world->objects.count; i++)
        matching->columns += world->objects.items[i].variables.count;
    if ((uint64_t)matching->rows * matching->columns > MOST_CANDIDATES)
        diagnostics_stop(matching->diagnostics, VERDICT_UNKNOWN,
                         "the MSL's resources times the module's variables are over the limit of %d", MOST_CANDIDATES);
    for (uint32_t row = 0; row < matching->rows; row++) {
        const DeclaredResource *resource = &matching->resources[row];
        Binding binding = {SLOT_UNKNOWN, BASIS_INFERRED, resource->name,
                           resource->holder ? matching->resources[resource->holder - 1].name : NULL};
        if (resource->kind == DECLARED_ARGUMENT_BUFFER) {
            binding.kind = SLOT_ARGUMENT_BUFFER;
            binding.type_name = resource->shape->name;
            vector_push(arena, &matching->inference.argument_sets, evidence_set(resource));
        } else if (resource->holder && names_pads_argument_buffer(resource->name)) {
            binding.kind = SLOT_AUXILIARY;
        } else if (sizes_read_table(matching->diagnostics, matching->target, world, resource)) {
            binding.kind = SLOT_SIZE_TABLE;
            binding.basis = BASIS_STATED;
        } else if (sizes_recognize_list(arena, matching->target, world, resource)) {
            binding.kind = SLOT_SIZE_LIST;
        }
        vector_push(arena, &matching->target->bindings, binding);
    }
    bind_root_table(matching, world);
    matching->candidates = arena_array(arena, Candidate, (size_t)matching->rows * matching->columns);
    for (uint32_t row = 0; row < matching->rows; row++)
        if (is_open(matching, row))
            weigh_row(matching, world, row);
    while (bind_sure(matching))
        continue;
    for (uint32_t row = 0; row < matching->rows; row++)
        if (is_open(matching, row))
            bind_rest(matching, row);
    for (uint32_t row = 0; row < matching->rows; row++)
        if (is_open(matching, row))
            guess_size_table(matching, world, row);
}

// A helper's definition shows the figure that the MSL was made for. The default is borne out by it; any other figure
// might as well be the translator's mistake, unless it was the device's to choose.
static void infer_figure(Matching *matching, TargetNumber *figure, const char *helper, const char *guess) {
    const DeclaredInterface *declared = matching->inference.declared;
    for (uint32_t i = 0; i < declared->definitions.count && figure->basis == BASIS_DEFAULT; i++) {
        uint32_t number = declared->definitions.items[i].number;
        bool is_sure = number == figure->value || matching->target->is_pipeline_open;
        if (strcmp(declared->definitions.items[i].name, helper) == 0)
            *figure = (TargetNumber){number, is_sure ? BASIS_INFERRED : BASIS_GUESSED};
    }
    if (figure->basis == BASIS_GUESSED)
        note_guess(matching, guess);
}

static void infer_emulation(Matching *matching, const World *world, const Target *stated) {
    Target *target = matching->target;
    for (uint32_t row = 0; row < matching->rows; row++) {
        const Binding *binding = &target->bindings.items[row];
        if (binding->kind == SLOT_SWIZZLES && target->resources.swizzles_samples.basis == BASIS_DEFAULT)
            target->resources.swizzles_samples = (TargetNumber){1, BASIS_INFERRED};
        if (binding->kind == SLOT_BACKING)
            infer_figure(matching, &target->row_alignment, NAMES_ROW_ALIGNMENT,
                         "the MSL seems made for another row alignment; give it with --msl-r32ui-linear-texture-align");
        if (binding->kind != SLOT_TEXTURE ||
            world->objects.items[world_object_of(world, binding->variable)].image.dim != SpvDimBuffer)
            continue;
        if (target->folds_texel_buffers)
            infer_figure(
                matching, &target->texel_buffer_width, NAMES_TEXEL_BUFFER_FOLD,
                "the MSL seems made for another width of texel buffers; give it with --msl-texel-buffer-texture-width");
    }
    if (target->row_alignment.value < 4 || (target->row_alignment.value & (target->row_alignment.value - 1)))
        target->row_alignment.value = stated->row_alignment.value;
}

static bool declares_constant(const DeclaredInterface *declared, uint32_t index) {
    for (uint32_t i = 0; i < declared->function_constants.count; i++)
        if (declared->function_constants.items[i] == index)
            return true;
    return false;
}

static bool mentions_macro(const char *text, uint32_t spec_id) {
    for (; (text = strstr(text, NAMES_CONSTANT_MACRO)); text++)
        if (strtoul(text + strlen(NAMES_CONSTANT_MACRO), NULL, 10) == spec_id)
            return true;
    return false;
}

// An application specializes a constant through the function constant with its SpecId, so the MSL must follow that
// wherever it can. Where a macro stands for it as well, the two are set alike, and the text has only the default.
static void infer_constants(Diagnostics *diagnostics, Target *target, const World *world,
                            const DeclaredInterface *declared) {
    Arena *arena = diagnostics->arena;
    for (uint32_t i = 0, spec_id; i < declared->definitions.count; i++)
        if (names_constant_macro(declared->definitions.items[i].name, &spec_id))
            vector_push(arena, &target->macro_constants, spec_id);
    for (const WorldConstant *it = world->constants.items; it < vector_end(&world->constants); it++) {
        bool can_follow = !it->is_length && target->version.value >= 10200 && it->spec_id <= TARGET_LAST_CONSTANT &&
                          !target->compiles_constants_in;
        if (it->fixed && !can_follow && declared->text && !mentions_macro(declared->text, it->spec_id))
            diagnostics_stop(diagnostics, VERDICT_UNSUPPORTED,
                             "--spec-constant %u: the MSL has no macro by which to set that constant", it->spec_id);
        if (!target_has_macro(target, it->spec_id) && (can_follow || declares_constant(declared, it->spec_id)))
            vector_push(arena, &target->function_constants, it->spec_id);
    }
    target->has_row_alignment_constant |= declares_constant(declared, target->row_alignment_constant);
}

const Target *infer_target(Diagnostics *diagnostics, const World *world, const Target *stated,
                           const DeclaredInterface *declared) {
    if (stated->is_complete)
        return stated;
    Arena *arena = diagnostics->arena;
    Target *target = arena_copy(arena, stated, sizeof *stated);
    Matching matching = {
        {arena, target, declared, world}, diagnostics, target, declared->resources.items, declared->resources.count};
    infer_bindings(&matching, world);
    infer_emulation(&matching, world, stated);
    infer_constants(diagnostics, target, world, declared);
    for (const DeclaredVarying *it = declared->varyings.items; it < vector_end(&declared->varyings); it++)
        if (it->is_output && it->is_built_in)
            vector_push(arena, &target->built_in_outputs, it->index);
    target->rounds_layers_to_even |= declared->calls_rint;
    target->keeps_integer_layers = !declared->calls_rint && !declared->calls_round;
    infer_stage(target, world, declared);
    infer_dispatch(target, declared);
    target->is_complete = true;
    return target;
}
