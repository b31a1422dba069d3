// The assembler, disassembler and validator of SPIRV-Tools, through its C interface.
#include "spirv/tools.h"

#include "base/text.h"
#include "spirv/newer.h"

#include <ctype.h>
#include <spirv-tools/libspirv.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    spv_target_env target;
    uint32_t version; // the newest SPIR-V that it takes
} Environment;

static const Environment environments[] = {
    {"vulkan1.0", SPV_ENV_VULKAN_1_0, 0x10000},
    {"vulkan1.1", SPV_ENV_VULKAN_1_1, 0x10300},
    {"vulkan1.1spv1.4", SPV_ENV_VULKAN_1_1_SPIRV_1_4, 0x10400},
    {"vulkan1.2", SPV_ENV_VULKAN_1_2, 0x10500},
    {"vulkan1.3", SPV_ENV_VULKAN_1_3, 0x10600},
};

enum { TOOL_MEMORY = 768 << 20, LEAST_SECONDS = 10, SECONDS_A_MEGABYTE = 3, NAMING_SECONDS = 1 };

Guard spirv_tool_guard(const char *name, size_t size) {
    size_t megabytes = (size < SPIRV_SIZE_LIMIT ? size : SPIRV_SIZE_LIMIT) >> 20;
    return (Guard){name, (double)(LEAST_SECONDS + SECONDS_A_MEGABYTE * megabytes), TOOL_MEMORY};
}

Guard spirv_validator_guard(const SpirvModule *module) {
    size_t words = 0;
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        const SpirvInstruction *instruction = module->instructions.items[i];
        words += 1 + (instruction->type != 0) + (instruction->id != 0) + instruction->count;
    }
    return spirv_tool_guard("the validator", words * sizeof(uint32_t));
}

static const Environment *environment_of(const SpirvModule *module) {
    size_t i = 0;
    while (i + 1 < COUNT_OF(environments) && environments[i].version < module->version)
        i++;
    return &environments[i];
}

const char *spirv_environment(const SpirvModule *module) {
    return environment_of(module)->name;
}

// The validator puts the instruction at fault on a line of its own; our messages have one line.
static void set_message(Error *error, Arena *scratch, const char *diagnostic) {
    Text message = {scratch};
    while (*diagnostic) {
        size_t length = strcspn(diagnostic, "\n");
        text_format(&message, "%s%.*s", message.length ? " | " : "", (int)length, diagnostic);
        diagnostic += length;
        diagnostic += strspn(diagnostic, "\n ");
    }
    error_set(error, "%s", text_string(&message));
}

// The validator's time is quadratic in them.
static bool has_few_blocks(const SpirvModule *module, Error *error) {
    for (uint32_t i = 0, blocks = 0; i < module->instructions.count; i++) {
        SpvOp opcode = module->instructions.items[i]->opcode;
        blocks = opcode == SpvOpFunction ? 0 : blocks + (opcode == SpvOpLabel);
        if (blocks > SPIRV_BLOCK_LIMIT)
            return error_set(error, "a function has more blocks than mslfuzz's limit of %u", SPIRV_BLOCK_LIMIT);
    }
    return true;
}

enum {
    SCALAR_LAYOUT = 1, // Vulkan's feature scalarBlockLayout
    LOCAL_SIZE_ID = 2, // and maintenance4
    ALL_FEATURES = SCALAR_LAYOUT | LOCAL_SIZE_ID,
    CORE_RULES = 4, // without those that Vulkan adds
    FRIENDLY_NAMES = 8,
};

static bool run_validator(const SpirvModule *module, unsigned flags, Error *error) {
    if (!has_few_blocks(module, error))
        return false;
    Arena scratch = {0};
    Words words = spirv_write(&scratch, module);
    spv_context context = spvContextCreate(flags & CORE_RULES ? SPV_ENV_UNIVERSAL_1_6 : environment_of(module)->target);
    spv_validator_options options = spvValidatorOptionsCreate();
    spvValidatorOptionsSetScalarBlockLayout(options, flags & SCALAR_LAYOUT);
    spvValidatorOptionsSetWorkgroupScalarBlockLayout(options, flags & SCALAR_LAYOUT);
    spvValidatorOptionsSetAllowLocalSizeId(options, flags & LOCAL_SIZE_ID);
    spvValidatorOptionsSetFriendlyNames(options, flags & FRIENDLY_NAMES);
    spv_diagnostic diagnostic = NULL;
    spv_const_binary_t binary = {words.items, words.count};
    bool valid = spvValidateWithOptions(context, options, &binary, &diagnostic) == SPV_SUCCESS;
    if (!valid)
        set_message(error, &scratch, diagnostic ? diagnostic->error : "the validator gave no reason");
    spvDiagnosticDestroy(diagnostic);
    spvValidatorOptionsDestroy(options);
    spvContextDestroy(context);
    arena_free(&scratch);
    return valid;
}

static bool is_non_semantic(const SpirvModule *module, const SpirvInstruction *instruction) {
    bool is_extended =
        instruction->opcode == SpvOpExtInst || instruction->opcode == SPIRV_OP_EXT_INST_WITH_FORWARD_REFS;
    const SpirvInstruction *set =
        is_extended && instruction->count ? spirv_definition(module, instruction->operands[0]) : NULL;
    return set && set->opcode == SpvOpExtInstImport && text_starts_with(spirv_string(set, 0), "NonSemantic.");
}

// It shares the instructions of the original.
static SpirvModule without_non_semantic(Arena *arena, const SpirvModule *module) {
    SpirvModule view = *module;
    view.instructions = (SpirvInstructions){0};
    for (uint32_t i = 0; i < module->instructions.count; i++)
        if (!is_non_semantic(module, module->instructions.items[i]))
            vector_push(arena, &view.instructions, module->instructions.items[i]);
    return view;
}

// Two rules came after compilers had shipped modules that break them, and neither bears on what a module means: that
// debug information is accurate, and that a type with a layout is used only in memory that has one
// (VUID-StandaloneSpirv-None-10684). The validator stops at its first complaint, so it is asked again without the rule.
bool spirv_validate(const SpirvModule *module, Error *error) {
    Arena scratch = {0};
    SpirvModule checked = *module;
    unsigned flags = ALL_FEATURES;
    Error complaint;
    bool valid = run_validator(&checked, flags, &complaint);
    if (!valid && text_starts_with(complaint.message, "NonSemantic.")) {
        checked = without_non_semantic(&scratch, module);
        valid = run_validator(&checked, flags, &complaint);
    }
    if (!valid && strstr(complaint.message, "VUID-StandaloneSpirv-None-10684")) {
        flags |= CORE_RULES;
        valid = run_validator(&checked, flags, NULL);
    }
    // Naming the ids costs a pass of its own, so it waits until somebody wants a message.
    if (!valid && error)
        run_validator(&checked, flags | FRIENDLY_NAMES, error);
    arena_free(&scratch);
    return valid;
}

bool spirv_validate_stored(const SpirvModule *module, Error *error) {
    return run_validator(module, ALL_FEATURES | CORE_RULES, NULL) || spirv_validate(module, error);
}

bool spirv_has_standard_layout(const SpirvModule *module) {
    return run_validator(module, LOCAL_SIZE_ID, NULL);
}

const char *spirv_validator_flags(Arena *arena, const SpirvModule *module) {
    static const char *const words[] = {
        [0] = "",
        [SCALAR_LAYOUT] = " --scalar-block-layout",
        [LOCAL_SIZE_ID] = " --allow-localsizeid",
        [ALL_FEATURES] = " --scalar-block-layout --allow-localsizeid",
    };
    unsigned features = 0;
    while (features < ALL_FEATURES && !run_validator(module, features, NULL))
        features++;
    return arena_format(arena, "--target-env %s%s", spirv_environment(module), words[features]);
}

// The text after "; KEY" in one of the comment lines that open the source, or NULL.
static const char *header_value(const char *text, const char *key) {
    for (text += strspn(text, " \t\r\n"); *text == ';'; text += strspn(text, " \t\r\n")) {
        text += strspn(text, "; \t");
        if (strncasecmp(text, key, strlen(key)) == 0)
            return text + strlen(key) + strspn(text + strlen(key), " \t");
        text += strcspn(text, "\n");
    }
    return NULL;
}

static uint32_t parse_version(const char *text) {
    return text && text[0] == '1' && text[1] == '.' && isdigit((unsigned char)text[2]) ? 0x10000U | (text[2] - '0') << 8
                                                                                       : 0;
}

// 0 if the source does not say.
static uint32_t stated_version(const char *text) {
    uint32_t version = parse_version(header_value(text, "Version:"));
    const char *target = header_value(text, "target-env:");
    if (version || !target)
        return version;
    if (strncmp(target, "spv", 3) == 0)
        return parse_version(target + 3);
    for (size_t i = 0; i < COUNT_OF(environments); i++)
        if (strncmp(target, environments[i].name, strlen(environments[i].name)) == 0)
            version = environments[i].version;
    return version;
}

static void choose_version(SpirvModule *module) {
    for (size_t i = 0; i < COUNT_OF(environments); i++) {
        module->version = environments[i].version;
        if (spirv_validate(module, NULL))
            return;
    }
    // It is invalid in all of them. The oldest that does not just ask for a newer one shows the real cause.
    for (size_t i = 0; i < COUNT_OF(environments); i++) {
        Error error;
        module->version = environments[i].version;
        if (!run_validator(module, ALL_FEATURES, &error) && !strcasestr(error.message, "requires") &&
            !strstr(error.message, "version"))
            return;
    }
}

// Translators read the generator, and the assembler derives the bound, so both travel in comments.
static void restore_header(SpirvModule *module, const char *text) {
    const char *generator = header_value(text, "Generator word:"), *bound = header_value(text, "Bound:");
    if (!generator)
        return;
    module->generator = strtoul(generator, NULL, 16);
    unsigned long ids = bound ? strtoul(bound, NULL, 10) : 0;
    if (ids > module->definitions.count && ids <= SPIRV_ID_LIMIT) {
        vector_reserve(module->arena, &module->definitions, ids);
        module->definitions.count = ids;
    }
}

// `stop` becomes the place in the text of a failure.
static SpirvModule *run_assembler(Arena *arena, const char *source, size_t length, size_t *stop, Error *error) {
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_binary binary = NULL;
    spv_diagnostic diagnostic = NULL;
    SpirvModule *module = NULL;
    if (spvTextToBinaryWithOptions(context, source, length, SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS, &binary,
                                   &diagnostic) == SPV_SUCCESS)
        module = spirv_read(arena, binary->code, binary->wordCount * sizeof(uint32_t), error);
    else if (diagnostic)
        error_set(error, "line %zu, column %zu: %s", diagnostic->position.line + 1, diagnostic->position.column + 1,
                  diagnostic->error);
    else
        error_set(error, "the assembler gave no reason");
    *stop = diagnostic && diagnostic->position.index < length ? diagnostic->position.index : 0;
    spvDiagnosticDestroy(diagnostic);
    spvBinaryDestroy(binary);
    spvContextDestroy(context);
    return module;
}

// A word that the assembler does not know is a misspelling, unless the module has declared something newer by then:
// every addition to SPIR-V comes with a version, a capability or an extension.
static void tell_if_newer(Arena *arena, const char *source, size_t stop, Error *error) {
    static const char complaint[] = "Invalid capability '";
    const char *capability = strstr(error->message, complaint), *line_end = memrchr(source, '\n', stop);
    if (capability) {
        capability += strlen(complaint);
        spirv_refuse_newer(arena_format(arena, "the capability %.*s", (int)strcspn(capability, "'"), capability),
                           error);
        return;
    }
    SpirvModule *start = line_end ? run_assembler(arena, source, line_end - source, &stop, NULL) : NULL;
    if (start) {
        uint32_t version = stated_version(source);
        start->version = version ? version : start->version;
        spirv_check_not_newer(start, error);
    }
}

SpirvModule *spirv_assemble(Arena *arena, const char *text, size_t length, Error *error) {
    const char *source = arena_string(arena, text, length);
    size_t stop;
    SpirvModule *module = run_assembler(arena, source, length, &stop, error);
    if (!module && error)
        tell_if_newer(arena, source, stop, error);
    if (!module)
        return NULL;
    restore_header(module, source);
    module->version = stated_version(source);
    if (!module->version)
        choose_version(module);
    return module;
}

static void append_disassembly(Text *text, const SpirvModule *module, uint32_t options) {
    Arena scratch = {0};
    Words words = spirv_write(&scratch, module);
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_text result = NULL;
    spv_diagnostic diagnostic = NULL;
    if (spvBinaryToText(context, words.items, words.count, options | SPV_BINARY_TO_TEXT_OPTION_NO_HEADER, &result,
                        &diagnostic) == SPV_SUCCESS)
        text_append(text, result->str);
    else
        text_format(text, "; cannot be disassembled: %s\n", diagnostic ? diagnostic->error : "no reason given");
    spvTextDestroy(result);
    spvDiagnosticDestroy(diagnostic);
    spvContextDestroy(context);
    arena_free(&scratch);
}

const char *spirv_disassemble(Arena *arena, const SpirvModule *module) {
    Text text = {arena};
    text_format(&text, "; SPIR-V\n; Version: %u.%u\n; Generator word: 0x%08x\n; Bound: %u\n",
                module->version >> 16 & 0xff, module->version >> 8 & 0xff, module->generator,
                module->definitions.count);
    append_disassembly(&text, module, SPV_BINARY_TO_TEXT_OPTION_INDENT);
    return text_string(&text);
}

static bool disassemble_with_names(Arena *arena, const void *module, Bytes *output, Error *error) {
    (void)error;
    Text text = {arena};
    append_disassembly(&text, module, SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES);
    *output = (Bytes){text.characters, text.length};
    return true;
}

Strings spirv_listing(Arena *arena, const SpirvModule *module) {
    Text text = {arena};
    Bytes named;
    if (guard_call(arena, (Guard){"naming", NAMING_SECONDS, TOOL_MEMORY}, disassemble_with_names, module, &named, NULL))
        text_append_span(&text, named.data, named.size);
    else
        append_disassembly(&text, module, 0);
    Strings lines = {0};
    bool quoted = false, escaped = false;
    for (uint32_t i = 0, start = 0; i < text.length; i++) {
        char *character = &text.characters[i];
        quoted ^= *character == '"' && !escaped;
        escaped = *character == '\\' && !escaped;
        if (*character == '\n' && !quoted) {
            *character = '\0';
            vector_push(arena, &lines, text.characters + start);
            start = i + 1;
        } else if (iscntrl((unsigned char)*character)) {
            *character = ' ';
        }
    }
    while (lines.count < module->instructions.count)
        vector_push(arena, &lines, "");
    return lines;
}
