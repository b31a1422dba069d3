// Every decoration and execution mode of the grammar, and every attribute of MSL, is compared, has no meaning, or
// blocks a proof.
#include "frontend/msl/library/attributes.h"
#include "frontend/spirv/treatments.h"
#include "spirv/grammar.h"
#include "spirv/tools.h"
#include "tests/msl/trial.h"

enum { PAST_ALL_ENUMERANTS = 8192 };

// The verdict on a right translation, once its module has that mode, or that decoration on a constant. The instruction
// has operands enough for any.
static OracleResult judge_with(Arena *arena, bool is_mode, uint32_t value) {
    Trial trial = trial_kernel(arena, "", "data.a = 42;");
    SpirvModule *module = spirv_assemble(arena, trial.module, strlen(trial.module), NULL);
    uint32_t target = 0;
    SpirvInstruction *spare = NULL; // the name of an unused variable
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        SpirvInstruction *it = module->instructions.items[i];
        spare = it->opcode == SpvOpName ? it : spare;
        target = it->opcode == (is_mode ? SpvOpFunction : SpvOpConstant) ? it->id : target;
    }
    spare->opcode = is_mode ? SpvOpExecutionMode : SpvOpDecorate;
    spare->operands = arena_copy(arena, (uint32_t[]){target, value, 1, 1, 1}, 5 * sizeof(uint32_t));
    spare->count = 5;
    options_set(&trial.options, OPTION_VERSION, 30100);
    OracleResult result;
    oracle_judge(arena, &(OracleRequest){module, .msl = trial.msl, .target = options_target(arena, &trial.options)},
                 &result);
    return result;
}

static void walk_grammar(const char *kind, bool is_mode) {
    uint32_t seen[TREATMENT_MEANINGLESS + 1] = {0};
    for (uint32_t value = 0; value < PAST_ALL_ENUMERANTS; value++) {
        const char *name = spirv_enumerant_name(kind, value);
        if (strcmp(name, "unknown") == 0 && value != PAST_ALL_ENUMERANTS - 1)
            continue;
        SpirvTreatment row = spirv_treatment(is_mode, value);
        seen[row.treatment]++;
        assert_int_equal(row.reason != NULL, row.treatment == TREATMENT_MEANINGLESS);
        if (row.treatment == TREATMENT_COMPARED) // each in the test of its own subject
            continue;
        Arena arena = {0};
        OracleResult result = judge_with(&arena, is_mode, value);
        Verdict expected = row.treatment == TREATMENT_MEANINGLESS     ? VERDICT_EQUIVALENT
                           : row.treatment == TREATMENT_INEXPRESSIBLE ? VERDICT_BOUNDED
                                                                      : VERDICT_UNSUPPORTED;
        if (result.verdict != expected || (expected != VERDICT_EQUIVALENT && !strstr(result.message, name)))
            fail_msg("%s gives %s: %s", name, verdict_word(result.verdict), result.message);
        arena_free(&arena);
    }
    assert_true(seen[TREATMENT_UNSUPPORTED] > 30 && seen[TREATMENT_COMPARED] && seen[TREATMENT_MEANINGLESS]);
}

static void every_decoration_is_treated(void **state) {
    (void)state;
    walk_grammar("Decoration", false);
}

static void every_execution_mode_is_treated(void **state) {
    (void)state;
    walk_grammar("ExecutionMode", true);
    assert_int_equal(spirv_treatment(true, SpvExecutionModeXfb).treatment, TREATMENT_UNSUPPORTED);
}

static Verdict verdict_with_parameter(Arena *arena, const char *attribute) {
    Trial trial = trial_kernel(arena, "", "");
    trial.msl = arena_format(
        arena, "struct Data { uint a; }; kernel void main0(device Data& data, uint x [[%s]]) { data.a = 42; }",
        attribute);
    trial.binding = "data=0.0";
    return trial_judge(arena, trial).verdict;
}

static void every_attribute_is_treated(void **state) {
    (void)state;
    Arena arena = {0};
    const MetalAttribute *row;
    for (uint32_t i = 0; (row = metal_attribute_at(i)); i++) {
        const char *name = row->as.attribute;
        assert_true(row->treatment == TREATMENT_COMPARED || row->treatment == TREATMENT_MEANINGLESS);
        assert_int_equal(row->reason != NULL, row->treatment == TREATMENT_MEANINGLESS);
        Verdict verdict = verdict_with_parameter(&arena, row->is_numbered ? arena_format(&arena, "%s(0)", name) : name);
        bool has_place = metal_attribute(name, PLACE_KERNEL_INPUT);
        if (row->reason ? verdict != VERDICT_EQUIVALENT : !has_place && verdict_is_proof(verdict))
            fail_msg("[[%s]] on a kernel's parameter gives %s", name, verdict_word(verdict));
    }
    assert_int_equal(verdict_with_parameter(&arena, "dispatch_quadgroups_per_threadgroup"), VERDICT_UNSUPPORTED);
    static const char *const unlisted[] = {"[[visible]] void f() {}", "struct S { uint x [[no_such_thing]]; };",
                                           "__attribute__((const)) uint f() { return 1; }"};
    for (size_t i = 0; i < COUNT_OF(unlisted); i++)
        trial_expect(&arena, trial_kernel(&arena, unlisted[i], "data.a = 42;"), VERDICT_UNSUPPORTED);
    trial_expect(&arena, trial_kernel(&arena, unlisted[0], "data.a = undeclared;"), VERDICT_ILL_FORMED);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_decoration_is_treated),
        cmocka_unit_test(every_execution_mode_is_treated),
        cmocka_unit_test(every_attribute_is_treated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
