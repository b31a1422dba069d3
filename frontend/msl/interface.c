// Lists what the entry point declares, for the inference step, and checks the slots of its resources.
#include "frontend/msl/bind.h"

bool msl_is_descriptor(const Type *type) {
    return type->kind == TYPE_POINTER || type->kind == TYPE_TEXTURE || type->kind == TYPE_SAMPLER;
}

// The descriptor that a template's struct starts with, or NULL if the type is not of that kind.
static const Type *wrapped_descriptor(const Type *type) {
    if (type->kind != TYPE_STRUCT || !type->record->template || !type->record->fields.count)
        return NULL;
    const Type *first = type->record->fields.items[0].type;
    return msl_is_descriptor(first) ? first : NULL;
}

ShapeKind msl_scalar_shape(Scalar scalar) {
    return msl_scalar_is_float(scalar) ? SHAPE_FLOAT : msl_scalar_is_signed(scalar) ? SHAPE_INT : SHAPE_UINT;
}

static Shape *shape_of(Msl *msl, const Type *type) {
    if (type->kind == TYPE_ATOMIC)
        return shape_of(msl, type->element);
    if (type->kind == TYPE_STRUCT && type->record->shape)
        return type->record->shape;
    Shape *shape = arena_new(msl->arena, Shape);
    *shape = (Shape){SHAPE_POINTER, msl_size_of(msl, type)};
    if (type->kind == TYPE_STRUCT) {
        const Declarations *fields = &type->record->fields;
        *shape = (Shape){SHAPE_STRUCT, shape->size, fields->count, .name = type->name,
                         .members = arena_array(msl->arena, ShapeMember, fields->count)};
        for (uint32_t i = 0; i < fields->count; i++)
            shape->members[i] = (ShapeMember){NULL, fields->items[i].offset, shape_of(msl, fields->items[i].type)};
        type->record->shape = shape;
    } else if (type->kind == TYPE_VECTOR || type->kind == TYPE_MATRIX || type->kind == TYPE_ARRAY) {
        ShapeKind kind = type->kind == TYPE_VECTOR  ? SHAPE_VECTOR
                         : type->kind == TYPE_ARRAY ? SHAPE_ARRAY
                                                    : SHAPE_MATRIX;
        Shape *element = shape_of(msl, type->element);
        *shape = (Shape){kind, shape->size, type->count, element->size, element};
    } else if (type->kind == TYPE_SCALAR) {
        shape->kind = msl_scalar_shape(type->scalar);
    }
    return shape;
}

static const char *slot_word(DeclaredKind kind) {
    return kind == DECLARED_TEXTURE ? "texture" : kind == DECLARED_SAMPLER ? "sampler" : "buffer";
}

static void check_slots(Msl *msl, const DeclaredResource *resource) {
    const DeclaredInterface *declared = msl->binder->declared;
    for (uint32_t i = 0; i < declared->resources.count && resource->has_index; i++) {
        const DeclaredResource *other = &declared->resources.items[i];
        msl_step(msl);
        if (!other->has_index || other->holder != resource->holder ||
            (!resource->holder && strcmp(slot_word(other->kind), slot_word(resource->kind)) != 0) ||
            (resource->index - other->index >= other->count && other->index - resource->index >= resource->count))
            continue;
        const char *word = resource->holder ? "id" : slot_word(resource->kind);
        msl_reject(msl, "duplicate-binding", resource->is_atomic || other->is_atomic ? "backing buffer" : word,
                   "[[%s(%u)]] is taken already", word,
                   resource->index > other->index ? resource->index : other->index);
    }
}

static void add(Msl *msl, DeclaredResource resource, const Declaration *declaration, const Type *leaf) {
    resource.name = declaration->name ? declaration->name->text : "";
    vector_push(msl->arena, &msl->binder->declared->resources, resource);
    vector_push(msl->arena, &msl->binder->resources, (Resource){declaration, leaf});
}

static void declare_resource(Msl *msl, const Declaration *declaration, uint32_t holder) {
    DeclaredResource resource = {.holder = holder, .count = 1};
    const Type *leaf = declaration->type;
    msl->at = declaration->at;
    for (; leaf->kind == TYPE_ARRAY; leaf = leaf->element) {
        resource.count *= leaf->count;
        resource.is_array = true;
    }
    const Type *inner = leaf->kind == TYPE_POINTER ? leaf->element : leaf;
    if (inner->kind == TYPE_STRUCT && inner->record->template)
        msl_complete(msl, inner);
    leaf = wrapped_descriptor(leaf) ? wrapped_descriptor(leaf) : leaf;
    inner = leaf->kind == TYPE_POINTER || leaf->kind == TYPE_REFERENCE ? leaf->element : leaf;
    if (leaf->kind == TYPE_TEXTURE) {
        resource.kind = DECLARED_TEXTURE;
        resource.texture = (ImageType){leaf->form->dim, leaf->form->arrayed, leaf->form->multisampled,
                                       .scalar = msl_scalar_shape(leaf->scalar)};
    } else if (leaf->kind == TYPE_SAMPLER) {
        resource.kind = DECLARED_SAMPLER;
    } else {
        resource.is_void = inner->kind == TYPE_VOID;
        resource.is_table = leaf->kind == TYPE_POINTER && wrapped_descriptor(inner);
        resource.is_atomic = inner->kind == TYPE_ATOMIC;
        resource.is_constant = leaf->qualifiers & SPACE_CONSTANT;
        bool has_size = inner->kind == TYPE_STRUCT ? inner->record->state == RECORD_COMPLETE : msl_is_numeric(inner);
        resource.shape = has_size ? shape_of(msl, inner) : NULL;
    }
    for (DeclaredKind kind = DECLARED_BUFFER; !holder && kind <= DECLARED_SAMPLER; kind++)
        if (kind != resource.kind && msl_find_attribute(&declaration->attributes, slot_word(kind)))
            msl_reject(msl, "attribute", slot_word(kind), "[[%s]] does not go with %s", slot_word(kind),
                       msl_type_text(msl, declaration->type));
    const Attribute *attribute = msl_find_attribute(&declaration->attributes, holder ? "id" : slot_word(resource.kind));
    resource.has_index = attribute != NULL;
    resource.index = attribute ? msl_attribute_number(msl, attribute) : 0;
    check_slots(msl, &resource);
    add(msl, resource, declaration, leaf);
}

static bool is_resource(const Declaration *parameter) {
    const Type *type = parameter->type;
    while (type->kind == TYPE_ARRAY)
        type = type->element;
    return type->kind == TYPE_TEXTURE || type->kind == TYPE_SAMPLER ||
           ((type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE) &&
            (type->qualifiers & (SPACE_DEVICE | SPACE_CONSTANT)));
}

// What a reference refers to, or the T of the first `(T*)parameter` in the body if it is a `void*`; or NULL.
static const Type *referred_type(Msl *msl, const Function *entry, const Declaration *parameter) {
    if (parameter->type->kind == TYPE_REFERENCE)
        return parameter->type->element;
    if (parameter->type->kind != TYPE_POINTER || parameter->type->element->kind != TYPE_VOID)
        return NULL;
    for (const Token *token = entry->body, *end = msl_skip_brackets(msl, token); token + 3 < end; token++) {
        if (!token->is_word || token[1].kind != TOKEN_STAR || token[2].kind != TOKEN_CLOSE || !token[3].is_word ||
            token[3].name != parameter->name)
            continue;
        const Symbol *symbol = msl_lookup(msl, token->name);
        return symbol && symbol->kind == SYMBOL_TYPE ? symbol->type.type : NULL;
    }
    return NULL;
}

static bool is_argument_buffer(const Type *type) {
    for (uint32_t i = 0; type && type->kind == TYPE_STRUCT && i < type->record->fields.count; i++)
        if (msl_find_attribute(&type->record->fields.items[i].attributes, "id"))
            return true;
    return false;
}

static void declare_parameter(Msl *msl, const Function *entry, const Declaration *parameter) {
    declare_resource(msl, parameter, 0);
    const Type *type = referred_type(msl, entry, parameter);
    if (!is_argument_buffer(type))
        return;
    DeclaredResource *buffer = &vector_last(&msl->binder->declared->resources);
    buffer->kind = DECLARED_ARGUMENT_BUFFER;
    buffer->shape = shape_of(msl, type);
    vector_last(&msl->binder->resources).leaf = type;
    for (uint32_t i = 0, holder = msl->binder->resources.count; i < type->record->fields.count; i++)
        declare_resource(msl, &type->record->fields.items[i], holder);
}

static void declare_threadgroup(Msl *msl, void *start) {
    msl->token = start;
    Specifiers specifiers = msl_specifiers(msl);
    do {
        Declaration declaration = msl_declarator(msl, &specifiers);
        if (declaration.name && (declaration.qualifiers & SPACE_THREADGROUP))
            add(msl, (DeclaredResource){DECLARED_THREADGROUP, .shape = shape_of(msl, declaration.type)},
                arena_copy(msl->arena, &declaration, sizeof declaration), declaration.type);
    } while (msl_accept(msl, TOKEN_COMMA));
}

static void try_threadgroup(Msl *msl, void *start) {
    msl_attempt(msl, &msl->on_unsupported, declare_threadgroup, start);
}

// What is wrong with a declaration is told when the body is read.
static void declare_body(Msl *msl, const Function *entry) {
    const Token *statement = entry->body;
    for (const Token *token = entry->body, *end = msl_skip_brackets(msl, token); token < end; token++) {
        if (token->kind == TOKEN_SEMICOLON || token->kind == TOKEN_OPEN_BRACE || token->kind == TOKEN_CLOSE_BRACE)
            statement = token + 1;
        else if (statement && msl_spells(token, "threadgroup"))
            msl_attempt(msl, &msl->on_rejection, try_threadgroup, (void *)statement);
        if (statement <= token && (!token->is_word || msl_spells(token, "threadgroup")))
            statement = NULL;
    }
}

void msl_declare_interface(Msl *msl, const Function *entry) {
    for (uint32_t i = 0; i < entry->parameters.count; i++)
        if (is_resource(&entry->parameters.items[i]))
            declare_parameter(msl, entry, &entry->parameters.items[i]);
    declare_body(msl, entry);
}

void msl_declare_definitions(Msl *msl, Tokens source) {
    DeclaredInterface *declared = msl->binder->declared;
    DeclaredDefinition *open = NULL;
    uint32_t depth = 0;
    for (const Token *token = source.items; token->kind != TOKEN_END; token++) {
        uint64_t value;
        depth += (token->kind == TOKEN_OPEN_BRACE) - (token->kind == TOKEN_CLOSE_BRACE);
        declared->calls_rint |= msl_spells(token, "rint");
        if (open && token->kind == TOKEN_NUMBER && msl_read_integer(token, &value, &(const char *){NULL}))
            open->number = value;
        if (token->kind == TOKEN_NUMBER || token->kind == TOKEN_SEMICOLON ||
            (token->starts_line && !depth && token->is_word))
            open = NULL;
        if (!open && !depth && token->is_word && (token[1].kind == TOKEN_OPEN || token[1].kind == TOKEN_ASSIGN)) {
            vector_push(msl->arena, &declared->definitions, (DeclaredDefinition){token->name->text});
            open = &vector_last(&declared->definitions);
        }
    }
}
