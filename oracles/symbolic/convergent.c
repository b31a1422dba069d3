// Derivatives, subgroup operations and sampling at an implicit level. Their result depends on the operands of other
// invocations, so two of them are not equal merely because this invocation's operands are. Each of the SPIR-V's is a
// function of its own, and one of the MSL's may stand for it if the operands agree on every path that reaches it.
#include "oracles/symbolic/execute.h"

#include "base/random.h"

// Whether two lists of operands differ only in values, and not in the images and samplers that they name.
static bool have_same_regions(const Terms *terms, Term a, Term b) {
    for (; a && b; a = term_node(terms, a)->parts[1], b = term_node(terms, b)->parts[1]) {
        Term ours = term_node(terms, a)->parts[0], theirs = term_node(terms, b)->parts[0];
        uint32_t width = term_node(terms, ours)->width;
        if (width != term_node(terms, theirs)->width || (!width && ours != theirs))
            return false;
    }
    return a == b;
}

// The SPIR-V's application with the same operands, or else the next of the same function. NULL if there is none.
static const Application *find_counterpart(Execution *msl, const Application *ours) {
    const Application *all = msl->spirv->applications.items, *found = NULL;
    uint32_t count = msl->spirv->applications.count, tried = 0;
    for (; tried < count && (!found || found->arguments != ours->arguments); tried++) {
        const Application *it = &all[(msl->application_cursor + tried) % count];
        if (it->function == ours->function &&
            (it->arguments == ours->arguments ||
             (!found && have_same_regions(msl->terms, it->arguments, ours->arguments))))
            found = it;
    }
    msl->work += tried / 16;
    msl->application_cursor = found ? found - all + 1 : msl->application_cursor;
    return found;
}

static void oblige_operands(Execution *msl, Term guard, const Application *expected, const Application *actual) {
    Terms *terms = msl->terms;
    Term matters = term_select(terms, expected->poison, TERM_FALSE, guard);
    execute_oblige(msl, term_and(terms, matters, actual->poison));
    for (Term a = expected->arguments, b = actual->arguments; a != b;
         a = term_node(terms, a)->parts[1], b = term_node(terms, b)->parts[1])
        execute_oblige_equal(msl, matters, term_node(terms, a)->parts[0], term_node(terms, b)->parts[0]);
}

Symbol convergent_apply(Execution *execution, const State *state, const IrInstruction *it, Application application) {
    const Application *counterpart = NULL;
    if (!execution->spirv)
        vector_push(execution->terms->arena, &execution->applications, application);
    else if (!state->discarded && uses_result_matters(execution, it) &&
             (counterpart = find_counterpart(execution, &application)))
        oblige_operands(execution, state->guard, counterpart, &application);
    Term arguments = counterpart ? counterpart->arguments : application.arguments;
    uint64_t function = random_mix(application.function + arguments) | CONVERGENT_FUNCTION;
    // An invocation may take another's value while its own is undefined.
    bool takes_other = execution->program->opaques.items[it->index].group.kind == GROUP_EXCHANGE;
    return (Symbol){term_make(execution->terms, (Node){TERM_APPLY, it->width, .parts = {arguments}, .bits = function}),
                    takes_other && (counterpart || !execution->spirv) ? TERM_FALSE : application.poison,
                    execution->device};
}
