// Checks a call of one of the library's functions against its row.
#include "frontend/msl/sema/internal.h"

#include "base/text.h"

#include <ctype.h>

static const Type *type_for(const LibraryCall *call, char letter, const Type *generic) {
    switch (toupper(letter)) {
    case 'T': return generic;
    case 'S': return msl_numeric_type(generic->scalar, 1);
    case 'A': return msl_numeric_type(generic->scalar + msl_scalar_is_signed(generic->scalar), generic->count);
    case 'B': return msl_numeric_type(MSL_BOOL, generic->count);
    case 'I': return msl_numeric_type(MSL_INT, generic->count);
    case 'V': return msl_simple_type(TYPE_VOID);
    case 'Z': return msl_numeric_type(MSL_BOOL, 1);
    case 'H': return msl_numeric_type(MSL_USHORT, 1);
    case 'U': return msl_numeric_type(MSL_UINT, 1);
    case 'F': return msl_numeric_type(MSL_FLOAT, 1);
    case 'L': return metal_option(call->function->meaning);
    case 'M': return metal_enum(ENUM_MEM_FLAGS);
    case 'O': return metal_enum(ENUM_MEMORY_ORDER);
    case 'C': return metal_enum(ENUM_THREAD_SCOPE);
    case 'W': return metal_enum(call->name[0] == 'q' ? ENUM_QUAD_VOTE : ENUM_SIMD_VOTE);
    default: return msl_numeric_type(MSL_FLOAT, letter - '0');
    }
}

typedef struct {
    const Type *generic;
    Rank ranks[MOST_LIBRARY_PARAMETERS];
} Overload;

static bool is_declared(const LibraryCall *call, Scalar scalar, uint32_t lanes) {
    uint32_t scalars = call->function->scalars & (call->is_float_only ? 1U << MSL_FLOAT : UINT32_MAX);
    return scalars >> scalar & 1 && lanes >= call->function->fewest &&
           (!call->function->most || lanes <= call->function->most);
}

// False if the overload is not viable.
static bool rank_overload(Sema *sema, const LibraryCall *call, Overload *overload) {
    for (uint32_t i = 0; i < call->count; i++) {
        char letter = call->function->signature[i + 1];
        const Expression *argument = call->arguments[i];
        const Type *type = type_for(call, letter, overload->generic);
        if (islower(letter))
            overload->ranks[i] = msl_same_type(argument->type, type) ? RANK_EXACT : RANK_NONE;
        else
            overload->ranks[i] = sema_rank(sema, argument, type);
        if (overload->ranks[i] == RANK_NONE)
            return false;
    }
    return true;
}

static bool is_better(const Overload *a, const Overload *b) {
    bool better = false;
    for (uint32_t i = 0; i < MOST_LIBRARY_PARAMETERS; i++) {
        if (a->ranks[i] > b->ranks[i])
            return false;
        better |= a->ranks[i] < b->ranks[i];
    }
    return better;
}

static _Noreturn void refuse(Msl *msl, const LibraryCall *call, bool is_ambiguous) {
    Text types = {msl->arena};
    bool is_known = true;
    for (uint32_t i = 0; i < call->count; i++) {
        text_format(&types, "%s%s", i ? ", " : "", msl_type_text(msl, call->arguments[i]->type));
        is_known &= call->arguments[i]->type->kind != TYPE_LIST;
    }
    if (!is_known)
        msl_unsupported(msl, "%s with these arguments", call->name);
    // The specification has them for float alone (sections 6.2, 6.5 and 6.8), and reports differ on this one only.
    if (call->is_float_only && call->function->meaning == GLSLstd450Normalize)
        msl_assume(msl, "normalize() of metal::fast and metal::precise takes only vectors of float");
    if (is_ambiguous)
        msl_reject(msl, "ambiguous-call", "library function", "%s(%s) suits several overloads equally well", call->name,
                   text_string(&types));
    msl_reject(msl, "no-overload", "library function", "no overload of %s takes (%s)", call->name, text_string(&types));
}

// The best overload, by the rules of C++.
static Overload resolve(Sema *sema, const LibraryCall *call) {
    Msl *msl = sema->msl;
    if (call->count + 1 != strlen(call->function->signature))
        refuse(msl, call, false);
    const Type *first = call->arguments[0]->type;
    if (msl_is_numeric(first) && is_declared(call, first->scalar, first->count)) {
        Overload exact = {msl_numeric_type(first->scalar, first->count)}, perfect = {0};
        if (rank_overload(sema, call, &exact) && !is_better(&perfect, &exact))
            return exact;
    }
    Overload viable[MSL_SCALAR_COUNT * 4];
    uint32_t count = 0, best = 0;
    for (Scalar scalar = 0; scalar < MSL_SCALAR_COUNT; scalar++) {
        for (uint32_t lanes = 1; lanes <= 4; lanes++) {
            viable[count] = (Overload){msl_numeric_type(scalar, lanes)};
            if (!is_declared(call, scalar, lanes) || !rank_overload(sema, call, &viable[count]))
                continue;
            if (is_better(&viable[count], &viable[best]))
                best = count;
            count++;
        }
    }
    if (!count)
        refuse(msl, call, false);
    for (uint32_t i = 0; i < count; i++)
        if (i != best && !is_better(&viable[best], &viable[i]))
            refuse(msl, call, true);
    return viable[best];
}

// The T of a function that is a template, from its first argument. NULL if the signature has none.
static const Type *deduce(Msl *msl, const LibraryCall *call) {
    const MetalFunction *function = call->function;
    uint32_t most = strlen(function->signature) - 1;
    if (call->count > most || call->count + function->optional < most) {
        static const char *const constructs[] = {[FAMILY_FENCE] = "fence",
                                                 [FAMILY_DISCARD] = "discard",
                                                 [FAMILY_IS_HELPER] = "helper query",
                                                 [FAMILY_SAMPLE_POSITION] = "sample position"};
        const char *construct = function->family < COUNT_OF(constructs) ? constructs[function->family] : NULL;
        if (msl->dialect.version > METAL_NEWEST_VERSION || function->family == FAMILY_OPTION)
            msl_unsupported(msl, "%s with these arguments", call->name);
        msl_reject(msl, "argument-count", construct ? construct : "library function", "`%s` does not take %u arguments",
                   call->name, call->count);
    }
    if (!function->scalars)
        return NULL;
    const Type *type = call->arguments[0]->type;
    if (msl_is_numeric(type) && (function->scalars >> type->scalar & 1))
        return msl_unpacked_type(type);
    // A bool may be promoted. Other types are excluded by sections 6.9.2 and 6.10.1.1.
    if (!msl_is_numeric(type) || type == msl_numeric_type(MSL_BOOL, 1))
        msl_unsupported(msl, "%s of such a type", call->name);
    if (call->name[0] == 'q' && msl_lane_width(type) == 64)
        msl_assume(msl, "quad-group functions exclude long and ulong, as SIMD-group functions do");
    refuse(msl, call, false);
}

Expression *sema_library_node(Sema *sema, const LibraryCall *call, const Type *type, uint32_t count) {
    Expression *node = sema_node(sema, EXPRESSION_LIBRARY, type, NULL);
    node->library = call->function;
    node->in_quad = call->name[0] == 'q';
    node->items = arena_array(sema->arena, const Expression *, count);
    node->count = count;
    return node;
}

static const Expression *matrix_call(Sema *sema, const LibraryCall *call) {
    const Type *type = call->count == 1 ? call->arguments[0]->type : NULL;
    bool transposes = call->function->meaning == METAL_TRANSPOSE;
    if (!type || type->kind != TYPE_MATRIX || (!transposes && type->rows != type->count))
        refuse(sema->msl, call, false);
    Expression *node = sema_library_node(
        sema, call, transposes ? msl_matrix_type(type->scalar, type->rows, type->count) : type->element->element, 1);
    node->items[0] = sema_load(sema, call->arguments[0]);
    return node;
}

Availability sema_availability(const LibraryCall *call) {
    Availability since = call->function->since;
    // On iOS these came before their SIMD-group twins. Section 6.9.3 gives some 2.3, but Apple's compiler takes 2.2.
    if (text_starts_with(call->name, "quad_"))
        since.ios = since.macos == 20000 ? 20000 : 20200;
    return since;
}

void sema_require_available(Msl *msl, const LibraryCall *call) {
    Availability since = sema_availability(call);
    msl_require_version(msl, msl->dialect.ios ? since.ios : since.macos, call->name);
}

const Expression *sema_library_call(Sema *sema, LibraryCall *call) {
    Msl *msl = sema->msl;
    const MetalFunction *function = call->function;
    sema_require_available(msl, call);
    if (function->family == FAMILY_ATOMIC)
        return sema_atomic_call(sema, call);
    if (function->family == FAMILY_MATRIX)
        return matrix_call(sema, call);
    Overload overload = function->family == FAMILY_MATH ? resolve(sema, call) : (Overload){deduce(msl, call)};
    memcpy(call->ranks, overload.ranks, sizeof call->ranks);
    Expression *node =
        sema_library_node(sema, call, type_for(call, function->signature[0], overload.generic), call->count);
    for (uint32_t i = 0; i < call->count; i++) {
        char letter = function->signature[i + 1];
        const Type *type = type_for(call, letter, overload.generic);
        if (islower(letter))
            type = msl_new_type(msl, (Type){TYPE_REFERENCE, .element = type, .qualifiers = SPACE_THREAD});
        node->items[i] = sema_initialize(sema, type, call->arguments[i], "argument");
    }
    if (function->family == FAMILY_DISCARD && sema->frame->function)
        sema->frame->function->discard = msl->at;
    sema->unit->calls_simd |=
        function->family >= FAMILY_EXCHANGE && function->family <= FAMILY_IS_FIRST && !node->in_quad;
    sema->unit->calls_rint |= function->family == FAMILY_MATH && function->meaning == GLSLstd450RoundEven;
    sema->unit->calls_round |= function->family == FAMILY_MATH && function->meaning == GLSLstd450Round;
    return node;
}
