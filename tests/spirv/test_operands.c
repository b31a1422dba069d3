// Named operands and opcode classes, against the specification, the assembler and the grammar's other tables.
#define SPIRV_CHECKS_OPERANDS 1

#include "base/text.h"
#include "spirv/grammar.h"
#include "spirv/tools.h"
#include "tests/unit.h"

enum { OPCODE_LIMIT = 1 << 16 };

static int set_up(void **state) {
    static Arena arena;
    *state = &arena;
    return 0;
}

static int tear_down(void **state) {
    arena_free(*state);
    return 0;
}

static SpirvInstruction *assemble(Arena *arena, const char *line) {
    const char *text = arena_format(arena, "; Version: 1.5\n%s\n", line);
    const SpirvModule *module = spirv_assemble(arena, text, strlen(text), NULL);
    assert_non_null(module);
    return module->instructions.items[0];
}

static void a_role_finds_its_operand_wherever_the_opcode_has_it(void **state) {
    SpirvInstruction *add = assemble(*state, "%1 = OpAtomicIAdd %2 %10 %11 %12 %13");
    SpirvInstruction *exchange = assemble(*state, "%1 = OpAtomicCompareExchange %2 %10 %11 %12 %20 %13 %21");
    for (SpirvInstruction *atomic = add; atomic; atomic = atomic == add ? exchange : NULL) {
        assert_int_equal(OPERAND(atomic, pointer), 10);
        assert_int_equal(OPERAND(atomic, scope), 11);
        assert_int_equal(OPERAND(atomic, semantics), 12);
        assert_int_equal(OPERAND(atomic, value), 13);
    }
    assert_int_equal(OPERAND(exchange, unequal), 20);
    assert_int_equal(OPERAND(exchange, comparator), 21);
    assert_int_equal(OPERAND(assemble(*state, "OpControlBarrier %1 %2 %3"), scope), 2);
    assert_int_equal(OPERAND(assemble(*state, "OpMemoryBarrier %2 %3"), scope), 2);
    assert_int_equal(OPERAND(assemble(*state, "%1 = OpPtrAccessChain %2 %3 %4 %5"), indexes), 5);
    assert_int_equal(OPERAND(assemble(*state, "%1 = OpAccessChain %2 %3 %5"), indexes), 5);

    const char *const decorations[] = {"OpDecorate %7 Offset 16", "OpMemberDecorate %7 3 Offset 16"};
    for (uint32_t i = 0; i < COUNT_OF(decorations); i++) {
        const SpirvInstruction *decoration = assemble(*state, decorations[i]);
        assert_int_equal(OPERAND(decoration, target), 7);
        assert_int_equal(OPERAND(decoration, decoration), SpvDecorationOffset);
        assert_int_equal(OPERAND(decoration, parameter), 16);
    }
    const SpirvInstruction *entry = assemble(*state, "OpEntryPoint Fragment %4 \"longer\" %8 %9");
    assert_string_equal(STRING_OPERAND(entry, name), "longer");
    assert_int_equal(entry->operands[spirv_interface_start(entry)], 8);
}

static void an_operand_can_be_assigned(void **state) {
    SpirvInstruction *image = assemble(*state, "%1 = OpTypeImage %2 2D 0 0 0 2 R32ui");
    OPERAND(image, dim) = SpvDimCube;
    OPERAND(image, arrayed) = 1;
    OPERAND(image, image_format) = SpvImageFormatR32i;
    const SpirvInstruction *expected = assemble(*state, "%1 = OpTypeImage %2 Cube 0 1 0 2 R32i");
    assert_memory_equal(image->operands, expected->operands, expected->count * sizeof(uint32_t));
}

static void an_operand_may_be_absent(void **state) {
    const SpirvInstruction *bare = assemble(*state, "%1 = OpVariable %2 Private");
    const SpirvInstruction *initialized = assemble(*state, "%1 = OpVariable %2 Private %3");
    const SpirvInstruction *increment = assemble(*state, "%1 = OpAtomicIIncrement %2 %3 %4 %5");
    assert_false(HAS_OPERAND(bare, initializer));
    assert_true(HAS_OPERAND(initialized, initializer));
    assert_false(HAS_OPERAND(increment, value));
}

// Whether the walk over the ids of such an instruction comes to that operand.
static bool is_id(SpvOp opcode, uint32_t place) {
    uint32_t words[16] = {0};
    const SpirvInstruction instruction = {opcode, 0, 0, COUNT_OF(words), words};
    SPIRV_FOR_EACH_ID (id, &(SpirvModule){0}, &instruction)
        if (id == &words[place])
            return true;
    return false;
}

static void names_and_classes_agree_with_the_grammar_for_every_opcode(void **state) {
    (void)state;
    uint32_t atomics = 0;
    for (SpvOp opcode = 0; opcode < OPCODE_LIMIT; opcode++) {
        const char *name = spirv_opcode_name(opcode);
        atomics += spirv_is_atomic(opcode);
        assert_int_equal(spirv_is_atomic(opcode), text_starts_with(name, "OpAtomic"));
        assert_true(!spirv_is_type(opcode) || text_starts_with(name, "OpType"));
        assert_true(!spirv_is_terminator(opcode) || !spirv_has_id(opcode));
        // What code takes for granted of a class.
        assert_true(!spirv_is_access(opcode) || spirv_takes_pointer(opcode));
        assert_true(!spirv_is_derivation(opcode) || spirv_takes_base(opcode));
        assert_true(!spirv_is_annotation(opcode) || (spirv_takes_target(opcode) && !spirv_place_target(opcode)));
        assert_true(!(spirv_is_atomic(opcode) || spirv_is_barrier(opcode)) ||
                    (spirv_takes_scope(opcode) && spirv_takes_semantics(opcode)));
        assert_true(!spirv_takes_pointer(opcode) || is_id(opcode, spirv_place_pointer(opcode)));
        assert_true(!spirv_takes_coordinate(opcode) || is_id(opcode, spirv_place_coordinate(opcode)));
        assert_true(!spirv_takes_semantics(opcode) || is_id(opcode, spirv_place_semantics(opcode)));
        assert_true(!spirv_takes_storage_class(opcode) || !is_id(opcode, spirv_place_storage_class(opcode)));
        assert_true(!spirv_takes_member(opcode) || !is_id(opcode, spirv_place_member(opcode)));
    }
    assert_true(atomics >= 21);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_role_finds_its_operand_wherever_the_opcode_has_it),
        cmocka_unit_test(an_operand_can_be_assigned),
        cmocka_unit_test(an_operand_may_be_absent),
        cmocka_unit_test(names_and_classes_agree_with_the_grammar_for_every_opcode),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
