#include "worker/steps.h"

#include "spirv/tools.h"

static bool conclude(Arena *arena, Judgement *judgement, Verdict verdict, const char *message) {
    judgement->result = (OracleResult){verdict, .message = arena_format(arena, "%s", message)};
    return false;
}

bool judge_admit(Arena *arena, const Translator *translator, const JudgeRequest *request, Judgement *judgement) {
    *judgement = (Judgement){0};
    Error error;
    if (request->validate && !spirv_validate(request->module, &error)) {
        error_prefix(&error, arena_format(arena, "not valid SPIR-V for %s", spirv_environment(request->module)));
        return conclude(arena, judgement, VERDICT_INVALID, error.message);
    }
    Options *options = &judgement->options;
    const SpirvInstruction *entry = spirv_entry_point(request->module, request->entry, &error);
    if (!entry || !options_from_module(request->module, options, &error))
        return conclude(arena, judgement, VERDICT_INVALID, error.message);
    bool translates = translator && !request->msl;
    // A command that is not told the options cannot follow them. The version still says which rules apply.
    if (translates && translator->ignores_options)
        for (Option option = 0; option < OPTION_COUNT; option++)
            if (option != OPTION_VERSION)
                options_clear(options, option);
    bool fits = options_merge(options, &request->options);
    // One module, and one command line, may be put to translators of several kinds.
    if (translates && !translator->ignores_options)
        options_keep_dialect(options, translator->dialect);
    if (!fits || (translates && !options_merge(options, &translator->fixed)))
        return conclude(arena, judgement, VERDICT_UNKNOWN, "the values of repeated options are over the limit");
    if (translates && !translator->ignores_options && options_given(options, OPTION_MOLTENVK))
        options_settle_preset(options, request->module, OPERAND(entry, execution_model));
    return true;
}

// No translator is at fault on a module that Vulkan forbids, though the validator let it through.
static void vet(Arena *arena, const JudgeRequest *request, Judgement *judgement) {
    OracleRequest question = {request->module, request->entry, .target = options_target(arena, &judgement->options)};
    oracle_vet(arena, &question, &judgement->result);
}

bool judge_translate(Arena *arena, Translator *translator, const JudgeRequest *request, Judgement *judgement) {
    if (request->vet_only) {
        conclude(arena, judgement, VERDICT_UNKNOWN, "vetted and not translated");
        vet(arena, request, judgement);
        return false;
    }
    Translation translation = {.msl = request->msl};
    if (!request->msl && !translator)
        return conclude(arena, judgement, VERDICT_UNKNOWN, "there is neither MSL nor a translator");
    if (request->msl)
        translation.target = *options_target(arena, &judgement->options);
    else
        translator_translate(translator, arena, request->module, request->entry, &judgement->options, &translation);
    if (translation.status != TRANSLATION_DONE) {
        judge_failure(arena, &translation, judgement);
        if (judgement->result.verdict == VERDICT_CRASH)
            vet(arena, request, judgement);
        return false;
    }
    if (strlen(translation.msl) > TRANSLATOR_MSL_LIMIT)
        return conclude(arena, judgement, VERDICT_UNKNOWN,
                        arena_format(arena, "the MSL is larger than the limit of %u bytes", TRANSLATOR_MSL_LIMIT));
    judgement->msl = translation.msl;
    judgement->target = translation.target;
    if (options_given(&judgement->options, OPTION_MOLTENVK) && (request->msl || translator->ignores_options)) {
        options_open_preset(&judgement->options, request->module, translation.msl);
        judgement->target = *options_target(arena, &judgement->options);
        judgement->target.is_pipeline_open = true;
    }
    judgement->target.user_bindings = request->bindings;
    return true;
}

static OracleResult ask_oracle(Arena *arena, const JudgeRequest *request, const Judgement *judgement,
                               const Target *target) {
    OracleRequest question = {
        .module = request->module,
        .entry = request->entry,
        .target = target,
        .msl = judgement->msl,
        .strict = request->strict,
        .quick = request->quick,
        .solver_seconds = request->solver_seconds,
    };
    OracleResult result = {0};
    oracle_judge(arena, &question, &result);
    return result;
}

// The judgement as it would be with one more option.
static Judgement judge_with(Arena *arena, const JudgeRequest *request, Judgement judgement, Option option,
                            uint32_t value) {
    options_set(&judgement.options, option, value);
    judgement.target = *options_target(arena, &judgement.options);
    judgement.target.is_pipeline_open = true;
    judgement.target.user_bindings = request->bindings;
    judgement.result = ask_oracle(arena, request, &judgement, &judgement.target);
    return judgement;
}

// MoltenVK writes for the newest MSL that the system has, so a finding must hold for each version that it may have
// been.
static Judgement judge_any_version(Arena *arena, const JudgeRequest *request, const Judgement *judgement) {
    static const uint32_t older[] = {30200, 30100, 20300};
    bool is_given = options_given(&judgement->options, OPTION_VERSION);
    Judgement first = judge_with(arena, request, *judgement, OPTION_VERSION,
                                 is_given ? judgement->target.version.value : TARGET_NEWEST_MSL);
    for (size_t i = 0; i < COUNT_OF(older) && !is_given && verdict_is_finding(first.result.verdict); i++) {
        Judgement other = judge_with(arena, request, *judgement, OPTION_VERSION, older[i]);
        if (!verdict_is_finding(other.result.verdict))
            return other;
    }
    return first;
}

// Whether Y is flipped is read from the text, which is no ground for a finding.
static void judge_open_pipeline(Arena *arena, const JudgeRequest *request, Judgement *judgement) {
    Judgement other = *judgement;
    SpvExecutionModel stage = OPERAND(spirv_entry_point(request->module, request->entry, NULL), execution_model);
    bool may_flip = (target_stage_set(stage) & STAGES_POSITION) &&
                    (!options_given(&other.options, OPTION_FLIP_Y) || other.options.from_preset[OPTION_FLIP_Y]);
    *judgement = judge_any_version(arena, request, judgement);
    if (!may_flip || verdict_is_proof(judgement->result.verdict))
        return;
    options_set(&other.options, OPTION_FLIP_Y, !options_get(&other.options, OPTION_FLIP_Y));
    other = judge_any_version(arena, request, &other);
    if (verdict_is_proof(other.result.verdict) ||
        (verdict_is_finding(judgement->result.verdict) && !verdict_is_finding(other.result.verdict)))
        *judgement = other;
}

void judge_rule(Arena *arena, const JudgeRequest *request, Judgement *judgement) {
    if (request->translate_only) {
        conclude(arena, judgement, VERDICT_UNKNOWN, "translated and not judged");
        return;
    }
    if (judgement->target.is_pipeline_open) {
        judge_open_pipeline(arena, request, judgement);
        return;
    }
    if (!request->any_version || options_given(&judgement->options, OPTION_VERSION)) {
        judgement->result = ask_oracle(arena, request, judgement, &judgement->target);
        return;
    }
    Target newest = judgement->target;
    newest.version = (TargetNumber){TARGET_NEWEST_MSL, BASIS_STATED};
    judgement->result = ask_oracle(arena, request, judgement, &newest);
    if (verdict_is_finding(judgement->result.verdict)) {
        OracleResult older = ask_oracle(arena, request, judgement, &judgement->target);
        if (!verdict_is_finding(older.verdict)) {
            judgement->result = older;
            return;
        }
    }
    options_set(&judgement->options, OPTION_VERSION, TARGET_NEWEST_MSL);
    judgement->target = newest;
}

void judge_module(Arena *arena, Translator *translator, const JudgeRequest *request, Judgement *judgement) {
    if (judge_admit(arena, translator, request, judgement) && judge_translate(arena, translator, request, judgement))
        judge_rule(arena, request, judgement);
}
