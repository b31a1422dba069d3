// Structs, with their layout, and enums.
#include "frontend/msl/sema/internal.h"

Record *sema_new_record(Sema *sema, const char *name) {
    Record *record = arena_new(sema->arena, Record);
    record->type = arena_new(sema->arena, Type);
    *record->type = (Type){TYPE_STRUCT, .name = name, .record = record};
    record->alignment = 1;
    return record;
}

Record *sema_complete(Sema *sema, const Type *type) {
    Record *record = type->record;
    if (record->state == RECORD_DECLARED && record->template && !type->dependent)
        sema_instantiate_record(sema, record);
    if (record->state == RECORD_COMPLETE)
        return record;
    const Frame *frame = sema->frame;
    while (frame && frame->record != record)
        frame = frame->caller;
    if (record->state == RECORD_OPEN && !frame)
        msl_unsupported(sema->msl, "a struct whose members could not all be read");
    msl_reject(sema->msl, "incomplete-type", "struct", "struct %s is not defined yet", type->name);
}

void sema_require_complete(Sema *sema, const Type *type) {
    type = msl_innermost_type(type);
    if (type->kind == TYPE_VOID)
        msl_reject(sema->msl, "incomplete-type", "void", "void has no size");
    if (type->kind == TYPE_STRUCT)
        sema_complete(sema, type);
}

void sema_check_access(Sema *sema, const Record *record, const Syntax *member) {
    if ((member->flags & IS_PRIVATE) && !sema->frame->record)
        msl_reject(sema->msl, "no-member", "private", "this member of %s is private", record->type->name);
    if ((member->flags & IS_PRIVATE) && sema->frame->record != record)
        msl_unsupported(sema->msl, "a use of a private member in another struct");
}

static uint64_t round_up(uint64_t size, uint32_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

// The strictest that an `alignas` among the attributes asks for, and at least `least`.
static uint32_t stated_alignment(Sema *sema, const Syntax *attributes, uint32_t least) {
    for (const Syntax *it = attributes; it; it = it->next) {
        if (it->at->kind != TOKEN_ALIGNAS)
            continue;
        const Type *type = syntax_is_type(it->value) ? sema_type(sema, it->value).type : NULL;
        if (type)
            sema_require_complete(sema, type);
        int64_t alignment = type ? msl_alignment_of(sema->msl, type) : sema_constant_expression(sema, it->value);
        if (alignment < 0 || (alignment & (alignment - 1)))
            msl_reject(sema->msl, "attribute", "alignas", "an alignment must be a power of two");
        if (alignment > MSL_MAX_SIZE)
            msl_over_limit(sema->msl, "size of a type");
        least = alignment > least ? alignment : least;
    }
    return least;
}

bool sema_has_library_defaults(const Type *type) {
    return type->record && (type->record->library == LIBRARY_RAY || type->record->library == LIBRARY_SETTINGS);
}

void sema_require_no_default_constructor(Sema *sema, const Type *type) {
    type = msl_innermost_type(type);
    if (sema_has_library_defaults(type))
        msl_unsupported(sema->msl, "a member or an element of type %s", type->name);
    for (const Function *it = type->kind == TYPE_STRUCT ? type->record->constructors : NULL; it; it = it->next)
        if (!it->template && (!it->parameters.count || sema_default_argument(it, 0)) &&
            !(it->syntax->flags & IS_DEFAULTED))
            msl_unsupported(sema->msl, "a member or an element whose type has a default constructor");
}

static void lay_out(Sema *sema, Record *record, Declaration *field) {
    Msl *msl = sema->msl;
    const Type *innermost = msl_innermost_type(field->type);
    const Record *inner = innermost->kind == TYPE_STRUCT ? innermost->record : NULL;
    sema_require_no_default_constructor(sema, innermost);
    // A pointer may lead back to this struct, and nothing that walks a type follows one into a struct.
    if (field->type->depth >= record->type->depth && innermost->kind != TYPE_POINTER)
        record->type->depth = field->type->depth + 1;
    if (record->type->depth > MSL_MAX_TYPE_DEPTH)
        msl_over_limit(msl, "depth of a type");
    record->has_const_member |= (field->qualifiers & QUALIFIER_CONST) || (inner && inner->has_const_member);
    record->has_atomic_member |= innermost->kind == TYPE_ATOMIC || (inner && inner->has_atomic_member);
    record->has_own_copy |= inner && inner->has_own_copy;
    record->has_own_assignment |= inner && inner->has_own_assignment;
    record->has_unknown_layout |= innermost->kind == TYPE_UNMODELLED || (inner && inner->has_unknown_layout);
    if (record->has_unknown_layout)
        return;
    uint32_t alignment = stated_alignment(sema, field->syntax->attributes, msl_alignment_of(msl, field->type));
    uint64_t offset = round_up(record->size, alignment), end = offset + msl_size_of(msl, field->type);
    if (end > MSL_MAX_SIZE)
        msl_over_limit(msl, "size of a type");
    field->offset = offset;
    record->size = end;
    if (alignment > record->alignment)
        record->alignment = alignment;
}

static void static_member(Sema *sema, const Declaration *member) {
    const Syntax *value = member->syntax->value;
    const Expression *initial = value && member->type->kind == TYPE_SCALAR && value->kind != SYNTAX_ARGUMENTS
                                    ? sema_convert(sema, sema_expression(sema, value), member->type, "initializer")
                                    : NULL;
    int64_t number;
    if (initial && sema_evaluate(sema, initial, &number) == IS_CONSTANT)
        initial = sema_constant(sema, member->type, number);
    if (!initial || initial->kind != EXPRESSION_CONSTANT)
        msl_unsupported(sema->msl, "a static member that is not a constant number");
    sema_declare(sema, SYMBOL_CONSTANT, member->name, member->at)->constant = initial;
}

void sema_member(Sema *sema, const Syntax *syntax) {
    Record *record = sema->frame->record;
    Declaration field = sema_declarator(sema, syntax);
    const Type *type = field.type;
    if (syntax->flags & IS_STATIC) {
        static_member(sema, &field);
        return;
    }
    bool is_bytes = type->kind == TYPE_ARRAY && type->element == msl_numeric_type(MSL_CHAR, 1);
    if (is_bytes && !type->count)
        return; // padding of no bytes
    if (syntax->value || type->kind == TYPE_REFERENCE || (type->kind == TYPE_ARRAY && !type->count))
        msl_unsupported(sema->msl, "a member with an initializer, a reference, or an array without a size");
    if (field.qualifiers & SPACES)
        msl_unsupported(sema->msl, "a member with an address space of its own");
    sema_require_complete(sema, type);
    lay_out(sema, record, &field);
    // No struct of a module's becomes a template, so there the plain word is the translator's too.
    field.is_padding = is_bytes && (msl_describe_name(sema->msl, field.name, USE_BYTES, NULL) ||
                                    (record->template && msl_spells(field.at, "padding")));
    sema_declare(sema, SYMBOL_FIELD, field.name, field.at)->index = record->fields.count;
    vector_push(sema->arena, &record->fields, field);
}

// Whether one of the overloads may take the place of a copy byte for byte: C++14 [class.copy].
static bool has_copying_function(const Record *record, const Function *overloads) {
    for (const Function *it = overloads; it; it = it->next) {
        if (it->template)
            return true;
        if (!it->parameters.count || (it->syntax->flags & IS_DEFAULTED))
            continue;
        const Type *first = it->parameters.items[0].type;
        if ((first->kind == TYPE_REFERENCE ? first->element : first)->record == record)
            return true;
    }
    return false;
}

void sema_require_plain_copy(Sema *sema, const Type *type, bool is_assignment) {
    const Record *record = msl_innermost_type(type)->record;
    if (record && (is_assignment ? record->has_own_assignment : record->has_own_copy))
        msl_unsupported(sema->msl, "an implicit call of a struct's own %s",
                        is_assignment ? "`operator=`" : "copy constructor");
}

// In a frame of the record's.
void sema_struct_body(Sema *sema, Record *record, const Syntax *syntax) {
    record->alignment = stated_alignment(sema, syntax->attributes, 1);
    for (const Syntax *member = syntax->members; member; member = member->next)
        sema_declaration(sema, member);
    const Symbol *assignment = sema_lookup_member(record, msl_operator_name(sema->msl, TOKEN_ASSIGN));
    record->has_own_assignment |=
        assignment && assignment->kind == SYMBOL_FUNCTION && has_copying_function(record, assignment->functions);
    record->has_own_copy |= has_copying_function(record, record->constructors);
    record->size = round_up(record->size ? record->size : 1, record->alignment);
    record->state = RECORD_COMPLETE;
}

void sema_struct(Sema *sema, const Syntax *syntax) {
    Msl *msl = sema->msl;
    const Symbol *earlier = sema_lookup_here(sema, syntax->name);
    Record *record = earlier && earlier->kind == SYMBOL_TYPE && earlier->type.type->kind == TYPE_STRUCT
                         ? earlier->type.type->record
                         : NULL;
    if (!record) {
        if (earlier && earlier->kind < SYMBOL_TYPE)
            msl_unsupported(msl, "a struct with the name of a variable or a function");
        record = sema_new_record(sema, syntax->name->text);
        sema_declare(sema, SYMBOL_TYPE, syntax->name, syntax->at)->type.type = record->type;
    }
    if (!(syntax->flags & HAS_BODY))
        return;
    if (record->state != RECORD_DECLARED)
        msl_reject(msl, "redeclared", "struct", "struct %s is already defined", record->type->name);
    Frame frame;
    sema_enter_frame(sema, &frame, record, NULL);
    record->state = RECORD_OPEN;
    sema_struct_body(sema, record, syntax);
    sema_leave_frame(sema);
}

void sema_enum(Sema *sema, const Syntax *syntax) {
    const Type *underlying = syntax->type ? sema_type(sema, syntax->type).type : msl_numeric_type(MSL_INT, 1);
    if (underlying->kind != TYPE_SCALAR || !msl_is_integral(underlying))
        msl_unsupported(sema->msl, "this form of an enum");
    Record *record = sema_new_record(sema, syntax->name->text);
    Type *type = record->type;
    *type = (Type){TYPE_ENUM,          underlying->scalar, 1, .is_class = syntax->flags & IS_CLASS,
                   .name = type->name, .record = record};
    record->state = RECORD_COMPLETE;
    sema_declare(sema, SYMBOL_TYPE, syntax->name, syntax->at)->type.type = type;
    uint64_t next = 0;
    for (const Syntax *it = syntax->members; it; it = it->next, next++) {
        if (it->value) {
            // The enumerators before it are in scope, and are integers there.
            const Symbol *outer = sema_enter_scope(sema);
            for (uint32_t i = 0; i < record->members.count; i++) {
                const Symbol *earlier = record->members.items[i];
                msl_step(sema->msl);
                sema_declare(sema, SYMBOL_CONSTANT, earlier->name, it->at)->constant =
                    sema_constant(sema, underlying, earlier->constant->bits);
            }
            next = sema_constant_expression(sema, it->value);
            sema_leave_scope(sema, outer);
        }
        if (!syntax->type && (int64_t)next != (int32_t)next)
            msl_unsupported(sema->msl, "an enumerator that does not fit an int");
        const Expression *value = sema_add_member(sema, record, SYMBOL_CONSTANT, it->name)->constant =
            sema_constant(sema, type, next);
        if (!type->is_class)
            sema_declare(sema, SYMBOL_CONSTANT, it->name, it->at)->constant = value;
    }
}
