// Passes over what lies outside the functions: debug text, names, decorations, capabilities, versions and options.
#include "reduce/passes.h"
#include "reduce/query.h"
#include "reduce/reduce.h"
#include "reduce/variants.h"
#include "spirv/newer.h"

static bool is_non_semantic(const SpirvInstruction *import) {
    return import && !strncmp(spirv_string(import, 0), "NonSemantic.", strlen("NonSemantic."));
}

static bool is_debug(const SpirvModule *module, const SpirvInstruction *instruction) {
    if (instruction->opcode == SpvOpExtInst || instruction->opcode == SPIRV_OP_EXT_INST_WITH_FORWARD_REFS)
        return is_non_semantic(spirv_definition(module, instruction->operands[0]));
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
    default: return false;
    }
}

void pass_remove_debug(Cut *cut) {
    for (uint32_t position = 0; position < cut->count; position++)
        if (is_debug(cut->module, cut->code[position]) && cut_take(cut))
            cut_remove(cut, position);
}

void pass_remove_entry_points(Cut *cut) {
    for (uint32_t position = 0; position < cut->body; position++) {
        const SpirvInstruction *entry = cut->code[position];
        if (entry->opcode != SpvOpEntryPoint || !cut_take(cut))
            continue;
        cut_remove(cut, position);
        bool shared = false;
        for (uint32_t i = 0; i < cut->body; i++)
            shared |= !cut->removed[i] && cut->code[i]->opcode == SpvOpEntryPoint &&
                      cut->code[i]->operands[1] == entry->operands[1];
        for (uint32_t i = position; !shared && i < cut->body; i++)
            if ((cut->code[i]->opcode == SpvOpExecutionMode || cut->code[i]->opcode == SpvOpExecutionModeId) &&
                cut->code[i]->operands[0] == entry->operands[1])
                cut_remove(cut, i);
    }
}

void pass_remove_unused(Cut *cut) {
    for (uint32_t position = 0; position < cut->count; position++) {
        const SpirvInstruction *instruction = cut->code[position];
        bool removable = query_is_pure(instruction) || instruction->opcode == SpvOpFunction;
        if (!removable || cut->uses[instruction->id] || !cut_take(cut))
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
        return instruction->operands[0] == SpvCapabilityShader;
    if (instruction->opcode != SpvOpDecorate)
        return false;
    return instruction->operands[1] == SpvDecorationBinding || instruction->operands[1] == SpvDecorationDescriptorSet;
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
    for (uint32_t position = 0; position < cut->body; position++) {
        SpirvInstruction *model = cut->code[position];
        if (model->opcode != SpvOpMemoryModel)
            continue;
        if (model->operands[0] != SpvAddressingModelLogical && cut_take(cut))
            model->operands[0] = SpvAddressingModelLogical;
        if (model->operands[1] == SpvMemoryModelGLSL450 || !cut_take(cut))
            continue;
        model->operands[1] = SpvMemoryModelGLSL450;
        for (uint32_t i = 0; i < position; i++)
            if (cut->code[i]->opcode == SpvOpCapability &&
                (cut->code[i]->operands[0] == SpvCapabilityVulkanMemoryModel ||
                 cut->code[i]->operands[0] == SpvCapabilityVulkanMemoryModelDeviceScope))
                cut_remove(cut, i);
    }
}

// The operand where an instruction's name starts; 0 if it has none.
static uint32_t name_operand(const SpirvInstruction *instruction) {
    if (instruction->opcode == SpvOpMemberName || instruction->opcode == SpvOpEntryPoint)
        return 2;
    return instruction->opcode == SpvOpName;
}

static void set_name(Cut *cut, SpirvInstruction *instruction, const char *name) {
    SpirvInstruction old = *instruction;
    uint32_t start = name_operand(&old);
    uint32_t rest = start + spirv_string_words(spirv_string(&old, start));
    SpirvInstruction *renamed = spirv_make(cut->module, old.opcode, 0, old.operands, start);
    spirv_append_string(cut->module, renamed, name);
    Words operands = {renamed->operands, renamed->count, renamed->count};
    for (uint32_t i = rest; i < old.count; i++)
        vector_push(cut->arena, &operands, old.operands[i]);
    spirv_set_operands(cut->module, instruction, operands.items, operands.count);
}

// In every name at once, so that two names that collide still do.
static void replace_in_names(Cut *cut, const char *old, const char *new) {
    for (uint32_t position = 0; position < cut->body; position++) {
        SpirvInstruction *instruction = cut->code[position];
        if (instruction->opcode != SpvOpName && instruction->opcode != SpvOpMemberName)
            continue;
        const char *name = spirv_string(instruction, name_operand(instruction)), *found = strstr(name, old);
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
        if (!name_operand(instruction))
            continue;
        const char *name = spirv_string(instruction, name_operand(instruction));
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
        uint32_t *operands = instruction->operands;
        if (instruction->opcode == SpvOpMemberDecorate && operands[2] == SpvDecorationOffset) {
            shrink_literal(cut, &operands[3]);
        } else if (instruction->opcode == SpvOpDecorate &&
                   (operands[1] == SpvDecorationArrayStride || operands[1] == SpvDecorationLocation ||
                    operands[1] == SpvDecorationSpecId)) {
            shrink_literal(cut, &operands[2]);
        } else if (instruction->opcode == SpvOpCompositeExtract) {
            shrink_literal(cut, &operands[instruction->count - 1]);
        } else if ((instruction->opcode == SpvOpExecutionMode && operands[1] == SpvExecutionModeLocalSize) ||
                   (instruction->opcode == SpvOpExecutionModeId && operands[1] == SpvExecutionModeLocalSizeId)) {
            if (cut_take(cut))
                cut_rewrite(cut, instruction, SpvOpExecutionMode,
                            SPIRV_WORDS(operands[0], SpvExecutionModeLocalSize, 1, 1, 1));
        }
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
        if (opcode != SpvOpFunction && opcode != SpvOpSelectionMerge && opcode != SpvOpLoopMerge)
            continue;
        uint32_t control = opcode == SpvOpLoopMerge ? 2 : opcode == SpvOpSelectionMerge;
        if (instruction->operands[control] && cut_take(cut)) {
            instruction->operands[control] = 0;
            instruction->count = opcode == SpvOpLoopMerge ? 3 : 2;
        }
    }
}
