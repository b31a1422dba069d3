// Reads the entry point's parameters, and writes the C++ that builds each one from a StandinArgument and calls it.
#include "oracles/native/host/program.h"

#include "frontend/infer/names.h"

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
    Text caller;
} Binder;

typedef struct {
    const char *attribute;
    SpvBuiltIn built_in;
} BuiltInAttribute;

static const BuiltInAttribute built_in_outputs[] = {
    {"position", SpvBuiltInPosition},
    {"point_size", SpvBuiltInPointSize},
    {"clip_distance", SpvBuiltInClipDistance},
    {"render_target_array_index", SpvBuiltInLayer},
    {"viewport_array_index", SpvBuiltInViewportIndex},
    {"depth", SpvBuiltInFragDepth},
    {"stencil", SpvBuiltInFragStencilRefEXT},
    {"sample_mask", SpvBuiltInSampleMask},
};

static const BuiltInAttribute built_in_inputs[] = {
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
    {"render_target_array_index", SpvBuiltInLayer},
    {"viewport_array_index", SpvBuiltInViewportIndex},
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

static bool type_mentions(const Binder *binder, const Declaration *declaration, const char *words) {
    for (uint32_t i = declaration->first; i < declaration->name; i++)
        if (token_is_any(binder->tokens, i, words))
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
static Declarations members_of(const Binder *binder, const char *name) {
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

static bool find_descriptor(const Setup *setup, uint32_t variable, uint32_t *descriptor) {
    for (*descriptor = 0; *descriptor < setup->descriptors.count; ++*descriptor)
        for (uint32_t i = 0; i < setup->descriptors.items[*descriptor].variables.count; i++)
            if (setup->descriptors.items[*descriptor].variables.items[i] == variable)
                return true;
    return false;
}

// A run that rests on a guess could confirm nothing.
static bool match_resource(const Binder *binder, const Declaration *declaration, const char *holder,
                           Argument *argument) {
    const Binding *binding =
        target_binding(binder->program->request->target, holder, text_at(binder, declaration->name));
    if (!binding || binding->basis == BASIS_GUESSED)
        return false;
    switch (binding->kind) {
    case SLOT_BUFFER:
    case SLOT_TEXTURE: argument->kind = ARGUMENT_RESOURCE; break;
    case SLOT_SAMPLER: argument->kind = ARGUMENT_SAMPLER; break;
    case SLOT_BACKING: argument->kind = ARGUMENT_BACKING; break;
    case SLOT_BUFFER_SIZES: argument->kind = ARGUMENT_SIZES; break;
    case SLOT_SIZE_TABLE:
    case SLOT_SIZE_LIST: argument->kind = ARGUMENT_SIZE_LIST; return true;
    default: return false;
    }
    argument->part = binding->element;
    argument->is_table = binding->is_table;
    if (argument->kind == ARGUMENT_SIZES)
        return true;
    // The harness gives handles, or a pointer to a table of them, but no block in place and no table in a struct.
    if (holder && (binding->is_table || (binding->kind == SLOT_BUFFER && !type_mentions(binder, declaration, "*"))))
        return false;
    return find_descriptor(binder->setup, binding->variable, &argument->subject) &&
           !(holder && binder->setup->descriptors.items[argument->subject].is_array &&
             !token_is(binder->tokens, declaration->end - 1, "]"));
}

// "locn2_1" is Location 2 from Component 1 on, and "clip0" the first clip distance.
static bool match_label(const char *label, Argument *argument) {
    char *rest = NULL;
    if (text_starts_with(label, "loc")) {
        argument->subject = (uint32_t)strtoul(label + strspn(label, "locn"), &rest, 10);
        argument->part = *rest == '_' ? (uint32_t)strtoul(rest + 1, NULL, 10) : 0;
    } else if (text_starts_with(label, "clip") || text_starts_with(label, "cull")) {
        bool clips = text_starts_with(label, "clip");
        // As an output it is a copy for the next stage.
        argument->kind = clips && argument->is_output ? ARGUMENT_UNUSED : ARGUMENT_BUILT_IN;
        argument->subject = clips ? SpvBuiltInClipDistance : SpvBuiltInCullDistance;
        argument->part = (uint32_t)strtoul(label + strlen("clip"), &rest, 10);
    }
    return rest;
}

static bool match_port(const Binder *binder, const Declaration *declaration, Argument *argument) {
    const BuiltInAttribute *table = argument->is_output ? built_in_outputs : built_in_inputs;
    for (uint32_t i = 0; i < (argument->is_output ? COUNT_OF(built_in_outputs) : COUNT_OF(built_in_inputs)); i++) {
        if (has_attribute(binder, declaration, table[i].attribute)) {
            argument->kind = ARGUMENT_BUILT_IN;
            argument->subject = table[i].built_in;
            return true;
        }
    }
    argument->kind = ARGUMENT_LOCATION;
    argument->subject = argument->index;
    if (has_attribute(binder, declaration, "user"))
        return match_label(text_at(binder, declaration->attribute + 2), argument);
    for (uint32_t i = declaration->attribute; argument->is_output && i < declaration->end; i++)
        if (token_is(binder->tokens, i, "index") && token_is(binder->tokens, i + 2, "1"))
            argument->part = SECOND_SOURCE;
    return has_attribute(binder, declaration, argument->is_output ? "color" : "attribute");
}

// Adds the argument for a declaration, and the statement that fills `object` from it.
static bool bind_object(Binder *binder, const Declaration *declaration, const char *object, uint32_t group,
                        const char *holder) {
    const char *name = text_at(binder, declaration->name);
    Argument argument = {.index = attribute_value(binder, declaration), .group = group};
    bool is_resource = has_attribute(binder, declaration, "buffer texture sampler id");
    // One that is never named still has to be matched if it can be: the sizes are found by its index.
    if (!(is_resource ? match_resource(binder, declaration, holder, &argument)
                      : match_port(binder, declaration, &argument))) {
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
    const char *name = text_at(binder, parameter->name);
    const Binding *binding = target_binding(binder->program->request->target, NULL, name);
    if (type_mentions(binder, parameter, "threadgroup") && type_mentions(binder, parameter, "&")) {
        text_format(&binder->caller, "typedef %s %s_workgroup_type;\nSTANDIN_WORKGROUP(%s);\n",
                    type_text(binder, parameter), object, object);
        return object;
    }
    bool is_enclosing = binding && binding->kind == SLOT_ARGUMENT_BUFFER;
    if (!is_enclosing && !has_attribute(binder, parameter, "stage_in")) {
        bool is_reference =
            token_is(binder->tokens, parameter->name - 1, "&") || token_is(binder->tokens, parameter->name - 2, "&");
        text_format(&binder->caller, "%s %s%s{};\n", type_text(binder, parameter), is_reference ? "*" : "", object);
        if (!bind_object(binder, parameter, object, 0, NULL))
            return NULL;
        return is_reference ? arena_format(binder->arena, "*%s", object) : object;
    }
    const char *type = is_enclosing ? binding->type_name : type_name(binder, parameter);
    text_format(&binder->caller, "struct %s %s{};\n", type, object);
    Declarations members = members_of(binder, type);
    for (uint32_t i = 0; i < members.count; i++) {
        const char *member = arena_format(binder->arena, "%s.%s", object, text_at(binder, members.items[i].name));
        if (!bind_object(binder, &members.items[i], member, number + 1, name))
            return NULL;
    }
    return type_mentions(binder, parameter, "*") ? arena_format(binder->arena, "&%s", object) : object;
}

static void store_output(Binder *binder, const char *object, Argument argument) {
    text_format(&binder->caller, "standin::store_value(%s, arguments[%u]);\n", object,
                binder->program->arguments.count);
    vector_push(binder->arena, &binder->program->arguments, argument);
}

// A result that is no struct is the position, or the first colour.
static bool bind_result(Binder *binder, const char *type) {
    Declarations members = members_of(binder, type);
    bool is_vertex = binder->setup->stage == SpvExecutionModelVertex;
    if (members.count == 0 && strchr("234", type[strlen(type) - 1]))
        store_output(binder, "standin_result",
                     (Argument){is_vertex ? ARGUMENT_BUILT_IN : ARGUMENT_LOCATION, is_vertex ? SpvBuiltInPosition : 0,
                                .is_output = true});
    else if (members.count == 0 && binder->setup->outputs.ports.count)
        return error_set(binder->error, "the outputs of the MSL's result '%s' were not found", type);
    for (const Declaration *member = members.items; member < vector_end(&members); member++) {
        Argument argument = {.index = attribute_value(binder, member), .is_output = true};
        const char *name = text_at(binder, member->name);
        if (!match_port(binder, member, &argument))
            return error_set(binder->error, "the MSL's output '%s' matches nothing in the module for certain", name);
        if (argument.kind != ARGUMENT_UNUSED)
            store_output(binder, arena_format(binder->arena, "standin_result.%s", name), argument);
    }
    return true;
}

// The index of the bracket that opens the entry point's parameters, or 0.
static uint32_t find_entry_point(const Binder *binder, const SpirvInstruction *entry) {
    const char *wanted = spirv_string(entry, 2);
    uint32_t found = 0, count = 0;
    for (uint32_t i = 0; i < binder->tokens->count; i++) {
        const Token *token = &binder->tokens->items[i];
        if (token->depth != 0 || token->in_directive || !token_is_any(binder->tokens, i, "kernel fragment vertex"))
            continue;
        found = tokens_find(binder->tokens, i, "(");
        count++;
        if (names_is_entry(text_at(binder, found - 1), &(World){.entry = wanted}))
            return found;
    }
    return count == 1 ? found : 0;
}

static void declare(const Binder *binder, const Declaration *declaration, uint32_t holder,
                    DeclaredInterface *declared) {
    if (!has_attribute(binder, declaration, "buffer texture sampler id"))
        return;
    const char *type = type_name(binder, declaration);
    Declarations members = members_of(binder, type);
    DeclaredKind kind =
        !holder && members.count && has_attribute(binder, members.items, "id") ? DECLARED_ARGUMENT_BUFFER
        : type_mentions(binder, declaration, "* &") && !has_attribute(binder, declaration, "texture sampler")
            ? DECLARED_BUFFER
        : type_mentions(binder, declaration, "sampler") ? DECLARED_SAMPLER
                                                        : DECLARED_TEXTURE;
    DeclaredResource resource = {kind,
                                 text_at(binder, declaration->name),
                                 holder,
                                 true,
                                 type_mentions(binder, declaration, "array"),
                                 attribute_value(binder, declaration),
                                 1,
                                 .is_void = type_mentions(binder, declaration, "void"),
                                 .is_atomic = text_starts_with(type, "atomic_")};
    if (kind == DECLARED_ARGUMENT_BUFFER)
        resource.shape = arena_copy(binder->arena, &(Shape){SHAPE_STRUCT, .name = type}, sizeof(Shape));
    vector_push(binder->arena, &declared->resources, resource);
    for (uint32_t i = 0, own = declared->resources.count; kind == DECLARED_ARGUMENT_BUFFER && i < members.count; i++)
        declare(binder, &members.items[i], own, declared);
}

DeclaredInterface program_declared(Arena *arena, const OracleRequest *request) {
    Tokens tokens = tokens_read(arena, request->msl);
    Binder binder = {arena, .tokens = &tokens};
    const SpirvInstruction *entry = spirv_entry_point(request->module, request->entry, NULL);
    uint32_t open = entry && tokens.balanced ? find_entry_point(&binder, entry) : 0;
    Declarations parameters = token_is(&tokens, open, "(") ? read_declarations(&binder, open, ",") : (Declarations){0};
    DeclaredInterface declared = {0};
    for (uint32_t i = 0; i < parameters.count; i++)
        declare(&binder, &parameters.items[i], 0, &declared);
    return declared;
}

bool program_bind(Arena *arena, Program *program, const Setup *setup, Error *error) {
    Binder binder = {arena, program, &program->tokens, setup, error, .caller = {arena}};
    uint32_t open = program->tokens.balanced ? find_entry_point(&binder, setup->entry) : 0;
    if (!token_is(binder.tokens, open, "("))
        return error_set(error, "the MSL's entry point was not found");
    Declarations parameters = read_declarations(&binder, open, ",");
    Text call = {arena};
    for (uint32_t i = 0; i < parameters.count; i++) {
        if (parameters.items[i].name <= parameters.items[i].first)
            return error_set(error, "a parameter of the MSL's entry point has no name");
        const char *expression = bind_parameter(&binder, &parameters.items[i], i);
        if (!expression)
            return false;
        text_format(&call, "%s%s", i ? ", " : "", expression);
    }
    bool returns = !token_is(binder.tokens, open - 2, "void");
    text_format(&binder.caller, "%s%s(%s);\n", returns ? "auto standin_result = " : "", text_at(&binder, open - 1),
                text_string(&call));
    if (returns && !bind_result(&binder, text_at(&binder, open - 2)))
        return false;
    program->caller = text_string(&binder.caller);
    return true;
}
