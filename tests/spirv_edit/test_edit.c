// Edits and control flow, on a module that the validator checks after each.
#include "base/random.h"
#include "spirv/edit.h"
#include "spirv/flow.h"
#include "spirv/index.h"
#include "spirv/tools.h"
#include "tests/unit.h"

#include <stdlib.h>

// A loop around a switch on a 64-bit value whose literals look like ids, an unreachable block, and things unused.
static const char source[] =
    "; Version: 1.4\n"
    "OpCapability Shader\nOpCapability Int64\nOpMemoryModel Logical GLSL450\n"
    "OpEntryPoint GLCompute %100 \"main\" %20 %21\nOpExecutionMode %100 LocalSize 1 1 1\n"
    "OpName %21 \"idle\"\nOpName %20 \"cell\"\nOpDecorate %21 RelaxedPrecision\nOpDecorate %14 BuiltIn WorkgroupSize\n"
    "%1 = OpTypeVoid\n%2 = OpTypeFunction %1\n%3 = OpTypeInt 32 0\n%4 = OpTypeInt 64 0\n%5 = OpTypeBool\n"
    "%6 = OpTypePointer Workgroup %3\n%7 = OpTypeFloat 32\n%8 = OpTypeVector %3 3\n%9 = OpTypePointer Function %7\n"
    "%10 = OpConstant %3 1\n%11 = OpConstant %3 10\n%12 = OpConstant %4 5\n%13 = OpConstantTrue %5\n"
    "%14 = OpConstantComposite %8 %10 %10 %10\n"
    "%20 = OpVariable %6 Workgroup\n%21 = OpVariable %6 Workgroup\n"
    "%90 = OpFunction %1 None %2\n%91 = OpLabel\nOpStore %21 %10\nOpReturn\nOpFunctionEnd\n"
    "%100 = OpFunction %1 None %2\n"
    "%101 = OpLabel\n%120 = OpVariable %9 Function\nOpBranch %102\n"
    "%102 = OpLabel\nOpLoopMerge %107 %106 None\nOpBranchConditional %13 %103 %107\n"
    "%103 = OpLabel\nOpSelectionMerge %105 None\nOpSwitch %12 %105 107 %104 101 %104\n"
    "%104 = OpLabel\nOpStore %20 %11\nOpBranch %105\n"
    "%105 = OpLabel\nOpBranch %106\n"
    "%106 = OpLabel\nOpBranch %102\n"
    "%107 = OpLabel\nOpReturn\n"
    "%108 = OpLabel\nOpUnreachable\nOpFunctionEnd\n";

static void assert_valid(const SpirvModule *module) {
    Error error;
    if (!spirv_validate(module, &error))
        fail_msg("%s", error.message);
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        const SpirvInstruction *instruction = module->instructions.items[i];
        if (instruction->id)
            assert_ptr_equal(spirv_definition(module, instruction->id), instruction);
    }
}

static int set_up(void **state) {
    *state = spirv_assemble(calloc(1, sizeof(Arena)), source, strlen(source), NULL);
    return !*state;
}

static int tear_down(void **state) {
    Arena *arena = ((SpirvModule *)*state)->arena;
    arena_free(arena);
    free(arena);
    return 0;
}

static const SpirvInstruction *find(const SpirvModule *module, SpvOp opcode, uint32_t *count) {
    const SpirvInstruction *found = NULL;
    *count = 0;
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        if (module->instructions.items[i]->opcode == opcode) {
            found = module->instructions.items[i];
            ++*count;
        }
    }
    return found;
}

static void declarations_land_in_their_sections_once(void **state) {
    SpirvModule *module = *state;
    uint32_t before = module->instructions.count;
    for (int round = 0; round < 2; round++) {
        spirv_require_capability(module, SpvCapabilityInt16);
        spirv_require_extension(module, "SPV_KHR_16bit_storage");
        spirv_set_name(module, 20, round ? "renamed" : "a longer name");
        uint32_t type = spirv_intern(module, SpvOpTypeInt, 0, SPIRV_WORDS(16, 1));
        assert_int_equal(spirv_definition(module, spirv_constant(module, type, 0x8000))->operands[0], 0xffff8000);
    }
    assert_int_equal(module->instructions.count, before + 4);
    assert_string_equal(spirv_name(module, 20), "renamed");
    assert_int_equal(spirv_constant(module, 4, 5), 12);
    assert_int_equal(spirv_constant(module, 5, 1), 13);
    assert_int_not_equal(spirv_constant(module, 4, 5 + (1ULL << 32)), 12);
    assert_valid(module);
}

static void replacing_uses_spares_literals_and_names(void **state) {
    SpirvModule *module = *state;
    spirv_replace_uses(module, 10, 11);
    assert_int_equal(spirv_definition(module, 11)->operands[0], 10);
    assert_int_equal(spirv_definition(module, 14)->operands[2], 11);
    spirv_replace_uses(module, 21, 20);
    assert_string_equal(spirv_name(module, 21), "idle");
    spirv_remove(module, spirv_position(module, spirv_definition(module, 21)), 1);
    assert_null(spirv_definition(module, 21));
    spirv_drop_dangling(module);
    assert_null(spirv_name(module, 21));
    assert_valid(module);
}

static void only_what_the_entry_point_reaches_stays(void **state) {
    SpirvModule *module = *state;
    spirv_drop_unused(module);
    assert_valid(module);
    static const uint32_t gone[] = {7, 9, 21, 90, 91, 120}, kept[] = {14, 10, 20, 108};
    for (size_t i = 0; i < COUNT_OF(gone); i++)
        assert_null(spirv_definition(module, gone[i]));
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        assert_non_null(spirv_definition(module, kept[i]));
}

static void compacting_ids_keeps_wide_switch_literals(void **state) {
    SpirvModule *module = *state;
    spirv_compact_ids(module);
    assert_valid(module);
    uint32_t next = 1, count;
    for (uint32_t i = 0; i < module->instructions.count; i++)
        if (module->instructions.items[i]->id)
            assert_int_equal(module->instructions.items[i]->id, next++);
    assert_int_equal(module->definitions.count, next);
    const SpirvInstruction *branch = find(module, SpvOpSwitch, &count);
    assert_int_equal(count, 1);
    assert_int_equal(branch->operands[2], 107);
    assert_int_equal(branch->operands[5], 101);
}

static void blocks_know_their_neighbours_and_dominators(void **state) {
    SpirvModule *module = *state;
    SpirvFunctions functions = spirv_functions(module->arena, module);
    assert_int_equal(functions.count, 2);
    const SpirvFunction *function = &functions.items[1];
    static const uint32_t dominators[] = {SPIRV_NO_BLOCK, 0, 1, 2, 2, 4, 1, SPIRV_NO_BLOCK};
    static const uint32_t successors[] = {1, 2, 2, 1, 1, 1, 0, 0}, predecessors[] = {0, 2, 1, 1, 2, 1, 1, 0};
    assert_int_equal(function->blocks.count, COUNT_OF(dominators));
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        const SpirvBlock *block = &function->blocks.items[i];
        assert_int_equal(spirv_block_index(function, 101 + i), i);
        assert_int_equal(block->dominator, dominators[i]);
        assert_int_equal(block->successors.count, successors[i]);
        assert_int_equal(block->predecessors.count, predecessors[i]);
        assert_int_equal(block->reachable, i != 7);
    }
    assert_true(spirv_dominates(function, 1, 5));
    assert_false(spirv_dominates(function, 3, 4));
    assert_false(spirv_dominates(function, 0, 7));
    assert_int_equal(spirv_block_index(function, 91), SPIRV_NO_BLOCK);
}

static uint32_t declare_constant(SpirvModule *module, Random *random) {
    return spirv_constant(module, spirv_intern(module, SpvOpTypeInt, 0, SPIRV_WORDS(32, 0)), random_below(random, 40));
}

static void edit_at_random(SpirvModule *module, Random *random) {
    uint32_t constant = declare_constant(module, random), other = declare_constant(module, random);
    uint32_t type = spirv_definition(module, constant)->type, choice = random_below(random, 8), position = 0;
    if (choice == 0) {
        spirv_set_name(module, constant, arena_format(module->arena, "name%u", other));
    } else if (choice == 1) {
        uint32_t structure = spirv_declare_new(module, SpvOpTypeStruct, 0, SPIRV_WORDS(type, type));
        spirv_set_member_name(module, structure, 1, "second");
        spirv_declare_new(module, SpvOpMemberDecorate, 0,
                          SPIRV_WORDS(structure, random_below(random, 2), SpvDecorationOffset, other));
    } else if (choice == 2) {
        spirv_declare_new(module, SpvOpDecorate, 0, SPIRV_WORDS(constant, SpvDecorationSpecId, other));
    } else if (choice == 3) {
        spirv_replace_uses(module, constant, other);
    } else if (choice == 4 && random_percent(random, 20)) {
        spirv_drop_unused(module);
    } else if (choice == 5 && random_percent(random, 50)) {
        spirv_compact_ids(module);
    } else if (choice == 5) {
        spirv_number_by_mention(module);
        assert_false(spirv_number_by_mention(module));
    } else {
        spirv_seek(&module->instructions, SpvOpBranch, &position);
        spirv_insert(module, position, spirv_make(module, SpvOpIAdd, type, SPIRV_WORDS(constant, other)));
    }
}

// Counts the uses of each id in the disassembly, which owes nothing to our own grammar tables.
static uint32_t *uses_in_text(const SpirvModule *module) {
    uint32_t *uses = arena_array(module->arena, uint32_t, module->definitions.count);
    const char *text = spirv_disassemble(module->arena, module);
    char *rest = arena_string(module->arena, text, strlen(text));
    for (char *line; (line = strsep(&rest, "\n"));) {
        char *at = strstr(line, "Op");
        if (!at || strstr(line, "Name ") || strstr(line, "Decorate "))
            continue;
        line[strcspn(line, "\";")] = 0; // an interface list follows its name
        while ((at = strchr(at, '%')))
            uses[strtoul(at + 1, &at, 10)]++;
    }
    return uses;
}

static void assert_same_decoration(const uint32_t *indexed, bool found, const uint32_t *value) {
    assert_int_equal(indexed != NULL, found);
    assert_true(!indexed || *indexed == *value);
}

static void the_index_agrees_with_a_plain_scan_after_random_edits(void **state) {
    SpirvModule *module = *state;
    Random random = {13};
    for (uint32_t step = 0; step < 150; step++) {
        edit_at_random(module, &random);
        SpirvIndex index = spirv_index(module->arena, module);
        const uint32_t *uses = uses_in_text(module);
        for (uint32_t position = 0, value = 0; position < module->instructions.count; position++) {
            uint32_t id = module->instructions.items[position]->id;
            if (!id)
                continue;
            assert_ptr_equal(spirv_definition(module, id), module->instructions.items[position]);
            assert_int_equal(index.positions[id], position);
            assert_int_equal(index.uses[id], uses[id]);
            assert_ptr_equal(spirv_index_name(&index, id), spirv_name(module, id));
            assert_same_decoration(spirv_index_decoration(&index, id, SPIRV_NO_MEMBER, SpvDecorationSpecId),
                                   spirv_decoration(module, id, SpvDecorationSpecId, &value), &value);
            assert_same_decoration(spirv_index_decoration(&index, id, 1, SpvDecorationOffset),
                                   spirv_member_decoration(module, id, 1, SpvDecorationOffset, &value), &value);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(declarations_land_in_their_sections_once, set_up, tear_down),
        cmocka_unit_test_setup_teardown(replacing_uses_spares_literals_and_names, set_up, tear_down),
        cmocka_unit_test_setup_teardown(only_what_the_entry_point_reaches_stays, set_up, tear_down),
        cmocka_unit_test_setup_teardown(compacting_ids_keeps_wide_switch_literals, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_index_agrees_with_a_plain_scan_after_random_edits, set_up, tear_down),
        cmocka_unit_test_setup_teardown(blocks_know_their_neighbours_and_dominators, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
