// Ray queries, SIMD-group matrices, numeric_limits, logging and clang's built-in functions. A class is a struct whose
// fields hold what lowering needs. Only a part of each is listed, so a use that does not fit is unsupported.
#include "frontend/msl/sema/library_object.h"

#include "ir/operation.h"
#include "ir/ray.h"

enum { MATRIX_SIDE = 8 };

typedef struct {
    const char *name;
    const char *enumerators[4]; // by value
} RayEnum;

// In the order of LibraryObject, and with the values of ir/ray.h.
static const RayEnum enums[] = {
    {"forced_opacity", {"none", "opaque", "non_opaque"}},
    {"triangle_cull_mode", {"none", "front", "back"}},
    {"opacity_cull_mode", {"none", "opaque", "non_opaque"}},
    {"geometry_cull_mode", {"none", "triangle", "bounding_box", "curve"}},
    {"intersection_type", {"none", "triangle", "bounding_box", "curve"}},
};

// The letters of these signatures, beyond those of library.h:
//   R  ray   A  acceleration_structure   P  intersection_params   X  float4x3   a to e  the enums above
#define QUESTION(name, result, fact) \
    { name, FAMILY_RAY_FACT, result, .meaning = RAY_##fact }
#define BOTH(verb, name, result, fact)                                                             \
    QUESTION(verb "_candidate_" name, result, fact), {                                             \
        verb "_committed_" name, FAMILY_RAY_FACT, result, .meaning = RAY_##fact, .if_signed = true \
    }

// `if_signed` marks the questions on what is committed.
// clang-format off
static const MetalFunction query_members[] = {
    {"reset", FAMILY_RAY_BEGIN, "VRAUP"},
    {"reset", FAMILY_RAY_BEGIN, "VRAU"},
    {"next", FAMILY_RAY_STEP, "Z", .meaning = RAY_PROCEED},
    {"abort", FAMILY_RAY_STEP, "V", .meaning = RAY_TERMINATE},
    {"commit_triangle_intersection", FAMILY_RAY_STEP, "V", .meaning = RAY_CONFIRM},
    {"commit_bounding_box_intersection", FAMILY_RAY_STEP, "VF", .meaning = RAY_GENERATE},
    QUESTION("get_ray_min_distance", "F", LEAST_DISTANCE),
    QUESTION("get_world_space_ray_origin", "3", WORLD_ORIGIN),
    QUESTION("get_world_space_ray_direction", "3", WORLD_DIRECTION),
    QUESTION("is_candidate_non_opaque_bounding_box", "Z", BOX_IS_NOT_OPAQUE),
    QUESTION("get_candidate_triangle_distance", "F", DISTANCE),
    {"get_committed_distance", FAMILY_RAY_FACT, "F", .meaning = RAY_DISTANCE, .if_signed = true},
    BOTH("get", "intersection_type", "e", KIND),
    BOTH("get", "user_instance_id", "U", CUSTOM_INDEX),
    BOTH("get", "instance_id", "U", INSTANCE),
    BOTH("get", "geometry_id", "U", GEOMETRY),
    BOTH("get", "primitive_id", "U", PRIMITIVE),
    BOTH("get", "triangle_barycentric_coord", "2", BARYCENTRICS),
    BOTH("is", "triangle_front_facing", "Z", FACES_FRONT),
    BOTH("get", "ray_origin", "3", OBJECT_ORIGIN),
    BOTH("get", "ray_direction", "3", OBJECT_DIRECTION),
    BOTH("get", "object_to_world_transform", "X", OBJECT_TO_WORLD),
    BOTH("get", "world_to_object_transform", "X", WORLD_TO_OBJECT),
};
// clang-format on

// Each sets one field, in the order of RaySetting.
static const MetalFunction settings_members[] = {
    {"force_opacity", .signature = "Va"},          {"accept_any_intersection", .signature = "VZ"},
    {"set_triangle_cull_mode", .signature = "Vb"}, {"set_opacity_cull_mode", .signature = "Vc"},
    {"set_geometry_cull_mode", .signature = "Vd"},
};

static const MetalFunction matrix_load = {"simdgroup_load", FAMILY_MATRIX_LOAD};
static const MetalFunction matrix_store = {"simdgroup_store", FAMILY_MATRIX_STORE};
static const MetalFunction matrix_product = {"simdgroup_multiply_accumulate", FAMILY_MATRIX_PRODUCT};
static const MetalFunction matrix_fill = {"make_filled_simdgroup_matrix", FAMILY_MATRIX_FILL};
static const MetalFunction assumption = {"__builtin_assume", FAMILY_ASSUME};

static Name *interned(Sema *sema, const char *text) {
    return msl_intern(sema->msl, text, strlen(text));
}

// A field without a name is the library's own.
static void add_field(Sema *sema, Record *record, const char *name, const Type *type) {
    static const Syntax public_member = {SYNTAX_VARIABLE};
    uint32_t alignment = msl_alignment_of(sema->msl, type);
    Declaration field = {sema->msl->at, name ? interned(sema, name) : NULL, type, .syntax = &public_member,
                         .offset = (record->size + alignment - 1) / alignment * alignment};
    if (name)
        sema_add_member(sema, record, SYMBOL_FIELD, field.name)->index = record->fields.count;
    vector_push(sema->arena, &record->fields, field);
    record->size = field.offset + msl_size_of(sema->msl, type);
    record->alignment = alignment > record->alignment ? alignment : record->alignment;
}

static const Type *make_enum(Sema *sema, const RayEnum *described) {
    Record *record = sema_new_record(sema, described->name);
    *record->type = (Type){TYPE_ENUM, MSL_UINT, 1, .is_class = true, .name = described->name, .record = record};
    record->state = RECORD_COMPLETE;
    for (uint32_t i = 0; i < COUNT_OF(described->enumerators) && described->enumerators[i]; i++)
        sema_add_member(sema, record, SYMBOL_CONSTANT, interned(sema, described->enumerators[i]))->constant =
            sema_constant(sema, record->type, i);
    return record->type;
}

static const Type *make_class(Sema *sema, LibraryObject which) {
    static const char *const names[] = {[LIBRARY_RAY] = "ray",
                                        [LIBRARY_SETTINGS] = "intersection_params",
                                        [LIBRARY_QUERY] = "intersection_query",
                                        [LIBRARY_STRUCTURE] = "acceleration_structure",
                                        [LIBRARY_HALF_MATRIX] = "simdgroup_half8x8",
                                        [LIBRARY_FLOAT_MATRIX] = "simdgroup_float8x8"};
    Record *record = sema_new_record(sema, names[which]);
    if (which == LIBRARY_STRUCTURE) // it is bound and passed as a pointer to a buffer is
        return msl_pointer_type(sema->msl, record->type, SPACE_CONSTANT);
    record->state = RECORD_COMPLETE;
    record->library = which;
    record->has_own_copy = record->has_own_assignment = which == LIBRARY_QUERY;
    if (which == LIBRARY_RAY) {
        add_field(sema, record, "origin", msl_numeric_type(MSL_FLOAT, 3));
        add_field(sema, record, "direction", msl_numeric_type(MSL_FLOAT, 3));
        add_field(sema, record, "min_distance", msl_numeric_type(MSL_FLOAT, 1));
        add_field(sema, record, "max_distance", msl_numeric_type(MSL_FLOAT, 1));
    } else if (which == LIBRARY_SETTINGS) {
        for (RaySetting setting = 0; setting < RAY_SETTING_COUNT; setting++)
            add_field(sema, record, NULL, msl_numeric_type(MSL_UINT, 1));
    } else if (which == LIBRARY_QUERY) {
        add_field(sema, record, NULL, msl_numeric_type(MSL_ULONG, 1));
    } else {
        const Type *element = msl_numeric_type(which == LIBRARY_HALF_MATRIX ? MSL_HALF : MSL_FLOAT, 1);
        add_field(sema, record, NULL, msl_array_type(sema->msl, element, MATRIX_SIDE * MATRIX_SIDE));
    }
    record->size = (record->size + record->alignment - 1) / record->alignment * record->alignment;
    return record->type;
}

static const Type *object_type(Sema *sema, LibraryObject which) {
    const Type **made = &sema->unit->library_objects[which];
    if (!*made)
        *made =
            which >= LIBRARY_FIRST_ENUM ? make_enum(sema, &enums[which - LIBRARY_FIRST_ENUM]) : make_class(sema, which);
    return *made;
}

// Whether the template's arguments are just those tags; the second may be NULL.
static bool has_tags(const Syntax *name, const char *first, const char *second) {
    const Syntax *tag = name->arguments;
    for (const char *wanted = first; wanted; wanted = wanted == first ? second : NULL, tag = tag->next)
        if (!tag || tag->kind != SYNTAX_NAME || !msl_spells(tag->at, wanted))
            return false;
    return !tag;
}

// simdgroup_matrix<T, 8, 8>, and what takes the same arguments.
static LibraryObject matrix_of_arguments(Sema *sema, const Syntax *name) {
    TemplateArguments given = sema_template_arguments(sema, name->arguments);
    const Type *element = given.count >= 2 && given.count <= 3 ? given.items[0].type.type : NULL;
    if (!element || element->kind != TYPE_SCALAR || !msl_scalar_is_float(element->scalar) ||
        given.items[1].number != MATRIX_SIDE || vector_last(&given).number != MATRIX_SIDE)
        return LIBRARY_NONE;
    return element->scalar == MSL_HALF ? LIBRARY_HALF_MATRIX : LIBRARY_FLOAT_MATRIX;
}

static LibraryObject find_object(Sema *sema, const Syntax *name, bool in_raytracing) {
    const Token *word = name->at;
    if (name->flags & HAS_ARGUMENTS) {
        if (msl_spells(word, "simdgroup_matrix"))
            return matrix_of_arguments(sema, name);
        if (in_raytracing && msl_spells(word, "acceleration_structure") && has_tags(name, "instancing", NULL))
            return LIBRARY_STRUCTURE;
        bool is_query = msl_spells(word, "intersection_query") && has_tags(name, "instancing", "triangle_data");
        return in_raytracing && is_query ? LIBRARY_QUERY : LIBRARY_NONE;
    }
    if (msl_spells(word, "simdgroup_half8x8") || msl_spells(word, "simdgroup_float8x8"))
        return msl_spells(word, "simdgroup_half8x8") ? LIBRARY_HALF_MATRIX : LIBRARY_FLOAT_MATRIX;
    for (size_t i = 0; in_raytracing && i < COUNT_OF(enums); i++)
        if (msl_spells(word, enums[i].name))
            return LIBRARY_FIRST_ENUM + i;
    return !in_raytracing                                        ? LIBRARY_NONE
           : msl_spells(word, "ray")                             ? LIBRARY_RAY
           : msl_spells(word, "intersection_params")             ? LIBRARY_SETTINGS
           : msl_spells(word, "instance_acceleration_structure") ? LIBRARY_STRUCTURE
                                                                 : LIBRARY_NONE;
}

const Type *sema_object_type(Sema *sema, const Syntax *name, bool in_raytracing) {
    LibraryObject which = find_object(sema, name, in_raytracing);
    bool is_of_queries = which == LIBRARY_QUERY || which == LIBRARY_SETTINGS;
    // Older headers lack the names, but the tables do not say what a use of one then comes to.
    if (!which || msl_lacks_version(sema->msl, is_of_queries ? 20400 : 20300))
        return NULL;
    return object_type(sema, which);
}

static const Type *type_for(Sema *sema, char letter) {
    switch (letter) {
    case 'V': return msl_simple_type(TYPE_VOID);
    case 'Z': return msl_numeric_type(MSL_BOOL, 1);
    case 'U': return msl_numeric_type(MSL_UINT, 1);
    case 'F': return msl_numeric_type(MSL_FLOAT, 1);
    case 'X': return msl_matrix_type(MSL_FLOAT, 4, 3);
    case 'R': return object_type(sema, LIBRARY_RAY);
    case 'A': return object_type(sema, LIBRARY_STRUCTURE);
    case 'P': return object_type(sema, LIBRARY_SETTINGS);
    case 'a' ... 'e': return object_type(sema, LIBRARY_FIRST_ENUM + letter - 'a');
    default: return msl_numeric_type(MSL_FLOAT, letter - '0');
    }
}

static const Expression *argument_as(Sema *sema, const Expression *argument, const Type *type, const char *callee) {
    if (sema_rank(sema, argument, type) == RANK_NONE)
        msl_unsupported(sema->msl, "%s with these arguments", callee);
    return sema_convert(sema, argument, type, "argument");
}

// An object that the library changes or reads in place.
static const Expression *own_object(Sema *sema, const Expression *object, const char *callee) {
    if (!object->is_lvalue || object->qualifiers != SPACE_THREAD)
        msl_unsupported(sema->msl, "%s on a constant, a temporary or shared memory", callee);
    return object;
}

static Expression *call_node(Sema *sema, const MetalFunction *function, const Type *result, uint32_t count) {
    return sema_library_node(sema, &(LibraryCall){function, function->name}, result, count);
}

const Expression *sema_construct_object(Sema *sema, const Type *type, const Expression **arguments, uint32_t count) {
    const Record *record = type->record;
    if (!count && record->library != LIBRARY_RAY)
        return sema_typed_node(sema, record->library == LIBRARY_QUERY ? EXPRESSION_UNSET : EXPRESSION_ZERO, type);
    if (record->library != LIBRARY_RAY || count != record->fields.count)
        msl_unsupported(sema->msl, "this constructor of %s", type->name);
    Expression *node = sema_node(sema, EXPRESSION_AGGREGATE, type, NULL);
    node->items = arena_array(sema->arena, const Expression *, count);
    for (; node->count < count; node->count++)
        node->items[node->count] =
            argument_as(sema, arguments[node->count], record->fields.items[node->count].type, "ray");
    return node;
}

const Expression *sema_object_member_call(Sema *sema, const Expression *object, const Syntax *call) {
    LibraryObject which = object->type->record->library;
    const char *name = call->operand->name->text;
    Expressions arguments = sema_arguments(sema, call->arguments);
    const MetalFunction *rows = which == LIBRARY_QUERY ? query_members : settings_members, *row = rows;
    const MetalFunction *end = rows + (which == LIBRARY_QUERY      ? COUNT_OF(query_members)
                                       : which == LIBRARY_SETTINGS ? COUNT_OF(settings_members)
                                                                   : 0);
    sema->msl->at = call->operand->at;
    while (row < end && (strcmp(row->name, name) != 0 || strlen(row->signature) != arguments.count + 1))
        row++;
    if (row == end)
        msl_unsupported(sema->msl, "this use of the member `%s` of %s", name, object->type->name);
    Expression *node = call_node(sema, row, type_for(sema, row->signature[0]), arguments.count);
    node->left = own_object(sema, object, name);
    for (uint32_t i = 0; i < arguments.count; i++)
        node->items[i] = argument_as(sema, arguments.items[i], type_for(sema, row->signature[i + 1]), name);
    if (which == LIBRARY_QUERY)
        return node;
    const Expression *field = sema_field(sema, object, row - rows);
    return sema_coerce(sema, sema_binary(sema, TOKEN_ASSIGN, field, sema_coerce(sema, node->items[0], field->type)),
                       node->type);
}

// NULL if it is no SIMD-group matrix.
static const Type *matrix_element(const Type *type) {
    LibraryObject which = type->kind == TYPE_STRUCT ? type->record->library : LIBRARY_NONE;
    return which == LIBRARY_HALF_MATRIX || which == LIBRARY_FLOAT_MATRIX ? type->record->fields.items[0].type->element
                                                                         : NULL;
}

// (matrix, pointer, elements_per_row = 8, matrix_origin = 0, transpose_matrix = false)
static const Expression *matrix_access(Sema *sema, const MetalFunction *function, Expressions arguments) {
    const Type *rest[] = {msl_numeric_type(MSL_ULONG, 1), msl_numeric_type(MSL_ULONG, 2),
                          msl_numeric_type(MSL_BOOL, 1)};
    const Type *element =
        arguments.count >= 2 && arguments.count <= 5 ? matrix_element(arguments.items[0]->type) : NULL;
    const Expression *pointer = element ? sema_decay(sema, arguments.items[1]) : NULL;
    bool loads = function == &matrix_load;
    if (!pointer || pointer->type->kind != TYPE_POINTER || pointer->type->element != element ||
        !(pointer->type->qualifiers & (SPACE_DEVICE | SPACE_THREADGROUP)) ||
        (pointer->type->qualifiers & (QUALIFIER_VOLATILE | (loads ? 0 : QUALIFIER_CONST))))
        msl_unsupported(sema->msl, "%s with these arguments", function->name);
    Expression *node = call_node(sema, function, msl_simple_type(TYPE_VOID), arguments.count);
    node->items[0] = loads ? own_object(sema, arguments.items[0], function->name) : arguments.items[0];
    node->items[1] = pointer;
    for (uint32_t i = 2; i < arguments.count; i++)
        node->items[i] = argument_as(sema, arguments.items[i], rest[i - 2], function->name);
    return node;
}

// (result, left, right, addend)
static const Expression *multiply_accumulate(Sema *sema, Expressions arguments) {
    bool fits = arguments.count == 4 && arguments.items[0]->type == arguments.items[3]->type;
    for (uint32_t i = 0; i < arguments.count; i++)
        fits = fits && matrix_element(arguments.items[i]->type);
    if (!fits)
        msl_unsupported(sema->msl, "%s with these arguments", matrix_product.name);
    Expression *node = call_node(sema, &matrix_product, msl_simple_type(TYPE_VOID), arguments.count);
    node->items = arguments.items;
    own_object(sema, arguments.items[0], matrix_product.name);
    return node;
}

static const Expression *filled_matrix(Sema *sema, const Syntax *name, const Expression *value) {
    LibraryObject which = matrix_of_arguments(sema, name);
    if (!which)
        return NULL;
    Expression *node = call_node(sema, &matrix_fill, object_type(sema, which), 1);
    node->items[0] = argument_as(sema, value, matrix_element(node->type), matrix_fill.name);
    return node;
}

// numeric_limits<T>::member(), lane by lane for a vector. As in C++, min() of a float is the least positive one.
static const Expression *numeric_limit(Sema *sema, const Syntax *member) {
    TemplateArguments given = sema_template_arguments(sema, member->scope->arguments);
    const Type *type = given.count == 1 ? given.items[0].type.type : NULL;
    if (!type || !msl_is_numeric(type) || type->dependent)
        return NULL;
    uint32_t width = msl_scalar_width(type->scalar);
    uint64_t sign = (uint64_t)1 << (width - 1), greatest = bits_mask(width), least = 0, lowest = 0, infinity = 0;
    if (msl_scalar_is_float(type->scalar)) {
        infinity = bits_from_float(__builtin_inf(), width);
        greatest = infinity - 1;
        least = infinity & -infinity;
        lowest = greatest | sign;
    } else if (msl_scalar_is_signed(type->scalar)) {
        greatest = sign - 1;
        least = lowest = sign;
    }
    const struct {
        const char *name;
        uint64_t bits;
    } members[] = {{"max", greatest}, {"min", least}, {"lowest", lowest}, {"infinity", infinity}};
    if (type->kind == TYPE_VECTOR)
        msl_assume(sema->msl, "Metal's numeric_limits answer for a vector as they do for its lanes");
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (msl_spells(member->at, members[i].name))
            return sema_coerce(sema, sema_constant(sema, msl_numeric_type(type->scalar, 1), members[i].bits), type);
    return NULL;
}

static const Expression *after(Sema *sema, const Expression *first, const Expression *second) {
    return sema_binary(sema, TOKEN_COMMA, first, second);
}

static bool may_have_effect(const Expression *node) {
    if (!node)
        return false;
    bool has = node->kind == EXPRESSION_ASSIGN || node->kind == EXPRESSION_UPDATE || node->kind == EXPRESSION_CALL ||
               node->kind == EXPRESSION_CONSTRUCT ||
               (node->kind == EXPRESSION_LIBRARY && node->library->family != FAMILY_MATH) ||
               (node->kind == EXPRESSION_CONDITIONAL && may_have_effect(node->third));
    for (uint32_t i = 0; i < node->count; i++)
        has = has || may_have_effect(node->items[i]);
    return has || may_have_effect(node->left) || may_have_effect(node->right);
}

// Clang does not evaluate the argument, so one that could have an effect is not modelled.
static const Expression *assume(Sema *sema, const Expression *condition) {
    Expression *node = call_node(sema, &assumption, msl_simple_type(TYPE_VOID), 1);
    node->items[0] = sema_condition(sema, condition);
    return may_have_effect(node->items[0]) ? NULL : node;
}

const Expression *sema_special_call(Sema *sema, const Syntax *call) {
    const Syntax *name = call->operand;
    Expressions arguments = sema_arguments(sema, call->arguments);
    sema->msl->at = name->at;
    if (name->scope && msl_spells(name->scope->at, "numeric_limits"))
        return arguments.count ? NULL : numeric_limit(sema, name);
    if (name->scope && !msl_spells(name->scope->at, "metal"))
        return NULL;
    if (msl_spells(name->at, matrix_fill.name) && arguments.count == 1)
        return filled_matrix(sema, name, arguments.items[0]);
    if (name->flags & HAS_ARGUMENTS)
        return NULL;
    if (msl_spells(name->at, matrix_load.name) || msl_spells(name->at, matrix_store.name))
        return matrix_access(sema, msl_spells(name->at, matrix_load.name) ? &matrix_load : &matrix_store, arguments);
    if (msl_spells(name->at, matrix_product.name))
        return multiply_accumulate(sema, arguments);
    if (msl_spells(name->at, assumption.name) && arguments.count == 1)
        return assume(sema, arguments.items[0]);
    if (!msl_spells(name->at, "__builtin_expect") || arguments.count != 2)
        return NULL;
    const Type *wide = msl_numeric_type(MSL_LONG, 1);
    return after(sema, sema_convert(sema, arguments.items[1], wide, "argument"),
                 sema_convert(sema, arguments.items[0], wide, "argument"));
}

// What is logged is no part of the outcome, as debug printing is none in SPIR-V.
const Expression *sema_log_call(Sema *sema, const Syntax *call) {
    const Syntax *object = call->operand->operand, *format = call->arguments;
    if (object->kind != SYNTAX_NAME || !msl_spells(object->at, "os_log_default") || sema_lookup(sema, object->name) ||
        !msl_spells(call->operand->at, "log") || !format || format->kind != SYNTAX_LITERAL ||
        format->at->text[0] != '"')
        return NULL;
    msl_require_version(sema->msl, 30200, "os_log_default");
    Expressions arguments = sema_arguments(sema, format->next);
    const Expression *effects = sema_constant(sema, msl_numeric_type(MSL_INT, 1), 0);
    for (uint32_t i = 0; i < arguments.count; i++)
        effects = after(sema, effects, arguments.items[i]);
    return sema_coerce(sema, effects, msl_simple_type(TYPE_VOID));
}
