// Passes that move accesses to other memory, or add one that shows a fault more plainly.
#include "reduce/passes.h"
#include "reduce/query.h"

// A new storage buffer that holds one value of that type.
static uint32_t declare_buffer(Cut *cut, uint32_t type) {
    uint32_t block = cut_declare(cut, SpvOpTypeStruct, 0, &type, 1);
    uint32_t pointer = cut_declare(cut, SpvOpTypePointer, 0, SPIRV_WORDS(SpvStorageClassStorageBuffer, block));
    uint32_t variable = cut_declare(cut, SpvOpVariable, pointer, SPIRV_WORDS(SpvStorageClassStorageBuffer));
    uint32_t binding = 0;
    for (uint32_t i = 0; i < cut->module->instructions.count; i++) {
        const SpirvInstruction *decoration = cut->module->instructions.items[i];
        if (decoration->opcode == SpvOpDecorate && decoration->operands[1] == SpvDecorationBinding &&
            decoration->operands[2] >= binding)
            binding = decoration->operands[2] + 1;
    }
    cut_declare(cut, SpvOpDecorate, 0, SPIRV_WORDS(block, SpvDecorationBlock));
    cut_declare(cut, SpvOpMemberDecorate, 0, SPIRV_WORDS(block, 0, SpvDecorationOffset, 0));
    cut_declare(cut, SpvOpDecorate, 0, SPIRV_WORDS(variable, SpvDecorationDescriptorSet, 0));
    cut_declare(cut, SpvOpDecorate, 0, SPIRV_WORDS(variable, SpvDecorationBinding, binding));
    if (cut->module->version < 0x10300)
        cut->module->version = 0x10300;
    cut_list_interface(cut);
    return variable;
}

// The type of the number that the instruction loads, stores or updates through `root`; 0 if it does no such thing.
static uint32_t accessed_number(const SpirvModule *module, const SpirvInstruction *access,
                                const SpirvInstruction *root) {
    if (!query_is_access(access->opcode) || query_root(module, access->operands[0]) != root)
        return 0;
    uint32_t type = query_pointee(module, access->operands[0]);
    SpvOp kind = query_opcode(module, type);
    return kind == SpvOpTypeInt || kind == SpvOpTypeFloat || kind == SpvOpTypeVector ? type : 0;
}

// A pointer to the start of a buffer that declare_buffer() made.
static uint32_t point_into(Cut *cut, uint32_t position, uint32_t buffer, uint32_t type, uint32_t lane) {
    uint32_t pointer = spirv_intern(cut->module, SpvOpTypePointer, 0, SPIRV_WORDS(SpvStorageClassStorageBuffer, type));
    uint32_t path[] = {buffer, cut_constant(cut, cut_unsigned(cut), FILL_ZERO), lane};
    return cut_insert(cut, position, SpvOpAccessChain, pointer, path, lane ? 3 : 2);
}

static void move_to_buffer(Cut *cut, const SpirvInstruction *root) {
    uint32_t buffer = 0, held = 0;
    for (uint32_t position = cut->body; position < cut->count; position++) {
        SpirvInstruction *access = cut->code[position];
        uint32_t type = accessed_number(cut->module, access, root);
        if (!type)
            continue;
        const SpirvInstruction *chain = spirv_definition(cut->module, access->operands[0]);
        uint32_t vector = cut->argument ? query_lane_holder(cut->module, chain) : 0, wanted = vector ? vector : type;
        if (wanted != held)
            buffer = declare_buffer(cut, held = wanted);
        access->operands[0] = point_into(cut, position, buffer, type, vector ? chain->operands[chain->count - 1] : 0);
    }
}

// Makes each barrier order buffers, in place of the memory whose accesses have moved there.
static void retarget_barriers(Cut *cut, SpvStorageClass storage) {
    uint32_t old = storage == SpvStorageClassWorkgroup ? SpvMemorySemanticsWorkgroupMemoryMask : 0;
    for (uint32_t position = cut->body; position < cut->count; position++) {
        SpirvInstruction *barrier = cut->code[position];
        uint64_t bits;
        if ((barrier->opcode == SpvOpControlBarrier || barrier->opcode == SpvOpMemoryBarrier) &&
            query_constant(cut->module, barrier->operands[barrier->count - 1], &bits) && bits & old)
            barrier->operands[barrier->count - 1] =
                spirv_constant(cut->module, cut_unsigned(cut), (bits & ~old) | SpvMemorySemanticsUniformMemoryMask);
    }
}

void pass_move_to_buffers(Cut *cut) {
    for (uint32_t position = 0; position < cut->count; position++) {
        const SpirvInstruction *root = cut->code[position];
        if (query_storage(cut->module, root->id) != SpvStorageClassMax && query_root(cut->module, root->id) == root &&
            cut_take(cut)) {
            move_to_buffer(cut, root);
            retarget_barriers(cut, query_storage(cut->module, root->id));
        }
    }
}

// Each block stores to the variable before it uses it, so that nothing reads what was never written.
static void move_to_workgroup(Cut *cut, const SpirvInstruction *root) {
    uint32_t variable = 0, held = 0;
    bool stored = false;
    for (uint32_t position = cut->body; position < cut->count; position++) {
        SpirvInstruction *access = cut->code[position];
        uint32_t type = accessed_number(cut->module, access, root);
        stored &= access->opcode != SpvOpLabel && (!type || type == held);
        if (!type)
            continue;
        if (type != held) {
            uint32_t pointer =
                spirv_intern(cut->module, SpvOpTypePointer, 0, SPIRV_WORDS(SpvStorageClassWorkgroup, type));
            variable = cut_declare(cut, SpvOpVariable, pointer, SPIRV_WORDS(SpvStorageClassWorkgroup));
            held = type;
        }
        if (!stored && access->opcode != SpvOpStore)
            cut_insert(cut, position, SpvOpStore, 0, SPIRV_WORDS(variable, cut_constant(cut, type, FILL_ZERO)));
        stored = true;
        access->operands[0] = variable;
    }
    cut_list_interface(cut);
}

// With more invocations in a workgroup, plain stores to its memory would race.
static bool has_one_invocation(const Cut *cut) {
    bool one = false;
    for (uint32_t position = 0; position < cut->body; position++) {
        const SpirvInstruction *instruction = cut->code[position];
        const uint32_t *operands = instruction->operands;
        if (instruction->opcode == SpvOpExecutionMode && operands[1] == SpvExecutionModeLocalSize)
            one = operands[2] == 1 && operands[3] == 1 && operands[4] == 1;
        if (instruction->opcode == SpvOpDecorate && operands[1] == SpvDecorationBuiltIn &&
            operands[2] == SpvBuiltInWorkgroupSize)
            return false;
    }
    return one;
}

void pass_initialise_workgroup(Cut *cut) {
    const SpirvInstruction *entry = spirv_entry_point(cut->module, NULL, NULL);
    if (!entry || !has_one_invocation(cut))
        return;
    uint32_t start = cut->positions[entry->operands[1]] + 2; // past the function and its label
    while (cut->code[start]->opcode == SpvOpVariable)
        start++;
    for (uint32_t position = 0; position < cut->body; position++) {
        const SpirvInstruction *variable = cut->code[position];
        if (variable->opcode != SpvOpVariable || variable->operands[0] != SpvStorageClassWorkgroup)
            continue;
        uint32_t type = query_pointee(cut->module, variable->id);
        SpvOp kind = query_opcode(cut->module, type);
        if ((kind == SpvOpTypeInt || kind == SpvOpTypeFloat || kind == SpvOpTypeVector) && cut_take(cut))
            cut_insert(cut, start, SpvOpStore, 0, SPIRV_WORDS(variable->id, cut_constant(cut, type, FILL_ZERO)));
    }
}

// Not where the zero that the variable starts with could become an address.
void pass_move_to_workgroup(Cut *cut) {
    for (uint32_t position = query_has_addresses(cut->module) ? cut->body : 0; position < cut->body; position++) {
        const SpirvInstruction *root = cut->code[position];
        if (root->opcode == SpvOpVariable && root->operands[0] == SpvStorageClassStorageBuffer &&
            has_one_invocation(cut) && cut_take(cut))
            move_to_workgroup(cut, root);
    }
}

static SpvOp scalar_kind(const SpirvModule *module, uint32_t type) {
    return query_opcode(module, query_opcode(module, type) == SpvOpTypeVector ? query_element(module, type, 0) : type);
}

// The numbers and conditions from which the instruction's operands are computed, earliest first.
static Words sources_of(Cut *cut, uint32_t position) {
    bool *reached = arena_array(cut->arena, bool, cut->bound);
    IdSlots slots = {0};
    Words sources = {0};
    for (uint32_t i = position; i >= cut->body; i--) {
        SpirvInstruction *instruction = cut->code[i];
        if (i < position && !(instruction->type && reached[instruction->id]))
            continue;
        SpvOp kind = scalar_kind(cut->module, instruction->type);
        if (i < position && (kind == SpvOpTypeInt || kind == SpvOpTypeFloat ||
                             query_opcode(cut->module, instruction->type) == SpvOpTypeBool))
            vector_insert(cut->arena, &sources, 0, instruction->id);
        query_id_slots(cut->module, instruction, &slots);
        // What a phi takes may not have been computed where the phi is used.
        for (uint32_t j = 0; j < slots.count && instruction->opcode != SpvOpPhi; j++)
            reached[*slots.items[j]] = query_opcode(cut->module, *slots.items[j]) != SpvOpFunction;
    }
    return sources;
}

static void add_atomically(Cut *cut, uint32_t position, uint32_t pointer, uint32_t type, uint32_t value) {
    uint32_t scope = spirv_constant(cut->module, cut_unsigned(cut), SpvScopeDevice);
    cut_insert(cut, position, SpvOpAtomicIAdd, type,
               SPIRV_WORDS(pointer, scope, cut_constant(cut, cut_unsigned(cut), FILL_ZERO), value));
}

static void expose(Cut *cut, uint32_t position, uint32_t value) {
    SpirvInstruction *user = cut->code[position];
    SpvOp before = cut->code[position - 1]->opcode;
    uint32_t at = position - (before == SpvOpSelectionMerge || before == SpvOpLoopMerge);
    uint32_t type = query_type(cut->module, value);
    if (query_opcode(cut->module, type) == SpvOpTypeBool) {
        type = cut_unsigned(cut);
        value = cut_insert(cut, at, SpvOpSelect, type,
                           SPIRV_WORDS(value, cut_constant(cut, type, FILL_ONE), cut_constant(cut, type, FILL_ZERO)));
    }
    uint32_t pointer = point_into(cut, at, declare_buffer(cut, type), type, 0);
    if (cut->argument == EXPOSE_AS_OPERAND)
        add_atomically(cut, at, pointer, type, value);
    else
        cut_insert(cut, at, SpvOpStore, 0, SPIRV_WORDS(pointer, value));
    if (cut->argument == EXPOSE_BESIDE_USER)
        return;
    if (at < position || !spirv_is_terminator(user->opcode))
        cut_remove(cut, at);
    if (spirv_is_terminator(user->opcode)) {
        const SpirvFunction *function = cut->functions.items;
        while (function->last < position)
            function++;
        cut_return(cut, user, cut->code[function->first]->type);
        cut->flow_changed = true;
    }
}

static bool is_stored_plainly(const Cut *cut, const SpirvInstruction *user, uint32_t value) {
    return user->opcode == SpvOpStore && user->operands[1] == value &&
           query_storage(cut->module, user->operands[0]) == SpvStorageClassStorageBuffer;
}

void pass_expose_values(Cut *cut) {
    for (uint32_t position = cut->body; position < cut->count; position++) {
        const SpirvInstruction *user = cut->code[position];
        // A value that nothing uses is still there only if computing it is the fault, as with an index out of range.
        bool only_passes_on = query_is_pure(user) && (cut->uses[user->id] || user->opcode == SpvOpVariable);
        if (only_passes_on || (cut->argument == EXPOSE_AS_OPERAND && !spirv_is_atomic(user->opcode)))
            continue;
        Words sources = sources_of(cut, position);
        for (uint32_t i = 0; i < sources.count; i++)
            if (!is_stored_plainly(cut, user, sources.items[i]) && cut_take(cut))
                expose(cut, position, sources.items[i]);
    }
}

void pass_store_instead(Cut *cut) {
    for (uint32_t position = cut->body; position < cut->count; position++) {
        SpvOp opcode = cut->code[position]->opcode;
        if ((spirv_is_atomic(opcode) || opcode == SpvOpKill || opcode == SpvOpTerminateInvocation ||
             opcode == SpvOpDemoteToHelperInvocation || opcode == SpvOpImageWrite || opcode == SpvOpControlBarrier ||
             opcode == SpvOpMemoryBarrier) &&
            cut_take(cut))
            expose(cut, position, cut_constant(cut, cut_unsigned(cut), FILL_ONE));
    }
}

void pass_copy_far_pointers(Cut *cut) {
    IdSlots slots = {0};
    for (uint32_t position = cut->body, block = 0; position < cut->count; position++) {
        SpirvInstruction *user = cut->code[position];
        block = user->opcode == SpvOpLabel ? position : block;
        query_id_slots(cut->module, user, &slots);
        for (uint32_t i = 0; i < slots.count && user->opcode != SpvOpPhi && !spirv_is_terminator(user->opcode); i++) {
            const SpirvInstruction *pointer = spirv_definition(cut->module, *slots.items[i]);
            if (!pointer || !(query_is_access_chain(pointer->opcode) || pointer->opcode == SpvOpImageTexelPointer))
                continue;
            bool is_near = false;
            for (uint32_t earlier = block; earlier < position; earlier++)
                is_near |= cut->code[earlier] == pointer;
            if (!is_near && cut_take(cut))
                *slots.items[i] =
                    cut_insert(cut, position, pointer->opcode, pointer->type, pointer->operands, pointer->count);
        }
    }
}

// An atomic on a bare device address is a construct of its own, so that is indexed by 0 first.
static uint32_t with_a_chain(Cut *cut, uint32_t pointer, uint32_t position) {
    if (query_storage(cut->module, pointer) != SpvStorageClassPhysicalStorageBuffer ||
        query_root(cut->module, pointer)->id != pointer)
        return pointer;
    uint32_t type = query_type(cut->module, pointer);
    uint32_t size = spirv_definition(cut->module, query_pointee(cut->module, pointer))->operands[0] / 8;
    if (!spirv_decoration(cut->module, type, SpvDecorationArrayStride, NULL))
        cut_declare(cut, SpvOpDecorate, 0, SPIRV_WORDS(type, SpvDecorationArrayStride, size));
    return cut_insert(cut, position, SpvOpPtrAccessChain, type,
                      SPIRV_WORDS(pointer, cut_constant(cut, cut_unsigned(cut), FILL_ZERO)));
}

// A pointer to what the instruction reads, made at that position; 0 if it reads no integer that could have one.
static uint32_t pointer_behind(Cut *cut, const SpirvInstruction *read, uint32_t position) {
    SpirvModule *module = cut->module;
    if (read->opcode == SpvOpLoad)
        return query_opcode(module, read->type) == SpvOpTypeInt ? with_a_chain(cut, read->operands[0], position) : 0;
    const SpirvInstruction *image = spirv_definition(module, read->operands[0]);
    uint32_t texel = spirv_definition(module, image->type)->operands[0];
    if (image->opcode != SpvOpLoad || query_opcode(module, texel) != SpvOpTypeInt)
        return 0;
    uint32_t type = spirv_intern(module, SpvOpTypePointer, 0, SPIRV_WORDS(SpvStorageClassImage, texel));
    return cut_insert(
        cut, position, SpvOpImageTexelPointer, type,
        SPIRV_WORDS(image->operands[0], read->operands[1], cut_constant(cut, cut_unsigned(cut), FILL_ZERO)));
}

static void interpose_atomic(Cut *cut, const SpirvInstruction *read, uint32_t position) {
    uint32_t pointer = pointer_behind(cut, read, position), type = query_pointee(cut->module, pointer);
    if (!pointer)
        return;
    add_atomically(cut, position, pointer, type, cut_constant(cut, type, FILL_ONE));
    cut_remove(cut, position);
}

void pass_interpose_atomics(Cut *cut) {
    for (uint32_t position = cut->body; position < cut->count; position++) {
        SpvOp opcode = cut->code[position]->opcode;
        if (opcode != SpvOpStore && opcode != SpvOpImageWrite && opcode != SpvOpControlBarrier &&
            opcode != SpvOpMemoryBarrier && opcode != SpvOpFunctionCall)
            continue;
        for (uint32_t i = position; cut->code[i]->opcode != SpvOpFunction; i--)
            if ((cut->code[i]->opcode == SpvOpLoad || cut->code[i]->opcode == SpvOpImageRead) && cut_take(cut))
                interpose_atomic(cut, cut->code[i], position);
    }
}
