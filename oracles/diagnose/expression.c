#include "oracles/diagnose/expression.h"

#include "ir/opaque.h"
#include "ir/varying.h"
#include "oracles/diagnose/describe.h"

#include <ctype.h>

enum { DEPTH = 2 };

typedef struct {
    Text text;
    const Terms *terms;
    const World *world;
    const Call *calls;
} Writer;

Term expression_subject(const Terms *terms, Term term) {
    const Node *node = term_node(terms, term);
    bool tests_one = node->kind == TERM_DECISION && node->parts[1] <= TERM_TRUE && node->parts[2] <= TERM_TRUE;
    return tests_one ? node->parts[0] : term;
}

static uint32_t gather(const Terms *terms, Term term, Term *operands, uint32_t most) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < 3 && count < most; i++) {
        Term part = term_node(terms, term)->parts[i];
        if (part && term_is(terms, part, TERM_PAIR))
            count += gather(terms, part, operands + count, most - count);
        else if (part)
            operands[count++] = part;
    }
    return count;
}

uint32_t expression_operands(const Terms *terms, Term term, Term *operands, uint32_t most) {
    return gather(terms, expression_subject(terms, term), operands, most);
}

static const char *symbol(Operation operation) {
    switch (operation) {
    case OP_ADD:
    case OP_FADD: return "+";
    case OP_SUB:
    case OP_FSUB: return "-";
    case OP_MUL:
    case OP_FMUL: return "*";
    case OP_UDIV:
    case OP_FDIV: return "/";
    case OP_UREM: return "%";
    case OP_AND: return "&";
    case OP_OR: return "|";
    case OP_XOR: return "^";
    case OP_SHL: return "<<";
    case OP_LSHR: return ">>";
    case OP_EQ:
    case OP_FEQ: return "==";
    case OP_ULT:
    case OP_FLT: return "<";
    case OP_FLE: return "<=";
    default: return NULL;
    }
}

static void write_term(Writer *writer, Term term, bool is_float, uint32_t depth);

static void write_object(Writer *writer, uint64_t index, const Node *offset) {
    const World *world = writer->world;
    const WorldObject *object = index < world->objects.count ? &world->objects.items[index] : NULL;
    const WorldVariable *variable = object && object->variables.count ? object->variables.items : NULL;
    if (variable && variable->name && *variable->name)
        text_append(&writer->text, variable->name);
    else if (variable)
        text_format(&writer->text, "%%%u", variable->id);
    else
        text_append(&writer->text, "memory");
    Text path = {writer->text.arena};
    if (offset && offset->kind == TERM_CONSTANT && variable && variable->shape &&
        shape_path(variable->shape, offset->bits, &path))
        text_append(&writer->text, text_string(&path));
    else if (offset)
        text_append(&writer->text, "[...]");
}

static void write_load(Writer *writer, const Node *load) {
    const Node *memory = term_node(writer->terms, load->parts[0]);
    while (memory->kind == TERM_STORE)
        memory = term_node(writer->terms, memory->parts[0]);
    write_object(writer, memory->kind == TERM_MEMORY ? memory->bits : UINT64_MAX,
                 term_node(writer->terms, term_node(writer->terms, load->parts[1])->parts[1]));
}

static void write_input(Writer *writer, const Node *node) {
    InputKey key = {node->bits & UINT8_MAX, node->width, (uint32_t)(node->bits >> 8),
                    (uint32_t)term_node(writer->terms, node->parts[0])->bits};
    if (key.kind == INPUT_BUILT_IN || key.kind == INPUT_LOCATION)
        text_append(&writer->text, ir_stage_input_name(writer->text.arena, key));
    else if (key.kind == INPUT_SPECIALIZATION)
        text_format(&writer->text, "constant %u", key.index);
    else
        text_append(&writer->text, "...");
}

// A request to sample has zeros for all that it lacks, and a form that says whether its level is given.
static void write_request(Writer *writer, const Term *arguments, uint32_t depth) {
    static const char *const labels[SAMPLE_ARGUMENTS] = {[SAMPLE_SAMPLER] = "sampler ",
                                                         [SAMPLE_LAYER] = "layer ",
                                                         [SAMPLE_REFERENCE] = "reference ",
                                                         [SAMPLE_BIAS] = "bias ",
                                                         [SAMPLE_LEVEL] = "level ",
                                                         [SAMPLE_LEAST_LEVEL] = "least level ",
                                                         [SAMPLE_COMPONENT] = "component ",
                                                         [SAMPLE_OFFSET] = "x offset ",
                                                         "y offset ",
                                                         "z offset ",
                                                         "dx ",
                                                         "dx ",
                                                         "dx ",
                                                         "dy ",
                                                         "dy ",
                                                         "dy "};
    uint64_t form = term_node(writer->terms, arguments[SAMPLE_FORM])->bits;
    write_term(writer, arguments[SAMPLE_IMAGE], false, 0);
    for (uint32_t i = SAMPLE_SAMPLER; i < SAMPLE_ARGUMENTS; i++) {
        const Node *node = term_node(writer->terms, arguments[i]);
        bool is_absent = node->kind == TERM_CONSTANT && !node->bits && !(i == SAMPLE_LEVEL && form & SAMPLE_HAS_LEVEL);
        if (i == SAMPLE_FORM || is_absent || arguments[i] == arguments[SAMPLE_IMAGE])
            continue;
        text_format(&writer->text, ", %s", labels[i] ? labels[i] : "");
        write_term(writer, arguments[i],
                   i != SAMPLE_LAYER && i != SAMPLE_COMPONENT && (i < SAMPLE_OFFSET || i >= SAMPLE_GRADIENT), depth);
    }
}

static void write_application(Writer *writer, Term term, uint32_t depth) {
    Call call = writer->calls[term];
    Term arguments[IR_MOST_OPAQUE_ARGUMENTS] = {0};
    uint32_t meaning = call.opaque ? call.opaque->meaning : 0;
    uint32_t count = call.opaque ? gather(writer->terms, call.arguments, arguments, COUNT_OF(arguments)) : 0;
    text_format(&writer->text, "%s(", call.opaque ? call.opaque->name : "function");
    if (!count || depth < (meaning == OPAQUE_SAMPLE ? DEPTH : 1))
        text_append(&writer->text, "...");
    else if (meaning == OPAQUE_SAMPLE)
        write_request(writer, arguments, depth - 1);
    for (uint32_t i = 0; depth && meaning != OPAQUE_SAMPLE && i < count; i++) {
        text_append(&writer->text, i ? ", " : "");
        write_term(writer, arguments[i], meaning && meaning <= OPAQUE_REMAINDER, depth - 1);
    }
    text_append(&writer->text, ")");
    if (meaning == OPAQUE_SAMPLE || meaning == OPAQUE_FETCH)
        text_format(&writer->text, ".%c", "xyzw"[call.opaque->lane % 4]);
}

static void write_operation(Writer *writer, const Node *node, uint32_t depth) {
    bool is_choice = node->kind >= OPERATION_COUNT, is_float = !is_choice && operation_is(node->kind, TAKES_FLOATS);
    const char *infix = is_choice ? NULL : symbol(node->kind),
               *name = is_choice ? "select" : operation_name(node->kind);
    for (; !infix && *name; name++)
        text_format(&writer->text, "%c", tolower(*name));
    bool has_brackets = !infix || depth < DEPTH;
    text_append(&writer->text, has_brackets ? "(" : "");
    for (uint32_t i = 0; i < 3 && node->parts[i]; i++) {
        if (i)
            text_format(&writer->text, "%s%s ", infix ? " " : "", infix ? infix : ",");
        write_term(writer, node->parts[i], is_float, depth - 1);
    }
    text_append(&writer->text, has_brackets ? ")" : "");
}

static void write_term(Writer *writer, Term term, bool is_float, uint32_t depth) {
    Term subject = expression_subject(writer->terms, term);
    const Node *node = term_node(writer->terms, subject);
    if (subject != term && term_node(writer->terms, term)->parts[1] == TERM_FALSE)
        text_append(&writer->text, "not ");
    if (node->kind == TERM_CONSTANT)
        text_append(&writer->text, describe_result(writer->text.arena, (Value){node->bits}, node->width,
                                                   is_float ? range_of_floats(0, 0, node->width).form : 0));
    else if (node->kind == TERM_INPUT)
        write_input(writer, node);
    else if (node->kind == TERM_LOAD)
        write_load(writer, node);
    else if (node->kind == TERM_REGION)
        write_object(writer, node->bits, NULL);
    else if (node->kind == TERM_APPLY)
        write_application(writer, subject, depth);
    else if (depth && (node->kind < OPERATION_COUNT || node->kind == TERM_DECISION || node->kind == TERM_CHOICE))
        write_operation(writer, node, depth);
    else
        text_append(&writer->text, "...");
}

const char *expression_text(Arena *arena, const Terms *terms, const World *world, const Call *calls, Term term) {
    Writer writer = {{arena}, terms, world, calls};
    write_term(&writer, term, false, DEPTH);
    return text_string(&writer.text);
}
