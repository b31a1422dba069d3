// Lowers statements to blocks, and inlines calls, from the entry point down.
#include "frontend/msl/lower/records.h"

// A function whose body is being lowered.
struct Inlining {
    Inlining *caller;
    const Function *function;
    Value result;
    IrBlock exit, break_target, continue_target;
};

static void statements(Lowering *lowering, const Statement *first);

bool lower_is_inlining(const Lowering *lowering) {
    return !lowering->inlining || lowering->inlining->caller;
}

// Control falls through into the block.
static void continue_in(Lowering *lowering, IrBlock block) {
    ir_jump(lowering->ir, block);
    ir_enter(lowering->ir, block);
}

Value lower_variable(Lowering *lowering, const Declaration *variable, const Value *value) {
    uint32_t qualifiers = variable->qualifiers | (variable->qualifiers & SPACES ? 0 : SPACE_THREAD);
    // A constant needs no memory until its address is taken.
    if (!value->address && !variable->type->packed && (qualifiers & (QUALIFIER_CONST | SPACE_CONSTANT)))
        return *value;
    Value local = value->address ? *value : lower_copy(lowering, variable->type, value);
    return lower_lvalue(variable->type, qualifiers, local.address, local.origin);
}

// An rvalue that shares no memory with any variable.
static Value fresh(Lowering *lowering, const Expression *node) {
    Value value = lower_rvalue(lowering, node);
    return value.address && node->is_lvalue ? lower_copy(lowering, node->type, &value) : value;
}

static Value referent(Lowering *lowering, const Type *reference, const Expression *node) {
    Value value = lower_expression(lowering, node), stored = lower_materialize(lowering, &value);
    Value place = lower_lvalue(reference->element, reference->qualifiers, stored.address, stored.origin);
    place.is_open_ended = value.is_open_ended;
    return place;
}

static Value initialized(Lowering *lowering, const Declaration *variable, const Expression *initial) {
    if (variable->type->kind == TYPE_REFERENCE)
        return referent(lowering, variable->type, initial);
    Value value = initial ? fresh(lowering, initial) : lower_local(lowering, variable->type);
    return lower_variable(lowering, variable, &value);
}

static void declare(Lowering *lowering, const Declaration *variable) {
    const Attribute *constant = msl_find_attribute(&variable->attributes, "function_constant");
    Value *place = &lowering->variables[variable->number];
    lowering->msl->at = variable->at;
    if (constant) {
        *place = lower_function_constant(lowering, variable, constant);
    } else if (!(variable->qualifiers & SPACE_THREADGROUP)) {
        *place = initialized(lowering, variable, variable->initializer);
    } else {
        *place = lower_bind_workgroup(lowering, variable);
        if (variable->initializer) {
            Value value = lower_rvalue(lowering, variable->initializer);
            lower_store(lowering, place, &value);
        }
    }
}

static void branch(Lowering *lowering, const Expression *condition, IrBlock yes, IrBlock no) {
    ir_locate(lowering->ir, condition->at->line);
    ir_branch(lowering->ir, lower_scalar(lowering, condition), yes, no);
}

static void if_statement(Lowering *lowering, const Statement *node) {
    IrBlock join = ir_block(lowering->ir);
    for (; node && node->kind == STATEMENT_IF; node = node->otherwise) {
        IrBlock yes = ir_block(lowering->ir), no = ir_block(lowering->ir);
        branch(lowering, node->value, yes, no);
        ir_enter(lowering->ir, yes);
        statements(lowering, node->body);
        ir_jump(lowering->ir, join);
        ir_enter(lowering->ir, no);
    }
    statements(lowering, node);
    continue_in(lowering, join);
}

static void loop(Lowering *lowering, const Statement *node) {
    IrBuilder *ir = lowering->ir;
    Inlining *inlining = lowering->inlining;
    bool tests_last = node->at->kind == TOKEN_DO;
    IrBlock head = ir_block(ir), body = tests_last ? head : ir_block(ir), next = ir_block(ir), exit = ir_block(ir);
    IrBlock outer_exit = inlining->break_target, outer_next = inlining->continue_target;
    ir_loop_exit(ir, head, exit);
    continue_in(lowering, head);
    if (!tests_last) {
        if (node->value)
            branch(lowering, node->value, body, exit);
        else
            ir_jump(ir, body);
        ir_enter(ir, next);
        if (node->step)
            lower_expression(lowering, node->step);
        ir_jump(ir, head);
        ir_enter(ir, body);
    }
    inlining->break_target = exit;
    inlining->continue_target = next;
    statements(lowering, node->body);
    inlining->break_target = outer_exit;
    inlining->continue_target = outer_next;
    ir_jump(ir, next);
    if (tests_last) {
        ir_enter(ir, next);
        branch(lowering, node->value, head, exit);
    }
    ir_enter(ir, exit);
}

static void statement(Lowering *lowering, const Statement *node);

static void switch_statement(Lowering *lowering, const Statement *node) {
    IrBuilder *ir = lowering->ir;
    IrValue selector = lower_scalar(lowering, node->value);
    IrBlock dispatch = ir_block(ir), exit = ir_block(ir), fallback = exit,
            outer_exit = lowering->inlining->break_target;
    Vector(IrCase) cases = {0};
    ir_jump(ir, dispatch);
    lowering->inlining->break_target = exit;
    for (const Statement *it = node->body->body; it; it = it->next) {
        if (it->kind != STATEMENT_CASE) {
            statement(lowering, it);
            continue;
        }
        IrBlock block = ir_block(ir);
        if (it->at->kind == TOKEN_CASE)
            vector_push(lowering->arena, &cases, (IrCase){it->number, block});
        else
            fallback = block;
        continue_in(lowering, block);
    }
    lowering->inlining->break_target = outer_exit;
    ir_jump(ir, exit);
    ir_enter(ir, dispatch);
    ir_switch(ir, selector, cases.items, cases.count, fallback);
    ir_enter(ir, exit);
}

static void return_statement(Lowering *lowering, const Expression *value) {
    Inlining *inlining = lowering->inlining;
    const Type *type = inlining->function->result.type;
    bool is_last = inlining->function->returns_last, is_reference = type->kind == TYPE_REFERENCE;
    Value result = !value         ? lower_void()
                   : is_reference ? referent(lowering, type, value)
                                  : (is_last ? fresh : lower_rvalue)(lowering, value);
    if (is_last) {
        inlining->result = result;
        return;
    }
    if (is_reference)
        result = lower_address(lowering, &result, inlining->result.type);
    if (inlining->result.address)
        lower_store(lowering, &inlining->result, &result);
    ir_jump(lowering->ir, inlining->exit);
}

static void statement(Lowering *lowering, const Statement *node) {
    lowering->statement = node;
    lowering->msl->at = node->at;
    ir_locate(lowering->ir, node->at->line);
    msl_descend(lowering->msl);
    uint32_t outer = ir_guarantee(
        lowering->ir, lowering->inlining ? lower_statement_guarantees(lowering->inlining->function, node) : 0);
    switch (node->kind) {
    case STATEMENT_VARIABLE: declare(lowering, node->variable); break;
    case STATEMENT_EXPRESSION: lower_expression(lowering, node->value); break;
    case STATEMENT_IF: if_statement(lowering, node); break;
    case STATEMENT_LOOP: loop(lowering, node); break;
    case STATEMENT_SWITCH: switch_statement(lowering, node); break;
    case STATEMENT_JUMP:
        ir_jump(lowering->ir,
                node->at->kind == TOKEN_BREAK ? lowering->inlining->break_target : lowering->inlining->continue_target);
        break;
    case STATEMENT_RETURN: return_statement(lowering, node->value); break;
    case STATEMENT_UNSUPPORTED: msl_raise(lowering->msl, node->problem);
    default: statements(lowering, node->body);
    }
    ir_guarantee(lowering->ir, outer);
    msl_ascend(lowering->msl);
}

static void statements(Lowering *lowering, const Statement *first) {
    for (; first; first = first->next)
        statement(lowering, first);
}

// Inlines the body, given a variable for each parameter.
static Value run(Lowering *lowering, const Function *function, const Value *parameters) {
    for (const Inlining *it = lowering->inlining; it; it = it->caller)
        if (it->function == function)
            msl_unsupported(lowering->msl, "recursion");
    if (!function->body)
        msl_unsupported(lowering->msl, "a function that is declared and not defined");
    for (uint32_t i = 0; i < function->parameters.count; i++)
        lowering->variables[function->parameters.items[i].number] = parameters[i];
    const Type *type = function->result.type;
    Inlining inlining = {lowering->inlining, function, lower_void()};
    if (!function->returns_last) {
        inlining.exit = ir_call_exit(lowering->ir);
        if (type->kind != TYPE_VOID)
            inlining.result = lower_local(
                lowering,
                type->kind == TYPE_REFERENCE ? msl_pointer_type(lowering->msl, type->element, type->qualifiers) : type);
    }
    lowering->inlining = &inlining;
    statement(lowering, function->body);
    lowering->inlining = inlining.caller;
    if (function->returns_last)
        return inlining.result;
    continue_in(lowering, inlining.exit);
    Value result = lower_load(lowering, &inlining.result);
    return type->kind == TYPE_REFERENCE ? lower_dereference(&result) : result;
}

Value lower_call(Lowering *lowering, const Expression *node) {
    const Function *function = node->function;
    Value self = node->left ? lower_expression(lowering, node->left) : lower_void();
    Value *arguments = arena_take(lowering->arena, node->count * sizeof *arguments);
    if (node->kind == EXPRESSION_CONSTRUCT)
        self = lower_local(lowering, node->type);
    if (self.address)
        self = lower_lvalue(self.type, function->self_qualifiers, self.address, self.origin);
    for (uint32_t i = 0; i < node->count; i++)
        arguments[i] = initialized(lowering, &function->parameters.items[i], node->items[i]);
    lowering->msl->at = node->at;
    if (function->syntax->flags & IS_DEFAULTED) {
        if (node->count)
            lower_store(lowering, &self, &arguments[0]);
        return self;
    }
    const Value *outer = lowering->self;
    const Statement *caller = lowering->statement;
    lowering->self = &self;
    Value result = run(lowering, function, arguments);
    lowering->self = outer;
    lowering->statement = caller;
    lowering->msl->at = node->at;
    ir_locate(lowering->ir, node->at->line);
    return node->kind == EXPRESSION_CONSTRUCT ? self : result;
}

const IrProgram *lower_entry_point(Msl *msl, const Unit *unit, const Interface *interface, const World *world,
                                   const Target *target) {
    const Function *entry = interface->entry;
    IrBuilder *ir = ir_begin(msl->diagnostics, world, SIDE_MSL);
    Lowering lowering = {
        msl, msl->arena, ir, world, target, interface, arena_array(msl->arena, Value, unit->variable_count)};
    Value *parameters = arena_array(msl->arena, Value, entry->parameters.count);
    msl->steps = 0;
    lower_promises(&lowering);
    statements(&lowering, unit->globals);
    ir_locate(ir, entry->at->line);
    lower_bind_resources(&lowering, entry, parameters);
    IrValue captured = lower_bind_records(&lowering, entry, parameters);
    for (uint32_t i = 0; i < entry->parameters.count; i++)
        if (!parameters[i].type)
            parameters[i] = lower_stage_input(&lowering, &entry->parameters.items[i]);
    if (entry->stage == TOKEN_FRAGMENT && msl->dialect.version >= 20300 && target->guards_discarded_stores) {
        lowering.discarded = ir_variable(ir, 1);
        ir_store(ir, lowering.discarded, ir_constant(ir, 1, 0));
    }
    msl->at = entry->at;
    Value result = run(&lowering, entry, parameters);
    msl->at = entry->at;
    ir_locate(ir, entry->at->line);
    if (!lower_captured_outputs(&lowering, captured, &result))
        lower_stage_outputs(&lowering, &result);
    ir_return(ir);
    const IrProgram *program = ir_finish(ir);
    if (!ir_addresses_hold(msl->arena, &lowering.addresses, program))
        msl_unsupported(msl, "an address from the root table in a variable that is set in several places");
    return program;
}
