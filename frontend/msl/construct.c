// Makes values of a given type: constructors (MSL 2.2.2 and 2.3.2), braced lists and conversion functions.
#include "frontend/msl/parser.h"

static void clear(Msl *msl, const Value *place);

static Value zero_lanes(Msl *msl, const Type *type) {
    if (type->kind == TYPE_TEXTURE || type->kind == TYPE_SAMPLER)
        msl_unsupported(msl, "a null texture or sampler");
    Value value = {type->packed ? msl_numeric_type(type->scalar, type->count) : type};
    for (uint32_t i = 0; i < msl_lane_count(type); i++)
        value.lanes[i] = ir_constant(msl->ir, msl_lane_width(type), 0);
    return value;
}

static uint32_t part_count(Msl *msl, const Type *type) {
    return type->kind == TYPE_STRUCT ? msl_complete(msl, type)->fields.count : type->count;
}

static Value part(Msl *msl, const Value *whole, uint32_t index) {
    return (whole->type->kind == TYPE_STRUCT ? msl_field : msl_element_at)(msl, whole, index);
}

static void clear_from(Msl *msl, const Value *place, uint32_t first) {
    for (uint32_t i = first; i < part_count(msl, place->type) && !msl->unreached; i++) {
        Value inner = part(msl, place, i);
        clear(msl, &inner);
    }
}

static void clear(Msl *msl, const Value *place) {
    if (msl_is_aggregate(place->type)) {
        clear_from(msl, place, 0);
    } else {
        Value zero = zero_lanes(msl, place->type);
        msl_store(msl, place, &zero);
    }
}

static Value temporary(Msl *msl, const Type *type) {
    Value value = msl_local(msl, type);
    value.is_lvalue = false;
    return value;
}

static bool has_constructors(Msl *msl, const Type *type) {
    return type->kind == TYPE_STRUCT && msl_complete(msl, type)->constructors;
}

// Takes as many items as the aggregate has room for, since inner braces may be left out. Returns the next item.
static uint32_t fill(Msl *msl, const Value *place, const Value *list, uint32_t next) {
    uint32_t index = 0;
    msl_descend(msl);
    for (; index < part_count(msl, place->type) && next < list->list.count; index++) {
        Value inner = part(msl, place, index);
        const Value *item = &list->list.items[next];
        bool is_plain_array = inner.type->kind == TYPE_ARRAY && !inner.type->is_class;
        if (msl_is_aggregate(inner.type) && item->type->kind != TYPE_LIST && !has_constructors(msl, inner.type) &&
            (is_plain_array || msl_rank(msl, item, inner.type) == RANK_NONE)) {
            next = fill(msl, &inner, list, next);
        } else {
            Value value = msl_convert(msl, item, inner.type, "braced list");
            msl_store(msl, &inner, &value);
            next++;
        }
    }
    clear_from(msl, place, index);
    msl_ascend(msl);
    return next;
}

Value msl_construct_from_list(Msl *msl, const Type *type, const Value *list) {
    const Value *items = list->list.items;
    uint32_t count = list->list.count;
    if (has_constructors(msl, type) || (count == 0 && !msl_is_aggregate(type)))
        return msl_construct(msl, type, items, count);
    if (!msl_is_aggregate(type)) {
        if (count == 1 && (msl_lane_count(type) == 1 || msl_lane_count(items[0].type) > 1))
            return msl_convert(msl, &items[0], type, "braced list");
        if (count == 1 || (type->kind == TYPE_VECTOR && count < type->count))
            msl_unsupported(msl, "a braced list that does not give every lane");
        return msl_construct(msl, type, items, count);
    }
    bool is_class = type->kind == TYPE_STRUCT || type->is_class;
    if (count == 1 && is_class && msl_same_type(items[0].type, type))
        return msl_cast(msl, &items[0], type, CAST_STATIC);
    // array<T, N> is a struct around an array, so it may have one more pair of braces.
    if (count == 1 && type->is_class && items[0].type->kind == TYPE_LIST)
        list = &items[0];
    Value value = temporary(msl, type);
    if (fill(msl, &value, list, 0) < list->list.count)
        msl_reject(msl, "constructor", "too many elements", "%s has no room for all these elements",
                   msl_type_text(msl, type));
    return value;
}

static Value construct_lanes(Msl *msl, const Type *type, const Value *arguments, uint32_t count) {
    Value result = {type->packed ? msl_numeric_type(type->scalar, type->count) : type};
    uint32_t needed = msl_lane_count(type), given = 0;
    for (uint32_t i = 0; i < count; i++) {
        Value argument = msl_load(msl, &arguments[i]);
        if (!msl_is_numeric(argument.type)) {
            bool is_column = type->kind == TYPE_MATRIX && argument.type->kind != TYPE_ENUM;
            argument = msl_convert(msl, &argument, is_column ? type->element : msl_numeric_type(type->scalar, 1),
                                   "constructor");
        }
        if (type->kind == TYPE_MATRIX && argument.type->kind == TYPE_VECTOR)
            argument = msl_convert(msl, &argument, type->element, "constructor");
        for (uint32_t lane = 0; lane < argument.type->count; lane++, given++)
            if (given < needed)
                result.lanes[given] = msl_convert_lane(msl, argument.lanes[lane], argument.type->scalar, type->scalar);
    }
    if (given != needed && type->kind == TYPE_MATRIX && count == type->count)
        msl_unsupported(msl, "a matrix with scalars for columns");
    if (given != needed)
        msl_reject(msl, "constructor", given < needed ? "too few lanes" : "too many lanes",
                   "%s needs %u lanes, and is given %u", msl_type_text(msl, type), needed, given);
    return result;
}

static Value diagonal(Msl *msl, const Type *type, const Value *scalar) {
    Value result = zero_lanes(msl, type);
    IrValue lane = msl_convert(msl, scalar, type->element->element, "constructor").lanes[0];
    for (uint32_t i = 0; i < type->count && i < type->rows; i++)
        result.lanes[i * type->rows + i] = lane;
    return result;
}

static Value run_constructor(Msl *msl, const Type *type, Call call, Function *function) {
    Value self = temporary(msl, type);
    call.self = &self;
    if (function)
        msl_invoke(msl, function, &call);
    else
        msl_call(msl, &call);
    return self;
}

Value msl_construct(Msl *msl, const Type *type, const Value *arguments, uint32_t count) {
    bool is_copy = count == 1 && msl_same_type(arguments[0].type, type);
    if (has_constructors(msl, type) && !is_copy) {
        Call call = {type->record->constructors, .arguments = arguments, .count = count};
        Function *function = msl_resolve(msl, &call, NULL);
        if (!function || !function->is_defaulted || count)
            return run_constructor(msl, type, call, function);
    }
    if (count == 0) {
        if (!msl_is_aggregate(type))
            return zero_lanes(msl, type);
        Value value = temporary(msl, type);
        clear(msl, &value);
        return value;
    }
    if (count == 1 && type->kind == TYPE_MATRIX && arguments[0].type->kind == TYPE_SCALAR)
        return diagonal(msl, type, &arguments[0]);
    if (count == 1)
        return msl_cast(msl, &arguments[0], type, CAST_C);
    if (type->kind == TYPE_SAMPLER)
        msl_unsupported(msl, "a sampler that is declared in the shader");
    if (type->kind != TYPE_VECTOR && type->kind != TYPE_MATRIX)
        msl_reject(msl, "constructor", msl_type_class(type), "%s has no constructor that takes %u arguments",
                   msl_type_text(msl, type), count);
    return construct_lanes(msl, type, arguments, count);
}

static bool convert_by_operator(Msl *msl, const Value *value, const Type *to, bool is_explicit, Value *result) {
    Function *chosen = NULL;
    Call call = {.self = value, .is_conversion = !is_explicit};
    for (Function *it = msl_complete(msl, value->type)->conversions; it; it = it->next) {
        if (it->template)
            msl_unsupported(msl, "a conversion function that is a template");
        const Type *made = it->result.type->kind == TYPE_REFERENCE ? it->result.type->element : it->result.type;
        Function alone = *it;
        alone.next = NULL;
        call.overloads = &alone;
        bool fits = msl_same_type(made, to) || (made->kind == TYPE_SCALAR && msl_is_numeric(to));
        if (fits && msl_resolve(msl, &call, NULL)) {
            if (chosen)
                msl_unsupported(msl, "a choice between conversion functions");
            chosen = it;
        }
    }
    if (chosen && result) {
        Value made = msl_invoke(msl, chosen, &call);
        *result = msl_convert(msl, &made, to, "conversion");
    }
    return chosen != NULL;
}

bool msl_convert_by_function(Msl *msl, const Value *value, const Type *to, bool is_explicit, Value *result) {
    if (to->kind == TYPE_STRUCT && (to->record->state == RECORD_COMPLETE || to->record->template) &&
        has_constructors(msl, to)) {
        Call call = {to->record->constructors, .arguments = value, .count = 1, .is_conversion = !is_explicit};
        Function *function = msl_resolve(msl, &call, NULL);
        if (function && result)
            *result = run_constructor(msl, to, call, function);
        if (function)
            return true;
    }
    return value->type->kind == TYPE_STRUCT && convert_by_operator(msl, value, to, is_explicit, result);
}
