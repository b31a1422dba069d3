// Makes values of a given type: constructors (sections 2.2.2 and 2.3.2), braced lists and conversion functions.
#include "frontend/msl/sema/library_object.h"

static bool has_constructors(Sema *sema, const Type *type) {
    return type->kind == TYPE_STRUCT && (sema_complete(sema, type)->constructors || type->record->library);
}

static Expression *with_items(Sema *sema, ExpressionKind kind, const Type *type, uint32_t room) {
    Expression *node = sema_node(sema, kind, msl_unpacked_type(type), NULL);
    node->items = arena_array(sema->arena, const Expression *, room);
    return node;
}

// An item of a braced list may lose nothing in its conversion: C++14 [dcl.init.list].
static const Expression *list_item(Sema *sema, const Expression *item, const Type *type) {
    const Expression *result = sema_convert(sema, item, type, "braced list");
    Scalar from = item->type->scalar, to = type->scalar;
    if (type->kind != TYPE_SCALAR || !msl_is_number(item->type) || from == to || from == MSL_BOOL)
        return result;
    bool from_float = msl_scalar_is_float(from), to_float = msl_scalar_is_float(to);
    bool widens = from_float == to_float && msl_scalar_width(from) < msl_scalar_width(to) &&
                  (msl_scalar_is_signed(to) || !msl_scalar_is_signed(from));
    int64_t value;
    Constness constness = widens ? IS_CONSTANT : sema_evaluate(sema, item, &value);
    if (widens || (to_float && constness != NEVER_CONSTANT))
        return result;
    if (!from_float && constness == MAY_BE_CONSTANT)
        msl_unsupported(sema->msl, "an item of a braced list that may be narrowed");
    if (from_float || constness == NEVER_CONSTANT || !sema_scalar_holds(to, from, value))
        msl_reject(sema->msl, "conversion", "narrowing in braced list", "%s is narrowed to %s in a braced list",
                   msl_scalar_name(from), msl_scalar_name(to));
    return result;
}

// Takes as many items, from `next` on, as the aggregate has room for, since inner braces may be left out.
static const Expression *fill(Sema *sema, const Type *type, const Expression *list, uint32_t *next) {
    uint32_t room = type->kind == TYPE_STRUCT ? type->record->fields.count : type->count, left = list->count - *next;
    Expression *node = with_items(sema, EXPRESSION_AGGREGATE, type, room < left ? room : left);
    msl_descend(sema->msl);
    for (; node->count < room && node->count < left && *next < list->count; node->count++) {
        const Type *inner = type->kind == TYPE_STRUCT ? type->record->fields.items[node->count].type : type->element;
        const Expression *item = list->items[*next];
        bool lacks_braces = msl_is_aggregate(inner) && item->type->kind != TYPE_LIST &&
                            !has_constructors(sema, inner) &&
                            (msl_is_plain_array(inner) || sema_rank(sema, item, inner) == RANK_NONE);
        node->items[node->count] =
            lacks_braces ? fill(sema, inner, list, next) : list_item(sema, list->items[(*next)++], inner);
    }
    msl_ascend(sema->msl);
    return node;
}

static bool is_designated(const Expression *list) {
    for (const Syntax *it = list->syntax->arguments; it; it = it->next)
        if (it->kind == SYNTAX_DESIGNATOR)
            return true;
    return false;
}

// { .member = value, ... }, in the order of the members.
static const Expression *designate(Sema *sema, const Type *type, const Expression *list) {
    if (type->kind != TYPE_STRUCT || has_constructors(sema, type))
        msl_unsupported(sema->msl, "a designated initializer of this kind: %s", msl_type_class(type));
    const Record *record = type->record;
    Expression *node = with_items(sema, EXPRESSION_AGGREGATE, type, record->fields.count);
    const Expression **item = list->items;
    for (const Syntax *it = list->syntax->arguments; it; it = it->next) {
        const Symbol *member = it->kind == SYNTAX_DESIGNATOR ? sema_lookup_member(record, it->name) : NULL;
        sema->msl->at = it->at;
        if (it->kind == SYNTAX_DESIGNATOR && (!member || member->kind != SYMBOL_FIELD))
            msl_reject(sema->msl, "no-member", "designator", "%s has no member `%s`", type->name, it->name->text);
        if (!member || member->index < node->count)
            msl_unsupported(sema->msl, "designators that are out of order, or mixed with other items");
        node->items[member->index] = list_item(sema, *item++, record->fields.items[member->index].type);
        node->count = member->index + 1;
    }
    return node;
}

const Expression *sema_construct_from_list(Sema *sema, const Type *type, const Expression *list) {
    const Expression **items = list->items;
    uint32_t count = list->count, next = 0;
    sema_require_complete(sema, type);
    if (is_designated(list))
        return designate(sema, type, list);
    if (has_constructors(sema, type) || count == 0)
        return sema_construct(sema, type, items, count);
    if (!msl_is_aggregate(type)) {
        if (count == 1 && (msl_lane_count(type) == 1 || msl_lane_count(items[0]->type) > 1))
            return list_item(sema, items[0], type);
        if (count == 1 || (type->kind == TYPE_VECTOR && count < type->count))
            msl_unsupported(sema->msl, "a braced list that does not give every lane");
        return sema_construct(sema, type, items, count);
    }
    if (count == 1 && !msl_is_plain_array(type) && msl_same_type(items[0]->type, type))
        return sema_cast(sema, items[0], type, CAST_STATIC);
    // array<T, N> is a struct around an array, so it may have one more pair of braces.
    if (count == 1 && type->is_class && items[0]->type->kind == TYPE_LIST && !is_designated(items[0]))
        list = items[0];
    const Expression *value = fill(sema, type, list, &next);
    if (next < list->count)
        msl_reject(sema->msl, "constructor", "too many elements", "%s has no room for all these elements",
                   msl_type_text(sema->msl, type));
    return value;
}

static const Expression *construct_lanes(Sema *sema, const Type *type, const Expression **arguments, uint32_t count) {
    Msl *msl = sema->msl;
    Expression *node = with_items(sema, EXPRESSION_LANES, type, count);
    uint32_t needed = msl_lane_count(type), given = 0;
    for (; node->count < count; node->count++) {
        const Expression *argument = sema_load(sema, arguments[node->count]);
        const Type *from = argument->type;
        if (type->kind == TYPE_MATRIX && from->kind != TYPE_SCALAR && from->kind != TYPE_ENUM)
            argument = sema_convert(sema, argument, type->element, "constructor");
        else if (!msl_is_number(from))
            argument = sema_convert(sema, argument,
                                    msl_numeric_type(type->scalar, from->kind == TYPE_VECTOR ? from->count : 1),
                                    "constructor");
        node->items[node->count] = sema_coerce(sema, argument, msl_numeric_type(type->scalar, argument->type->count));
        given += argument->type->count;
    }
    if (given == needed && type->kind == TYPE_MATRIX && count != type->count && count != needed)
        msl_reject(msl, "constructor", "columns and scalars", "a matrix is made of columns or of scalars, not of both");
    if (given != needed && type->kind == TYPE_MATRIX && count == type->count)
        msl_unsupported(msl, "a matrix with scalars for columns");
    // Apple's compiler takes float4(x, float2(y)), against section 2.2.2. Only the constructor from two pairs can fit.
    if (type->kind == TYPE_VECTOR && count == 2 && given == 3 && needed == 4) {
        msl_assume(msl, "a scalar beside two lanes fills the other two of a vector of four");
        for (uint32_t i = 0; i < count; i++)
            node->items[i] = sema_coerce(sema, node->items[i], msl_numeric_type(type->scalar, 2));
        return node;
    }
    if (given != needed)
        msl_reject(msl, "constructor", given < needed ? "too few lanes" : "too many lanes",
                   "%s needs %u lanes, and is given %u", msl_type_text(msl, type), needed, given);
    return node;
}

bool sema_copy_by_constructor(Sema *sema, const Expression *value, const Expression **result) {
    Call call = {value->type->record->constructors, .arguments = &value, .count = 1, .is_conversion = true};
    Function *function = call.overloads ? sema_choose(sema, &call).function : NULL;
    if (!function || function->template || (function->syntax->flags & IS_DEFAULTED) ||
        function->parameters.items[0].type->kind != TYPE_REFERENCE)
        return false;
    *result = sema_invoke(sema, function, &call);
    return true;
}

const Expression *sema_construct(Sema *sema, const Type *type, const Expression **arguments, uint32_t count) {
    Msl *msl = sema->msl;
    if (type->dependent || type->kind == TYPE_LIST || type->kind == TYPE_REFERENCE || type->kind == TYPE_AUTO)
        msl_unsupported(msl, "a value of this kind: %s", msl_type_class(type));
    bool is_copy = count == 1 && msl_same_type(arguments[0]->type, type);
    const Expression *copy;
    if (is_copy && has_constructors(sema, type) && arguments[0]->is_lvalue &&
        sema_copy_by_constructor(sema, arguments[0], &copy))
        return copy;
    if (type->record && type->record->library && !is_copy)
        return sema_construct_object(sema, type, arguments, count);
    if (has_constructors(sema, type) && !is_copy) {
        Call call = {type->record->constructors, .arguments = arguments, .count = count};
        Function *function = sema_choose(sema, &call).function;
        if (!function)
            sema_reject_call(sema, &call);
        if (!(function->syntax->flags & IS_DEFAULTED) || count)
            return sema_invoke(sema, function, &call);
    }
    if (type->kind == TYPE_SAMPLER && !is_copy)
        msl_unsupported(msl, "a sampler that is declared in the shader");
    if (count == 0)
        return sema_typed_node(sema, EXPRESSION_ZERO, type);
    if (count == 1 && type->kind == TYPE_MATRIX && arguments[0]->type->kind == TYPE_SCALAR)
        return sema_node(sema, EXPRESSION_DIAGONAL, type,
                         sema_convert(sema, arguments[0], type->element->element, "constructor"));
    if (count == 1)
        return sema_cast(sema, arguments[0], type, CAST_C);
    if (type->kind != TYPE_VECTOR && type->kind != TYPE_MATRIX)
        msl_reject(msl, "constructor", msl_type_class(type), "%s has no constructor that takes %u arguments",
                   msl_type_text(msl, type), count);
    return construct_lanes(sema, type, arguments, count);
}

static bool convert_by_operator(Sema *sema, const Expression *value, const Type *to, bool is_explicit,
                                const Expression **result) {
    Function *chosen = NULL;
    Call call = {.self = value, .is_conversion = !is_explicit, .result = to};
    for (Function *it = sema_complete(sema, value->type)->conversions; it; it = it->next) {
        Function *function = it->template ? sema_instantiate_function(sema, it, &call) : it;
        const Type *made = function ? function->result.type : msl_simple_type(TYPE_VOID);
        made = made->kind == TYPE_REFERENCE ? made->element : made;
        bool fits = function && (msl_same_type(made, to) || (made->kind == TYPE_SCALAR && msl_is_numeric(to)));
        if (fits && sema_is_viable(sema, &call, &(Candidate){function})) {
            if (chosen)
                msl_unsupported(sema->msl, "a choice between conversion functions");
            chosen = function;
        }
    }
    if (chosen && result)
        *result = sema_convert(sema, sema_invoke(sema, chosen, &call), to, "conversion");
    return chosen != NULL;
}

bool sema_convert_by_function(Sema *sema, const Expression *value, const Type *to, bool is_explicit,
                              const Expression **result) {
    if (to->kind == TYPE_STRUCT && (to->record->state == RECORD_COMPLETE || to->record->template) &&
        has_constructors(sema, to)) {
        Call call = {to->record->constructors, .arguments = &value, .count = 1, .is_conversion = !is_explicit};
        Function *function = sema_choose(sema, &call).function;
        if (function && result)
            *result = sema_invoke(sema, function, &call);
        if (function)
            return true;
    }
    return value->type->kind == TYPE_STRUCT && convert_by_operator(sema, value, to, is_explicit, result);
}
