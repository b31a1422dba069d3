// The guarantees of single accesses: volatile, coherent and raster order; how often a volatile one is made; alignment.
#include "oracles/refine/guarantees.h"

enum { QUALIFIERS = GUARANTEE_VOLATILE | GUARANTEE_COHERENT | GUARANTEE_RASTER_ORDER };
// What the start of a buffer is taken to be a multiple of, and the most that a type of Metal needs but for long
// vectors.
enum { BUFFER_ALIGNMENT = 16 };

bool use_is_access(const Use *use) {
    IrKind kind = use->instruction->kind;
    return kind == IR_LOAD || kind == IR_STORE || kind == IR_ATOMIC;
}

static bool is_dead_load(const Use *use) {
    return use->instruction->kind == IR_LOAD && use->instruction->is_dead;
}

bool use_same_location(const Use *a, const Use *b) {
    return a->region == b->region && a->offset == b->offset;
}

Term use_meets(Losses *it, const Use *a, const Use *b) {
    Terms *terms = it->terms;
    if (a->object == SEVERAL_OBJECTS || b->object == SEVERAL_OBJECTS)
        return TERM_TRUE;
    if (a->object != b->object)
        return TERM_FALSE;
    Term meets = term_binary(terms, OP_EQ, a->offset, b->offset);
    if (!term_is(terms, a->region, TERM_REGION) || !term_is(terms, b->region, TERM_REGION))
        return meets;
    Term first = term_node(terms, a->region)->parts[0], second = term_node(terms, b->region)->parts[0];
    return term_and(terms, meets, term_binary(terms, OP_EQ, first, second));
}

uint32_t use_class(const Losses *it, const Use *use) {
    return use->object == SEVERAL_OBJECTS ? MEMORY_BUFFER : world_memory_class(&it->world->objects.items[use->object]);
}

uint32_t use_covers(const Losses *it, const Use *ours) {
    const IrInstruction *step = ours->instruction;
    if (step->kind == IR_ATOMIC)
        return it->prover->spirv_program->atomics.items[step->index].covers;
    return step->kind == IR_BARRIER ? step->index & MEMORY_ALL : 0;
}

static bool is_by_texture(const Use *use) {
    return use->instruction->guarantees & ACCESS_BY_TEXTURE;
}

const char *use_construct(const Losses *it, const Use *use) {
    if (is_by_texture(use))
        return "texture";
    switch (use->object == SEVERAL_OBJECTS ? OBJECT_BUFFER : it->world->objects.items[use->object].kind) {
    case OBJECT_DEVICE_MEMORY: return "device-address";
    case OBJECT_WORKGROUP: return "threadgroup";
    case OBJECT_IMAGE: return "backing-buffer";
    default: return "buffer";
    }
}

const char *use_name(const Losses *it, const Use *use) {
    if (!use->object || use->object == SEVERAL_OBJECTS)
        return "memory behind a pointer";
    const WorldVariable *variable = it->world->objects.items[use->object].variables.items;
    return variable->name && *variable->name ? arena_format(it->arena, "`%s`", variable->name)
                                             : arena_format(it->arena, "%%%u", variable->id);
}

static const char *access_words(const Losses *it, const Use *use) {
    IrKind kind = use->instruction->kind;
    return arena_format(it->arena, "%s %s",
                        kind == IR_ATOMIC ? "an atomic on"
                        : kind == IR_LOAD ? "a load from"
                                          : "a store to",
                        use_name(it, use));
}

// ---- Qualifiers

// A pointer that may point into several objects has only what all their declarations give.
static uint32_t declared_for(const Losses *it, const Use *use) {
    const IrDeclared *declared = it->prover->msl_program->promises.declared;
    bool by_texture = is_by_texture(use);
    if (use->object != SEVERAL_OBJECTS)
        return declared[use->object].given[by_texture];
    uint32_t given = QUALIFIERS;
    for (uint32_t object = 0; object < it->world->objects.count; object++)
        if (declared[object].line[by_texture] && world_memory_class(&it->world->objects.items[object]))
            given &= declared[object].given[by_texture];
    return given;
}

// A plain access has the qualifiers of its own lvalue. An atomic function's parameter has its own, whatever the cast
// says, so there the declaration will do too.
static uint32_t given_to(const Losses *it, const Use *use) {
    bool is_atomic = use->instruction->kind == IR_ATOMIC;
    uint32_t given = use->instruction->guarantees;
    given |= declared_for(it, use) & (is_atomic || is_by_texture(use) ? QUALIFIERS : GUARANTEE_RASTER_ORDER);
    // A texture's atomic has no stronger form.
    if (is_atomic && is_by_texture(use))
        given |= GUARANTEE_VOLATILE;
    return given & GUARANTEE_VOLATILE && it->version < 30200 ? given | GUARANTEE_COHERENT : given;
}

// Nothing that a fragment does to read-only memory needs an order.
static uint32_t asked_of(const Losses *it, const Use *use) {
    bool can_change = use->object == SEVERAL_OBJECTS || world_memory_class(&it->world->objects.items[use->object]);
    return use->instruction->guarantees & (can_change ? QUALIFIERS : QUALIFIERS & ~GUARANTEE_RASTER_ORDER);
}

// What the target's MSL has no form for on this access, or NULL.
static const char *find_inexpressible(const Losses *it, const Use *use, uint32_t qualifier) {
    if (qualifier == GUARANTEE_VOLATILE)
        return is_by_texture(use) ? "Volatile on an image" : NULL;
    if (qualifier == GUARANTEE_COHERENT)
        return is_by_texture(use) && it->version < 30200 ? "Coherent on an image" : NULL;
    if (it->version < 20000)
        return "the order of fragments in an interlock";
    bool has_no_attributes = !use->object || (use->object != SEVERAL_OBJECTS &&
                                              it->prover->msl_program->promises.declared[use->object].is_table);
    return has_no_attributes ? "an interlock on memory that is reached through a pointer" : NULL;
}

static void lose_qualifier(Losses *it, const Use *ours, const Use *theirs, uint32_t qualifier) {
    const char *inexpressible = find_inexpressible(it, theirs, qualifier), *access = access_words(it, theirs);
    if (inexpressible) {
        losses_lack(it, inexpressible);
        return;
    }
    bool is_declared = qualifier == GUARANTEE_RASTER_ORDER || is_by_texture(theirs);
    if (ours->instruction->guarantees & ACCESS_UNSURE || (is_declared && theirs->object == SEVERAL_OBJECTS)) {
        losses_doubt(it, "an access through a variable pointer may have lost Volatile, Coherent or its raster order");
        return;
    }
    Loss loss = {"volatile", use_construct(it, theirs), .instruction = ours->instruction->place,
                 .line = theirs->instruction->place};
    const char *asked = "Volatile", *form = "volatile";
    loss.why = "Metal's compiler may merge such an access with another, or lift it out of a loop.";
    if (qualifier == GUARANTEE_COHERENT) {
        loss.guarantee = "coherent";
        asked = "Coherent";
        form = it->version < 30200     ? "volatile"
               : is_by_texture(theirs) ? "declared with memory_coherence_device"
                                       : "coherent";
        loss.why = "Other workgroups need not see what this one writes, nor this one what they write.";
    } else if (qualifier == GUARANTEE_RASTER_ORDER) {
        loss.guarantee = "raster-order";
        asked = "inside the interlock";
        form = "in a raster_order_group";
        loss.why = "Fragments that cover the same pixel may make this access at the same time, or in any order.";
    }
    if (is_declared)
        loss.line = it->prover->msl_program->promises.declared[theirs->object].line[is_by_texture(theirs)];
    loss.message = arena_format(it->arena, "%s is %s in the SPIR-V, and not %s in the MSL", access, asked, form);
    loss.expected = arena_format(it->arena, "%s that is %s", access, asked);
    loss.actual = arena_format(it->arena, "%s that is not %s", access, form);
    losses_add(it, loss);
}

static bool may_share_object(const Use *a, const Use *b) {
    return a->object == b->object || a->object == SEVERAL_OBJECTS || b->object == SEVERAL_OBJECTS;
}

static bool is_alike(const Use *a, const Use *b) {
    return a->instruction->kind == b->instruction->kind && use_same_location(a, b);
}

static bool is_given_elsewhere(const Losses *it, const Use *like, uint32_t qualifier) {
    for (const Use *use = it->msl->items; use < vector_end(it->msl); use++)
        if (is_alike(use, like) && given_to(it, use) & qualifier)
            return true;
    return false;
}

// The MSL's access lacks the qualifier. It stands for the SPIR-V's accesses with the same address, or if none has just
// that address, for any that it may meet.
static void compare_qualifier(Losses *it, const Use *theirs, uint32_t qualifier) {
    const Use *asks[2] = {0}; // by whether it is alike
    bool does_without[2] = {0};
    for (const Use *ours = it->spirv->items; ours < vector_end(it->spirv); ours++) {
        if (!use_is_access(ours) || !may_share_object(ours, theirs))
            continue;
        bool alike = is_alike(ours, theirs);
        if (!(asked_of(it, ours) & qualifier))
            does_without[alike] = true;
        else if (!asks[alike] && (alike || use_meets(it, ours, theirs) != TERM_FALSE))
            asks[alike] = ours;
    }
    if (asks[true] && (!does_without[true] || !is_given_elsewhere(it, theirs, qualifier)))
        lose_qualifier(it, asks[true], theirs, qualifier);
    else if (asks[true] || does_without[true] || !asks[false])
        return;
    else if (!does_without[false] && asks[false]->object == theirs->object)
        lose_qualifier(it, asks[false], theirs, qualifier);
    else
        losses_doubt(it, "an access of the MSL may stand for one that is Volatile, Coherent or inside the interlock");
}

void guarantees_compare_qualifiers(Losses *it) {
    if (!(it->asked & QUALIFIERS))
        return;
    uint32_t *by_object = arena_array(it->terms->arena, uint32_t, it->world->objects.count), of_several = 0;
    for (const Use *ours = it->spirv->items; ours < vector_end(it->spirv); ours++)
        if (use_is_access(ours))
            *(ours->object == SEVERAL_OBJECTS ? &of_several : &by_object[ours->object]) |= asked_of(it, ours);
    for (const Use *theirs = it->msl->items; theirs < vector_end(it->msl); theirs++) {
        if (!use_is_access(theirs) || is_dead_load(theirs))
            continue;
        uint32_t asked = theirs->object == SEVERAL_OBJECTS ? it->asked : by_object[theirs->object] | of_several;
        for (uint32_t missing = asked & QUALIFIERS & ~given_to(it, theirs);
             missing && losses_go_on(it, it->spirv->count); missing &= missing - 1)
            compare_qualifier(it, theirs, missing & -missing);
    }
}

// ---- [Vulkan, Memory Model: Availability and Visibility] MakeAvailable and MakeVisible in a step's semantics do for
// non-private accesses what Coherent does. Metal's fences take only coherent memory beyond the threadgroup.

// Whether a step can take the access beyond the workgroup. `is_sure` tells if one of the same invocation does.
static bool can_reach_device(Losses *it, const Use *access, bool *is_sure) {
    bool stores = access->instruction->kind == IR_STORE, can = false;
    for (const Use *use = it->spirv->items; use < vector_end(it->spirv) && !*is_sure; use++) {
        const IrInstruction *step = use->instruction;
        uint32_t classes = step->kind == IR_BARRIER                    ? step->scoped[1]
                           : step->guarantees & GUARANTEE_DEVICE_SCOPE ? use_covers(it, use)
                                                                       : 0;
        if (!(step->guarantees & (stores ? STEP_MAKES_AVAILABLE : STEP_MAKES_VISIBLE)) ||
            !(classes & use_class(it, access) & ~MEMORY_WORKGROUP))
            continue;
        Term both = term_and(it->terms, use->guard, access->guard);
        can = true;
        *is_sure = (use > access) == stores && !step->is_joined && (both == use->guard || both == access->guard);
    }
    return can;
}

void guarantees_compare_availability(Losses *it) {
    if (!(it->asked & (STEP_MAKES_AVAILABLE | STEP_MAKES_VISIBLE)))
        return;
    for (const Use *ours = it->spirv->items; ours < vector_end(it->spirv); ours++) {
        const IrInstruction *access = ours->instruction;
        bool is_sure = false;
        if ((access->kind != IR_LOAD && access->kind != IR_STORE) || !(access->guarantees & ACCESS_NON_PRIVATE) ||
            is_dead_load(ours) || !losses_go_on(it, it->spirv->count + it->msl->count) ||
            !can_reach_device(it, ours, &is_sure))
            continue;
        for (const Use *theirs = it->msl->items; theirs < vector_end(it->msl); theirs++) {
            if (theirs->instruction->kind != access->kind || is_dead_load(theirs) ||
                given_to(it, theirs) & GUARANTEE_COHERENT || use_meets(it, ours, theirs) == TERM_FALSE)
                continue;
            if (is_sure && is_alike(ours, theirs) && !is_given_elsewhere(it, theirs, GUARANTEE_COHERENT))
                lose_qualifier(it, ours, theirs, GUARANTEE_COHERENT);
            else
                losses_limit(it, "memory that MakeAvailable or MakeVisible may share with other workgroups");
        }
    }
}

// ---- [SPIR-V, Memory Operands] A volatile access is not eliminated, duplicated or combined with another.

static uint32_t loop_depth(const IrProgram *program, const Use *use) {
    uint32_t depth = 0;
    for (IrBlock loop = use->loop; loop != IR_NONE; loop = program->blocks.items[loop].outer)
        depth++;
    return depth;
}

// Of the accesses that are like one: a load whose value is not used may be left out, or added.
typedef struct {
    uint32_t needed, all;
    const Use *first;
} Tally;

static bool is_needed(const Use *use) {
    return !is_dead_load(use) && use->instruction->guarantees & GUARANTEE_VOLATILE;
}

static Tally tally(const Uses *uses, const Use *like) {
    Tally tally = {0};
    for (const Use *use = uses->items; use < vector_end(uses); use++) {
        if (is_alike(use, like)) {
            tally.first = tally.all++ ? tally.first : use;
            tally.needed += is_needed(use);
        }
    }
    return tally;
}

// The same count, as a term over the inputs.
static Term count_on_paths(Losses *it, const Uses *uses, const Use *like, bool only_needed) {
    Terms *terms = it->terms;
    Term zero = term_constant(terms, 32, 0), one = term_constant(terms, 32, 1), sum = zero;
    for (const Use *use = uses->items; use < vector_end(uses) && losses_go_on(it, 64); use++) {
        if (use->instruction->kind != like->instruction->kind || (only_needed && !is_needed(use)))
            continue;
        Term happens = term_and(terms, use->guard, use_meets(it, use, like));
        sum = term_binary(terms, OP_ADD, sum, term_select(terms, happens, one, zero));
    }
    return sum;
}

static void lose_volatile(Losses *it, const Use *ours, const Use *theirs, const char *guarantee, const char *how) {
    const char *access = access_words(it, ours);
    losses_add(it, (Loss){guarantee, use_construct(it, ours),
                          arena_format(it->arena, "%s is Volatile, and the MSL makes it %s", access, how),
                          "Another invocation may change the memory between two accesses, or watch each of them.",
                          arena_format(it->arena, "%s each time that the instruction runs", access),
                          arena_format(it->arena, "it is made %s", how), ours->instruction->place,
                          theirs ? theirs->instruction->place : 0});
}

// Whether the MSL makes the load only outside the SPIR-V's loop.
static bool is_lifted(Losses *it, const Use *ours) {
    uint32_t depth = loop_depth(it->prover->spirv_program, ours);
    for (const Use *use = it->msl->items; depth && use < vector_end(it->msl); use++)
        if (use->instruction->kind == IR_LOAD && !is_dead_load(use) &&
            loop_depth(it->prover->msl_program, use) >= depth && use_meets(it, use, ours) != TERM_FALSE)
            return false;
    return depth;
}

static void compare_counts(Losses *it, const Use *ours, const Use *theirs) {
    static const char doubt[] = "the MSL may make a Volatile access more or less often than the SPIR-V";
    Terms *terms = it->terms;
    Term made = count_on_paths(it, it->msl, ours, false);
    Term fewer = term_binary(terms, OP_ULT, made, count_on_paths(it, it->spirv, ours, true));
    // A load may sink into the one branch that uses its value.
    if (ours->instruction->kind == IR_LOAD)
        fewer = term_and(terms, fewer, term_binary(terms, OP_ULT, term_constant(terms, 32, 0), made));
    Term more =
        term_binary(terms, OP_ULT, count_on_paths(it, it->spirv, ours, false), count_on_paths(it, it->msl, ours, true));
    if (!losses_go_on(it, 0))
        return;
    if (losses_can_happen(it, NULL, term_and(terms, ours->guard, fewer), doubt))
        lose_volatile(it, ours, theirs, "volatile-merged", "less often");
    else if (losses_can_happen(it, NULL, term_and(terms, ours->guard, more), doubt))
        lose_volatile(it, ours, theirs, "volatile-repeated", "more often");
}

void guarantees_compare_volatile(Losses *it) {
    for (const Use *ours = it->spirv->items; ours < vector_end(it->spirv); ours++) {
        const IrInstruction *access = ours->instruction;
        if ((access->kind != IR_LOAD && access->kind != IR_STORE) || is_dead_load(ours) ||
            !(access->guarantees &
              (is_needed(ours) || ours->loop != IR_NONE ? GUARANTEE_VOLATILE | GUARANTEE_COHERENT : 0)) ||
            !losses_go_on(it, it->spirv->count + it->msl->count))
            continue;
        Tally asked = tally(it->spirv, ours), made = tally(it->msl, ours);
        bool is_known = ours->object != SEVERAL_OBJECTS && !(access->guarantees & ACCESS_UNSURE);
        if (access->kind == IR_LOAD && made.all && (it->is_summary || asked.all > made.all) && is_lifted(it, ours)) {
            if (is_needed(ours) && is_known)
                lose_volatile(it, ours, made.first, "volatile-lifted", "once, outside the loop");
            else
                losses_doubt(it, "the MSL lifts a load of coherent memory out of a loop, which may be waiting on it");
        } else if (is_needed(ours) && ours == asked.first && (asked.needed > made.all || made.needed > asked.all)) {
            if (!is_known)
                losses_doubt(it, "the MSL may merge or repeat a Volatile access through a variable pointer");
            else if (it->world->objects.items[ours->object].kind != OBJECT_IMAGE)
                compare_counts(it, ours, made.first);
        }
    }
}

// ---- Alignment

// Whether a SPIR-V access promises as much of the same device address.
static bool is_promised_aligned(const Losses *it, const Use *theirs, uint32_t alignment) {
    for (const Use *ours = it->spirv->items; ours < vector_end(it->spirv); ours++)
        if (use_is_access(ours) && use_same_location(ours, theirs) &&
            (ours->instruction->alignment >= alignment || ours->instruction->width >= alignment * 8))
            return true;
    return false;
}

// [MSL, Alignment of Data Types] The compiler may assume that a pointer is aligned as its type requires.
void guarantees_compare_alignment(Losses *it) {
    Terms *terms = it->terms;
    for (const Use *use = it->msl->items; use < vector_end(it->msl); use++) {
        uint32_t alignment = use_is_access(use) ? use->instruction->alignment : 0;
        alignment = alignment < BUFFER_ALIGNMENT ? alignment : BUFFER_ALIGNMENT;
        if (!alignment || term_node(terms, use->offset)->zeros >= __builtin_ctz(alignment) || !losses_go_on(it, 1))
            continue;
        if (!use->object || use->object == SEVERAL_OBJECTS) {
            if (losses_go_on(it, it->spirv->count) && !is_promised_aligned(it, use, alignment) && !use->object)
                losses_limit(it, "a device address that is less aligned than the MSL's type for it");
            if (!use->object)
                continue;
        }
        Term rest = term_binary(terms, OP_AND, use->offset, term_constant(terms, 64, alignment - 1));
        Term is_aligned = term_binary(terms, OP_EQ, rest, term_constant(terms, 64, 0));
        if (!losses_can_happen(it, NULL, term_select(terms, is_aligned, TERM_FALSE, use->guard),
                               "the MSL may access memory at an address that its type's alignment forbids"))
            continue;
        const char *access = access_words(it, use);
        losses_add(it, (Loss){"alignment", use_construct(it, use),
                              arena_format(it->arena, "%s is misaligned for its type", access),
                              "Metal's compiler takes an address to be aligned, so the GPU may drop its low bits.",
                              arena_format(it->arena, "%s at an offset that is no multiple of %u", access, alignment),
                              arena_format(it->arena, "a type that needs a multiple of %u", alignment),
                              .line = use->instruction->place});
    }
}
