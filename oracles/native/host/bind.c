// Reads the entry point's parameters, and writes the C++ that builds each one from a StandinArgument and calls it.
#include "oracles/native/host/match.h"

#include <stdlib.h>

// A parameter or a member, as indices of tokens: TYPE name [[attribute(value), ...]].
typedef struct {
    uint32_t first, name, attribute, end;
} Declaration;

typedef Vector(Declaration) Declarations;

typedef struct {
    Arena *arena;
    Program *program;
    const Tokens *tokens;
    const Setup *setup;
    Error *error;
    uint64_t enclosed; // as in Resource
    Text caller;
} Binder;

static const struct {
    const char *attribute;
    SpvBuiltIn built_in;
} built_ins[] = {
    {"thread_position_in_grid", SpvBuiltInGlobalInvocationId},
    {"thread_position_in_threadgroup", SpvBuiltInLocalInvocationId},
    {"thread_index_in_threadgroup", SpvBuiltInLocalInvocationIndex},
    {"threadgroup_position_in_grid", SpvBuiltInWorkgroupId},
    {"threadgroups_per_grid", SpvBuiltInNumWorkgroups},
    {"threads_per_threadgroup", SpvBuiltInWorkgroupSize},
    {"thread_index_in_simdgroup", SpvBuiltInSubgroupLocalInvocationId},
    {"simdgroup_index_in_threadgroup", SpvBuiltInSubgroupId},
    {"simdgroups_per_threadgroup", SpvBuiltInNumSubgroups},
    {"threads_per_simdgroup thread_execution_width", SpvBuiltInSubgroupSize},
    {"position", SpvBuiltInFragCoord},
    {"front_facing", SpvBuiltInFrontFacing},
    {"point_coord", SpvBuiltInPointCoord},
    {"primitive_id", SpvBuiltInPrimitiveId},
    {"sample_id", SpvBuiltInSampleId},
    {"vertex_id", SpvBuiltInVertexIndex},
    {"instance_id", SpvBuiltInInstanceIndex},
    {"base_vertex", SpvBuiltInBaseVertex},
    {"base_instance", SpvBuiltInBaseInstance},
};

static const char *text_at(const Binder *binder, uint32_t index) {
    return index < binder->tokens->count ? binder->tokens->items[index].text : "";
}

// The declarations between a bracket and its partner. Those without an attribute are left with `attribute` 0.
static Declarations read_declarations(const Binder *binder, uint32_t open, const char *separator) {
    const Tokens *tokens = binder->tokens;
    Declarations declarations = {0};
    Declaration next = {.first = open + 1};
    int angles = 0;
    for (uint32_t i = open + 1; i <= tokens->items[open].partner; i++) {
        angles += token_is(tokens, i, "<") - token_is(tokens, i, ">");
        bool ends = i == tokens->items[open].partner || (angles == 0 && token_is(tokens, i, separator));
        if (!next.name && (ends || token_is(tokens, i, "[")))
            next.name = i - 1;
        if (!next.attribute && token_opens_attribute(tokens, i))
            next.attribute = i + 2;
        if (ends) {
            next.end = i;
            if (next.first < i)
                vector_push(binder->arena, &declarations, next);
            next = (Declaration){.first = i + 1};
        } else if (tokens->items[i].partner > i) {
            i = tokens->items[i].partner;
        }
    }
    return declarations;
}

static bool type_mentions(const Binder *binder, const Declaration *declaration, const char *prefix) {
    for (uint32_t i = declaration->first; i < declaration->name; i++)
        if (strncmp(text_at(binder, i), prefix, strlen(prefix)) == 0)
            return true;
    return false;
}

static const char *type_name(const Binder *binder, const Declaration *declaration) {
    for (uint32_t i = declaration->name; i-- > declaration->first;)
        if (binder->tokens->items[i].kind == TOKEN_NAME &&
            !token_is_any(binder->tokens, i, "const volatile __restrict device constant"))
            return text_at(binder, i);
    return "";
}

static const char *type_text(const Binder *binder, const Declaration *declaration) {
    Tokens span = {binder->tokens->items + declaration->first, declaration->name - declaration->first};
    Text text = {binder->arena};
    tokens_write(&span, &text);
    return arena_format(binder->arena, "standin::Plain<%s>", text_string(&text));
}

// Empty if the type is no struct of the program's.
static Declarations members_of(const Binder *binder, const Declaration *declaration) {
    const char *name = type_name(binder, declaration);
    for (uint32_t i = 0; i < binder->tokens->count; i++)
        if (token_is(binder->tokens, i, "struct") && token_is(binder->tokens, i + 1, name) &&
            token_is(binder->tokens, i + 2, "{"))
            return read_declarations(binder, i + 2, ";");
    return (Declarations){0};
}

static bool has_attribute(const Binder *binder, const Declaration *declaration, const char *words) {
    return declaration->attribute && token_is_any(binder->tokens, declaration->attribute, words);
}

static uint32_t attribute_value(const Binder *binder, const Declaration *declaration) {
    return (uint32_t)strtoul(text_at(binder, declaration->attribute + 2), NULL, 0);
}

static bool is_argument_buffer(const Binder *binder, const Declaration *parameter) {
    Declarations members = members_of(binder, parameter);
    return has_attribute(binder, parameter, "buffer") && members.count &&
           has_attribute(binder, &members.items[0], "id");
}

// The number that ends the struct's name, or else the buffer's index.
static uint32_t set_of(const Binder *binder, const Declaration *parameter) {
    const char *name = type_name(binder, parameter), *digits = name + strlen(name);
    while (digits > name && digits[-1] >= '0' && digits[-1] <= '9')
        digits--;
    return *digits ? (uint32_t)strtoul(digits, NULL, 10) : attribute_value(binder, parameter);
}

static bool match_declared_resource(const Binder *binder, const Declaration *declaration, uint32_t set,
                                    Argument *argument) {
    Resource resource = {text_at(binder, declaration->name),
                         type_name(binder, declaration),
                         SLOT_BUFFER,
                         argument->index,
                         set,
                         binder->enclosed};
    if (strcmp(resource.name, "spvBufferSizeConstants") == 0) {
        argument->kind = ARGUMENT_SIZES;
        return true;
    }
    bool is_pointer = type_mentions(binder, declaration, "*"), is_member = set != ANY_SET;
    if (is_member ? !is_pointer && type_mentions(binder, declaration, "texture")
                  : has_attribute(binder, declaration, "texture"))
        resource.kind = SLOT_TEXTURE;
    else if (is_member ? !is_pointer && type_mentions(binder, declaration, "sampler")
                       : has_attribute(binder, declaration, "sampler"))
        resource.kind = SLOT_SAMPLER;
    else if (is_member && !is_pointer)
        return false;
    // A runtime array is a buffer of handles. Inside an argument buffer, or with sizes, it has another layout.
    bool is_named_by_binding = strncmp(resource.name, "spvDescriptorSet", strlen("spvDescriptorSet")) == 0;
    argument->is_table = is_named_by_binding || type_mentions(binder, declaration, "spvDescriptor");
    resource.is_table = argument->is_table;
    if (argument->is_table && (is_member || tokens_count(binder->tokens, "spvBufferDescriptor")))
        return false;
    if (argument->is_table && type_mentions(binder, declaration, "texture"))
        resource.kind = SLOT_TEXTURE;
    if (match_resource(binder->arena, binder->program->request, binder->setup, &resource, argument))
        return true;
    resource.kind = SLOT_TEXTURE;
    return is_named_by_binding && // its type is then `void*`, which tells nothing
           match_resource(binder->arena, binder->program->request, binder->setup, &resource, argument);
}

static bool match_input(const Binder *binder, const Declaration *declaration, Argument *argument) {
    for (uint32_t i = 0; i < COUNT_OF(built_ins); i++) {
        if (has_attribute(binder, declaration, built_ins[i].attribute)) {
            argument->kind = ARGUMENT_BUILT_IN;
            argument->subject = built_ins[i].built_in;
            return true;
        }
    }
    argument->kind = ARGUMENT_LOCATION;
    argument->subject = argument->index;
    const char *label = text_at(binder, declaration->attribute + 2);
    if (!has_attribute(binder, declaration, "user") || strncmp(label, "locn", strlen("locn")) != 0)
        return has_attribute(binder, declaration, "attribute");
    char *rest;
    argument->subject = (uint32_t)strtoul(label + strlen("locn"), &rest, 10);
    argument->part = *rest == '_' ? (uint32_t)strtoul(rest + 1, NULL, 10) : 0;
    return true;
}

// Adds the argument for a declaration, and the statement that fills `object` from it.
static bool bind_object(Binder *binder, const Declaration *declaration, const char *object, uint32_t group,
                        uint32_t set) {
    const char *name = text_at(binder, declaration->name);
    Argument argument = {.index = attribute_value(binder, declaration), .group = group};
    bool is_resource = has_attribute(binder, declaration, "buffer texture sampler id");
    // One that is never named still has to be matched if it can be: the sizes are found by its index.
    if (!(is_resource ? match_declared_resource(binder, declaration, set, &argument)
                      : match_input(binder, declaration, &argument))) {
        if (tokens_count(binder->tokens, name) > 1)
            return error_set(binder->error, "the MSL's argument '%s' matches nothing in the module for certain", name);
        argument.kind = ARGUMENT_UNUSED;
    }
    uint32_t position = binder->program->arguments.count;
    vector_push(binder->arena, &binder->program->arguments, argument);
    if (argument.kind == ARGUMENT_UNUSED)
        return true;
    if (is_resource)
        text_format(&binder->caller, "standin::load_handles(&%s, sizeof %s, arguments[%u]);\n", object, object,
                    position);
    else
        text_format(&binder->caller, "standin::load_value(%s, arguments[%u]);\n", object, position);
    return true;
}

// Declares and fills a variable, and returns the expression to pass; NULL on failure.
static const char *bind_parameter(Binder *binder, const Declaration *parameter, uint32_t number) {
    const char *object = arena_format(binder->arena, "standin_argument%u", number);
    bool is_enclosing = is_argument_buffer(binder, parameter);
    if (!is_enclosing && !has_attribute(binder, parameter, "stage_in")) {
        bool is_reference =
            token_is(binder->tokens, parameter->name - 1, "&") || token_is(binder->tokens, parameter->name - 2, "&");
        text_format(&binder->caller, "%s %s%s{};\n", type_text(binder, parameter), is_reference ? "*" : "", object);
        if (!bind_object(binder, parameter, object, 0, ANY_SET))
            return NULL;
        return is_reference ? arena_format(binder->arena, "*%s", object) : object;
    }
    text_format(&binder->caller, "%s %s{};\n", type_text(binder, parameter), object);
    Declarations members = members_of(binder, parameter);
    for (uint32_t i = 0; i < members.count; i++) {
        const char *member = arena_format(binder->arena, "%s.%s", object, text_at(binder, members.items[i].name));
        if (!bind_object(binder, &members.items[i], member, number + 1, set_of(binder, parameter)))
            return NULL;
    }
    return object;
}

// The index of the bracket that opens the entry point's parameters, or 0.
static uint32_t find_entry_point(const Binder *binder) {
    const char *wanted = spirv_string(binder->setup->entry, 2);
    uint32_t found = 0, count = 0;
    for (uint32_t i = 0; i < binder->tokens->count; i++) {
        const Token *token = &binder->tokens->items[i];
        if (token->depth != 0 || token->in_directive || !token_is_any(binder->tokens, i, "kernel fragment vertex"))
            continue;
        found = tokens_find(binder->tokens, i, "(");
        count++;
        const char *name = text_at(binder, found - 1);
        if (strcmp(name, wanted) == 0 || strcmp(name, arena_format(binder->arena, "%s0", wanted)) == 0)
            return found;
    }
    return count == 1 ? found : 0;
}

bool program_bind(Arena *arena, Program *program, const Setup *setup, Error *error) {
    Binder binder = {arena, program, &program->tokens, setup, error, .caller = {arena}};
    uint32_t open = program->tokens.balanced ? find_entry_point(&binder) : 0;
    if (!token_is(binder.tokens, open, "("))
        return error_set(error, "the MSL's entry point was not found");
    Declarations parameters = read_declarations(&binder, open, ",");
    for (uint32_t i = 0; i < parameters.count; i++)
        if (is_argument_buffer(&binder, &parameters.items[i]) && set_of(&binder, &parameters.items[i]) < 64)
            binder.enclosed |= 1ULL << set_of(&binder, &parameters.items[i]);
    Text call = {arena};
    for (uint32_t i = 0; i < parameters.count; i++) {
        if (parameters.items[i].name <= parameters.items[i].first)
            return error_set(error, "a parameter of the MSL's entry point has no name");
        const char *expression = bind_parameter(&binder, &parameters.items[i], i);
        if (!expression)
            return false;
        text_format(&call, "%s%s", i ? ", " : "", expression);
    }
    text_format(&binder.caller, "%s(%s);\n", text_at(&binder, open - 1), text_string(&call));
    program->caller = text_string(&binder.caller);
    return true;
}
