// Questions about types, pointers and explicit layouts.
#include "spirv/layout.h"
#include "spirv/tools.h"
#include "spirv/types.h"
#include "tests/unit.h"

// struct { uint a; uvec3 b[2]; uint c[]; }, a lane of b reached through a copy, and a circle of unreachable copies.
static const char source[] =
    "; Version: 1.3\n"
    "OpDecorate %5 ArrayStride 16\nOpDecorate %6 ArrayStride 4\nOpDecorate %7 Block\n"
    "OpMemberDecorate %7 0 Offset 0\nOpMemberDecorate %7 1 Offset 16\nOpMemberDecorate %7 2 Offset 48\n"
    "%1 = OpTypeInt 32 0\n%2 = OpTypeVector %1 3\n%3 = OpConstant %1 2\n%4 = OpConstant %1 1\n"
    "%5 = OpTypeArray %2 %3\n%6 = OpTypeRuntimeArray %1\n%7 = OpTypeStruct %1 %5 %6\n"
    "%8 = OpTypePointer StorageBuffer %7\n%9 = OpTypePointer StorageBuffer %1\n%10 = OpVariable %8 StorageBuffer\n"
    "%11 = OpSpecConstant %1 5\n%12 = OpTypeArray %5 %11\n"
    "%20 = OpAccessChain %9 %10 %4 %11 %3\n%21 = OpCopyObject %9 %20\n%22 = OpAccessChain %9 %10 %3 %3\n"
    "%30 = OpCopyObject %9 %31\n%31 = OpCopyObject %9 %30\n";

static void types_and_pointers_are_followed(void **state) {
    (void)state;
    Arena arena = {0};
    const SpirvModule *module = spirv_assemble(&arena, source, strlen(source), NULL);
    assert_int_equal(spirv_pointee(module, 10), 7);
    assert_int_equal(spirv_storage_class(module, 21), SpvStorageClassStorageBuffer);
    assert_int_equal(spirv_storage_class(module, 3), SpvStorageClassMax);
    assert_int_equal(spirv_part_type(module, 7, 1), 5);
    assert_int_equal(spirv_part_type(module, 7, 3), 0);
    assert_int_equal(spirv_part_type(module, 8, 0), 0);
    assert_int_equal(spirv_part_count(module, 5), 2);
    assert_int_equal(spirv_part_count(module, 12), 0);
    assert_int_equal(spirv_without_arrays(module, 12)->id, 2);
    assert_int_equal(spirv_constant_or(module, 11, 9), 9);
    assert_int_equal(spirv_origin(module, 21)->id, 20);
    assert_int_equal(spirv_root(module, 21)->id, 10);
    assert_int_equal(spirv_root(module, 30)->opcode, SpvOpCopyObject);
    assert_int_equal(spirv_indexed_vector(module, spirv_definition(module, 20)), 2);
    assert_int_equal(spirv_indexed_vector(module, spirv_definition(module, 22)), 0);
    arena_free(&arena);
}

static void a_layout_has_an_extent_only_if_its_parts_are_aligned_and_apart(void **state) {
    (void)state;
    Arena arena = {0};
    const SpirvModule *module = spirv_assemble(&arena, source, strlen(source), NULL);
    SpirvIndex index = spirv_index(&arena, module);
    assert_int_equal(spirv_extent(&index, 2).size, 12);
    assert_int_equal(spirv_extent(&index, 7).size, 64);
    assert_int_equal(spirv_extent(&index, 7).alignment, 16);
    assert_int_equal(spirv_extent(&index, 12).alignment, 0);
    assert_false(spirv_overruns(&index, spirv_definition(module, 7)));

    uint32_t *offset = &OPERAND(spirv_find_global(module, SpvOpMemberDecorate, SPIRV_WORDS(7, 1)), parameter);
    *offset = 4;
    assert_int_equal(spirv_extent(&index, 7).alignment, 0);
    *offset = 64;
    assert_int_equal(spirv_extent(&index, 7).alignment, 0);
    assert_true(spirv_overruns(&index, spirv_definition(module, 7)));
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_and_pointers_are_followed),
        cmocka_unit_test(a_layout_has_an_extent_only_if_its_parts_are_aligned_and_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
