// Expressions that start with a name: variables, members, calls and constructions.
#include "frontend/infer/names.h"
#include "frontend/msl/library.h"
#include "frontend/msl/parser.h"

typedef struct {
    LibraryCall call;
    Value result;
    bool is_known;
} LibraryAttempt;

static void call_library(Msl *msl, void *data) {
    LibraryAttempt *attempt = data;
    attempt->is_known = msl_library_call(msl, &attempt->call, &attempt->result);
}

// The arguments of the function `name`, which is then where diagnostics and the IR point.
static Values call_arguments(Msl *msl, const Token *name) {
    Values arguments = msl_arguments(msl);
    msl->at = name;
    ir_locate(msl->ir, name->line);
    return arguments;
}

// Templates and member functions are read when they are called, by which time the file has declared more.
static bool is_declared_later(const Msl *msl, const Token *at) {
    const Function *caller = msl->frame->function;
    return caller && caller->body && at > caller->body;
}

// Only an argument of one of the program's own types lets C++ find a function that is declared later.
static bool is_out_of_sight(const Msl *msl, const Function *function, const Call *call) {
    for (uint32_t i = 0; i < call->count; i++)
        for (const Type *type = call->arguments[i].type; type; type = type->element)
            if (type->kind == TYPE_STRUCT)
                return false;
    return is_declared_later(msl, function->at);
}

// After the function's name.
static Value own_call(Msl *msl, const Token *name, const Symbol *symbol, const Value *self) {
    TemplateArguments given;
    Call call = {symbol->functions, self};
    if (msl_at(msl, TOKEN_LESS)) {
        msl_template_arguments(msl, &given);
        call.given = &given;
    }
    if (!msl_at(msl, TOKEN_OPEN)) {
        msl->at = name;
        if (name[-1].kind == TOKEN_AMPERSAND)
            msl_unsupported(msl, "a pointer to a function");
        msl_reject(msl, "function-as-value", symbol->functions->stage ? "entry point" : "function",
                   "the function `%s` is used as a value", name->name->text);
    }
    Values arguments = call_arguments(msl, name);
    call.arguments = arguments.items;
    call.count = arguments.count;
    Rank worst = RANK_EXACT;
    Function *function = msl_resolve(msl, &call, &worst);
    // The library's overloads of the name compete too, and win unless one of the program's fits as it is.
    if (!symbol->functions->record && !call.given &&
        (!function || worst > RANK_QUALIFIED || is_out_of_sight(msl, function, &call))) {
        LibraryAttempt attempt = {{name->name->text, NAMESPACE_METAL, call.arguments, call.count}};
        if (msl_attempt(msl, &msl->on_rejection, call_library, &attempt) && attempt.is_known)
            return attempt.result;
    }
    return function ? msl_invoke(msl, function, &call) : msl_call(msl, &call);
}

// After the symbol's name. `object` is the struct whose member it is, or NULL.
static Value use_symbol(Msl *msl, const Token *name, const Symbol *symbol, const Value *object) {
    msl->at = name;
    if (symbol->kind == SYMBOL_FUNCTION)
        return own_call(msl, name, symbol, object);
    if (symbol->kind == SYMBOL_FIELD && object)
        return msl_field(msl, object, symbol->index);
    if (symbol->kind != SYMBOL_VALUE)
        msl_unsupported(msl, "this use of a member or of a template's parameter");
    if (!symbol->is_pending)
        return symbol->value;
    // In its own initializer a variable is unset, which does no harm until the value is used. But a list sets one
    // element after another.
    for (const Token *token = symbol->at; token < name; token++)
        if (token->kind == TOKEN_OPEN_BRACE)
            msl_unsupported(msl, "a variable in its own braced initializer");
    const Type *type = symbol->value.type;
    if (type->kind == TYPE_REFERENCE || type->kind == TYPE_VOID)
        return msl_placeholder(msl, (QualifiedType){type});
    Value unset = msl_local(msl, type);
    unset.is_lvalue = false;
    Value value = msl_load(msl, &unset);
    value.stands_for_lvalue = true;
    return value;
}

// After `type::`.
static Value scoped_name(Msl *msl, const Type *type) {
    const Token *name = msl->at = msl->token;
    Value value;
    if (!msl_accept(msl, TOKEN_IDENTIFIER))
        msl_unreadable(msl, "a qualified name");
    if (!type->record) {
        if (!msl_library_constant(msl, type, name->name, &value))
            msl_unsupported(msl, "the library name `%s::%s`", msl_type_text(msl, type), name->name->text);
        return value;
    }
    const Symbol *symbol = msl_lookup_member(type->record, name->name);
    if (!symbol)
        msl_reject(msl, "no-member", "scoped name", "%s has no member `%s`", type->name, name->name->text);
    return use_symbol(msl, name, symbol, NULL);
}

// After a type's name.
static Value construction(Msl *msl, const Token *at, const Type *type) {
    if (msl_accept(msl, TOKEN_SCOPE))
        return scoped_name(msl, type);
    if (type->dependent || type->kind == TYPE_LIST || type->kind == TYPE_REFERENCE)
        msl_unsupported(msl, "a value of this kind: %s", msl_type_class(type));
    if (msl_at(msl, TOKEN_OPEN_BRACE)) {
        Value list = msl_initializer(msl);
        msl->at = at;
        return msl_construct_from_list(msl, type, &list);
    }
    if (!msl_at(msl, TOKEN_OPEN)) {
        msl->at = at;
        msl_reject(msl, "syntax", "type as a value", "the type %s stands where a value is needed",
                   msl_type_text(msl, type));
    }
    Values arguments = msl_arguments(msl);
    msl->at = at;
    return msl_construct(msl, type, arguments.items, arguments.count);
}

// After `as_type`.
static Value reinterpretation(Msl *msl, const Token *name) {
    msl_expect(msl, TOKEN_LESS);
    const Type *type = msl_type_id(msl).type;
    msl_expect(msl, TOKEN_GREATER);
    Values arguments = call_arguments(msl, name);
    if (arguments.count != 1)
        msl_reject(msl, "argument-count", "as_type", "as_type takes one argument");
    return msl_as_type(msl, &arguments.items[0], type);
}

// After `is_function_constant_defined`.
static Value is_constant_defined(Msl *msl) {
    msl_expect(msl, TOKEN_OPEN);
    const Token *name = msl->token;
    if (!msl_accept(msl, TOKEN_IDENTIFIER))
        msl_unreadable(msl, "is_function_constant_defined");
    const Symbol *symbol = msl_lookup(msl, name->name);
    if (!symbol)
        msl_undeclared(msl, name);
    if (!symbol->is_defined)
        msl_reject(msl, "function-constant", "not one", "`%s` is not a function constant", name->name->text);
    msl_expect(msl, TOKEN_CLOSE);
    return msl_value(msl_numeric_type(MSL_BOOL, 1), symbol->is_defined);
}

// After the name.
static Value library_name(Msl *msl, const Token *name, LibraryNamespace space) {
    Value value;
    if (msl_spells(name, "as_type"))
        return reinterpretation(msl, name);
    if (msl_spells(name, "is_function_constant_defined"))
        return is_constant_defined(msl);
    if (!msl_at(msl, TOKEN_OPEN)) {
        if (!msl_library_constant(msl, NULL, name->name, &value))
            msl_undeclared(msl, name);
        return value;
    }
    Values arguments = call_arguments(msl, name);
    if (!msl_library_call(msl, &(LibraryCall){name->name->text, space, arguments.items, arguments.count}, &value))
        msl_undeclared(msl, name);
    return value;
}

Value msl_name_expression(Msl *msl) {
    msl_accept(msl, TOKEN_TYPENAME);
    const Token *start = msl->token, *name = msl_skip_namespace(start);
    const Symbol *symbol = name == start && name->is_word ? msl_lookup(msl, name->name) : NULL;
    if (symbol && symbol->kind == SYMBOL_VALUE && symbol->frame == msl->globals && is_declared_later(msl, symbol->at))
        symbol = NULL;
    if (symbol && symbol->kind < SYMBOL_TYPE && name[1].kind != TOKEN_SCOPE) {
        msl->token++;
        return use_symbol(msl, name, symbol, msl->frame->self.type ? &msl->frame->self : NULL);
    }
    QualifiedType type;
    if (msl_type_name(msl, &type))
        return construction(msl, start, type.type);
    LibraryNamespace space = NAMESPACE_METAL;
    if (name[1].kind == TOKEN_SCOPE && (msl_spells(name, "fast") || msl_spells(name, "precise"))) {
        space = msl_spells(name, "fast") ? NAMESPACE_FAST : NAMESPACE_PRECISE;
        name += 2;
    }
    msl->token = name;
    if (name == start + 1 || symbol || !msl_accept(msl, TOKEN_IDENTIFIER))
        msl_unreadable(msl, "a qualified name");
    msl->at = name;
    return library_name(msl, name, space);
}

static const char *describe_missing_member(const Name *name) {
    return names_role(NULL, name->text) == NAME_BACKING ? "backing buffer" : "struct";
}

Value msl_member_expression(Msl *msl, const Value *object) {
    msl_accept(msl, TOKEN_TEMPLATE);
    const Token *name = msl->token;
    if (!msl_accept(msl, TOKEN_IDENTIFIER))
        msl_unexpected(msl, "a member's name");
    msl->at = name;
    const Type *type = object->type;
    if (type->kind == TYPE_STRUCT) {
        const Symbol *member = msl_lookup_member(msl_complete(msl, type), name->name);
        if (!member)
            msl_reject(msl, "no-member", describe_missing_member(name->name), "%s has no member `%s`", type->name,
                       name->name->text);
        return use_symbol(msl, name, member, object);
    }
    if (type->kind == TYPE_VECTOR && !msl_at(msl, TOKEN_OPEN))
        return msl_swizzle(msl, object, name->name);
    if (type->kind == TYPE_MATRIX && msl_spells(name, "columns")) {
        Value columns = msl_materialize(msl, object);
        columns.type = msl_array_type(msl, type->element, type->count);
        return columns;
    }
    if (type->kind == TYPE_TEXTURE && msl_at(msl, TOKEN_OPEN)) {
        Value texture = msl_load(msl, object);
        Values arguments = call_arguments(msl, name);
        return msl_library_texture_member(
            msl, &texture, &(LibraryCall){name->name->text, NAMESPACE_METAL, arguments.items, arguments.count});
    }
    if (type->kind == TYPE_VOID)
        msl_reject(msl, "void-value", "member", "the member `%s` of a void value is taken", name->name->text);
    if (type->kind == TYPE_SCALAR || type->kind == TYPE_POINTER || (type->kind == TYPE_ARRAY && !type->is_class) ||
        (!msl_at(msl, TOKEN_OPEN) && strspn(name->name->text, "xyzw") == name->name->length))
        msl_reject(msl, "no-member", msl_type_class(type), "%s has no member `%s`", msl_type_text(msl, type),
                   name->name->text);
    msl_unsupported(msl, "a member of this kind of value: %s", msl_type_class(type));
}
