// SPIRV-Tools itself is asked, so that the answer is right for whichever release is linked. Its C interface tells what
// it does not know only in the words of a diagnostic.
#include "spirv/newer.h"

#include "base/text.h"

// Older releases define this constant in the header, so that a second file which includes it would not link.
#define kDefaultMaxIdBound spirv_newer_unused_bound
#include <spirv-tools/libspirv.h>
#include <stdlib.h>

enum { NEWEST_VERSION = 0x10600, LARGEST_ENUMERANT = 0xffff };

bool spirv_refuse_newer(const char *what, Error *error) {
    error_set(error, "%s is unknown to the validator (SPIRV-Tools %s), so the module may be newer than it", what,
              spvSoftwareVersionString());
    if (error)
        error->unsupported = true;
    return false;
}

// The bytes of the word are 0, major, minor, 0 (SPIR-V 2.3, "Physical Layout").
static const char *newer_version(Arena *arena, uint32_t version) {
    return version > NEWEST_VERSION && !(version & 0xff0000ff)
               ? arena_format(arena, "SPIR-V %u.%u", version >> 16, version >> 8 & 0xff)
               : NULL;
}

// The validator only warns of an unknown extension, and any error would hide the warning. So it is shown a module that
// holds nothing but the extensions.
static const char *unknown_extension(Arena *arena, spv_context context, const SpirvModule *module) {
    static const char warning[] = "unrecognized extension ";
    SpirvModule probe = {arena, NEWEST_VERSION, .definitions.count = 1};
    SpirvInstruction shader = {SpvOpCapability, .count = 1, .operands = (uint32_t[]){SpvCapabilityShader}};
    SpirvInstruction linkage = {SpvOpCapability, .count = 1, .operands = (uint32_t[]){SpvCapabilityLinkage}};
    SpirvInstruction model = {SpvOpMemoryModel, .count = 2,
                              .operands = (uint32_t[]){SpvAddressingModelLogical, SpvMemoryModelGLSL450}};
    vector_push(arena, &probe.instructions, &shader);
    vector_push(arena, &probe.instructions, &linkage);
    uint32_t without_extensions = probe.instructions.count;
    for (uint32_t i = 0; i < module->instructions.count; i++)
        if (module->instructions.items[i]->opcode == SpvOpExtension)
            vector_push(arena, &probe.instructions, module->instructions.items[i]);
    if (probe.instructions.count == without_extensions)
        return NULL;
    vector_push(arena, &probe.instructions, &model);

    Words words = spirv_write(arena, &probe);
    spv_diagnostic diagnostic = NULL;
    spvValidateBinary(context, words.items, words.count, &diagnostic);
    const char *name = diagnostic ? strstr(diagnostic->error, warning) : NULL;
    name = name ? name + strlen(warning) : NULL;
    const char *what = name ? arena_format(arena, "the extension %.*s", (int)strcspn(name, "\n"), name) : NULL;
    spvDiagnosticDestroy(diagnostic);
    return what;
}

// Reads "Invalid opcode: N", "Invalid KIND operand: N" and "Invalid KIND operand: N has invalid mask component BIT".
// Khronos allots enumerants from a 16-bit range, so a larger one is damage.
static const char *unknown_number(Arena *arena, const char *complaint) {
    static const char opcode[] = "Invalid opcode: ", invalid[] = "Invalid ",
                      operand[] = " operand: ", component[] = "mask component ";
    if (text_starts_with(complaint, opcode))
        return arena_format(arena, "the opcode %s", complaint + strlen(opcode));
    const char *end = strstr(complaint, operand), *bit = strstr(complaint, component);
    if (!end || !text_starts_with(complaint, invalid))
        return NULL;
    const char *kind = arena_string(arena, complaint + strlen(invalid), end - complaint - strlen(invalid));
    if (bit)
        return arena_format(arena, "the %s bit 0x%lx", kind, strtoul(bit + strlen(component), NULL, 10));
    unsigned long value = strtoul(end + strlen(operand), NULL, 10);
    return value <= LARGEST_ENUMERANT ? arena_format(arena, "the %s %lu", kind, value) : NULL;
}

static const char *unknown_to_parser(Arena *arena, spv_context context, const SpirvModule *module) {
    Words words = spirv_write(arena, module);
    spv_diagnostic diagnostic = NULL;
    spvBinaryParse(context, NULL, words.items, words.count, NULL, NULL, &diagnostic);
    const char *what = diagnostic ? unknown_number(arena, diagnostic->error) : NULL;
    spvDiagnosticDestroy(diagnostic);
    return what;
}

bool spirv_check_not_newer(const SpirvModule *module, Error *error) {
    Arena scratch = {0};
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    // An extension's name says more than the number of one of its capabilities.
    const char *what = newer_version(&scratch, module->version);
    what = what ? what : unknown_extension(&scratch, context, module);
    what = what ? what : unknown_to_parser(&scratch, context, module);
    bool known = !what || spirv_refuse_newer(what, error);
    spvContextDestroy(context);
    arena_free(&scratch);
    return known;
}
