// Random kernels with a translation that uses a freedom of the memory model. Whether a rewrite is lawful depends on
// what its neighbours read and write, so both programs are printed from a list of statements that says so.
//
// Each of 4 x 4 invocations stores to its cell of a tile, and reads another's after a barrier. Relaxed atomics on a
// buffer come before and after, and one on a bin in workgroup memory.
#include "bench/audit/edit.h"

enum { CELLS = 3, MOST_ATOMICS = 4 };

typedef enum { ADD, OR, XOR, MAX, MIN, EXCHANGE, LOAD, OPERATION_KINDS } Kind;

static const struct {
    const char *opcode, *function;
    const char *merged;  // the operand of one atomic that does the work of two, whose operands are p and q
    const char *neutral; // the operand that changes nothing
} operations[OPERATION_KINDS] = {
    {"IAdd", "fetch_add", "p + q", "0u"},
    {"Or", "fetch_or", "p | q", "0u"},
    {"Xor", "fetch_xor", "p ^ q", "0u"},
    {"UMax", "fetch_max", "max(p, q)", "0u"},
    {"UMin", "fetch_min", "min(p, q)", "0xffffffffu"},
    {"Exchange", "exchange", "q", NULL},
    {"Load", "load", "", NULL},
};

typedef enum {
    REORDERED,
    MERGED,
    SKIPPED,
    TRANSPOSED,
    REVERSED,
    ENCODED,
    ZEROED,
    FENCE_ADDED,
    BARRIER_ADDED,
    FREEDOMS
} Freedom;

static const char *const freedom_names[FREEDOMS] = {"relaxed atomics on different cells reordered",
                                                    "relaxed atomics on one cell merged",
                                                    "an atomic that changes nothing skipped",
                                                    "a tile transposed",
                                                    "bins reversed",
                                                    "a tile's values inverted",
                                                    "workgroup memory zeroed",
                                                    "a fence added",
                                                    "a barrier added between atomics"};

typedef struct {
    Kind kind;
    uint32_t cell;
    const char *operand; // a name that both programs have
    bool is_used;
    uint32_t result;
} Atomic;

static const char module_head[] =
    "; Version: 1.3\nOpCapability Shader\nOpMemoryModel Logical GLSL450\n"
    "OpEntryPoint GLCompute %main \"main\" %index\nOpExecutionMode %main LocalSize 16 1 1\n"
    "OpName %cells \"cells\"\nOpName %given \"given\"\nOpName %taken \"taken\"\nOpName %tile \"tile\"\n"
    "OpName %bins \"bins\"\nOpName %Block \"Block\"\nOpMemberName %Block 0 \"v\"\n"
    "OpDecorate %index BuiltIn LocalInvocationIndex\nOpDecorate %words ArrayStride 4\n"
    "OpMemberDecorate %Block 0 Offset 0\nOpDecorate %Block Block\n"
    "OpDecorate %cells DescriptorSet 0\nOpDecorate %cells Binding 0\nOpDecorate %given DescriptorSet 0\n"
    "OpDecorate %given Binding 1\nOpDecorate %taken DescriptorSet 0\nOpDecorate %taken Binding 2\n"
    "%void = OpTypeVoid\n%function = OpTypeFunction %void\n%uint = OpTypeInt 32 0\n%u0 = OpConstant %uint 0\n"
    "%u1 = OpConstant %uint 1\n%u2 = OpConstant %uint 2\n%u3 = OpConstant %uint 3\n%u4 = OpConstant %uint 4\n"
    "%u16 = OpConstant %uint 16\n%shared = OpConstant %uint 0x108\n%words = OpTypeArray %uint %u16\n"
    "%Block = OpTypeStruct %words\n%block = OpTypePointer StorageBuffer %Block\n"
    "%word = OpTypePointer StorageBuffer %uint\n%Row = OpTypeArray %uint %u4\n%Tile = OpTypeArray %Row %u4\n"
    "%Bins = OpTypeArray %uint %u16\n%tiles = OpTypePointer Workgroup %Tile\n%rows = OpTypePointer Workgroup %Bins\n"
    "%local = OpTypePointer Workgroup %uint\n%input = OpTypePointer Input %uint\n%index = OpVariable %input Input\n"
    "%cells = OpVariable %block StorageBuffer\n%given = OpVariable %block StorageBuffer\n"
    "%taken = OpVariable %block StorageBuffer\n%tile = OpVariable %tiles Workgroup\n"
    "%bins = OpVariable %rows Workgroup\n%main = OpFunction %void None %function\n%entry = OpLabel\n"
    "%i = OpLoad %uint %index\n%row = OpShiftRightLogical %uint %i %u2\n%column = OpBitwiseAnd %uint %i %u3\n"
    "%source = OpAccessChain %word %given %u0 %i\n%x = OpLoad %uint %source\n%y = OpBitwiseAnd %uint %x %u3\n"
    "%c0 = OpAccessChain %word %cells %u0 %u0\n%c1 = OpAccessChain %word %cells %u0 %u1\n"
    "%c2 = OpAccessChain %word %cells %u0 %u2\n%own = OpAccessChain %local %tile %row %column\nOpStore %own %x\n"
    "%own_bin = OpAccessChain %local %bins %i\nOpStore %own_bin %u0\n";
static const char module_middle[] =
    "OpControlBarrier %u2 %u2 %shared\n%other = OpAccessChain %local %tile %column %row\n%t = OpLoad %uint %other\n"
    "%bin = OpAccessChain %local %bins %y\n%counted = OpAtomicIAdd %uint %bin %u2 %u0 %u1\n"
    "OpControlBarrier %u2 %u2 %shared\n%count = OpLoad %uint %own_bin\n%sum0 = OpIAdd %uint %t %count\n";

static const char msl_head[] =
    "#include <metal_stdlib>\nusing namespace metal;\nstruct Block { uint v[16]; };\n"
    "#define RELAXED memory_order_relaxed\n#define CELL(n) (device atomic_uint*)&cells.v[n]\n"
    "#define WAIT threadgroup_barrier(mem_flags::mem_threadgroup)\n"
    "kernel void main0(device Block& cells [[buffer(0)]], device Block& given [[buffer(1)]],\n"
    "                  device Block& taken [[buffer(2)]], uint i [[thread_index_in_threadgroup]]) {\n"
    "threadgroup uint tile[4][4];\nthreadgroup uint bins[16];\n"
    "uint row = i >> 2, column = i & 3u, x = given.v[i], y = x & 3u, u0 = 0u, u1 = 1u, p, q;\n";

typedef struct {
    Random *random;
    Freedom freedom;
    Text spirv, msl;
    Words used; // the results that go into the outcome
    uint32_t results;
} Kernel;

static void print_call(Kernel *kernel, const Atomic *atomic, const char *operand) {
    if (atomic->is_used)
        text_format(&kernel->msl, "uint r%u = ", atomic->result);
    text_format(&kernel->msl, "atomic_%s_explicit(CELL(%u), %s%sRELAXED);\n", operations[atomic->kind].function,
                atomic->cell, atomic->kind == LOAD ? "" : operand, atomic->kind == LOAD ? "" : ", ");
}

static void print_merged(Kernel *kernel, const Atomic *first, const Atomic *second) {
    text_format(&kernel->msl, "p = %s; q = %s;\n", first->operand, second->operand);
    print_call(kernel, first, operations[first->kind].merged);
    if (second->is_used)
        text_format(&kernel->msl, "uint r%u = r%u;\n", second->result, first->result);
}

// The freedom is taken at `chosen` and, if it needs two atomics, at the one after it.
static void suit_freedom(Kernel *kernel, Atomic *chosen) {
    Atomic *next = chosen + 1;
    if (kernel->freedom == REORDERED && next->cell == chosen->cell) {
        next->cell = (chosen->cell + 1) % CELLS;
    } else if (kernel->freedom == MERGED) {
        next->cell = chosen->cell;
        next->kind = chosen->kind;
        next->is_used = chosen->kind == LOAD && chosen->is_used;
    } else if (kernel->freedom == SKIPPED) {
        chosen->kind = random_below(kernel->random, EXCHANGE);
        chosen->is_used = false;
    }
}

static void print_translation(Kernel *kernel, const Atomic *atomics, uint32_t count, const Atomic *chosen) {
    for (const Atomic *atomic = atomics; atomic < atomics + count; atomic++) {
        Freedom freedom = atomic == chosen ? kernel->freedom : FREEDOMS;
        if (freedom == MERGED) {
            print_merged(kernel, chosen, ++atomic);
            continue;
        }
        if (freedom == REORDERED)
            print_call(kernel, chosen + 1, (++atomic)->operand);
        else if (freedom == SKIPPED)
            text_format(&kernel->msl, "if (%s != %s) ", atomic->operand, operations[atomic->kind].neutral);
        else if (freedom == FENCE_ADDED)
            text_append(&kernel->msl, "atomic_thread_fence(mem_flags::mem_device, memory_order_seq_cst);\n");
        else if (freedom == BARRIER_ADDED)
            text_append(&kernel->msl, "threadgroup_barrier(mem_flags::mem_device);\n");
        const Atomic *own = freedom == REORDERED ? chosen : atomic;
        print_call(kernel, own, own->operand);
    }
}

static void add_atomics(Kernel *kernel) {
    static const char *const operands[] = {"x", "y", "i", "u0", "u1"};
    Random *random = kernel->random;
    Atomic atomics[MOST_ATOMICS];
    uint32_t count = 2 + random_below(random, MOST_ATOMICS - 1);
    for (uint32_t i = 0; i < MOST_ATOMICS; i++) {
        atomics[i] = (Atomic){random_below(random, OPERATION_KINDS), .result = kernel->results++};
        atomics[i].cell = random_below(random, CELLS);
        atomics[i].operand = random_pick(random, operands);
        atomics[i].is_used = random_percent(random, 40);
    }
    Atomic *chosen = &atomics[random_below(random, count - 1)];
    suit_freedom(kernel, chosen);
    for (const Atomic *atomic = atomics; atomic < atomics + count; atomic++) {
        text_format(&kernel->spirv, "%%r%u = OpAtomic%s %%uint %%c%u %%u1 %%u0", atomic->result,
                    operations[atomic->kind].opcode, atomic->cell);
        text_format(&kernel->spirv, " %s%s\n", atomic->kind == LOAD ? "" : "%",
                    atomic->kind == LOAD ? "" : atomic->operand);
        if (atomic->is_used)
            vector_push(kernel->spirv.arena, &kernel->used, atomic->result);
    }
    print_translation(kernel, atomics, count, chosen);
}

Edit edit_make_kernel(Arena *arena, Random *random, const char **assembly) {
    Kernel kernel = {random, random_below(random, FREEDOMS), {arena}, {arena}};
    const char *own = "[row][column]", *other = "[column][row]", *bin = kernel.freedom == REVERSED ? "15u - " : "";
    const char *code = kernel.freedom == ENCODED ? "~" : "";
    bool transposes = kernel.freedom == TRANSPOSED;
    text_append(&kernel.spirv, module_head);
    text_append(&kernel.msl, msl_head);
    if (kernel.freedom == ZEROED)
        text_format(&kernel.msl, "tile%s = 0u;\nbins[15u - i] = 0u;\nWAIT;\n", other);
    text_format(&kernel.msl, "tile%s = %sx;\nbins[%si] = 0u;\n", transposes ? other : own, code, bin);
    add_atomics(&kernel);
    text_append(&kernel.spirv, module_middle);
    text_format(&kernel.msl,
                "WAIT;\nuint t = %stile%s;\n"
                "atomic_fetch_add_explicit((threadgroup atomic_uint*)&bins[%sy], 1u, RELAXED);\n"
                "WAIT;\nuint count = bins[%si];\n",
                code, transposes ? own : other, bin, bin);
    add_atomics(&kernel);
    text_append(&kernel.msl, "taken.v[i] = t + count");
    for (uint32_t i = 0; i < kernel.used.count; i++) {
        text_format(&kernel.spirv, "%%sum%u = OpIAdd %%uint %%sum%u %%r%u\n", i + 1, i, kernel.used.items[i]);
        text_format(&kernel.msl, " + r%u", kernel.used.items[i]);
    }
    text_format(&kernel.spirv,
                "%%target = OpAccessChain %%word %%taken %%u0 %%i\nOpStore %%target %%sum%u\nOpReturn\nOpFunctionEnd\n",
                kernel.used.count);
    text_append(&kernel.msl, ";\n}\n");
    *assembly = text_string(&kernel.spirv);
    return (Edit){text_string(&kernel.msl), freedom_names[kernel.freedom]};
}
