// Structs, with their layout, and enums.
#include "frontend/msl/parser.h"

Record *msl_new_record(Msl *msl, const char *name) {
    Record *record = arena_new(msl->arena, Record);
    record->type = arena_new(msl->arena, Type);
    *record->type = (Type){TYPE_STRUCT, .name = name, .record = record};
    record->alignment = 1;
    return record;
}

static uint64_t round_up(uint64_t size, uint32_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

void msl_add_field(Msl *msl, Declaration field, uint32_t alignment) {
    Record *record = msl->frame->record;
    msl->at = field.at;
    if (field.type->kind == TYPE_ARRAY && !field.type->count && field.type->element == msl_numeric_type(MSL_CHAR, 1))
        return; // padding of no bytes
    if (field.type->kind == TYPE_REFERENCE || (field.type->kind == TYPE_ARRAY && !field.type->count))
        msl_unsupported(msl, "a member that is a reference, or an array without a size");
    if (field.qualifiers & SPACES)
        msl_unsupported(msl, "a member with an address space of its own");
    uint32_t natural = msl_alignment_of(msl, field.type);
    alignment = alignment > natural ? alignment : natural;
    uint64_t offset = round_up(record->size, alignment), end = offset + msl_size_of(msl, field.type);
    if (end > MSL_MAX_SIZE)
        msl_over_limit(msl, "size of a type");
    const Type *innermost = field.type;
    while (innermost->kind == TYPE_ARRAY)
        innermost = innermost->element;
    if (innermost->kind == TYPE_STRUCT && innermost->record->constructors)
        for (const Function *it = innermost->record->constructors; it; it = it->next)
            if (!it->template && !it->parameters.count && !it->is_defaulted)
                msl_unsupported(msl, "a member whose type has a default constructor");
    // A pointer may lead back to this struct, and nothing that walks a type follows one into a struct.
    if (field.type->depth >= record->type->depth && innermost->kind != TYPE_POINTER)
        record->type->depth = field.type->depth + 1;
    if (record->type->depth > MSL_MAX_TYPE_DEPTH)
        msl_over_limit(msl, "depth of a type");
    field.offset = offset;
    field.is_padding = field.type->kind == TYPE_ARRAY && field.type->element == msl_numeric_type(MSL_CHAR, 1) &&
                       field.name->text[0] == '_' && strstr(field.name->text, "pad");
    record->size = end;
    if (alignment > record->alignment)
        record->alignment = alignment;
    msl_declare(msl, SYMBOL_FIELD, field.name, field.at)->index = record->fields.count;
    vector_push(msl->arena, &record->fields, field);
}

// From the opening brace, in a frame of the record's.
void msl_struct_body(Msl *msl, Record *record) {
    if (!msl_accept(msl, TOKEN_OPEN_BRACE))
        msl_unreadable(msl, "a struct");
    while (!msl_accept(msl, TOKEN_CLOSE_BRACE)) {
        if (msl_accept(msl, TOKEN_PUBLIC) || msl_accept(msl, TOKEN_PRIVATE))
            msl_expect(msl, TOKEN_COLON);
        else
            msl_declaration(msl);
    }
    record->size = round_up(record->size ? record->size : 1, record->alignment);
    record->state = RECORD_COMPLETE;
}

Record *msl_complete(Msl *msl, const Type *type) {
    Record *record = type->record;
    if (record->state == RECORD_DECLARED && record->template && !type->dependent)
        msl_instantiate_record(msl, record);
    if (record->state != RECORD_COMPLETE)
        msl_reject(msl, "incomplete-type", "struct", "struct %s is not defined yet", type->name);
    return record;
}

// struct NAME, or struct NAME { members }.
const Type *msl_struct_specifier(Msl *msl) {
    Specifiers modifiers = {0};
    msl->token++;
    msl_modifiers(msl, &modifiers);
    const Token *name = msl_at(msl, TOKEN_IDENTIFIER) ? msl->token++ : NULL;
    bool declares = msl_at(msl, TOKEN_OPEN_BRACE) || msl_at(msl, TOKEN_SEMICOLON);
    if (!name && (modifiers.stage || modifiers.type.qualifiers))
        msl_reject_keyword(msl, msl->token - 1);
    if (msl_at(msl, TOKEN_COLON) || (!name && !msl_at(msl, TOKEN_OPEN_BRACE)))
        msl_unreadable(msl, "a struct");
    const Symbol *earlier = name ? (declares ? msl_lookup_here : msl_lookup)(msl, name->name) : NULL;
    Record *record = earlier && earlier->kind == SYMBOL_TYPE && earlier->type.type->kind == TYPE_STRUCT
                         ? earlier->type.type->record
                         : NULL;
    if (!record) {
        if (earlier && earlier->kind < SYMBOL_TYPE)
            msl_unsupported(msl, "a struct with the name of a variable or a function");
        const Type *taken = name && msl->frame == msl->globals ? msl_library_type_named(msl, name->name->text) : NULL;
        if (taken && (taken->kind == TYPE_SCALAR || taken->kind == TYPE_VECTOR)) {
            msl_assume(msl, "Metal declares its scalar and vector types at file scope");
            msl_reject(msl, "redeclared", "library type", "`%s` is one of Metal's own types", name->name->text);
        }
        record = msl_new_record(msl, name ? name->name->text : "(unnamed)");
        if (name)
            msl_declare(msl, SYMBOL_TYPE, name->name, name)->type.type = record->type;
    }
    if (!msl_at(msl, TOKEN_OPEN_BRACE))
        return record->type;
    if (record->state != RECORD_DECLARED)
        msl_reject(msl, "redeclared", "struct", "struct %s is already defined", record->type->name);
    if (msl->frame != msl->globals)
        msl_unsupported(msl, "a struct that is defined inside a function or another struct");
    Frame frame;
    msl_enter_frame(msl, &frame, record, msl->token);
    record->state = RECORD_OPEN;
    record->alignment = modifiers.alignment ? modifiers.alignment : 1;
    msl_struct_body(msl, record);
    frame.resume = msl->token;
    msl_leave_frame(msl);
    return record->type;
}

// enum [class] NAME [: TYPE] { NAME [= VALUE], ... }
const Type *msl_enum_specifier(Msl *msl) {
    msl->token++;
    bool is_class = msl_accept(msl, TOKEN_CLASS) || msl_accept(msl, TOKEN_STRUCT);
    const Token *name = msl_at(msl, TOKEN_IDENTIFIER) ? msl->token++ : NULL;
    const Type *underlying = msl_accept(msl, TOKEN_COLON) ? msl_type_id(msl).type : msl_numeric_type(MSL_INT, 1);
    if (underlying->kind != TYPE_SCALAR || msl_scalar_is_float(underlying->scalar) ||
        !msl_accept(msl, TOKEN_OPEN_BRACE))
        msl_unreadable(msl, "an enum");
    Record *record = msl_new_record(msl, name ? name->name->text : "(unnamed)");
    Type *type = record->type;
    *type = (Type){TYPE_ENUM, underlying->scalar, 1, .is_class = is_class, .name = type->name, .record = record};
    record->state = RECORD_COMPLETE;
    if (name)
        msl_declare(msl, SYMBOL_TYPE, name->name, name)->type.type = type;
    for (uint64_t next = 0; msl_at(msl, TOKEN_IDENTIFIER); next++) {
        const Token *enumerator = msl->token++;
        if (msl_accept(msl, TOKEN_ASSIGN)) {
            Frame frame;
            msl_enter_frame(msl, &frame, record, msl->token);
            next = msl_constant_expression(msl);
            frame.resume = msl->token;
            msl_leave_frame(msl);
        }
        Value value = msl_value(type, msl_constant(msl, type->scalar, next).lanes[0]);
        msl_add_member(msl, record, SYMBOL_VALUE, enumerator->name)->value = value;
        if (!is_class)
            msl_declare(msl, SYMBOL_VALUE, enumerator->name, enumerator)->value = value;
        if (!msl_accept(msl, TOKEN_COMMA))
            break;
    }
    msl_expect(msl, TOKEN_CLOSE_BRACE);
    return type;
}
