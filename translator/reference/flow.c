// Functions, calls and structured control flow.
//
// MSL has no goto, so a branch becomes one of four things: nothing, when control falls to its target anyway; a
// `continue`; a `break`, with a flag when it has to leave several statements; or else its target's code, in place.
// A phi has a second variable, `_ID_in`, which each predecessor sets and the phi's block reads.
#include "translator/reference/lowering.h"

#include <inttypes.h>

// A statement that `break` leaves.
typedef struct {
    uint32_t target;  // the label that comes after it
    uint32_t header;  // the label that `continue` goes to; 0 unless it is a loop
    const char *flag; // set on the way out to `target` from an inner statement
    uint32_t line;    // where it starts
    Strings crossing; // the flags of outer statements that are set inside it
} Breakable;

typedef struct {
    Lowering *lowering;
    const SpirvFunction *function;
    bool *written; // for each block
    Vector(Breakable) breakables;
} Walk;

static void write_branch(Walk *walk, uint32_t target, uint32_t next);

static const SpirvInstruction *instruction_at(const Walk *walk, uint32_t position) {
    return walk->lowering->module->instructions.items[position];
}

static uint32_t block_index(const Walk *walk, uint32_t label) {
    return walk->lowering->entities[label].block;
}

static const SpirvBlock *block_of(const Walk *walk, uint32_t label) {
    return &walk->function->blocks.items[block_index(walk, label)];
}

static void add_local(Lowering *lowering, const char *declaration) {
    vector_push(lowering->arena, &lowering->function->locals, declaration);
}

static bool is_entry(const Lowering *lowering) {
    return lowering->function->id == OPERAND(lowering->entry, entry_point);
}

// Leaves the function with any value.
static void write_early_return(Lowering *lowering) {
    uint32_t type = lowering_definition(lowering, lowering->function->id)->type;
    if (is_entry(lowering))
        interface_return(lowering);
    else
        line_add(lowering, lowering_definition(lowering, type)->opcode == SpvOpTypeVoid ? "return;" : "return {};");
}

static bool is_global(Lowering *lowering, Need need) {
    return lowering_definition(lowering, need.variable)->opcode == SpvOpVariable;
}

static void lower_call(Lowering *lowering, const SpirvInstruction *call) {
    const Function *callee = flow_function(lowering, OPERAND(call, function));
    Text arguments = {lowering->arena};
    for (uint32_t i = 1; i < call->count; i++) {
        uint32_t argument = call->operands[i];
        bool is_image = image_handle_type(lowering, lowering_definition(lowering, argument)->type);
        if (is_image && image_is_depth(lowering, argument) != image_is_depth(lowering, callee->parameters.items[i - 1]))
            lowering_decline(lowering, "the reference translator lacks parameters for both depth and colour textures");
        list_append(&arguments,
                    is_image ? image_handle(lowering, argument, PART_ITSELF) : value_of(lowering, argument));
        for (Part part = PART_COMPANION; part < PART_COUNT; part++)
            if (needs_hold(&callee->needs, (Need){callee->parameters.items[i - 1], part}))
                list_append(&arguments, image_handle(lowering, argument, part));
    }
    for (uint32_t i = 0; i < callee->needs.count; i++) {
        Need need = callee->needs.items[i];
        if (is_global(lowering, need))
            list_append(&arguments, interface_use(lowering, need.variable, need.part));
    }
    for (Extra extra = 0; extra < EXTRA_COUNT; extra++)
        if (callee->extras >> extra & 1)
            list_append(&arguments, extra_use(lowering, extra));
    const char *text =
        lowering_format(lowering, "%s(%s)", name_global(lowering, callee->id, "function"), text_string(&arguments));
    if (lowering_definition(lowering, call->type)->opcode == SpvOpTypeVoid)
        line_add(lowering, "%s;", text);
    else
        line_define(lowering, text);
    if (callee->extras >> EXTRA_KILLED & 1) {
        line_open(lowering, "if (_killed)");
        write_early_return(lowering);
        line_close(lowering, "");
    }
}

static bool lower_by_family(Lowering *lowering) {
    static bool (*const families[])(Lowering *) = {image_lower,    memory_lower,     atomic_lower,
                                                   sampling_lower, stage_lower,      matrix_lower,
                                                   subgroup_lower, arithmetic_lower, value_lower};
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (families[i](lowering))
            return true;
    return false;
}

static void lower_instruction(Lowering *lowering, const SpirvInstruction *instruction) {
    lowering->instruction = instruction;
    switch (instruction->opcode) {
    case SpvOpNop:
    case SpvOpLine:
    case SpvOpNoLine:
    case SpvOpSelectionMerge:
    case SpvOpLoopMerge: break;
    case SpvOpPhi:
        add_local(lowering,
                  lowering_format(lowering, "%s _%u_in;", type_name(lowering, instruction->type), instruction->id));
        line_define(lowering, lowering_format(lowering, "_%u_in", instruction->id));
        break;
    case SpvOpFunctionCall: lower_call(lowering, instruction); break;
    case SpvOpDemoteToHelperInvocationEXT:
        lowering_require(lowering, 20300, "demotion to a helper invocation");
        line_add(lowering, "%s = true;", extra_use(lowering, EXTRA_HELPER));
        line_add(lowering, "discard_fragment();");
        break;
    case SpvOpIsHelperInvocationEXT: line_define(lowering, extra_use(lowering, EXTRA_HELPER)); break;
    default:
        if (!spirv_is_non_semantic(lowering->module, instruction) && !lower_by_family(lowering))
            lowering_lack(lowering, instruction);
    }
}

static void feed_phis(Walk *walk, const SpirvBlock *block) {
    for (uint32_t i = 0; i < block->successors.count; i++) {
        const SpirvBlock *successor = &walk->function->blocks.items[block->successors.items[i]];
        for (uint32_t position = successor->first + 1; position < successor->last; position++) {
            const SpirvInstruction *phi = instruction_at(walk, position);
            for (uint32_t k = 0; phi->opcode == SpvOpPhi && k + 1 < phi->count; k += 2)
                if (phi->operands[k + 1] == block->label)
                    line_add(walk->lowering, "_%u_in = %s;", phi->id, value_of(walk->lowering, phi->operands[k]));
        }
    }
}

static void open_breakable(Walk *walk, const char *head, uint32_t target, uint32_t header) {
    Breakable breakable = {.target = target, .header = header, .line = walk->lowering->function->lines.count};
    vector_push(walk->lowering->arena, &walk->breakables, breakable);
    line_open(walk->lowering, head);
}

static void close_breakable(Walk *walk, const char *tail) {
    Lowering *lowering = walk->lowering;
    Breakable breakable = walk->breakables.items[--walk->breakables.count];
    line_close(lowering, tail);
    if (breakable.flag) {
        Function *function = lowering->function;
        Line start = {lowering_format(lowering, "bool %s = false;", breakable.flag), function->scopes.count, 0,
                      lowering->instruction};
        vector_insert(lowering->arena, &function->lines, breakable.line, start);
    }
    for (uint32_t i = 0; i < breakable.crossing.count; i++) {
        line_open(lowering, lowering_format(lowering, "if (%s)", breakable.crossing.items[i]));
        line_add(lowering, "break;");
        line_close(lowering, "");
    }
}

static void write_break(Walk *walk, uint32_t level) {
    Lowering *lowering = walk->lowering;
    Breakable *left = &walk->breakables.items[level];
    if (level + 1 < walk->breakables.count) {
        if (!left->flag)
            left->flag = name_fresh(lowering, "leave");
        line_add(lowering, "%s = true;", left->flag);
    }
    for (uint32_t inner = level + 1; inner < walk->breakables.count; inner++) {
        Strings *crossing = &walk->breakables.items[inner].crossing;
        bool listed = false;
        for (uint32_t i = 0; i < crossing->count; i++)
            listed |= crossing->items[i] == left->flag;
        if (!listed)
            vector_push(lowering->arena, crossing, left->flag);
    }
    line_add(lowering, "break;");
}

// The innermost open statement that a branch to `target` leaves or repeats, counted from 1; else 0.
static uint32_t exit_level(const Walk *walk, uint32_t target) {
    uint32_t level = walk->breakables.count;
    while (level > 0 && walk->breakables.items[level - 1].target != target &&
           walk->breakables.items[level - 1].header != target)
        level--;
    return level;
}

// Returns the label to go on with, or 0.
static uint32_t write_conditional(Walk *walk, const SpirvInstruction *branch, uint32_t merge, uint32_t next) {
    Lowering *lowering = walk->lowering;
    uint32_t taken = OPERAND(branch, true_label);
    uint32_t other = OPERAND(branch, false_label);
    if (taken == other && !merge)
        return taken;
    const char *condition = value_of(lowering, OPERAND(branch, condition));
    uint32_t join = merge ? merge : next;
    if (taken == other) {
        write_branch(walk, taken, join);
        return merge;
    }
    if (taken == join || (!merge && other != join && exit_level(walk, other))) {
        condition = lowering_format(lowering, "!%s", condition);
        other = taken;
        taken = OPERAND(branch, false_label);
    }
    line_open(lowering, lowering_format(lowering, "if (%s)", condition));
    if (!merge && taken != join && exit_level(walk, taken)) {
        write_branch(walk, taken, 0);
        line_close(lowering, "");
        return other;
    }
    write_branch(walk, taken, join);
    if (other != join) {
        line_else(lowering);
        write_branch(walk, other, join);
    }
    line_close(lowering, "");
    return merge;
}

typedef struct {
    uint32_t target;
    const char *labels; // "case 1u: case 2u:"
    uint32_t falls_to;  // the target of the case that it runs into, or 0
    bool is_fallen_to;
} Case;

typedef Vector(Case) Cases;

static Case *find_case(const Cases *cases, uint32_t target) {
    for (uint32_t i = 0; i < cases->count; i++)
        if (cases->items[i].target == target)
            return &cases->items[i];
    return NULL;
}

static void add_case(Lowering *lowering, Cases *cases, uint32_t target, const char *label) {
    Case *known = find_case(cases, target);
    if (known)
        known->labels = lowering_format(lowering, "%s %s", known->labels, label);
    else
        vector_push(lowering->arena, cases, (Case){target, label});
}

static void find_fallthroughs(const Walk *walk, const Cases *cases, uint32_t merge) {
    for (uint32_t i = 0; i < cases->count; i++) {
        Case *later = &cases->items[i];
        if (later->target == merge || exit_level(walk, later->target))
            continue;
        const Words *predecessors = &block_of(walk, later->target)->predecessors;
        for (uint32_t k = 0; k < predecessors->count; k++) {
            for (uint32_t block = predecessors->items[k]; block != SPIRV_NO_BLOCK && !walk->written[block];
                 block = walk->function->blocks.items[block].dominator) {
                Case *earlier = find_case(cases, walk->function->blocks.items[block].label);
                if (earlier && earlier != later) {
                    earlier->falls_to = later->target;
                    later->is_fallen_to = true;
                }
            }
        }
    }
}

static void write_switch(Walk *walk, const SpirvInstruction *branch, uint32_t merge) {
    Lowering *lowering = walk->lowering;
    Numeric selector = value_numeric(lowering, OPERAND(branch, selector));
    uint32_t words = selector.width > 32 ? 2 : 1;
    Cases cases = {0};
    for (uint32_t i = 2; i + words < branch->count; i += words + 1) {
        uint64_t literal = branch->operands[i] | (words == 2 ? (uint64_t)branch->operands[i + 1] << 32 : 0);
        literal &= UINT64_MAX >> (64 - selector.width);
        add_case(lowering, &cases, branch->operands[i + words],
                 lowering_format(lowering, "case %" PRIu64 "%s:", literal, words == 2 ? "ul" : "u"));
    }
    add_case(lowering, &cases, OPERAND(branch, default), "default:");
    find_fallthroughs(walk, &cases, merge);
    const char *head =
        lowering_format(lowering, "switch (%s)", value_as(lowering, OPERAND(branch, selector), LANE_UNSIGNED));
    open_breakable(walk, head, merge, 0);
    for (uint32_t i = 0; i < cases.count; i++) {
        const Case *current = cases.items[i].is_fallen_to ? NULL : &cases.items[i];
        for (; current; current = find_case(&cases, current->falls_to)) {
            line_open(lowering, current->labels);
            write_branch(walk, current->target, current->falls_to);
            line_close(lowering, "");
        }
    }
    close_breakable(walk, "");
}

static void write_kill(Lowering *lowering) {
    line_add(lowering, "discard_fragment();");
    if (!is_entry(lowering))
        line_add(lowering, "%s = true;", extra_use(lowering, EXTRA_KILLED));
    write_early_return(lowering);
}

// Writes a block, and the selection that it heads. Returns the label to go on with, or 0.
static uint32_t write_block(Walk *walk, const SpirvBlock *block, uint32_t next) {
    Lowering *lowering = walk->lowering;
    for (uint32_t position = block->first + 1; position < block->last; position++)
        lower_instruction(lowering, instruction_at(walk, position));
    const SpirvInstruction *before = instruction_at(walk, block->last - 1);
    const SpirvInstruction *branch = lowering->instruction = instruction_at(walk, block->last);
    uint32_t merge = before->opcode == SpvOpSelectionMerge ? OPERAND(before, merge_block) : 0;
    feed_phis(walk, block);
    switch (branch->opcode) {
    case SpvOpBranch: return OPERAND(branch, target_label);
    case SpvOpBranchConditional: return write_conditional(walk, branch, merge, next);
    case SpvOpSwitch:
        if (!merge)
            lowering_decline(lowering, "the reference translator lacks OpSwitch without a merge block");
        write_switch(walk, branch, merge);
        return merge;
    case SpvOpReturnValue: line_add(lowering, "return %s;", value_of(lowering, OPERAND(branch, value))); return 0;
    case SpvOpReturn:
    case SpvOpUnreachable: write_early_return(lowering); return 0;
    case SpvOpKill:
    case SpvOpTerminateInvocation: write_kill(lowering); return 0;
    default: lowering_lack(lowering, branch);
    }
}

// Where several branches lead to the continue target, the body is wrapped in a statement that they can break out of.
static void write_loop(Walk *walk, const SpirvBlock *header, const SpirvInstruction *loop) {
    uint32_t latch = OPERAND(loop, continue_target);
    bool wrapped = latch != header->label && block_of(walk, latch)->predecessors.count > 1;
    uint32_t end = wrapped ? latch : header->label;
    open_breakable(walk, "while (true)", OPERAND(loop, merge_block), header->label);
    if (wrapped)
        open_breakable(walk, "do", latch, 0);
    write_branch(walk, write_block(walk, header, end), end);
    if (wrapped) {
        close_breakable(walk, " while (false);");
        write_branch(walk, latch, header->label);
    }
    close_breakable(walk, "");
}

// Writes the way from here to `target` and on, up to `next`: the label that control reaches by falling off the end.
static void write_branch(Walk *walk, uint32_t target, uint32_t next) {
    Lowering *lowering = walk->lowering;
    lowering_descend(lowering);
    while (target && target != next && block_of(walk, target)->reachable) {
        uint32_t level = exit_level(walk, target);
        if (level) {
            if (walk->breakables.items[level - 1].header == target)
                line_add(lowering, "continue;");
            else
                write_break(walk, level - 1);
            break;
        }
        if (walk->written[block_index(walk, target)])
            lowering_decline(lowering, "the reference translator lacks branches that leave a selection sideways");
        walk->written[block_index(walk, target)] = true;
        const SpirvBlock *block = block_of(walk, target);
        const SpirvInstruction *merge = instruction_at(walk, block->last - 1);
        if (merge->opcode == SpvOpLoopMerge) {
            write_loop(walk, block, merge);
            target = OPERAND(merge, merge_block);
        } else {
            target = write_block(walk, block, next);
        }
    }
    lowering_ascend(lowering);
}

static void write_signature(Lowering *lowering, const Function *function, Text *signature) {
    Text list = {lowering->arena};
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        uint32_t parameter = function->parameters.items[i];
        for (Part part = 0; part < PART_COUNT; part++)
            if (part == PART_ITSELF || needs_hold(&function->needs, (Need){parameter, part}))
                list_append(&list, interface_parameter(lowering, (Need){parameter, part}));
    }
    for (uint32_t i = 0; i < function->needs.count; i++)
        if (is_global(lowering, function->needs.items[i]))
            list_append(&list, interface_parameter(lowering, function->needs.items[i]));
    for (Extra extra = 0; extra < EXTRA_COUNT; extra++)
        if (function->extras >> extra & 1)
            list_append(&list, extra_parameter(lowering, extra));
    const char *result = type_name(lowering, lowering_definition(lowering, function->id)->type);
    text_format(signature, "static inline %s %s(%s)", result, name_global(lowering, function->id, "function"),
                text_string(&list));
}

static void print_function(Lowering *lowering, const Function *function, const char *signature) {
    Text *text = &lowering->functions;
    text_format(text, "%s%s {\n", text->length ? "\n" : "", signature);
    for (uint32_t i = 0; i < function->locals.count; i++)
        text_format(text, "    %s\n", function->locals.items[i]);
    for (uint32_t i = 0; i < function->hoisted.count; i++) {
        const SpirvInstruction *value = lowering_definition(lowering, function->hoisted.items[i]);
        text_format(text, "    %s _%u;\n", type_name(lowering, value->type), value->id);
    }
    for (uint32_t i = 0; i < function->lines.count; i++) {
        const Line *line = &function->lines.items[i];
        bool declares = line->declares && !lowering->entities[line->declares].hoisted;
        if (!line->text && !declares)
            continue;
        for (uint32_t depth = 0; depth <= line->depth; depth++)
            text_append(text, "    ");
        if (declares) {
            text_append(text, type_name(lowering, lowering_definition(lowering, line->declares)->type));
            text_append(text, " ");
        }
        text_append(text, line->text ? line->text : lowering_format(lowering, "_%u;", line->declares));
        text_append(text, "\n");
    }
    text_append(text, "}\n");
}

static void write_body(Lowering *lowering, Function *function) {
    Walk walk = {lowering};
    for (uint32_t i = 0; i < lowering->flow.count; i++)
        if (lowering->flow.items[i].id == function->id)
            walk.function = &lowering->flow.items[i];
    if (!walk.function || !walk.function->blocks.count)
        lowering_decline(lowering, "the module calls a function that has no body");
    const SpirvBlock *blocks = walk.function->blocks.items;
    for (uint32_t position = walk.function->first; position < blocks[0].first; position++)
        if (instruction_at(&walk, position)->opcode == SpvOpFunctionParameter)
            vector_push(lowering->arena, &function->parameters, instruction_at(&walk, position)->id);
    for (uint32_t i = 0; i < walk.function->blocks.count; i++)
        lowering->entities[blocks[i].label].block = i;
    walk.written = arena_array(lowering->arena, bool, walk.function->blocks.count);
    write_branch(&walk, blocks[0].label, 0);
}

const Function *flow_function(Lowering *lowering, uint32_t id) {
    Entity *entity = &lowering->entities[id];
    if (entity->function && !entity->function->finished)
        lowering_decline(lowering, "Metal has no recursion");
    if (entity->function)
        return entity->function;
    Function *caller = lowering->function;
    const SpirvInstruction *call = lowering->instruction;
    Function *function = lowering->function = entity->function = arena_new(lowering->arena, Function);
    function->id = id;
    write_body(lowering, function);
    Text signature = {lowering->arena};
    if (is_entry(lowering))
        interface_entry(lowering, &signature);
    else
        write_signature(lowering, function, &signature);
    if (function->lines.count && vector_last(&function->lines).text &&
        strcmp(vector_last(&function->lines).text, "return;") == 0)
        function->lines.count--;
    fault_edit_lines(lowering);
    print_function(lowering, function, text_string(&signature));
    function->finished = true;
    lowering->function = caller;
    lowering->instruction = call;
    return function;
}
