// Builds an instruction from its signature: draws its types, and makes each operand as its letter says.
#include "fuzzers/mutate/operators.h"

#include "fuzzers/mutate/signatures.h"
#include "spirv/requirements.h"

#include <spirv/unified1/GLSL.std.450.h>

typedef struct {
    Site *site;
    const Signature *signature;
    Numeric base; // T
    uint32_t columns, product_columns;
    uint32_t depth;
    uint32_t operands[8], count;
    uint32_t cluster; // the size, which comes last
} Call;

static Numeric draw_base(Mutation *mutation, uint32_t domain, Numeric wish) {
    Numeric base = wish;
    while (!(domain >> base.kind & 1))
        base = mutation_percent(mutation, 15) ? (Numeric){NUMERIC_BOOL, wish.lanes}
                                              : (Numeric){NUMERIC_UINT + mutation_below(mutation, 3), wish.lanes};
    if (base.kind == NUMERIC_FLOAT && base.kind != wish.kind)
        base = mutation_any_float(mutation, wish.lanes);
    if ((domain & DOMAIN_VECTOR) && base.lanes == 1)
        base.lanes = 2 + mutation_below(mutation, 3);
    if (domain & DOMAIN_THREE)
        base.lanes = 3;
    // Metal's library has little for 64 bits.
    if ((domain & DOMAIN_32) || base.width == WIDTH_64)
        base.width = WIDTH_32;
    if (domain & DOMAIN_BYTES)
        return mutation_uses(mutation, FEATURE(NARROW), 60) ? (Numeric){base.kind, 4, WIDTH_8}
                                                            : NUMERIC_SCALAR(base.kind);
    return base;
}

// The type that a capital or a digit stands for.
static uint32_t type_of_letter(const Call *call, char letter) {
    Mutation *mutation = call->site->mutation;
    Numeric base = call->base, row = {base.kind, call->columns, base.width};
    Numeric integer = mutation_any_integer(mutation, base.lanes);
    switch (letter) {
    case 'Y':
        integer.width = base.width;
        return mutation_type(mutation, mutation_percent(mutation, 40) ? integer : base);
    case 'S': return mutation_type(mutation, (Numeric){base.kind, 1, base.width});
    case 'H': return mutation_type(mutation, (Numeric){base.kind, base.lanes, base.width ? WIDTH_32 : WIDTH_16});
    case 'B': return mutation_type(mutation, (Numeric){NUMERIC_BOOL, base.lanes});
    case 'I': return mutation_type(mutation, (Numeric){NUMERIC_INT, base.lanes});
    case 'N':
        integer.width = mutation_uses(mutation, FEATURE(NARROW), 40) ? WIDTH_16 : WIDTH_32;
        return mutation_type(mutation, integer);
    case 'A': return mutation_type(mutation, NUMERIC_SCALAR(base.kind));
    case 'Z': return mutation_type(mutation, NUMERIC_SCALAR(NUMERIC_BOOL));
    case 'U': return mutation_type(mutation, NUMERIC_SCALAR(NUMERIC_UINT));
    case 'L': return mutation_type(mutation, (Numeric){NUMERIC_UINT, 4});
    case '2':
    case '4': return mutation_type(mutation, (Numeric){NUMERIC_FLOAT, letter - '0'});
    case 'M': return mutation_matrix_type(mutation, base, call->columns);
    case 'W': return mutation_matrix_type(mutation, row, base.lanes);
    case 'V': return mutation_type(mutation, row);
    case 'R': return mutation_matrix_type(mutation, row, call->product_columns);
    case 'P': return mutation_matrix_type(mutation, base, call->product_columns);
    case 'Q': return mutation_matrix_type(mutation, base, base.lanes);
    case 'D':
    case 'X': {
        uint32_t members[] = {type_of_letter(call, 'T'), type_of_letter(call, letter == 'D' ? 'T' : 'I')};
        return mutation_declare(mutation, SpvOpTypeStruct, 0, members, 2);
    }
    default: return mutation_type(mutation, base);
    }
}

uint32_t site_finite(Site *site, Numeric numeric, uint32_t depth) {
    Mutation *mutation = site->mutation;
    uint32_t value = site_value(site, numeric, depth);
    uint32_t low = mutation_number(mutation, numeric, 0), high = mutation_number(mutation, numeric, 100);
    uint32_t set = spirv_import(mutation->module, "GLSL.std.450");
    return site_emit(site, SpvOpExtInst, mutation_type(mutation, numeric),
                     SPIRV_WORDS(set, GLSLstd450NClamp, value, low, high));
}

static uint32_t group_operation(Call *call, bool has_clusters) {
    Mutation *mutation = call->site->mutation;
    if (!has_clusters || mutation_percent(mutation, 70))
        // Metal has scans of sums and products only.
        return !has_clusters || mutation_percent(mutation, call->signature->number <= SpvOpGroupNonUniformFMul ? 60 : 4)
                   ? mutation_below(mutation, SpvGroupOperationClusteredReduce)
                   : SpvGroupOperationReduce;
    spirv_enable(mutation->module, SPIRV_CAPABILITY, SpvCapabilityGroupNonUniformClustered);
    call->cluster = mutation_word(mutation, mutation_percent(mutation, 50) ? 4 : 1U << mutation_below(mutation, 3));
    return SpvGroupOperationClusteredReduce;
}

// It has an initializer, so that the instruction that writes it may go.
static uint32_t second_result(Site *site, uint32_t type) {
    return mutation_new_local(site->mutation, site->position, type, mutation_any_constant_of(site->mutation, type));
}

static uint32_t make_operand(Call *call, char letter, uint32_t depth) {
    Site *site = call->site;
    Mutation *mutation = site->mutation;
    Numeric base = call->base, word = NUMERIC_SCALAR(NUMERIC_UINT);
    switch (letter) {
    case 'l': return mutation_number(mutation, base, mutation_below(mutation, 3));
    case 'h': return mutation_number(mutation, base, 3 + mutation_below(mutation, 5));
    case 'd': return mutation_number(mutation, base, 2 + mutation_below(mutation, 6));
    case 'p': return site_bounded(site, base, 128);
    case 'o':
    case 'n': return site_bounded(site, mutation_any_integer(mutation, 1), 16);
    case 'e': return site_bounded(site, mutation_any_integer(mutation, base.lanes), 8);
    case 'r': return site_finite(site, mutation_any_float(mutation, base.lanes), depth);
    case 'i': return site_bounded(site, mutation_any_integer(mutation, 1), base.lanes);
    case 's': return mutation_word(mutation, SpvScopeSubgroup);
    case 'g':
    case 'u': return group_operation(call, letter == 'g');
    case 'k': return mutation_word(mutation, mutation_below(mutation, 3));
    case 'j': return site_bounded(site, word, 4);
    case 'v': return mutation_constant(mutation, (Numeric){NUMERIC_UINT, 4}, 1 + mutation_below(mutation, 15));
    case 'f': return SpvPackedVectorFormatPackedVectorFormat4x8Bit;
    case '&':
    case '^': return second_result(site, type_of_letter(call, letter == '&' ? 'T' : 'I'));
    case '@': return site_interpolant(site, type_of_letter(call, 'T'));
    case 'x': return mutation_constant(mutation, (Numeric){NUMERIC_FLOAT, 2}, 0x3e800000); // 1/4
    default: break;
    }
    uint32_t type = type_of_letter(call, letter);
    // Constants alone would leave the translator little to do.
    if (!depth && mutation_percent(mutation, 60) && numeric_of_type(mutation->module, type).kind > NUMERIC_BOOL)
        return site_varying(site, numeric_of_type(mutation->module, type));
    return site_whole(site, type, depth);
}

static uint32_t emit_call(Call *call) {
    Site *site = call->site;
    Mutation *mutation = site->mutation;
    const Signature *signature = call->signature;
    if (signature->set == SET_TRINARY)
        spirv_require_extension(mutation->module, signature_set_name(signature->set));
    if (signature->set != SET_CORE) {
        call->operands[call->count++] = spirv_import(mutation->module, signature_set_name(signature->set));
        call->operands[call->count++] = signature->number;
    }
    if (signature->domain & DOMAIN_BYTES)
        spirv_enable(mutation->module, SPIRV_CAPABILITY,
                     call->base.lanes == 1 ? SpvCapabilityDotProductInput4x8BitPacked
                                           : SpvCapabilityDotProductInput4x8Bit);
    uint32_t deep = mutation_below(mutation, strlen(signature->form + 2)), second = 0;
    for (const char *letter = signature->form + 2; *letter && (*letter != 'f' || call->base.lanes == 1); letter++) {
        uint32_t operand = make_operand(call, *letter, deep-- ? 0 : call->depth);
        if (!operand && *letter == '@')
            return 0;
        second = *letter == '&' || *letter == '^' ? operand : second;
        call->operands[call->count++] = operand;
    }
    if (call->cluster)
        call->operands[call->count++] = call->cluster;
    uint32_t result = site_emit(site, signature->set == SET_CORE ? signature->number : SpvOpExtInst,
                                type_of_letter(call, signature->form[0]), call->operands, call->count);
    return second ? site_combine(site, result, site_load(site, second)) : result;
}

uint32_t site_operation(Site *site, Features features, Numeric wish, uint32_t depth) {
    Mutation *mutation = site->mutation;
    uint32_t excluded = (mutation->analysis.stage == SpvExecutionModelFragment ? 0 : DOMAIN_FRAGMENT) |
                        (site_is_uniform(site) ? 0 : DOMAIN_TOGETHER);
    const Signature *signature = signature_pick(mutation->random, features & mutation->allowed, excluded);
    if (!signature)
        return 0;
    Call call = {site, signature, draw_base(mutation, signature->domain, wish), .depth = depth};
    call.columns = 2 + mutation_below(mutation, 3);
    call.product_columns = 2 + mutation_below(mutation, 3);
    return emit_call(&call);
}

bool operator_add_operation(Mutation *mutation) {
    Site site = site_anywhere(mutation);
    Features lacking = mutation_lacks(mutation, FEATURES_OPERATION);
    Numeric wish = mutation_any_number(mutation, mutation_percent(mutation, 40) ? 1 : 2 + mutation_below(mutation, 3));
    uint32_t value =
        site_operation(&site, lacking && mutation_percent(mutation, 70) ? lacking : FEATURES_OPERATION | FEATURE(HALF),
                       wish, mutation_below(mutation, 3));
    if (value)
        site_observe(&site, value);
    return value != 0;
}

// It assumes what a guard makes true.
bool operator_add_assumption(Mutation *mutation) {
    Site site = site_anywhere(mutation);
    Numeric numeric = NUMERIC_SCALAR(NUMERIC_UINT);
    uint32_t value = site_bounded(&site, numeric, 8);
    uint32_t holds = site_emit(&site, SpvOpULessThan, mutation_type(mutation, NUMERIC_SCALAR(NUMERIC_BOOL)),
                               SPIRV_WORDS(value, mutation_word(mutation, 8)));
    site_emit(&site, SpvOpAssumeTrueKHR, 0, SPIRV_WORDS(holds));
    site_observe(&site, value);
    return true;
}

static bool preserve_special_values(Mutation *mutation) {
    SpvExecutionMode mode = SpvExecutionModeSignedZeroInfNanPreserve;
    if (analysis_mode(&mutation->analysis, mode))
        return false;
    spirv_enable(mutation->module, SPIRV_MODE, mode);
    mutation_declare(mutation, SpvOpExecutionMode, 0, SPIRV_WORDS(mutation->analysis.entry, mode, 32));
    if (mutation->analysis.features & FEATURE(HALF))
        mutation_declare(mutation, SpvOpExecutionMode, 0, SPIRV_WORDS(mutation->analysis.entry, mode, 16));
    return true;
}

bool operator_change_precision(Mutation *mutation) {
    static const SpvDecoration marks[] = {SpvDecorationNoContraction, SpvDecorationNoContraction,
                                          SpvDecorationRelaxedPrecision};
    const Analysis *analysis = &mutation->analysis;
    if (mutation_percent(mutation, 40) && preserve_special_values(mutation))
        return true;
    SpvDecoration mark = random_pick(mutation->random, marks);
    bool changed = false;
    for (uint32_t i = 0; i < analysis->open.count; i++) {
        const SpirvInstruction *it = analysis_at(analysis, analysis->open.items[i]);
        if (it->opcode < SpvOpFNegate || it->opcode > SpvOpDot || mutation_percent(mutation, 30) ||
            !type_holds(mutation->module, it->type, SpvOpTypeFloat, 0) ||
            spirv_decoration(mutation->module, it->id, mark, NULL) ||
            analysis_has(&mutation->analysis, it->id, FACT_PINNED))
            continue;
        mutation_decorate(mutation, SPIRV_WORDS(it->id, mark));
        changed = true;
    }
    return changed;
}
