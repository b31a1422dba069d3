// Passes over what lies outside the functions: debug text, names, decorations, capabilities, versions and options.
#include "reduce/passes.h"
#include "reduce/reduce.h"
#include "reduce/variants.h"

static bool is_debug(const SpirvModule *module, const SpirvInstruction *instruction) {

    switch (instruction->opcode) {
    case SpvOpSourceExtension: return !reduce_is_options(instruction);
    case SpvOpSource:
    case SpvOpSourceContinued:
    case SpvOpString:
    case SpvOpName:
    case SpvOpMemberName:
    case SpvOpLine:
    case SpvOpNoLine:
    case SpvOpModuleProcessed:
    case SpvOpDecorateString:
    case SpvOpMemberDecorateString: return true;
    default: return spirv_is_non_semantic(module, instruction);
    }
}

void pass_remove_debug(Cut *cut) {
    for (uint32_t position = 0; position < cut->count; position++)
        if (is_debug(cut->module, cut->code[position]) && cut_take(cut))
            cut_remove(cut, position);
}

void pass_remove_entry_points(Cut *cut) {
    CUT_FOR_EACH (position, entry, cut, SpvOpEntryPoint) {
        if (!cut_take(cut))
            continue;
        cut_remove(cut, position);
        uint32_t function = OPERAND(entry, entry_point);
        bool shared = false;
        CUT_FOR_EACH (i, other, cut, SpvOpEntryPoint)
            shared |= !cut->removed[i] && OPERAND(other, entry_point) == function;
        for (uint32_t i = position; !shared && i < cut->body; i++)
            if (spirv_is_execution_mode(cut->code[i]->opcode) && OPERAND(cut->code[i], entry_point) == function)
                cut_remove(cut, i);
    }
}

void pass_remove_unused(Cut *cut) {
    for (uint32_t position = 0; position < cut->count; position++) {
        const SpirvInstruction *instruction = cut->code[position];
        bool removable = spirv_is_pure(instruction) || instruction->opcode == SpvOpFunction;
        if (!removable || cut->index.uses[instruction->id] || !cut_take(cut))
            continue;
        while (instruction->opcode == SpvOpFunction && cut->code[position]->opcode != SpvOpFunctionEnd)
            cut_remove(cut, position++);
        cut_remove(cut, position);
    }
    // Unreachable blocks are one more site.
    cut->flow_changed = cut_take(cut);
}

// Decorations that no module can do without are not worth a try.
static bool is_essential(const SpirvInstruction *instruction) {
    if (instruction->opcode == SpvOpCapability)
        return OPERAND(instruction, capability) == SpvCapabilityShader;
    return spirv_decorates(instruction, SpvDecorationBinding) ||
           spirv_decorates(instruction, SpvDecorationDescriptorSet);
}

void pass_remove_metadata(Cut *cut) {
    for (uint32_t position = 0; position < cut->body; position++) {
        const SpirvInstruction *instruction = cut->code[position];
        switch (instruction->opcode) {
        case SpvOpCapability:
        case SpvOpExtension:
        case SpvOpExecutionMode:
        case SpvOpExecutionModeId:
        case SpvOpDecorate:
        case SpvOpDecorateId:
        case SpvOpMemberDecorate:
        case SpvOpGroupDecorate:
        case SpvOpGroupMemberDecorate:
        case SpvOpTypeForwardPointer:
            if (!is_essential(instruction) && cut_take(cut)) {
                cut_remove(cut, position);
                cut->declarations_changed = true;
            }
            break;
        default: break;
        }
    }
}

// Carries the new options without disturbing the snapshot.
static void set_options(Cut *cut, const Options *options) {
    SpirvModule *carrier = spirv_new(cut->arena, cut->module->version);
    options_to_module(carrier, options);
    for (uint32_t position = 0; position < cut->body; position++) {
        if (!reduce_is_options(cut->code[position]))
            continue;
        if (carrier->instructions.count)
            *cut->code[position] = *carrier->instructions.items[0];
        else
            cut_remove(cut, position);
    }
}

void pass_remove_options(Cut *cut) {
    Options options = {0};
    if (!options_from_module(cut->module, &options, NULL))
        return;
    // With no version the oracle allows the features of all, and the translator writes for the default one.
    bool keeps_version = options_get(&options, OPTION_VERSION) > options_get(&(Options){0}, OPTION_VERSION);
    for (Option option = 0; option < OPTION_COUNT; option++)
        if (options_given(&options, option) && !(option == OPTION_VERSION && keeps_version) && cut_take(cut))
            options_clear(&options, option);
    set_options(cut, &options);
}

// Sites are tried from the last, so the oldest version comes first.
void pass_lower_msl_version(Cut *cut) {
    Options options = {0};
    if (!options_from_module(cut->module, &options, NULL))
        return;
    uint32_t current = options_get(&options, OPTION_VERSION), standard = options_get(&(Options){0}, OPTION_VERSION);
    for (uint32_t i = VARIANT_VERSIONS; i--;)
        if (cut_take(cut) && variant_versions[i] > standard && variant_versions[i] < current)
            options_set(&options, OPTION_VERSION, variant_versions[i]);
    if (cut_take(cut) && standard < current)
        options_set(&options, OPTION_VERSION, standard);
    set_options(cut, &options);
}

// An older version where it costs nothing, or a newer one where that saves an extension.
void pass_change_spirv_version(Cut *cut) {
    static const uint32_t versions[] = {0x10600, 0x10500, 0x10300, 0x10000};
    for (uint32_t i = 0; i < COUNT_OF(versions); i++) {
        for (uint32_t position = 0; position < cut->body; position++) {
            SpvOp opcode = cut->code[position]->opcode;
            if ((opcode != SpvOpExtension && opcode != SpvOpMemoryModel) || !cut_take(cut))
                continue;
            if (opcode == SpvOpExtension)
                cut_remove(cut, position);
            cut->module->version = versions[i];
            cut_list_interface(cut);
        }
    }
}

void pass_plain_memory_model(Cut *cut) {
    CUT_FOR_EACH (position, model, cut, SpvOpMemoryModel) {
        if (OPERAND(model, addressing_model) != SpvAddressingModelLogical && cut_take(cut))
            OPERAND(model, addressing_model) = SpvAddressingModelLogical;
        if (OPERAND(model, memory_model) == SpvMemoryModelGLSL450 || !cut_take(cut))
            continue;
        OPERAND(model, memory_model) = SpvMemoryModelGLSL450;
        CUT_FOR_EACH (i, needed, cut, SpvOpCapability)
            if (OPERAND(needed, capability) == SpvCapabilityVulkanMemoryModel ||
                OPERAND(needed, capability) == SpvCapabilityVulkanMemoryModelDeviceScope)
                cut_remove(cut, i);
    }
}

static void set_name(Cut *cut, SpirvInstruction *instruction, const char *name) {
    SpirvInstruction old = *instruction;
    instruction->count = OPERAND_INDEX(&old, name);
    uint32_t rest = instruction->count + spirv_string_words(STRING_OPERAND(&old, name));
    spirv_append_string(cut->module, instruction, name);
    spirv_append_operands(cut->module, instruction, old.operands + rest, old.count - rest);
}

// In every name at once, so that two names that collide still do.
static void replace_in_names(Cut *cut, const char *old, const char *new) {
    for (uint32_t position = 0; position < cut->body; position++) {
        SpirvInstruction *instruction = cut->code[position];
        if (!spirv_is_name(instruction->opcode))
            continue;
        const char *name = STRING_OPERAND(instruction, name), *found = strstr(name, old);
        if (found)
            set_name(cut, instruction,
                     arena_format(cut->arena, "%.*s%s%s", (int)(found - name), name, new, found + strlen(old)));
    }
}

static bool starts_character(const char *text) {
    return (*text & 0xc0) != 0x80;
}

void pass_shorten_names(Cut *cut) {
    char letter[] = "a";
    for (uint32_t position = 0; position < cut->body; position++) {
        SpirvInstruction *instruction = cut->code[position];
        if (!spirv_is_name(instruction->opcode) && instruction->opcode != SpvOpEntryPoint)
            continue;
        const char *name = STRING_OPERAND(instruction, name);
        size_t length = strlen(name);
        name = arena_string(cut->arena, name, length);
        if (instruction->opcode == SpvOpEntryPoint) {
            if (cut_take(cut))
                set_name(cut, instruction, "main");
            continue;
        }
        for (size_t drop = 1; drop < length; drop *= 2) {
            if (starts_character(name + drop) && cut_take(cut))
                replace_in_names(cut, name, name + drop);
            if (starts_character(name + length - drop) && cut_take(cut))
                replace_in_names(cut, name, arena_string(cut->arena, name, length - drop));
        }
        if (length && cut_take(cut))
            replace_in_names(cut, name, letter);
        letter[0] = letter[0] == 'z' ? 'a' : (char)(letter[0] + 1);
    }
}

static void shrink_literal(Cut *cut, uint32_t *literal) {
    static const uint32_t plain[] = {32, 16, 12, 8, 4, 0};
    uint32_t value = *literal;
    for (uint32_t i = 0; i < COUNT_OF(plain); i++)
        if (plain[i] < value && cut_take(cut))
            *literal = plain[i];
}

void pass_shrink_literals(Cut *cut) {
    for (uint32_t position = 0; position < cut->count; position++) {
        SpirvInstruction *instruction = cut->code[position];
        SpvExecutionMode mode =
            spirv_is_execution_mode(instruction->opcode) ? OPERAND(instruction, mode) : SpvExecutionModeMax;
        if ((instruction->opcode == SpvOpMemberDecorate && OPERAND(instruction, decoration) == SpvDecorationOffset) ||
            spirv_decorates(instruction, SpvDecorationArrayStride) ||
            spirv_decorates(instruction, SpvDecorationLocation) || spirv_decorates(instruction, SpvDecorationSpecId))
            shrink_literal(cut, &OPERAND(instruction, parameter));
        else if (instruction->opcode == SpvOpCompositeExtract)
            shrink_literal(cut, &instruction->operands[instruction->count - 1]);
        else if ((mode == SpvExecutionModeLocalSize || mode == SpvExecutionModeLocalSizeId) && cut_take(cut))
            cut_rewrite(cut, instruction, SpvOpExecutionMode,
                        SPIRV_WORDS(OPERAND(instruction, entry_point), SpvExecutionModeLocalSize, 1, 1, 1));
    }
}

// How many operands an instruction must have, where the rest are optional; 0 elsewhere.
static uint32_t required_operands(SpvOp opcode) {
    switch (opcode) {
    case SpvOpVariable:
    case SpvOpLoad: return 1;
    case SpvOpStore:
    case SpvOpCopyMemory:
    case SpvOpImageRead:
    case SpvOpImageFetch:
    case SpvOpSwitch: return 2;
    case SpvOpImageWrite:
    case SpvOpBranchConditional: return 3;
    default: return 0;
    }
}

void pass_trim_operands(Cut *cut) {
    for (uint32_t position = 0; position < cut->count; position++) {
        SpirvInstruction *instruction = cut->code[position];
        SpvOp opcode = instruction->opcode;
        uint32_t required = required_operands(opcode);
        if (required && instruction->count > required && cut_take(cut)) {
            instruction->count = required;
            cut->flow_changed |= opcode == SpvOpSwitch;
        }
        if (opcode == SpvOpInBoundsAccessChain && cut_take(cut))
            instruction->opcode = SpvOpAccessChain;
        if (opcode != SpvOpFunction && !spirv_is_merge(opcode))
            continue;
        uint32_t control = opcode == SpvOpLoopMerge ? 2 : opcode == SpvOpSelectionMerge;
        if (instruction->operands[control] && cut_take(cut)) {
            instruction->operands[control] = 0;
            instruction->count = opcode == SpvOpLoopMerge ? 3 : 2;
        }
    }
}
