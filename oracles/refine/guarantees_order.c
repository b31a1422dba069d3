// Orders that the MSL needs a fence for: those of atomics that acquire or release, those that reach other workgroups,
// and that of a texture's read after a write.
#include "oracles/refine/guarantees.h"
#include "target/interleaving.h"

// Whether synchronization orders the plain accesses to an object (Vulkan, "Memory Model": Non-Private Memory
// Operations). Without the Vulkan memory model, nothing says so of memory that is not Coherent. With it, an access may
// be available or visible in too small a scope for this step alone to share it.
typedef enum { SHARING_PRIVATE, SHARING_UNSURE, SHARING_SURE } Sharing;

// The guarantees of the SPIR-V's accesses to one object.
typedef struct {
    bool has_plain, has_atomic;
    bool has_promoted; // so an atomic load or store of the MSL may stand for a plain one
    uint32_t plainly, atomically;
} Accessed;

typedef struct Walk Walk;

// A search through the MSL's uses for one that is ordered with `from` and has no fence between.
struct Walk {
    Losses *losses;
    const Use *from;
    Term paths;
    bool backward;
    bool (*is_fence)(const Walk *walk, const Use *use);
    Term (*needs_order)(const Walk *walk, const Use *use);
    const char *doubt;
    // For the order of memory.
    uint32_t classes, scope;
    const IrInstruction *step; // the SPIR-V's, which `from` stands for
    const Accessed *accessed;  // by object
    Sharing least;
};

// A summary's uses are those of one round, and say nothing of what the round before did last.
static void doubt_other_rounds(const Walk *walk) {
    Losses *it = walk->losses;
    for (const Use *use = it->msl->items; use < vector_end(it->msl) && losses_go_on(it, 1); use++) {
        if (use->loop != IR_NONE && use != walk->from && walk->needs_order(walk, use) != TERM_FALSE) {
            it->needs_rounds = true;
            losses_doubt(it, walk->doubt);
            return;
        }
    }
}

static const Use *find_unfenced(const Walk *walk) {
    Losses *it = walk->losses;
    Terms *terms = it->terms;
    Term open = walk->paths;
    bool stays_in_round = true;
    uint32_t start = walk->from - it->msl->items, steps = walk->backward ? start : it->msl->count - start - 1;
    for (uint32_t step = 1; step <= steps && open != TERM_FALSE && losses_go_on(it, 4); step++) {
        const Use *use = walk->backward ? walk->from - step : walk->from + step;
        stays_in_round &= use->loop == walk->from->loop;
        if (walk->is_fence(walk, use))
            open = term_select(terms, use->guard, TERM_FALSE, open);
        Term needs = walk->needs_order(walk, use);
        Term both = needs == TERM_FALSE ? needs : term_and(terms, needs, term_and(terms, open, use->guard));
        // Where one lies on all the other's paths, they need no solver to meet. Nor does what can only bound a proof.
        if (both != TERM_FALSE && (walk->least == SHARING_UNSURE || both == walk->paths || both == use->guard ||
                                   losses_can_happen(it, NULL, both, walk->doubt)))
            return use;
    }
    if (it->is_summary && (open != TERM_FALSE || !stays_in_round))
        doubt_other_rounds(walk);
    return NULL;
}

// ---- Memory

static const Accessed *find_accessed(const Losses *it) {
    Accessed *accessed = arena_array(it->terms->arena, Accessed, it->world->objects.count);
    for (const Use *use = it->spirv->items; use < vector_end(it->spirv); use++) {
        IrKind kind = use->instruction->kind;
        if (!use_is_access(use) || use->object == SEVERAL_OBJECTS)
            continue;
        Accessed *object = &accessed[use->object];
        if (kind == IR_ATOMIC && it->prover->spirv_program->atomics.items[use->instruction->index].was_plain) {
            object->has_promoted = true;
            kind = IR_LOAD;
        }
        *(kind == IR_ATOMIC ? &object->atomically : &object->plainly) |= use->instruction->guarantees;
        object->has_plain |= kind != IR_ATOMIC;
        object->has_atomic |= kind == IR_ATOMIC;
    }
    return accessed;
}

// The scope that matters for the walk's class: nothing beyond the workgroup sees its variables.
static uint32_t scope_of(const Walk *walk) {
    return walk->classes == MEMORY_WORKGROUP ? walk->scope & ~GUARANTEE_DEVICE_SCOPE : walk->scope;
}

// Whether the step itself makes the accesses on the walk's side available, or visible.
static bool step_shares(const Walk *walk) {
    return walk->step->guarantees & (walk->backward ? STEP_MAKES_AVAILABLE : STEP_MAKES_VISIBLE);
}

static Sharing sharing_of(const Walk *walk, const Use *use) {
    if (use->object == SEVERAL_OBJECTS)
        return SHARING_UNSURE;
    const Accessed *object = &walk->accessed[use->object];
    bool is_atomic = use->instruction->kind == IR_ATOMIC && object->has_atomic;
    if (is_atomic && object->has_promoted)
        is_atomic = walk->losses->prover->msl_program->atomics.items[use->instruction->index].kind > ATOMIC_STORE;
    uint32_t asked = is_atomic ? object->atomically : object->plainly;
    if (!is_atomic && !(walk->losses->asked & MODEL_HAS_PRIVATE))
        return asked & (GUARANTEE_COHERENT | GUARANTEE_VOLATILE) || walk->classes == MEMORY_WORKGROUP ? SHARING_SURE
               : object->has_plain                                                                    ? SHARING_UNSURE
                                                                                                      : SHARING_PRIVATE;
    if (!is_atomic && !(asked & ACCESS_NON_PRIVATE))
        return SHARING_PRIVATE;
    return step_shares(walk) || !(scope_of(walk) & ~asked) ? SHARING_SURE : SHARING_UNSURE;
}

// Before MSL 3.2 nothing reaches further than a barrier does.
static bool is_memory_fence(const Walk *walk, const Use *use) {
    const IrInstruction *it = use->instruction;
    uint32_t scope = scope_of(walk) & (walk->losses->version < 30200 ? ~GUARANTEE_DEVICE_SCOPE : ~0U);
    return it->kind == IR_BARRIER &&
           (scope ? it->scoped[(scope & GUARANTEE_DEVICE_SCOPE) != 0] : it->index) & walk->classes;
}

// Accesses to one cell keep their order anyway, and the tries at one step are one access.
static Term needs_memory_order(const Walk *walk, const Use *use) {
    const Use *from = walk->from;
    const IrInstruction *it = use->instruction;
    if (!use_is_access(use) || !(use_class(walk->losses, use) & walk->classes) ||
        (it->kind == IR_LOAD && it->is_dead) || sharing_of(walk, use) < walk->least)
        return TERM_FALSE;
    bool is_same = from->instruction->kind == IR_ATOMIC && (use_same_location(use, from) || use->count == from->count);
    return is_same ? TERM_FALSE : TERM_TRUE;
}

// [Vulkan, Memory Model: Inter-Thread-Happens-Before] The order is transitive. So a release also passes on what other
// invocations did before a barrier that this one has waited at, or before an atomic that it has acquired through. And
// where it makes memory available, others may pass that on by any class that it names.
static Term passes_order_on(const Walk *walk, const Use *use) {
    const IrInstruction *it = use->instruction;
    if (it->kind == IR_BARRIER)
        return it->detail != WAIT_NONE && it->index & walk->classes ? TERM_TRUE : TERM_FALSE;
    if (!use_is_access(use) || (it->kind == IR_ATOMIC && use->count == walk->from->count))
        return TERM_FALSE;
    if (it->kind != IR_ATOMIC || step_shares(walk))
        return step_shares(walk) && sharing_of(walk, use) != SHARING_PRIVATE ? TERM_TRUE : TERM_FALSE;
    AtomicKind kind = walk->losses->prover->msl_program->atomics.items[it->index].kind;
    return kind == (walk->backward ? ATOMIC_STORE : ATOMIC_LOAD) ? TERM_FALSE : TERM_TRUE;
}

// Whether the SPIR-V accesses the class, and another of its steps acquires what `ours` releases, or the reverse.
static bool can_pass_order_on(const Walk *walk, const Use *ours) {
    Losses *it = walk->losses;
    bool has_access = false, has_step = step_shares(walk);
    for (const Use *use = it->spirv->items; use < vector_end(it->spirv) && losses_go_on(it, 1); use++) {
        const IrInstruction *step = use->instruction;
        has_access |= use_is_access(use) && use_class(it, use) & walk->classes &&
                      (step_shares(walk) || !use_same_location(use, ours)) && sharing_of(walk, use) != SHARING_PRIVATE;
        const IrAtomic *atomic =
            step->kind == IR_ATOMIC ? &it->prover->spirv_program->atomics.items[step->index] : NULL;
        has_step |= use != ours && use_covers(it, use) & walk->classes &&
                    !(atomic && (walk->backward ? atomic->release_only : atomic->acquire_only));
    }
    return has_access && has_step;
}

static bool has_fence(const Walk *walk) {
    for (const Use *use = walk->losses->msl->items; use < vector_end(walk->losses->msl); use++)
        if (is_memory_fence(walk, use) && (use < walk->from) == walk->backward)
            return true;
    return false;
}

static ShownAccess show_use(const Losses *it, const Use *use) {
    const IrInstruction *access = use->instruction;
    AtomicKind kind = access->kind == IR_ATOMIC ? it->prover->msl_program->atomics.items[access->index].kind
                      : access->kind == IR_LOAD ? ATOMIC_LOAD
                                                : ATOMIC_STORE;
    return (ShownAccess){use_name(it, use), access->place, kind != ATOMIC_STORE, kind != ATOMIC_LOAD};
}

static Interleaving tabulate_lost_order(const Walk *walk, const Use *first, const Use *second, const char *between) {
    const Losses *it = walk->losses;
    ShownAccess earlier = show_use(it, first), later = show_use(it, second);
    earlier.writes &= first != walk->from; // an atomic acquires by its read, and releases by its write
    later.reads &= second != walk->from;
    if (first->object == second->object)
        later.cell = arena_format(it->arena, "another word of %s", later.cell);
    const char *observer = scope_of(walk) & GUARANTEE_DEVICE_SCOPE ? "one of another workgroup"
                           : walk->scope                           ? "one of another subgroup"
                                                                   : "another of its subgroup";
    return interleaving_of_lost_order(it->arena, earlier, later, between, observer);
}

static void compare_atomic_order(Walk *walk, const Use *ours) {
    Losses *it = walk->losses;
    const char *verb = walk->backward ? "releases" : "acquires", *side = walk->backward ? "before" : "after";
    walk->least = SHARING_UNSURE;
    bool is_own = find_unfenced(walk);
    Walk onward = *walk;
    onward.needs_order = passes_order_on;
    if (!is_own && !(can_pass_order_on(walk, ours) && find_unfenced(&onward)))
        return;
    if (it->version < 30200) {
        losses_lack(it, "acquire and release");
        return;
    }
    walk->least = SHARING_SURE;
    const Use *other = find_unfenced(walk);
    if (!other) {
        losses_limit(it, is_own ? "an atomic that acquires or releases memory that is not Coherent"
                                : "an atomic that acquires or releases the accesses of other invocations");
    } else if (!walk->backward && ours->instruction->guarantees & ACCESS_ORDERS_IF_EQUAL && has_fence(walk)) {
        losses_doubt(it, "a compare-exchange acquires when it succeeds, and the MSL has a fence on only some paths");
    } else {
        const char *name = use_name(it, other);
        losses_add(it, (Loss){walk->backward ? "release" : "acquire", "atomic",
                              arena_format(it->arena, "an atomic %s in the SPIR-V, and is relaxed in the MSL", verb),
                              "Metal's atomics are relaxed, so only an atomic_thread_fence with the same memory and "
                              "scope keeps other accesses on their side of one.",
                              arena_format(it->arena, "the atomic %s the access to %s %s it", verb, name, side),
                              arena_format(it->arena, "no such fence between it and the access on line %u",
                                           other->instruction->place),
                              ours->instruction->place, walk->from->instruction->place,
                              tabulate_lost_order(walk, walk->backward ? other : walk->from,
                                                  walk->backward ? walk->from : other,
                                                  "passes no fence of that memory and scope")});
    }
}

static void compare_atomic(Walk *walk, const Use *ours) {
    const Prover *prover = walk->losses->prover;
    const IrAtomic *asked = &prover->spirv_program->atomics.items[ours->instruction->index];
    bool writes = prover->msl_program->atomics.items[walk->from->instruction->index].kind != ATOMIC_LOAD;
    walk->backward = true;
    if (!asked->acquire_only && writes)
        compare_atomic_order(walk, ours);
    walk->backward = false;
    if (!asked->release_only)
        compare_atomic_order(walk, ours);
}

static uint32_t count_fences(const Walk *walk, const Uses *uses) {
    uint32_t count = 0;
    for (const Use *use = uses->items; use < vector_end(uses); use++)
        count += is_memory_fence(walk, use);
    return count;
}

// [MSL, Threadgroup and SIMD-group Synchronization Functions] A barrier orders memory for the threads that wait at it.
static void compare_barrier_scope(Walk *walk, const Use *ours) {
    Losses *it = walk->losses;
    const IrInstruction *barrier = walk->from->instruction;
    if (barrier->detail == WAIT_NONE || !(barrier->index & walk->classes) || is_memory_fence(walk, walk->from))
        return;
    Walk before = *walk, after = *walk;
    before.least = after.least = SHARING_SURE;
    before.backward = true;
    after.backward = false;
    const Use *first = find_unfenced(&before), *second = first ? find_unfenced(&after) : NULL;
    bool is_device = walk->scope & GUARANTEE_DEVICE_SCOPE;
    // Without the Vulkan memory model, only Coherent memory is shared with other workgroups.
    before.least = after.least = is_device && !(it->asked & MODEL_HAS_PRIVATE) ? SHARING_SURE : SHARING_UNSURE;
    if (!second && !(find_unfenced(&before) && find_unfenced(&after)))
        return;
    // Until there are fences, a wider scope takes a wider barrier, which other subgroups need not reach. The subgroup's
    // may have been joined with a workgroup's beside it, on both sides.
    bool is_joined = barrier->detail == WAIT_WORKGROUP && it->prover->spirv_program->has_narrow_barrier;
    if (it->version < 30200 && (ours->instruction->detail == WAIT_SUBGROUP || is_joined)) {
        losses_lack(it, "a subgroup's barrier that orders memory beyond the subgroup");
        return;
    }
    // With as many fences, the MSL may have one elsewhere that does as well.
    if (!second || count_fences(walk, it->msl) >= count_fences(walk, it->spirv) || use_same_location(first, second) ||
        (first->instruction->kind == IR_STORE && second->instruction->kind == IR_LOAD)) {
        losses_limit(it, is_device ? "the order that other workgroups see across a barrier with Device scope"
                                   : "the order that other subgroups see across a barrier with Workgroup scope");
        return;
    }
    const char *wanted = is_device ? "device" : "workgroup",
               *given = barrier->detail == WAIT_WORKGROUP ? "threadgroup" : "SIMD-group";
    losses_add(
        it,
        (Loss){"scope", "barrier",
               arena_format(it->arena, "a barrier orders memory for the %s, and the MSL's for the %s", wanted, given),
               is_device ? "Other workgroups may see the accesses on its two sides in either order. An "
                           "atomic_thread_fence with thread_scope_device orders them."
                         : "Other SIMD-groups may see the accesses on its two sides in either order.",
               arena_format(it->arena, "the access to %s comes before that to %s, for the whole %s",
                            use_name(it, first), use_name(it, second), wanted),
               arena_format(it->arena, "it does so only for the %s", given), ours->instruction->place, barrier->place,
               tabulate_lost_order(
                   walk, first, second,
                   arena_format(it->arena, "line %u: passes a barrier for its %s alone", barrier->place, given))});
}

// Holds each of the MSL's steps that stands for the SPIR-V's against it, for each of those classes of memory.
static void compare_step(Walk *walk, const Use *ours, uint32_t classes, uint32_t scope) {
    Losses *it = walk->losses;
    const IrInstruction *step = ours->instruction;
    if (!classes || !losses_go_on(it, it->msl->count))
        return;
    walk->accessed = walk->accessed ? walk->accessed : find_accessed(it);
    walk->step = step;
    walk->scope = scope;
    bool is_matched = false;
    for (walk->from = it->msl->items; walk->from < vector_end(it->msl); walk->from++) {
        if (walk->from->instruction->kind != step->kind)
            continue;
        walk->paths = term_and(it->terms, ours->guard, walk->from->guard);
        if (walk->paths == TERM_FALSE || !term_same(it->terms, ours->count, walk->from->count, walk->paths))
            continue;
        is_matched = true;
        for (walk->classes = 1; walk->classes <= classes; walk->classes *= 2)
            if (walk->classes & classes)
                (step->kind == IR_ATOMIC ? compare_atomic : compare_barrier_scope)(walk, ours);
    }
    if (!is_matched && step->kind == IR_ATOMIC)
        losses_limit(it, "an atomic that acquires or releases");
}

// The proof has compared what barriers cover and whom they wait for, but not how far they order it.
void guarantees_compare_ordering(Losses *it) {
    Walk walk = {it, .is_fence = is_memory_fence, needs_memory_order,
                 "the MSL may lack a fence for an order that the SPIR-V asks for"};
    bool has_subgroup_barrier = false;
    for (const Use *use = it->msl->items; use < vector_end(it->msl); use++)
        has_subgroup_barrier |= use->instruction->kind == IR_BARRIER && use->instruction->detail == WAIT_SUBGROUP;
    for (const Use *ours = it->spirv->items; ours < vector_end(it->spirv); ours++) {
        const IrInstruction *step = ours->instruction;
        if (step->kind == IR_ATOMIC)
            compare_step(&walk, ours, use_covers(it, ours),
                         step->guarantees & (GUARANTEE_WORKGROUP_SCOPE | GUARANTEE_DEVICE_SCOPE));
        if (step->kind == IR_BARRIER && it->version >= 30200)
            compare_step(&walk, ours, step->scoped[1] & (MEMORY_BUFFER | MEMORY_IMAGE), GUARANTEE_DEVICE_SCOPE);
        if (step->kind == IR_BARRIER && has_subgroup_barrier)
            compare_step(&walk, ours, step->scoped[0], GUARANTEE_WORKGROUP_SCOPE);
    }
}

// ---- [MSL, Texture Functions] A thread's read sees its own earlier write only after fence().

static bool is_texture_fence(const Walk *walk, const Use *use) {
    const IrInstruction *it = use->instruction;
    if (it->kind == IR_BARRIER)
        return it->index & MEMORY_IMAGE;
    return it->kind == IR_TEXTURE_FENCE && (use->object == walk->from->object || use->object == SEVERAL_OBJECTS);
}

static Term needs_texture_order(const Walk *walk, const Use *use) {
    bool writes = use->instruction->kind == IR_STORE && use->instruction->guarantees & ACCESS_BY_TEXTURE;
    if (!writes)
        return TERM_FALSE;
    // In another round the same term may be another texel.
    bool may_move = walk->losses->is_summary && use->loop != IR_NONE && use->object == walk->from->object;
    return may_move && use > walk->from ? TERM_TRUE : use_meets(walk->losses, use, walk->from);
}

// Of the reads like `read`, those that follow some store like `write`.
static uint32_t count_later_reads(const Uses *uses, const Use *write, const Use *read) {
    uint32_t count = 0;
    bool is_written = false;
    for (const Use *use = uses->items; use < vector_end(uses); use++) {
        const IrInstruction *it = use->instruction;
        is_written |= it->kind == IR_STORE && use_same_location(use, write);
        count += is_written && it->kind == IR_LOAD && !it->is_dead && use_same_location(use, read);
    }
    return count;
}

// A read that the MSL has moved past the write is right to miss it.
static bool must_see(const Losses *it, const Use *write, const Use *read) {
    return write->object != SEVERAL_OBJECTS && read->object != SEVERAL_OBJECTS &&
           count_later_reads(it->spirv, write, read) >= count_later_reads(it->msl, write, read);
}

void guarantees_compare_texture_fences(Losses *it) {
    if (it->prover->msl_program->promises.waived & GUARANTEE_TEXTURE_FENCE)
        return;
    Walk walk = {it, .backward = true, is_texture_fence, needs_texture_order,
                 "the MSL may read a texel that it has written, with no fence() between"};
    bool writes = false;
    for (const Use *use = it->msl->items; use < vector_end(it->msl); use++)
        writes |= use->instruction->kind == IR_STORE && use->instruction->guarantees & ACCESS_BY_TEXTURE;
    for (walk.from = it->msl->items; writes && walk.from < vector_end(it->msl); walk.from++) {
        const IrInstruction *read = walk.from->instruction;
        if (read->kind != IR_LOAD || read->is_dead || !(read->guarantees & ACCESS_BY_TEXTURE) ||
            !use_class(it, walk.from))
            continue;
        walk.paths = walk.from->guard;
        const Use *write = find_unfenced(&walk);
        if (write && losses_go_on(it, it->spirv->count + it->msl->count) && !must_see(it, write, walk.from))
            losses_doubt(it, walk.doubt);
        else if (write)
            losses_add(it,
                       (Loss){"texture-fence", "texture", "a texel is written and then read, with no fence() between",
                              "Without the fence, Metal may give the read the texel's old value.",
                              arena_format(it->arena, "the read of %s sees the earlier write", use_name(it, write)),
                              arena_format(it->arena, "it may miss the write on line %u", write->instruction->place),
                              .line = read->place});
    }
}
