// A need belongs in a signature only if the reducer can reliably take it out of a module that does not need it.
// Anything else would split one fault into several.
#include "triage/cause.h"

#include "base/text.h"
#include "reduce/variants.h"
#include "spirv/edit.h"
#include "spirv/flow.h"
#include "spirv/grammar.h"
#include "spirv/layout.h"
#include "spirv/types.h"
#include "translator/options.h"

#include <ctype.h>

typedef struct {
    Arena *arena;
    const SpirvModule *module;
    Verdict verdict;
    uint32_t culprit; // the instruction at fault, from 1
    bool is_moved_load;
    bool is_about_texture; // the key says so, whatever instruction uses it
    bool is_about_guard;   // which stores and atomics need alike
    Strings needs;
    SpirvIndex index;
} Needs;

static void need(Needs *needs, const char *name) {
    uint32_t index = 0;
    while (index < needs->needs.count && strcmp(needs->needs.items[index], name) < 0)
        index++;
    if (index == needs->needs.count || strcmp(needs->needs.items[index], name) != 0)
        vector_insert(needs->arena, &needs->needs, index, name);
}

static bool has_need(const Needs *needs, const char *name) {
    return text_is_among(name, needs->needs.items, needs->needs.count);
}

static void note_atomic(Needs *needs, const SpirvInstruction *atomic) {
    uint32_t index = variant_atomic_index(atomic->opcode);
    if (index > 0 && index < VARIANT_ATOMICS)
        need(needs, variant_atomics[index].family);
    switch (spirv_storage_class(needs->module, OPERAND(atomic, pointer))) {
    case SpvStorageClassImage:
        if (!needs->is_about_texture)
            need(needs, "image");
        break;
    case SpvStorageClassPhysicalStorageBuffer:
        if (!needs->is_moved_load) // its key names the memory, and an address is just one use of the stale value
            need(needs, "device-address");
        break;
    default: break;
    }
}

static const char *lower_case(Arena *arena, const char *name) {
    char *lowered = arena_string(arena, name, strlen(name));
    for (char *character = lowered; *character; character++)
        *character = (char)tolower((unsigned char)*character);
    return lowered;
}

// An array of scalars or vectors whose stride is more than an element takes, as in std140.
static bool is_padded(const SpirvIndex *index, const SpirvInstruction *array) {
    uint32_t element = OPERAND(array, element_type);
    const uint32_t *stride = spirv_index_decoration(index, array->id, SPIRV_NO_MEMBER, SpvDecorationArrayStride);
    return spirv_is_scalar_or_vector_type(spirv_opcode_of(index->module, element)) && stride &&
           *stride > spirv_plain_extent(index->module, element).alignment;
}

// A struct with room before a member that its alignment does not ask for.
static bool has_gap(const SpirvIndex *index, const SpirvInstruction *type) {
    uint64_t end = 0;
    for (uint32_t i = 0; type->opcode == SpvOpTypeStruct && i < type->count; i++) {
        const uint32_t *offset = spirv_index_decoration(index, type->id, i, SpvDecorationOffset);
        SpirvExtent extent = spirv_extent(index, type->operands[i]);
        if (!offset)
            return false;
        if (*offset > end && (!end || (extent.alignment && *offset - end >= extent.alignment)))
            return true;
        end = *offset + extent.size;
    }
    return false;
}

// Memory that nothing accesses is there only to be indexed.
static bool is_accessed(const SpirvModule *module, SpvStorageClass storage) {
    for (uint32_t position = spirv_first_function(module); position < module->instructions.count; position++) {
        const SpirvInstruction *access = module->instructions.items[position];
        if (spirv_is_access(access->opcode) && spirv_storage_class(module, OPERAND(access, pointer)) == storage)
            return true;
    }
    return false;
}

// Such a parameter is Aliased unless it is Restrict.
static bool is_address_parameter(const SpirvModule *module, uint32_t id) {
    return spirv_opcode_of(module, id) == SpvOpFunctionParameter &&
           spirv_storage_class(module, id) == SpvStorageClassPhysicalStorageBuffer;
}

// The arithmetic up to OpNot is mostly printed with C's operators; what follows it, as calls.
static bool is_operator(SpvOp opcode) {
    return spirv_is_arithmetic(opcode) && opcode <= SpvOpNot;
}

// Whether all that happens to the variable is one store, which any other memory would take as well.
static bool only_takes_result(const Needs *needs, const SpirvInstruction *variable) {
    SPIRV_FOR_EACH (position, store, &needs->module->instructions, SpvOpStore)
        if (OPERAND(store, pointer) == variable->id)
            return needs->index.uses[variable->id] == 1;
    return false;
}

static bool holds(const SpirvModule *module, const SpirvInstruction *type, SpvOp opcode) {
    for (uint32_t i = 0; i < type->count; i++)
        if (spirv_opcode_of(module, type->operands[i]) == opcode ||
            spirv_without_arrays(module, type->operands[i])->opcode == opcode)
            return true;
    return false;
}

// Metal's stage variables are scalars and vectors, so a translator takes any other apart. NULL for those two.
static const char *varying_shape(const SpirvModule *module, uint32_t type) {
    const SpirvInstruction *leaf = spirv_without_arrays(module, type);
    if (leaf->opcode != SpvOpTypeStruct)
        return leaf->id != type ? "varying-array" : leaf->opcode == SpvOpTypeMatrix ? "varying-matrix" : NULL;
    if (leaf->id != type)
        return "varying-array-of-structs";
    if (holds(module, leaf, SpvOpTypeStruct))
        return "varying-nested-struct";
    return holds(module, leaf, SpvOpTypeArray) || holds(module, leaf, SpvOpTypeMatrix) ? "varying-struct-of-arrays"
                                                                                       : "varying-struct";
}

static void note_stage_variable(Needs *needs, const SpirvInstruction *variable) {
    const SpirvModule *module = needs->module;
    uint32_t type = spirv_pointee(module, variable->id);
    bool is_output = OPERAND(variable, storage_class) == SpvStorageClassOutput;
    const SpirvInstruction *leaf = spirv_without_arrays(module, type);
    if (HAS_OPERAND(variable, initializer))
        need(needs, "initializer");
    if (spirv_index_decoration(&needs->index, variable->id, SPIRV_NO_MEMBER, SpvDecorationBuiltIn) ||
        spirv_index_decoration(&needs->index, leaf->id, 0, SpvDecorationBuiltIn))
        return;
    bool is_of_patch = spirv_index_decoration(&needs->index, variable->id, SPIRV_NO_MEMBER, SpvDecorationPatch) ||
                       spirv_index_decoration(&needs->index, leaf->id, 0, SpvDecorationPatch);
    bool is_arrayed = has_need(needs, "meshext") || has_need(needs, "tessellationcontrol") ||
                      (has_need(needs, "tessellationevaluation") && !is_output);
    const char *shape =
        varying_shape(module, is_arrayed && !is_of_patch && leaf->id != type ? spirv_part_type(module, type, 0) : type);
    if (shape)
        need(needs, shape);
}

static void note_variable(Needs *needs, const SpirvInstruction *variable) {
    SpvStorageClass storage = OPERAND(variable, storage_class);
    SpvOp held = spirv_pointee_type(needs->module, variable->id)->opcode;
    if (storage == SpvStorageClassWorkgroup && !only_takes_result(needs, variable) &&
        (needs->verdict != VERDICT_DIVERGENT || is_accessed(needs->module, storage)))
        need(needs, "workgroup");
    if (storage == SpvStorageClassInput || storage == SpvStorageClassOutput)
        note_stage_variable(needs, variable);
    if ((held == SpvOpTypeArray || held == SpvOpTypeRuntimeArray) &&
        spirv_index_decoration(&needs->index, variable->id, SPIRV_NO_MEMBER, SpvDecorationBinding))
        need(needs, "descriptor-array");
}

static void note_instruction(Needs *needs, const SpirvInstruction *instruction) {
    const SpirvModule *module = needs->module;
    if (spirv_is_atomic(instruction->opcode))
        note_atomic(needs, instruction);
    switch (instruction->opcode) {
    case SpvOpEntryPoint:
        if (OPERAND(instruction, execution_model) != SpvExecutionModelGLCompute)
            need(needs, lower_case(needs->arena,
                                   spirv_enumerant_name("ExecutionModel", OPERAND(instruction, execution_model))));
        break;
    case SpvOpVariable: note_variable(needs, instruction); break;
    case SpvOpName:
    case SpvOpMemberName: need(needs, "name"); break;
    case SpvOpDecorate:
    case SpvOpMemberDecorate: {
        SpvDecoration decoration = OPERAND(instruction, decoration);
        if (decoration == SpvDecorationVolatile || decoration == SpvDecorationCoherent)
            need(needs, "volatile"); // MSL has one qualifier for both
        else if (decoration == SpvDecorationRestrict ||
                 (decoration == SpvDecorationAliased && !is_address_parameter(module, OPERAND(instruction, target))))
            need(needs, lower_case(needs->arena, spirv_enumerant_name("Decoration", decoration)));
        break;
    }
    case SpvOpTypeImage: {
        uint32_t shape = variant_shape_index(instruction);
        if (!variant_is_plain_shape(instruction) && shape < VARIANT_SHAPES)
            need(needs, variant_shapes[shape].name);
        break;
    }
    case SpvOpImageTexelPointer: {
        SpvOp made_by = spirv_opcode_of(module, OPERAND(instruction, coordinate));
        if (needs->verdict == VERDICT_ILL_FORMED && is_operator(made_by) &&
            !has_need(needs, "pointer-from-another-block"))
            need(needs, "compound-coordinate");
        break;
    }
    case SpvOpStore:
        if (needs->is_about_guard &&
            spirv_storage_class(module, OPERAND(instruction, pointer)) == SpvStorageClassPhysicalStorageBuffer)
            need(needs, "device-address");
        break;
    case SpvOpCopyObject:
        if (spirv_pointee(module, instruction->id))
            need(needs, "copied-pointer");
        break;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
        if (spirv_indexed_vector(module, instruction) && !needs->is_moved_load) // there it only shows the stale value
            need(needs, "lane");
        break;
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray:
        if (is_padded(&needs->index, instruction))
            need(needs, "padded-array");
        if (spirv_opcode_of(module, OPERAND(instruction, element_type)) == SpvOpTypePointer)
            need(needs, "address-array");
        break;
    case SpvOpSelect:
    case SpvOpPhi:
        if (spirv_pointee(module, instruction->id))
            need(needs, "variable-pointer");
        break;
    case SpvOpBranchConditional:
        if (OPERAND(instruction, true_label) == OPERAND(instruction, false_label))
            need(needs, "idle-branch");
        break;

    case SpvOpCompositeConstruct:
    case SpvOpConstantComposite:
    case SpvOpConstantNull:
        if (has_gap(&needs->index, spirv_without_arrays(module, instruction->type)))
            need(needs, "padded-struct-value");
        break;
    case SpvOpCopyMemory: need(needs, "copy-memory"); break;
    case SpvOpFunctionCall: need(needs, "call"); break;
    case SpvOpKill:
    case SpvOpTerminateInvocation:
    case SpvOpDemoteToHelperInvocation: need(needs, "discard"); break;
    default: break;
    }
}

// A loaded image only names its descriptor, so it stands for the pointer that it was loaded through.
static bool is_derived_pointer(const SpirvModule *module, const SpirvInstruction *value) {
    if (value->opcode == SpvOpLoad && spirv_opcode_of(module, value->type) == SpvOpTypeImage)
        value = spirv_definition(module, OPERAND(value, pointer));
    return spirv_is_access_chain(value->opcode) || value->opcode == SpvOpImageTexelPointer;
}

static void note_block(Needs *needs, const SpirvBlock *block) {
    SpirvInstruction **code = needs->module->instructions.items;
    if (code[block->last - 1]->opcode == SpvOpLoopMerge && needs->is_moved_load && needs->culprit < block->first)
        need(needs, "loop");

    for (uint32_t position = block->first; position < block->last; position++) {
        SPIRV_FOR_EACH_ID (id, needs->module, code[position]) {
            const SpirvInstruction *pointer = spirv_definition(needs->module, *id);
            if (pointer && is_derived_pointer(needs->module, pointer) &&
                needs->index.positions[*id] - block->first > block->last - block->first &&
                needs->verdict == VERDICT_ILL_FORMED)
                need(needs, "pointer-from-another-block");
        }
    }
}

static Strings needs_of(Arena *arena, const SpirvModule *general, const OracleResult *result) {
    Needs needs = {arena,
                   general,
                   result->verdict,
                   result->instruction,
                   result->key.category == FAULT_MOVED_LOAD,
                   fault_key_is(result->key, FAULT_ILL_FORMED, "conversion", NULL) &&
                       text_starts_with(result->key.construct, "texture"),
                   fault_key_is(result->key, FAULT_EXTRA_WRITE, "after-discard", NULL)};
    needs.index = spirv_index(arena, general);
    SpirvFunctions functions = spirv_functions(arena, general);
    for (uint32_t i = 0; i < functions.count; i++)
        for (uint32_t j = 0; j < functions.items[i].blocks.count; j++)
            note_block(&needs, &functions.items[i].blocks.items[j]);
    for (uint32_t position = 0; position < general->instructions.count; position++)
        note_instruction(&needs, general->instructions.items[position]);
    Options options = {0};
    options_from_module(general, &options, NULL);
    for (Option option = 0; option < OPTION_COUNT; option++) {
        if (options_info(option)->is_scaffolding || !options_given(&options, option) || options.from_preset[option])
            continue;
        // "--msl-add-shader-input" says what "--msl-shader-input" does.
        const char *flag = options_flag(option) + strlen("--");
        flag += text_starts_with(flag, "msl-") ? strlen("msl-") : 0;
        need(&needs, flag + (text_starts_with(flag, "add-") ? strlen("add-") : 0));
    }
    return needs.needs;
}

// NULL unless the opcode takes its operands as signed.
static const char *signed_family(SpvOp opcode) {
    switch (opcode) {
    case SpvOpSDiv:
    case SpvOpSRem:
    case SpvOpSMod: return "signed-division";
    case SpvOpShiftRightArithmetic: return "signed-shift";
    case SpvOpSConvert:
    case SpvOpConvertSToF: return "signed-conversion";
    case SpvOpSLessThan:
    case SpvOpSLessThanEqual:
    case SpvOpSGreaterThan:
    case SpvOpSGreaterThanEqual: return "signed-comparison";
    default: return NULL;
    }
}

// Where a signed operation is wrong only on an atomic's result, the fault lies with the atomic, and any would do.
static const char *signed_word(const SpirvModule *general, SpvOp opcode) {
    for (uint32_t position = 0; position < general->instructions.count; position++)
        if (spirv_is_atomic(general->instructions.items[position]->opcode))
            return "signed-operation";
    return signed_family(opcode);
}

static const char *operation_word(const SpirvModule *general, const SpirvInstruction *instruction) {
    if (signed_family(instruction->opcode))
        return signed_word(general, instruction->opcode);
    switch (instruction->opcode) {
    case SpvOpImageSampleImplicitLod:
    case SpvOpImageSampleExplicitLod:
    case SpvOpImageSampleProjImplicitLod:
    case SpvOpImageSampleProjExplicitLod: return "sample";
    case SpvOpIMul32x16INTEL: return spirv_opcode_name(SpvOpUMul32x16INTEL);
    case SpvOpExtInst: return spirv_enumerant_name("GLSL.std.450", instruction->operands[1]);
    default: return spirv_is_atomic(instruction->opcode) ? "atomic" : spirv_opcode_name(instruction->opcode);
    }
}

// Where all that is left is a store of a wrong value, the instruction that makes the value. Otherwise NULL.
static const SpirvInstruction *wrong_source(const SpirvModule *module, const OracleResult *result) {
    if (!fault_key_is(result->key, FAULT_WRONG_VALUE, "store", "buffer") || !result->instruction ||
        module->instructions.items[result->instruction - 1]->opcode != SpvOpStore)
        return NULL;
    const SpirvInstruction *source =
        spirv_definition(module, OPERAND(module->instructions.items[result->instruction - 1], object));
    // A condition has to be made a number to be stored.
    uint64_t bits;
    if (source->opcode == SpvOpSelect && spirv_constant_bits(module, OPERAND(source, object_1), &bits) &&
        spirv_constant_bits(module, OPERAND(source, object_2), &bits))
        source = spirv_definition(module, OPERAND(source, condition));
    return spirv_position(module, source) > spirv_first_function(module) ? source : NULL;
}

// A translator that mishandles one of these prints nonsense, and which rule or cell that hits is a matter of what
// stands around it. So they name the fault in the key's place, and few other needs count beside them.
static const char *const triggers[] = {
    "address-array",   "compound-coordinate", "copied-pointer",      "copy-memory",
    "idle-branch",     "padded-array",        "padded-struct-value", "pointer-from-another-block",
    "variable-pointer"};

static Strings telling_needs(Arena *arena, Strings needs, Verdict verdict) {
    static const char *const telling[] = {"call", "compare-exchange", "volatile"};
    Strings kept = {0};
    for (uint32_t i = 0; i < needs.count; i++) {
        const char *word = needs.items[i];
        if (text_is_among(word, triggers, COUNT_OF(triggers)) || text_is_among(word, telling, COUNT_OF(telling)) ||
            (verdict != VERDICT_CRASH && !strcmp(word, "image")))
            vector_push(arena, &kept, word);
    }
    return kept;
}

// What goes wrong with a varying that is taken apart depends on the types of its parts and on their uses. Its shape,
// the options and the kind of stage decide which code takes it apart.
static bool sign_by_varying(Arena *arena, Cause *cause, Verdict verdict) {
    const char *shape = NULL;
    Strings kept = {0};
    for (uint32_t i = 0; i < cause->needs.count; i++) {
        const char *word = cause->needs.items[i];
        if (text_starts_with(word, "varying-"))
            shape = shape ? shape : word;
        else if (strcmp(word, "lane") != 0 && strcmp(word, "force-native-arrays") != 0)
            vector_push(arena, &kept, text_starts_with(word, "tessellation") ? "tessellation" : word);
    }
    // An input with more lanes than the module's is at fault whatever it is a part of.
    if (verdict == VERDICT_ILL_FORMED && text_is_among("shader-input", kept.items, kept.count))
        shape = shape ? "varying-part" : "varying";
    if (!shape)
        return false;
    cause->needs = kept;
    if (cause->key.category != FAULT_INTERFACE)
        cause->key =
            fault_key_make(arena, verdict == VERDICT_ILL_FORMED ? FAULT_ILL_FORMED : FAULT_DIVERGENT, shape, "");
    return true;
}

static Strings only(Arena *arena, Strings needs, const char *const *words, uint32_t count) {
    Strings kept = {0};
    for (uint32_t i = 0; i < needs.count; i++)
        if (text_is_among(needs.items[i], words, count))
            vector_push(arena, &kept, needs.items[i]);
    return kept;
}

// The key names the guarantee and the access. Beyond that, only the way in which a pointer was made can lose it.
static Cause guarantee_cause(Arena *arena, Cause cause) {
    static const char *const telling[] = {"lane", "variable-pointer"};
    Cause made = {cause.key, only(arena, cause.needs, telling, COUNT_OF(telling))};
    const char *event = cause.key.event;
    if (!strcmp(event, "acquire") || !strcmp(event, "release"))
        made.key = fault_key_make(arena, cause.key.category, "ordering", cause.key.construct);
    if (!strcmp(event, "coherent") && made.needs.count)
        made.key = fault_key_make(arena, cause.key.category, "volatile", cause.key.construct);
    return made;
}

// A barrier's key says what it lacks. Beside a stage with no workgroup, all else only gives it something to order.
static Strings stage_needs(Arena *arena, Strings needs) {
    Strings kept = {0};
    if (text_is_among("fragment", needs.items, needs.count) || text_is_among("vertex", needs.items, needs.count) ||
        text_is_among("tessellationevaluation", needs.items, needs.count))
        vector_push(arena, &kept, "graphics");
    return kept;
}

static Strings without(Arena *arena, Strings needs, const char *const *words, uint32_t count) {
    Strings kept = {0};
    for (uint32_t i = 0; i < needs.count; i++)
        if (!text_is_among(needs.items[i], words, count))
            vector_push(arena, &kept, needs.items[i]);
    return kept;
}

// These choose where a descriptor lives, and with that only which two address spaces clash.
static Strings without_placement(Arena *arena, Strings needs) {
    static const char *const placing[] = {"device-argument-buffer", "discrete-descriptor-set", "ios"};
    return without(arena, needs, placing, COUNT_OF(placing));
}

// What a copied pointer points to decides whether its misprint compiles, and which name goes undeclared.
static Strings without_pointee(Arena *arena, Strings needs, bool is_undeclared) {
    return without(arena, needs, (const char *[]){"padded-array", "image"}, is_undeclared ? 2 : 1);
}

// Where the translator cannot tell what a pointer reaches, it is chance which kind of write the load gets past.
static FaultKey untracked_load_key(Arena *arena, FaultKey key, Strings needs) {
    const char *memory = key.construct;
    bool is_past_write = !strcmp(key.event, "past-atomic") || !strcmp(key.event, "past-store");
    bool is_untracked =
        !strcmp(memory, "device-address") || text_is_among("variable-pointer", needs.items, needs.count);
    return is_past_write && is_untracked ? fault_key_make(arena, FAULT_MOVED_LOAD, "past-write", memory) : key;
}

// A translator keeps track of a plain buffer's loads, unless the instruction that takes the value forgets to. Returns
// that instruction, or NULL if the load is not of that kind.
static const SpirvInstruction *load_taker(const SpirvModule *module, const OracleResult *result, Strings needs) {
    static const char *const untracked[] = {"restrict", "variable-pointer", "copied-pointer", "device-address", "call"};
    for (uint32_t i = 0; i < needs.count; i++)
        if (text_is_among(needs.items[i], untracked, COUNT_OF(untracked)))
            return NULL;
    if (!result->instruction || strcmp(result->key.construct, "buffer") != 0)
        return NULL;
    uint32_t loaded = module->instructions.items[result->instruction - 1]->id;
    for (uint32_t position = result->instruction; position < module->instructions.count; position++) {
        const SpirvInstruction *user = module->instructions.items[position];
        SPIRV_FOR_EACH_ID (id, module, user)
            if (*id == loaded)
                return spirv_is_access(user->opcode) ? NULL : user;
    }
    return NULL;
}

// A value of the wrong type breaks a rule wherever it is used. Only a braced list has ways of its own to go wrong:
// there the member that is met tells more than the value.
static FaultKey without_use(Arena *arena, FaultKey key) {
    const char *place = strstr(key.construct, " in "), *target = strstr(key.construct, "to ");
    if (!fault_key_is(key, FAULT_ILL_FORMED, "conversion", NULL) || !place)
        return key;
    return fault_key_make(arena, key.category, key.event,
                          target && !strcmp(place, " in braced list")
                              ? target
                              : arena_format(arena, "%.*s", (int)(place - key.construct), key.construct));
}

// Where a module is ill-formed only with a built-in input, that is declared wrongly or not at all. NULL if it has none.
static const char *built_in_input(const SpirvModule *general) {
    SPIRV_FOR_EACH (position, decoration, &general->instructions, SpvOpDecorate)
        if (spirv_decorates(decoration, SpvDecorationBuiltIn) &&
            spirv_storage_class(general, OPERAND(decoration, target)) == SpvStorageClassInput)
            return spirv_enumerant_name("BuiltIn", OPERAND(decoration, parameter));
    return NULL;
}

static const char *first_trigger(Strings needs) {
    for (uint32_t i = 0; i < needs.count; i++)
        if (text_is_among(needs.items[i], triggers, COUNT_OF(triggers)))
            return needs.items[i];
    return NULL;
}

// How a clash of names shows depends on what is hidden and on where that is used, and neither is the cause. NULL if the
// spelling of no name matters.
static const char *name_rule(const SpirvModule *general) {
    static const char word[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    uint32_t names = 0;
    const char *name = "";
    for (uint32_t position = 0; position < general->instructions.count; position++) {
        const SpirvInstruction *instruction = general->instructions.items[position];
        if (spirv_is_name(instruction->opcode)) {
            names++;
            name = STRING_OPERAND(instruction, name);
        }
    }
    if (names > 1)
        return "names that clash";
    if (!*name || (isalpha((unsigned char)*name) && !name[1]))
        return NULL;
    return isalpha((unsigned char)*name) && !name[strspn(name, word)] ? "reserved name" : "name that needs mending";
}

Cause cause_of(Arena *arena, const SpirvModule *general, const OracleResult *result) {
    Cause cause = {without_use(arena, result->key), needs_of(arena, general, result)};
    if (result->verdict == VERDICT_ILL_FORMED && name_rule(general)) {
        // An image has names made from its own.
        bool is_mended = !strcmp(name_rule(general), "name that needs mending");
        return (Cause){fault_key_make(arena, FAULT_ILL_FORMED, name_rule(general), ""),
                       only(arena, cause.needs, (const char *[]){"image"}, is_mended)};
    }
    if (!strcmp(result->kind, "address-space") &&
        text_is_among("argument-buffers", cause.needs.items, cause.needs.count))
        cause = (Cause){fault_key_make(arena, FAULT_ILL_FORMED, "address-space", ""),
                        without_placement(arena, cause.needs)};
    // A translator that does not check the version for one of these checks it for none.
    if (fault_key_is(result->key, FAULT_ILL_FORMED, "version", NULL) &&
        text_starts_with(result->key.construct, "simd_"))
        cause.key = fault_key_make(arena, FAULT_ILL_FORMED, "version", "SIMD-group function");
    const SpirvInstruction *source = wrong_source(general, result);
    if (source)
        cause.key = fault_key_make(arena, FAULT_WRONG_VALUE, "result", operation_word(general, source));
    // An image matters to a load from other memory only through a texel pointer, which holds on to its coordinate.
    if (result->key.category == FAULT_MOVED_LOAD && strcmp(result->key.construct, "image") != 0 &&
        text_is_among("image", cause.needs.items, cause.needs.count))
        return (Cause){fault_key_make(arena, FAULT_MOVED_LOAD, "texel coordinate", "")};
    if (result->key.category == FAULT_MOVED_LOAD && text_is_among("loop", cause.needs.items, cause.needs.count))
        return (Cause){fault_key_make(arena, FAULT_MOVED_LOAD, "into loop", "")};
    const SpirvInstruction *taker =
        result->key.category == FAULT_MOVED_LOAD ? load_taker(general, result, cause.needs) : NULL;
    if (taker)
        return (Cause){fault_key_make(arena, FAULT_MOVED_LOAD, "through", operation_word(general, taker))};
    if (result->key.category == FAULT_MOVED_LOAD)
        cause.key = untracked_load_key(arena, cause.key, cause.needs);
    if (result->key.category == FAULT_SYNCHRONIZATION)
        cause.needs = stage_needs(arena, cause.needs);
    if (result->key.category == FAULT_LOST_GUARANTEE)
        return guarantee_cause(arena, cause);
    if (!first_trigger(cause.needs) && result->key.category != FAULT_MOVED_LOAD &&
        result->key.category != FAULT_STRICT && result->verdict != VERDICT_CRASH &&
        sign_by_varying(arena, &cause, result->verdict))
        return cause;
    if (result->verdict == VERDICT_ILL_FORMED && built_in_input(general) &&
        !text_is_among("discard", cause.needs.items, cause.needs.count))
        cause.key = fault_key_make(arena, FAULT_ILL_FORMED, "built-in", built_in_input(general));
    const char *trigger = first_trigger(cause.needs);
    if (result->verdict == VERDICT_CRASH) {
        cause.needs = telling_needs(arena, cause.needs, result->verdict);
    } else if (trigger && result->key.category != FAULT_MOVED_LOAD && result->key.category != FAULT_STRICT) {
        // A declaration that is missing comes from other code than a misprint does.
        bool is_undeclared = fault_key_is(result->key, FAULT_ILL_FORMED, "undeclared", NULL);
        if (!strcmp(trigger, "copied-pointer"))
            cause.needs = without_pointee(arena, cause.needs, is_undeclared);
        // An atomic prints its operands itself, and so has ways of its own to forget padding.
        bool is_operand = !strcmp(trigger, "padded-array") && strstr(result->key.construct, " in atomic ");
        if (is_operand)
            cause.needs = without(arena, cause.needs, &trigger, 1);
        FaultClass category = result->verdict == VERDICT_ILL_FORMED ? FAULT_ILL_FORMED : FAULT_DIVERGENT;
        cause = (Cause){is_undeclared ? fault_key_make(arena, category, "undeclared", trigger)
                                      : fault_key_make(arena, category, trigger, is_operand ? "atomic operand" : ""),
                        telling_needs(arena, cause.needs, result->verdict)};
    }
    return cause;
}
