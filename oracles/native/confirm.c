// Plans the runs for each case, has them all done together, and weighs what they show against the verdict.
#include "oracles/native/confirm.h"

#include "base/file.h"
#include "base/random.h"
#include "base/scratch.h"
#include "oracles/native/device.h"
#include "oracles/native/host/program.h"
#include "oracles/native/predict.h"
#include "spirv/types.h"

enum { DEFAULT_INPUTS = 4, DRAWS_PER_INPUT = 6, MODEST_ELEMENT = 8, MODEST_SIZE = 1 << 16 };

// The patterns of spurious failure that are tried, as in StandinContext: none, every first attempt, and then each of
// the first few exchanges alone or in a row.
static const uint64_t spurious_patterns[] = {0, 0x5555555555555555, 1, 2, 4, 8, 3, 7};

// One input, on both sides.
typedef struct {
    bool is_witness;
    bool predicts_msl;
    Program *program;
    Run spirv;
    Vector(Run) msl; // one for each pattern of spurious failure
    Prediction expected, actual;
    Run moved; // with device memory, the first again at other addresses
} Trial;

typedef struct {
    ConfirmCase *subject;
    Program *program; // the first, whose compilation speaks for the MSL
    bool has_run_witness;
    const char *trouble; // the first reason why something could not be run
    Vector(Trial) trials;
} Experiment;

typedef struct {
    Arena *arena;
    ConfirmSettings settings;
    const char *folder;
    Programs to_check, to_run, to_interleave; // by the pass that compiles them
} Session;

const char *execution_word(Execution execution) {
    return execution == EXECUTION_CONFIRMED      ? "confirmed"
           : execution == EXECUTION_CONTRADICTED ? "contradicted"
                                                 : "not-run";
}

static bool passes(const OracleResult *result) {
    return result->verdict == VERDICT_EQUIVALENT || result->verdict == VERDICT_BOUNDED;
}

// An undecided case is run all the same, since a difference is worth knowing of.
static bool is_undecided(const OracleResult *result) {
    return result->verdict == VERDICT_UNKNOWN || result->verdict == VERDICT_UNSUPPORTED;
}

static void note_trouble(const Session *session, Experiment *experiment, const char *message) {
    if (!experiment->trouble)
        experiment->trouble = arena_format(session->arena, "%s", message);
}

// Inputs with the same function constants share a program.
static Program *program_for(Session *session, Experiment *experiment, const Setup *setup, Error *error) {
    Program *program = program_adapt(session->arena, &experiment->subject->request, setup, error);
    if (!program || !program_bind(session->arena, program, setup, error))
        return NULL;
    for (uint32_t i = 0; i < experiment->trials.count; i++) {
        Program *old = experiment->trials.items[i].program;
        if (strcmp(old->source, program->source) == 0 && old->is_interleaved == program->is_interleaved)
            return old;
    }
    vector_push(session->arena, program->is_interleaved ? &session->to_interleave : &session->to_run, program);
    return program;
}

// The oracle only notes a write to a buffer's padding, and leaves it out of its predictions.
static bool writes_padding(const OracleResult *result) {
    for (uint32_t i = 0; i < result->notes.count; i++)
        if (strcmp(result->notes.items[i].name, "padding-written") == 0)
            return true;
    return false;
}

static bool has_device_memory(const Setup *setup) {
    for (const Region *region = setup->regions.items; region < vector_end(&setup->regions); region++)
        if (region->address)
            return true;
    return false;
}

static void add_trial(Session *session, Experiment *experiment, const Witness *witness, bool predicts_msl) {
    const OracleRequest *request = &experiment->subject->request;
    Error error;
    const Setup *setup = setup_build(session->arena, request->module, request->entry, request->target, witness, &error);
    const OracleResult *result = experiment->subject->result;
    // An atomic that strays into padding meets the plain writes there, which the oracle leaves out.
    Trial trial = {witness == result->witness,
                   predicts_msl && !(result->verdict == VERDICT_DIVERGENT && writes_padding(result)),
                   setup ? program_for(session, experiment, setup, &error) : NULL,
                   {setup}};
    if (!trial.program) {
        note_trouble(session, experiment, error.message);
        return;
    }
    trial.expected = predict(session->arena, setup, false, writes_padding(result));
    trial.actual = predict(session->arena, setup, true, writes_padding(result));
    uint32_t patterns = witness->needs_spurious                                ? COUNT_OF(spurious_patterns)
                        : strstr(request->msl, "atomic_compare_exchange_weak") ? 2
                                                                               : 1;
    for (uint32_t i = 0; i < patterns; i++) {
        Invocation *invocation = arena_new(session->arena, Invocation);
        *invocation = (Invocation){trial.program, spurious_patterns[i],
                                   .order = witness->group ? witness->group->schedule : SCHEDULE_ANY};
        vector_push(session->arena, &trial.msl, (Run){setup, invocation});
    }
    if (has_device_memory(setup))
        trial.moved =
            (Run){setup, arena_copy(session->arena, &(Invocation){trial.program, 0, true}, sizeof(Invocation))};
    experiment->program = experiment->program ? experiment->program : trial.program;
    vector_push(session->arena, &experiment->trials, trial);
}

// Huge resources and long descriptor arrays are slow to run, or beyond the device.
static bool is_modest(const Witness *witness) {
    for (uint32_t i = 0; i < witness->resources.count; i++) {
        const WitnessResource *resource = &witness->resources.items[i];
        double size = 1;
        for (uint32_t axis = 0; axis < COUNT_OF(resource->size); axis++)
            size *= resource->size[axis] ? resource->size[axis] : 1;
        if (resource->element > MODEST_ELEMENT || size > MODEST_SIZE)
            return false;
    }
    return true;
}

static const Witness *draw_input(const Session *session, const OracleRequest *request, uint32_t number, Error *error) {
    const Witness *sample = NULL;
    for (uint32_t draw = 0; draw < DRAWS_PER_INPUT && !(sample && is_modest(sample)); draw++) {
        uint64_t seed = random_mix(session->settings.seed) + number * DRAWS_PER_INPUT + draw;
        const Witness *next = oracle_sample(session->arena, request, seed, error);
        if (!next)
            break;
        sample = next;
    }
    return sample;
}

static void add_generated_trials(Session *session, Experiment *experiment) {
    OracleRequest alone = experiment->subject->request;
    alone.msl = NULL;
    for (uint32_t i = 0; i < session->settings.inputs; i++) {
        Error error;
        const Witness *both = draw_input(session, &experiment->subject->request, i, &error);
        const Witness *sample = both ? both : draw_input(session, &alone, i, &error);
        if (sample)
            add_trial(session, experiment, sample, both != NULL);
        else
            note_trouble(session, experiment, error.message);
    }
}

// Whether the invocations that the witness describes must show the fault, in what they leave or by hanging.
static bool witness_decides(const Experiment *experiment) {
    const OracleResult *result = experiment->subject->result;
    if (experiment->trials.count == 0 || !experiment->trials.items[0].is_witness || result->witness->needs_spurious ||
        result->witness->needs_aliasing || !result->kind)
        return false;
    const WitnessGroup *group = result->witness->group;
    if (group ? group->schedule != SCHEDULE_ANY : result->witness->needs_others)
        return false;
    // These rest on values that the oracle leaves open, or that are the same in every real run.
    static const char *const unseen[] = {"uninitialised", "out-of-range", "strict"};
    static const char *const unseen_alone[] = {"synchronization", "lost-atomicity"};
    if (text_is_among(result->kind, unseen, COUNT_OF(unseen)) ||
        (!group && text_is_among(result->kind, unseen_alone, COUNT_OF(unseen_alone))))
        return false;
    const Trial *trial = &experiment->trials.items[0];
    if (trial->spirv.setup->overflows || writes_padding(result))
        return false;
    // Where the MSL does something undefined, a real run may well leave what the module does.
    return strcmp(result->kind, "hang") == 0 ||
           (!result->witness->is_cut_short && predictions_differ(trial->spirv.setup, &trial->expected, &trial->actual));
}

static void plan(Session *session, Experiment *experiment) {
    ConfirmCase *subject = experiment->subject;
    Verdict verdict = subject->result->verdict;
    if (!subject->request.msl || verdict == VERDICT_INVALID || verdict == VERDICT_CRASH) {
        note_trouble(session, experiment, "there is no translation to run");
        return;
    }
    Error error;
    DeclaredInterface declared = program_declared(session->arena, &subject->request);
    const Target *target = oracle_complete_target(session->arena, &subject->request, &declared, &error);
    if (target)
        subject->request.target = target;
    else if (verdict != VERDICT_ILL_FORMED)
        note_trouble(session, experiment, error.message);
    const Witness *witness = verdict == VERDICT_DIVERGENT ? subject->result->witness : NULL;
    if (witness && witness->needs_workgroup)
        note_trouble(session, experiment, "it needs what the rest of the workgroup stores");
    else if (witness)
        add_trial(session, experiment, witness, true);
    if (verdict != VERDICT_ILL_FORMED && !witness_decides(experiment))
        add_generated_trials(session, experiment);
    if (experiment->program)
        return;
    experiment->program = program_adapt(session->arena, &subject->request, NULL, &error);
    if (experiment->program)
        vector_push(session->arena, &session->to_check, experiment->program);
    else
        note_trouble(session, experiment, error.message);
}

static void compile(const Session *session, const Experiment *experiments, uint32_t count) {
    const char *compiler = session->settings.compiler;
    programs_compile(session->arena, compiler, session->folder, PASS_SYNTAX, session->to_check);
    programs_compile(session->arena, compiler, session->folder, PASS_LIBRARY, session->to_run);
    programs_compile(session->arena, compiler, session->folder, PASS_INTERLEAVED, session->to_interleave);
    Programs accepted = {0};
    for (uint32_t i = 0; i < count; i++)
        if (experiments[i].program && experiments[i].program->compilation.status == COMPILATION_ACCEPTED &&
            experiments[i].subject->result->verdict != VERDICT_DIVERGENT)
            vector_push(session->arena, &accepted, experiments[i].program);
    programs_compile(session->arena, compiler, session->folder, PASS_ADDRESS_SPACES, accepted);
}

// The module runs first: without its outcome, the MSL's would be of no use.
static void run_trials(const Session *session, const Experiment *experiments, uint32_t count) {
    Vector(Trial *) trials = {0};
    Runs modules = {0}, programs = {0};
    for (uint32_t index = 0; index < count; index++) {
        for (uint32_t i = 0; i < experiments[index].trials.count; i++) {
            Trial *trial = &experiments[index].trials.items[i];
            if (trial->program->compilation.status != COMPILATION_ACCEPTED)
                continue;
            vector_push(session->arena, &trials, trial);
            vector_push(session->arena, &modules, &trial->spirv);
        }
    }
    device_run(session->arena, session->settings.device, modules);
    for (uint32_t index = 0; index < trials.count; index++) {
        Trial *trial = trials.items[index];
        for (uint32_t i = 0; trial->spirv.status == RUN_FINISHED && i < trial->msl.count; i++)
            vector_push(session->arena, &programs, &trial->msl.items[i]);
        if (trial->spirv.status == RUN_FINISHED && trial->moved.setup)
            vector_push(session->arena, &programs, &trial->moved);
    }
    programs_run(session->arena, session->settings.hang_seconds, programs);
}

// A word that rests on rounding is shown as a float.
static const char *spell(Arena *arena, const Range *range, uint32_t word) {
    float real;
    memcpy(&real, &word, sizeof real);
    return range->form & RANGE_FLOAT ? arena_format(arena, "%.9g", real) : arena_format(arena, "0x%08x", word);
}

// Where a run leaves what its prediction does not allow; NULL if it nowhere does.
static const char *surprise(Arena *arena, const Trial *trial, bool msl) {
    const Run *run = msl ? &trial->msl.items[0] : &trial->spirv;
    if (run->status != RUN_FINISHED)
        return run->status == RUN_FAILED ? NULL : run->message;
    const Prediction *prediction = msl ? &trial->actual : &trial->expected;
    for (uint32_t offset = 0; offset < run->setup->size; offset += sizeof(uint32_t)) {
        uint32_t word = word_at(run->memory, offset);
        if (prediction_allows(prediction, offset, word) || trial->expected.open[offset / sizeof word] ||
            (trial->predicts_msl && trial->actual.open[offset / sizeof word]))
            continue;
        Range range = prediction_range(prediction, offset);
        return arena_format(arena, "%s is %s where the oracle has %s%s%s", setup_describe(arena, run->setup, offset),
                            spell(arena, &range, word), spell(arena, &range, range.low),
                            range_is_exact(range) ? "" : " to ",
                            range_is_exact(range) ? "" : spell(arena, &range, range.high));
    }
    return NULL;
}

// The first word in which the runs differ by more than the module leaves open. Of a group it must be the difference
// that the witness gives, since another schedule may bring about others that are no fault.
static const char *first_difference(Arena *arena, const Trial *trial, const uint8_t *memory) {
    const Setup *setup = trial->spirv.setup;
    for (uint32_t offset = 0; offset < setup->size; offset += sizeof(uint32_t)) {
        uint32_t right = word_at(trial->spirv.memory, offset), other = word_at(memory, offset);
        if (right == other || trial->actual.open[offset / sizeof right])
            continue;
        bool is_allowed = prediction_allows(&trial->expected, offset, right);
        if ((is_allowed && prediction_allows(&trial->expected, offset, other)) ||
            (setup->witness->group && !(is_allowed && prediction_allows(&trial->actual, offset, other))))
            continue;
        Range range = prediction_range(&trial->expected, offset);
        return arena_format(arena, "%s is %s after the module and %s after the MSL",
                            setup_describe(arena, setup, offset), spell(arena, &range, right),
                            spell(arena, &range, other));
    }
    return NULL;
}

// What tells the two programs apart in a trial whose module ran; NULL if nothing does.
static const char *observe(const Session *session, const Trial *trial) {
    const Setup *setup = trial->spirv.setup;
    for (uint32_t i = 0; i < trial->msl.count; i++) {
        const Run *run = &trial->msl.items[i];
        const char *seen = run->status == RUN_FINISHED ? first_difference(session->arena, trial, run->memory)
                           : run->status == RUN_FAILED ? NULL
                                                       : run->message;
        // A schedule can starve an invocation that spins, and the witness must say so for that to be the fault.
        if (run->status == RUN_HUNG && setup->witness->group && !setup->witness->is_cut_short)
            continue;
        if (seen)
            return arena_format(
                session->arena, "on %s%s%s, %s", trial->is_witness ? "the witness" : "a generated input",
                setup->witness->group ? arena_format(session->arena, "'s %u invocations", setup->invocations) : "",
                i ? " with spurious failures" : "", seen);
    }
    return NULL;
}

static bool converts_addresses(const SpirvModule *module) {
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        const SpirvInstruction *it = module->instructions.items[i];
        if (it->opcode == SpvOpConvertPtrToU || it->opcode == SpvOpConvertUToPtr ||
            (it->opcode == SpvOpBitcast &&
             !spirv_pointee(module, it->id) != !spirv_pointee(module, OPERAND(it, operand))))
            return true;
    }
    return false;
}

// Only the MSL can be run again elsewhere. That speaks for the module too if the two are proved alike.
static bool depends_on_addresses(Arena *arena, const Trial *trial, const OracleResult *result) {
    const Run *plain = &trial->msl.items[0], *moved = &trial->moved;
    if (!moved->setup)
        return false;
    if (moved->status != plain->status ||
        (plain->memory && memcmp(plain->memory, moved->memory, plain->setup->size) != 0))
        return true;
    return !passes(result) && converts_addresses(plain->setup->module) && surprise(arena, trial, false);
}

// Fills in all but the result and its message, and returns the first difference seen.
static const char *gather(const Session *session, Experiment *experiment) {
    Confirmation *confirmation = &experiment->subject->confirmation;
    const char *seen = NULL;
    for (uint32_t i = 0; i < experiment->trials.count; i++) {
        const Trial *trial = &experiment->trials.items[i];
        const Run *plain = &trial->msl.items[0], *failed = trial->spirv.status == RUN_FINISHED ? plain : &trial->spirv;
        if (failed->status == RUN_FAILED) {
            note_trouble(session, experiment, failed->message ? failed->message : trial->program->compilation.message);
            continue;
        }
        if (depends_on_addresses(session->arena, trial, experiment->subject->result)) {
            note_trouble(session, experiment,
                         "the outcome depends on the bits of a device address, which no run can choose");
            continue;
        }
        confirmation->inputs++;
        experiment->has_run_witness |= trial->is_witness;
        confirmation->device = trial->spirv.message;
        seen = seen ? seen : observe(session, trial);
        if (trial->is_witness && !witness_decides(experiment))
            continue;
        // Where the MSL never ends, moving the addresses has not shown whether they matter.
        if (!confirmation->spirv_surprise && (!trial->moved.setup || plain->status == RUN_FINISHED))
            confirmation->spirv_surprise = surprise(session->arena, trial, false);
        // A witness names the first fault. The MSL may go on to hang or to stray, and then has no final state.
        bool ends = !plain->setup->overflows &&
                    (!trial->is_witness ||
                     (plain->status == RUN_FINISHED && !experiment->subject->result->witness->is_cut_short));
        confirmation->predicted += trial->predicts_msl && ends;
        if (!confirmation->msl_surprise && trial->predicts_msl && ends)
            confirmation->msl_surprise = surprise(session->arena, trial, true);
    }
    return seen;
}

static void conclude(Experiment *experiment, Execution execution, const char *message) {
    experiment->subject->confirmation.execution = execution;
    experiment->subject->confirmation.message = message;
}

static const char *why_unseen(const Session *session, const Experiment *experiment) {
    const OracleResult *result = experiment->subject->result;
    const Trial *first = &experiment->trials.items[0];
    if (result->witness && !experiment->has_run_witness)
        return arena_format(session->arena, "the witness was not run, since %s", experiment->trouble);
    if (result->witness && result->witness->group && result->witness->group->schedule != SCHEDULE_ANY)
        return "the MSL's invocations did not take turns just as the witness needs";
    if (first->is_witness && predict_hides_in_workgroup(session->arena, first->spirv.setup, result->kind))
        return "the witness leaves no trace in a buffer or a texel, and workgroup memory is not compared";
    if (result->witness && result->witness->needs_others)
        return "the fault needs another invocation to act at the right moment";
    return "the fault need not show in the buffers, texels and outputs of one invocation";
}

static void weigh_runs(const Session *session, Experiment *experiment) {
    const OracleResult *result = experiment->subject->result;
    const char *seen = gather(session, experiment);
    const Confirmation *confirmation = &experiment->subject->confirmation;
    const char *agreement =
        arena_format(session->arena, "both programs leave the same buffers, texels and outputs on %u input%s",
                     confirmation->inputs, confirmation->inputs == 1 ? "" : "s");
    const char *mistake = confirmation->spirv_surprise ? confirmation->spirv_surprise : confirmation->msl_surprise;
    if (confirmation->inputs == 0)
        conclude(experiment, EXECUTION_NOT_RUN, experiment->trouble);
    else if (is_undecided(result))
        conclude(experiment, EXECUTION_NOT_RUN,
                 arena_format(session->arena, "the verdict claims nothing to test; %s", seen ? seen : agreement));
    else if (witness_decides(experiment) && mistake && seen)
        conclude(experiment, EXECUTION_CONTRADICTED,
                 arena_format(session->arena, "the runs differ, but not as the witness says: after the %s, %s",
                              confirmation->spirv_surprise ? "module" : "MSL", mistake));
    else if (seen)
        conclude(experiment, passes(result) ? EXECUTION_CONTRADICTED : EXECUTION_CONFIRMED, seen);
    else if (passes(result))
        conclude(experiment, EXECUTION_CONFIRMED, agreement);
    else if (witness_decides(experiment))
        conclude(experiment, EXECUTION_CONTRADICTED,
                 "both programs leave the same buffers, texels and outputs on the witness");
    else
        conclude(experiment, EXECUTION_NOT_RUN,
                 arena_format(session->arena, "%s; %s", why_unseen(session, experiment), agreement));
}

// clang skips the arguments of Metal's attributes, and with them a bracket that is left open.
static bool may_hide_in_attribute(const Experiment *experiment) {
    const char *line = experiment->subject->request.msl;
    for (uint32_t number = 1; line && number < experiment->subject->result->line; number++)
        line = strchr(line, '\n') ? strchr(line, '\n') + 1 : NULL;
    return !experiment->program->tokens.balanced || (line && memmem(line, strcspn(line, "\n"), "[[", 2));
}

// Rules that any C++ compiler enforces, so that clang's silence counts against the verdict. A program is compiled in a
// namespace of its own, where it may declare the library's names again.
static bool is_rule_of_cpp(const OracleResult *result) {
    static const char *const rules[] = {"syntax", "undeclared", "redeclared"};
    return result->kind && text_is_among(result->kind, rules, COUNT_OF(rules)) &&
           !fault_key_is(result->key, FAULT_ILL_FORMED, "redeclared", "library type");
}

static void weigh(const Session *session, Experiment *experiment) {
    const OracleResult *result = experiment->subject->result;
    if (!experiment->program) {
        conclude(experiment, EXECUTION_NOT_RUN, experiment->trouble);
        return;
    }
    Arena *arena = session->arena;
    const Compilation *compilation = &experiment->program->compilation;
    bool ill_formed = result->verdict == VERDICT_ILL_FORMED;
    if (compilation->status == COMPILATION_REJECTED) {
        // Against `divergent` it shows a fault too, but not the one claimed.
        conclude(experiment,
                 ill_formed       ? EXECUTION_CONFIRMED
                 : passes(result) ? EXECUTION_CONTRADICTED
                                  : EXECUTION_NOT_RUN,
                 arena_format(arena, "clang++ rejects line %u: %s", compilation->line, compilation->message));
    } else if (compilation->status == COMPILATION_UNSURE) {
        conclude(experiment, EXECUTION_NOT_RUN,
                 compilation->line
                     ? arena_format(arena, "clang++ stops at line %u, where the stand-in may be lacking: %s",
                                    compilation->line, compilation->message)
                     : compilation->message);
    } else if (!ill_formed) {
        weigh_runs(session, experiment);
    } else if (is_rule_of_cpp(result) && !result->assumes.count && !may_hide_in_attribute(experiment)) {
        // The stand-in cannot test what is assumed of Metal's headers.
        conclude(experiment, EXECUTION_CONTRADICTED, "clang++ accepts the MSL");
    } else {
        conclude(experiment, EXECUTION_NOT_RUN,
                 arena_format(arena, "clang++ accepts the MSL, but may not see Metal's rule '%s'", result->kind));
    }
}

void confirm_cases(Arena *arena, const ConfirmSettings *settings, ConfirmCase *cases, uint32_t count) {
    Error error;
    Scratch scratch;
    Session session = {arena, *settings, scratch_open(arena, &scratch, &error) ? scratch.folder : NULL};
    session.settings.compiler = settings->compiler ? settings->compiler : "clang++";
    session.settings.hang_seconds = settings->hang_seconds > 0 ? settings->hang_seconds : 1;
    session.settings.inputs = settings->inputs ? settings->inputs : DEFAULT_INPUTS;
    Experiment *experiments = arena_array(arena, Experiment, count);
    for (uint32_t i = 0; i < count; i++) {
        cases[i].confirmation = (Confirmation){0};
        experiments[i].subject = &cases[i];
        if (session.folder)
            plan(&session, &experiments[i]);
        else
            note_trouble(&session, &experiments[i], error.message);
    }
    compile(&session, experiments, count);
    run_trials(&session, experiments, count);
    for (uint32_t i = 0; i < count; i++)
        weigh(&session, &experiments[i]);
    scratch_close(&scratch);
}
