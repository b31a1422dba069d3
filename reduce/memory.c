// Passes that move accesses to other memory, or add one that shows a fault more plainly.
#include "reduce/passes.h"

// A new storage buffer that holds one value of that type.
static uint32_t declare_buffer(Cut *cut, uint32_t type) {
    uint32_t block = spirv_declare_new(cut->module, SpvOpTypeStruct, 0, &type, 1);
    uint32_t pointer =
        spirv_declare_new(cut->module, SpvOpTypePointer, 0, SPIRV_WORDS(SpvStorageClassStorageBuffer, block));
    uint32_t variable =
        spirv_declare_new(cut->module, SpvOpVariable, pointer, SPIRV_WORDS(SpvStorageClassStorageBuffer));
    uint32_t binding = spirv_next_number(cut->module, SpvDecorationBinding);
    spirv_declare_new(cut->module, SpvOpDecorate, 0, SPIRV_WORDS(block, SpvDecorationBlock));
    spirv_declare_new(cut->module, SpvOpMemberDecorate, 0, SPIRV_WORDS(block, 0, SpvDecorationOffset, 0));
    spirv_declare_new(cut->module, SpvOpDecorate, 0, SPIRV_WORDS(variable, SpvDecorationDescriptorSet, 0));
    spirv_declare_new(cut->module, SpvOpDecorate, 0, SPIRV_WORDS(variable, SpvDecorationBinding, binding));
    if (cut->module->version < 0x10300)
        cut->module->version = 0x10300;
    cut_list_interface(cut);
    return variable;
}

static bool is_number_or_vector(const SpirvModule *module, uint32_t type) {
    SpvOp kind = spirv_opcode_of(module, type);
    return spirv_is_number_type(kind) || kind == SpvOpTypeVector;
}

// The type of the number that the instruction loads, stores or updates through `root`; 0 if it does no such thing.
static uint32_t accessed_number(const SpirvModule *module, const SpirvInstruction *access,
                                const SpirvInstruction *root) {
    if (!spirv_is_access(access->opcode) || spirv_root(module, OPERAND(access, pointer)) != root)
        return 0;
    uint32_t type = spirv_pointee(module, OPERAND(access, pointer));
    return is_number_or_vector(module, type) ? type : 0;
}

// A pointer to the start of a buffer that declare_buffer() made.
static uint32_t point_into(Cut *cut, uint32_t position, uint32_t buffer, uint32_t type, uint32_t lane) {
    uint32_t pointer = spirv_intern(cut->module, SpvOpTypePointer, 0, SPIRV_WORDS(SpvStorageClassStorageBuffer, type));
    uint32_t path[] = {buffer, cut_word(cut, 0), lane};
    return cut_insert(cut, position, SpvOpAccessChain, pointer, path, lane ? 3 : 2);
}

static void move_to_buffer(Cut *cut, const SpirvInstruction *root) {
    uint32_t buffer = 0, held = 0;
    for (uint32_t position = cut->body; position < cut->count; position++) {
        SpirvInstruction *access = cut->code[position];
        uint32_t type = accessed_number(cut->module, access, root);
        if (!type)
            continue;
        const SpirvInstruction *chain = spirv_definition(cut->module, OPERAND(access, pointer));
        uint32_t vector = cut->argument ? spirv_indexed_vector(cut->module, chain) : 0, wanted = vector ? vector : type;
        if (wanted != held)
            buffer = declare_buffer(cut, held = wanted);
        OPERAND(access, pointer) =
            point_into(cut, position, buffer, type, vector ? chain->operands[chain->count - 1] : 0);
    }
}

// Makes each barrier order buffers, in place of the memory whose accesses have moved there.
static void retarget_barriers(Cut *cut, SpvStorageClass storage) {
    uint32_t old = storage == SpvStorageClassWorkgroup ? SpvMemorySemanticsWorkgroupMemoryMask : 0;
    for (uint32_t position = cut->body; position < cut->count; position++) {
        SpirvInstruction *barrier = cut->code[position];
        uint32_t bits =
            spirv_is_barrier(barrier->opcode) ? spirv_constant_or(cut->module, OPERAND(barrier, semantics), 0) : 0;
        if (bits & old)
            OPERAND(barrier, semantics) = cut_word(cut, (bits & ~old) | SpvMemorySemanticsUniformMemoryMask);
    }
}

void pass_move_to_buffers(Cut *cut) {
    for (uint32_t position = 0; position < cut->count; position++) {
        const SpirvInstruction *root = cut->code[position];
        if (spirv_storage_class(cut->module, root->id) != SpvStorageClassMax &&
            spirv_root(cut->module, root->id) == root && cut_take(cut)) {
            move_to_buffer(cut, root);
            retarget_barriers(cut, spirv_storage_class(cut->module, root->id));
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
            variable = spirv_declare_new(cut->module, SpvOpVariable, pointer, SPIRV_WORDS(SpvStorageClassWorkgroup));
            held = type;
        }
        if (!stored && access->opcode != SpvOpStore)
            cut_insert(cut, position, SpvOpStore, 0, SPIRV_WORDS(variable, cut_constant(cut, type, FILL_ZERO)));
        stored = true;
        OPERAND(access, pointer) = variable;
    }
    cut_list_interface(cut);
}

// With more invocations in a workgroup, plain stores to its memory would race.
static bool has_one_invocation(const Cut *cut) {
    bool one = false;
    for (uint32_t position = 0; position < cut->body; position++) {
        const SpirvInstruction *instruction = cut->code[position];
        if (instruction->opcode == SpvOpExecutionMode && OPERAND(instruction, mode) == SpvExecutionModeLocalSize)
            one = !memcmp(&OPERAND(instruction, parameter), (const uint32_t[]){1, 1, 1}, 3 * sizeof(uint32_t));
        if (spirv_sets_workgroup_size(instruction))
            return false;
    }
    return one;
}

void pass_initialise_workgroup(Cut *cut) {
    const SpirvInstruction *entry = spirv_entry_point(cut->module, NULL, NULL);
    if (!entry || !has_one_invocation(cut))
        return;
    uint32_t start = cut->index.positions[OPERAND(entry, entry_point)] + 2; // past the function and its label
    while (cut->code[start]->opcode == SpvOpVariable)
        start++;
    CUT_FOR_EACH (position, variable, cut, SpvOpVariable) {
        uint32_t type = spirv_pointee(cut->module, variable->id);
        if (OPERAND(variable, storage_class) == SpvStorageClassWorkgroup && is_number_or_vector(cut->module, type) &&
            cut_take(cut))
            cut_insert(cut, start, SpvOpStore, 0, SPIRV_WORDS(variable->id, cut_constant(cut, type, FILL_ZERO)));
    }
}

// Not where the zero that the variable starts with could become an address.
void pass_move_to_workgroup(Cut *cut) {
    if (spirv_find_global(cut->module, SpvOpTypePointer, SPIRV_WORDS(SpvStorageClassPhysicalStorageBuffer)))
        return;
    CUT_FOR_EACH (position, root, cut, SpvOpVariable)
        if (OPERAND(root, storage_class) == SpvStorageClassStorageBuffer && has_one_invocation(cut) && cut_take(cut))
            move_to_workgroup(cut, root);
}

// The numbers and conditions from which the instruction's operands are computed, earliest first.
static Words sources_of(Cut *cut, uint32_t position) {
    bool *reached = arena_array(cut->arena, bool, cut->bound);
    Words sources = {0};
    for (uint32_t i = position; i >= cut->body; i--) {
        SpirvInstruction *instruction = cut->code[i];
        if (i < position && !(instruction->type && reached[instruction->id]))
            continue;
        SpvOp kind = spirv_opcode_of(cut->module, spirv_lane_type(cut->module, instruction->type));
        if (i < position &&
            (spirv_is_number_type(kind) || spirv_opcode_of(cut->module, instruction->type) == SpvOpTypeBool))
            vector_insert(cut->arena, &sources, 0, instruction->id);
        if (instruction->opcode != SpvOpPhi) // what a phi takes may not have been computed where the phi is used
            SPIRV_FOR_EACH_ID (id, cut->module, instruction)
                reached[*id] = spirv_opcode_of(cut->module, *id) != SpvOpFunction;
    }
    return sources;
}

static void add_atomically(Cut *cut, uint32_t position, uint32_t pointer, uint32_t type, uint32_t value) {
    uint32_t scope = cut_word(cut, SpvScopeDevice);
    cut_insert(cut, position, SpvOpAtomicIAdd, type, SPIRV_WORDS(pointer, scope, cut_word(cut, 0), value));
}

static void expose(Cut *cut, uint32_t position, uint32_t value) {
    SpirvInstruction *user = cut->code[position];
    uint32_t at = position - spirv_is_merge(cut->code[position - 1]->opcode);
    uint32_t type = spirv_type_of(cut->module, value);
    if (spirv_opcode_of(cut->module, type) == SpvOpTypeBool) {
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
        cut_return(cut, user, cut->code[cut_function(cut, position)->first]->type);
        cut->flow_changed = true;
    }
}

static bool is_stored_plainly(const Cut *cut, const SpirvInstruction *user, uint32_t value) {
    return user->opcode == SpvOpStore && OPERAND(user, object) == value &&
           spirv_storage_class(cut->module, OPERAND(user, pointer)) == SpvStorageClassStorageBuffer;
}

void pass_expose_values(Cut *cut) {
    for (uint32_t position = cut->body; position < cut->count; position++) {
        const SpirvInstruction *user = cut->code[position];
        // A value that nothing uses is still there only if computing it is the fault, as with an index out of range.
        bool only_passes_on = spirv_is_pure(user) && (cut->index.uses[user->id] || user->opcode == SpvOpVariable);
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
        if ((spirv_is_atomic(opcode) || spirv_is_discard(opcode) || spirv_is_barrier(opcode) ||
             opcode == SpvOpImageWrite) &&
            cut_take(cut))
            expose(cut, position, cut_word(cut, 1));
    }
}

void pass_copy_far_pointers(Cut *cut) {
    for (uint32_t position = cut->body, block = 0; position < cut->count; position++) {
        SpirvInstruction *user = cut->code[position];
        block = user->opcode == SpvOpLabel ? position : block;
        if (user->opcode == SpvOpPhi || spirv_is_terminator(user->opcode))
            continue;
        SPIRV_FOR_EACH_ID (id, cut->module, user) {
            const SpirvInstruction *pointer = spirv_definition(cut->module, *id);
            if (!pointer || !(spirv_is_access_chain(pointer->opcode) || pointer->opcode == SpvOpImageTexelPointer))
                continue;
            uint32_t made = cut->index.positions[*id];
            if ((made < block || made >= position) && cut_take(cut))
                *id = cut_insert(cut, position, pointer->opcode, pointer->type, pointer->operands, pointer->count);
        }
    }
}

// An atomic on a bare device address is a construct of its own, so that is indexed by 0 first.
static uint32_t with_a_chain(Cut *cut, uint32_t pointer, uint32_t position) {
    if (spirv_storage_class(cut->module, pointer) != SpvStorageClassPhysicalStorageBuffer ||
        spirv_root(cut->module, pointer)->id != pointer)
        return pointer;
    uint32_t type = spirv_type_of(cut->module, pointer);
    uint32_t size = OPERAND(spirv_pointee_type(cut->module, pointer), width) / 8;
    if (!spirv_decoration(cut->module, type, SpvDecorationArrayStride, NULL))
        spirv_declare_new(cut->module, SpvOpDecorate, 0, SPIRV_WORDS(type, SpvDecorationArrayStride, size));
    return cut_insert(cut, position, SpvOpPtrAccessChain, type, SPIRV_WORDS(pointer, cut_word(cut, 0)));
}

// A pointer to what the instruction reads, made at that position; 0 if it reads no integer that could have one.
static uint32_t pointer_behind(Cut *cut, const SpirvInstruction *read, uint32_t position) {
    SpirvModule *module = cut->module;
    if (read->opcode == SpvOpLoad)
        return spirv_opcode_of(module, read->type) == SpvOpTypeInt ? with_a_chain(cut, OPERAND(read, pointer), position)
                                                                   : 0;
    const SpirvInstruction *image = spirv_definition(module, OPERAND(read, image));
    uint32_t texel = OPERAND(spirv_definition(module, image->type), sampled_type);
    if (image->opcode != SpvOpLoad || spirv_opcode_of(module, texel) != SpvOpTypeInt)
        return 0;
    uint32_t type = spirv_intern(module, SpvOpTypePointer, 0, SPIRV_WORDS(SpvStorageClassImage, texel));
    return cut_insert(cut, position, SpvOpImageTexelPointer, type,
                      SPIRV_WORDS(OPERAND(image, pointer), OPERAND(read, coordinate), cut_word(cut, 0)));
}

static void interpose_atomic(Cut *cut, const SpirvInstruction *read, uint32_t position) {
    uint32_t pointer = pointer_behind(cut, read, position), type = spirv_pointee(cut->module, pointer);
    if (!pointer)
        return;
    add_atomically(cut, position, pointer, type, cut_constant(cut, type, FILL_ONE));
    cut_remove(cut, position);
}

void pass_interpose_atomics(Cut *cut) {
    for (uint32_t position = cut->body; position < cut->count; position++) {
        SpvOp opcode = cut->code[position]->opcode;
        if (opcode != SpvOpStore && opcode != SpvOpImageWrite && !spirv_is_barrier(opcode) &&
            opcode != SpvOpFunctionCall)
            continue;
        for (uint32_t i = position; cut->code[i]->opcode != SpvOpFunction; i--)
            if ((cut->code[i]->opcode == SpvOpLoad || cut->code[i]->opcode == SpvOpImageRead) && cut_take(cut))
                interpose_atomic(cut, cut->code[i], position);
    }
}
