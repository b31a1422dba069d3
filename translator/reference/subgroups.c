// Subgroup and quad operations, as the SIMD-group and quad-group functions of section 6.9 of the MSL specification.
#include "translator/reference/lowering.h"

#include "spirv/grammar.h"
#include "spirv/newer.h"

// Short names for the tables.
#define U LANE_UNSIGNED
#define S LANE_SIGNED
#define F LANE_FLOAT
#define B LANE_BOOL

// The first versions that have a SIMD-group function, for macOS and for iOS.
#define SHUFFLES 20000, 20200
#define VOTES 20100, 20200
#define SUMS 20100, 20300

// The operands start after the scope, which the instructions of the older extensions lack.
static const struct {
    SpvOp opcode;
    Form form;
} questions[] = {
    {SpvOpGroupNonUniformElect, {"$G_is_first()", B, B}},
    {SpvOpGroupNonUniformAll, {"$G_all($0)", B, B}},
    {SpvOpGroupNonUniformAny, {"$G_any($0)", B, B}},
    {SpvOpSubgroupAllKHR, {"$G_all($0)", B, B}},
    {SpvOpSubgroupAnyKHR, {"$G_any($0)", B, B}},
    {SPIRV_OP_QUAD_ALL, {"quad_all($0)", B, B}},
    {SPIRV_OP_QUAD_ANY, {"quad_any($0)", B, B}},
    {SpvOpGroupNonUniformBallot, {"_ballot(($G_vote::vote_t)$G_ballot($0))", B, U}},
    {SpvOpSubgroupBallotKHR, {"_ballot(($G_vote::vote_t)$G_ballot($0))", B, U}},
    {SpvOpGroupNonUniformInverseBallot, {"_has_lane($0, $L)", U, B}},
    {SpvOpGroupNonUniformBallotBitExtract, {"_has_lane($0, @1)", U, B}},
    {SpvOpGroupNonUniformBallotFindLSB, {"$T(_first_lane($0 & _lanes_below($S)))", U, U}},
    {SpvOpGroupNonUniformBallotFindMSB, {"$T(_last_lane($0 & _lanes_below($S)))", U, U}},
};

// By the GroupOperation.
static const Form bit_counts[] = {
    {"$T(_count_lanes($0 & _lanes_below($S)))", U, U},
    {"$T(_count_lanes($0 & _lanes_below($L + 1u)))", U, U},
    {"$T(_count_lanes($0 & _lanes_below($L)))", U, U},
};

// No SIMD-group has more than 64 lanes, so the last two words of a ballot are never looked at.
static const struct {
    const char *name, *text;
} helpers[] = {
    {"_lanes_below", "static inline uint4 _lanes_below(uint n) {\n"
                     "    return uint4(extract_bits(~0u, 0u, min(n, 32u)), "
                     "extract_bits(~0u, 0u, uint(max(int(n - 32u), 0))), 0u, 0u);\n}"},
    {"_has_lane", "static inline bool _has_lane(uint4 lanes, uint n) {\n"
                  "    return ((n < 32u ? lanes.x : lanes.y) >> (n & 31u) & 1u) != 0u;\n}"},
    {"_first_lane", "static inline uint _first_lane(uint4 lanes) {\n"
                    "    return lanes.x != 0u ? ctz(lanes.x) : 32u + ctz(lanes.y);\n}"},
    {"_last_lane", "static inline uint _last_lane(uint4 lanes) {\n"
                   "    return lanes.y != 0u ? 63u - clz(lanes.y) : 31u - clz(lanes.x);\n}"},
    {"_count_lanes", "static inline uint _count_lanes(uint4 lanes) {\n"
                     "    return popcount(lanes.x) + popcount(lanes.y);\n}"},
};

// Each gives an invocation the value of another.
typedef struct {
    SpvOp opcode;
    const char *function;
    uint32_t macos, ios;
    bool in_quad;
} Exchange;

static const Exchange exchanges[] = {
    {SpvOpGroupNonUniformBroadcastFirst, "broadcast_first", VOTES},
    {SpvOpSubgroupFirstInvocationKHR, "broadcast_first", VOTES},
    {SpvOpGroupNonUniformBroadcast, "broadcast", SHUFFLES},
    {SpvOpSubgroupReadInvocationKHR, "broadcast", SHUFFLES},
    {SpvOpGroupNonUniformShuffle, "shuffle", SHUFFLES},
    {SpvOpGroupNonUniformShuffleXor, "shuffle_xor", SHUFFLES},
    {SpvOpGroupNonUniformShuffleUp, "shuffle_up", SHUFFLES},
    {SpvOpGroupNonUniformShuffleDown, "shuffle_down", SHUFFLES},
    {SpvOpGroupNonUniformRotateKHR, "shuffle_rotate_down", VOTES},
    {SpvOpGroupNonUniformQuadBroadcast, "broadcast", SHUFFLES, true},
    {SpvOpGroupNonUniformQuadSwap, "shuffle_xor", SHUFFLES, true},
};

typedef struct {
    SpvOp opcode;
    const char *function;
    LaneKind kind;
    const char *sign;     // of the operator that combines two values; NULL if the function's name does
    const char *identity; // converted to the value's type; after `::`, a member of numeric_limits
    bool has_scans;
} Reduction;

static const Reduction reductions[] = {
    {SpvOpGroupNonUniformIAdd, "sum", U, "+", "0", true},     {SpvOpGroupNonUniformFAdd, "sum", F, "+", "0", true},
    {SpvOpGroupNonUniformIMul, "product", U, "*", "1", true}, {SpvOpGroupNonUniformFMul, "product", F, "*", "1", true},
    {SpvOpGroupNonUniformSMin, "min", S, NULL, "::max()"},    {SpvOpGroupNonUniformUMin, "min", U, NULL, "::max()"},
    {SpvOpGroupNonUniformFMin, "min", F, NULL, "INFINITY"},   {SpvOpGroupNonUniformSMax, "max", S, NULL, "::min()"},
    {SpvOpGroupNonUniformUMax, "max", U, NULL, "0"},          {SpvOpGroupNonUniformFMax, "max", F, NULL, "-INFINITY"},
    {SpvOpGroupNonUniformBitwiseAnd, "and", U, "&", "~0u"},   {SpvOpGroupNonUniformBitwiseOr, "or", U, "|", "0"},
    {SpvOpGroupNonUniformBitwiseXor, "xor", U, "^", "0"},     {SpvOpGroupNonUniformLogicalAnd, "and", B, "&&", "true"},
    {SpvOpGroupNonUniformLogicalOr, "or", B, "||", "false"},  {SpvOpGroupNonUniformLogicalXor, "xor", B, "!=", "false"},
};

const char *subgroup_prefix(Lowering *lowering) {
    option_refuse(lowering, OPTION_EMULATE_SUBGROUPS);
    return lowering->target->dispatch.subgroups == SUBGROUPS_QUADS ? "quad" : "simd";
}

static void require_function(Lowering *lowering, bool in_quad, uint32_t macos, uint32_t ios, const char *function) {
    // iOS had the quad-group's functions earlier.
    if (in_quad || lowering->target->dispatch.subgroups == SUBGROUPS_QUADS)
        ios = macos == 20000 ? 20000 : 20200;
    lowering_require_each(lowering, macos, ios, lowering_format(lowering, "%s across threads", function));
}

const char *subgroup_mask_function(Lowering *lowering) {
    lowering_declare(lowering, helpers[0].text);
    return helpers[0].name;
}

// No group on iOS has more than 32 lanes.
static void declare_ballot(Lowering *lowering) {
    lowering_declare(lowering, lowering->target->ios
                                   ? "static inline uint4 _ballot(uint vote) {\n    return uint4(vote, 0u, 0u, 0u);\n}"
                                   : "static inline uint4 _ballot(simd_vote::vote_t vote) {\n"
                                     "    return uint4(as_type<uint2>(vote), 0u, 0u);\n}");
}

static void answer(Lowering *lowering, const Form *form, const uint32_t *operands) {
    bool in_quad = text_starts_with(form->pattern, "quad_");
    if (in_quad || strstr(form->pattern, "$G"))
        require_function(lowering, in_quad, VOTES, "vote");
    for (size_t i = 0; i < COUNT_OF(helpers); i++)
        if (strstr(form->pattern, helpers[i].name))
            lowering_declare(lowering, helpers[i].text);
    if (text_starts_with(form->pattern, "_ballot"))
        declare_ballot(lowering);
    line_define(lowering, form_expand(lowering, form, operands, lowering->instruction->type, NULL));
}

// A call on a value and `rest`. Metal's functions take no bool and nothing of 64 bits, so those go as other integers.
static const char *call_on(Lowering *lowering, const char *function, const char *value, Numeric numeric,
                           const char *rest) {
    if (numeric.width < 64) {
        Numeric passed = numeric.kind == B ? (Numeric){U, 16, numeric.lanes} : numeric;
        const char *call =
            lowering_format(lowering, "%s(%s%s)", function, numeric_convert(lowering, value, numeric, passed), rest);
        return numeric_convert(lowering, call, passed, numeric);
    }
    Text lanes = {lowering->arena};
    for (uint32_t i = 0; i < numeric.lanes; i++)
        list_append(&lanes,
                    lowering_format(lowering, "as_type<%s>(%s(as_type<uint2>(%s%s)%s))",
                                    numeric_name(lowering, (Numeric){numeric.kind, 64, 1}), function, value,
                                    numeric.lanes > 1 ? lowering_format(lowering, ".%c", "xyzw"[i]) : "", rest));
    return lowering_format(lowering, "%s(%s)", numeric_name(lowering, numeric), text_string(&lanes));
}

static void define_as(Lowering *lowering, const char *value, Numeric numeric) {
    line_define(lowering,
                numeric_convert(lowering, value, numeric, type_numeric(lowering, lowering->instruction->type)));
}

static void exchange(Lowering *lowering, const Exchange *row, const uint32_t *operands, uint32_t count) {
    const char *function = row->function, *selector = NULL;
    if (row->opcode == SpvOpGroupNonUniformQuadSwap) // horizontal, vertical or diagonal
        selector = lowering_format(lowering, "%uu", literal_value(lowering, operands[1]) + 1);
    else if (count > 1)
        selector = value_as(lowering, operands[1], U);
    if (count > 2) { // a rotation within a cluster
        function = "shuffle";
        selector = lowering_format(lowering, "((%1$s + uint(%2$s)) & %3$uu) + (%1$s & ~%3$uu)",
                                   extra_use(lowering, EXTRA_LANE), selector, literal_value(lowering, operands[2]) - 1);
    }
    require_function(lowering, row->in_quad, row->macos, row->ios, function);
    const char *prefix = subgroup_prefix(lowering);
    Numeric numeric = value_numeric(lowering, operands[0]);
    define_as(lowering,
              call_on(lowering, lowering_format(lowering, "%s_%s", row->in_quad ? "quad" : prefix, function),
                      value_of(lowering, operands[0]), numeric,
                      selector ? lowering_format(lowering, ", ushort(%s)", selector) : ""),
              numeric);
}

static void compare_all(Lowering *lowering, uint32_t id) {
    require_function(lowering, false, VOTES, "vote");
    const char *prefix = subgroup_prefix(lowering), *value = value_of(lowering, id);
    Numeric numeric = value_numeric(lowering, id);
    if (numeric.kind == B && numeric.lanes == 1) {
        line_define(lowering, lowering_format(lowering, "bool(%1$s_all(%2$s) | !%1$s_any(%2$s))", prefix, value));
        return;
    }
    const char *first = call_on(lowering, lowering_format(lowering, "%s_broadcast_first", prefix), value, numeric, "");
    line_define(lowering, lowering_format(lowering, numeric.lanes > 1 ? "%s_all(all(%s == %s))" : "%s_all(%s == %s)",
                                          prefix, value, first));
}

typedef struct {
    Lowering *lowering;
    const Reduction *row;
    const char *value;
    Numeric numeric;
} Cluster;

static const char *reduce_quad(const Cluster *it) {
    return call_on(it->lowering, lowering_format(it->lowering, "quad_%s", it->row->function), it->value, it->numeric,
                   "");
}

// The result over a run of one or four lanes, which is `distance` away by exclusive or. An inactive lane has no value
// to take. Each run that is read has an active lane, and so comes to the same place to read this one.
static const char *other_run(const Cluster *it, uint32_t lanes, uint32_t distance) {
    Lowering *lowering = it->lowering;
    const char *prefix = subgroup_prefix(lowering), *type = numeric_name(lowering, it->numeric);
    const char *share = name_fresh(lowering, "share"), *active = name_fresh(lowering, "active");
    const char *other = lowering_format(lowering, "(%s ^ %uu)", extra_use(lowering, EXTRA_LANE), distance);
    const char *scalar = numeric_name(lowering, (Numeric){it->numeric.kind, it->numeric.width, 1});
    const char *identity = it->row->identity;
    lowering_require(lowering, 20200, "64-bit integers");
    line_add(lowering, "%s %s = %s(%s(%s));", type, share, type, scalar,
             *identity == ':' ? lowering_format(lowering, "numeric_limits<%s>%s", scalar, identity) : identity);
    line_add(lowering, "uint2 %1$s_all = as_type<uint2>(ulong((%2$s_vote::vote_t)%2$s_ballot(true)));", active, prefix);
    line_add(lowering, "uint %1$s = extract_bits(%1$s_all[%2$s / 32u], %2$s %% 32u & ~%3$uu, %4$uu);", active, other,
             lanes - 1, lanes);
    const char *taken = lanes == 1 ? call_on(lowering, lowering_format(lowering, "%s_shuffle_xor", prefix), it->value,
                                             it->numeric, lowering_format(lowering, ", ushort(%u)", distance))
                                   : call_on(lowering, "simd_shuffle", reduce_quad(it), it->numeric,
                                             lowering_format(lowering, ", ushort(%s & ~3u | ctz(%s))", other, active));
    line_add(lowering, "if (%s != 0u) %s = %s;", active, share, taken);
    return share;
}

// Metal combines only whole quads and whole SIMD-groups, so any other cluster is made of its two halves.
static const char *reduce_cluster(const Cluster *it, uint32_t lanes, uint32_t distance) {
    Lowering *lowering = it->lowering;
    const char *type = numeric_name(lowering, it->numeric), *whole;
    if (lanes == 1 || lanes == 4) {
        if (distance)
            return other_run(it, lanes, distance);
        whole = lanes == 1 ? it->value : reduce_quad(it);
    } else {
        const char *near = reduce_cluster(it, lanes / 2, distance);
        const char *far = reduce_cluster(it, lanes / 2, distance + lanes / 2);
        const char *wide = it->numeric.kind == U ? numeric_name(lowering, (Numeric){U, 32, it->numeric.lanes}) : "";
        whole = it->row->sign ? lowering_format(lowering, "%1$s(%2$s) %3$s %1$s(%4$s)", wide, near, it->row->sign, far)
                              : lowering_format(lowering, "%s(%s, %s)", it->row->function, near, far);
    }
    const char *local = name_fresh(lowering, "cluster");
    line_add(lowering, "%s %s = %s(%s);", type, local, type, whole);
    return local;
}

// The operands are the GroupOperation, the value and perhaps the size of a cluster.
static void reduce(Lowering *lowering, const Reduction *row, const uint32_t *operands) {
    static const char *const scans[] = {"", "prefix_inclusive_", "prefix_exclusive_", ""};
    SpvGroupOperation operation = operands[0];
    Numeric numeric = value_numeric(lowering, operands[1]);
    numeric.kind = row->kind;
    const char *value = value_as(lowering, operands[1], numeric.kind), *prefix = subgroup_prefix(lowering);
    uint32_t cluster = operation == SpvGroupOperationClusteredReduce ? literal_value(lowering, operands[2]) : 0;
    if (operation >= COUNT_OF(scans) || (*scans[operation] && !row->has_scans))
        lowering_decline(lowering, "Metal has no %s but for sums and products",
                         spirv_enumerant_name("GroupOperation", operation));
    if (cluster & (cluster - 1) || cluster > (lowering->target->dispatch.subgroups == SUBGROUPS_QUADS ? 4 : 64))
        lowering_decline(lowering, "Metal has no group that holds a cluster of %u", cluster);
    if (numeric.width == 64)
        lowering_decline(lowering, "Metal has no 64-bit arithmetic across threads");
    require_function(lowering, cluster && cluster <= 4, SUMS, "arithmetic");
    const char *function = lowering_format(lowering, "%s_%s%s", prefix, scans[operation], row->function);
    define_as(lowering,
              cluster ? reduce_cluster(&(Cluster){lowering, row, value, numeric}, cluster, 0)
                      : call_on(lowering, function, value, numeric, ""),
              numeric);
}

bool subgroup_lower(Lowering *lowering) {
    const SpirvInstruction *instruction = lowering->instruction;
    SpvOp opcode = instruction->opcode;
    if (opcode < SpvOpGroupNonUniformElect)
        return false;
    bool has_scope = opcode <= SpvOpGroupNonUniformQuadSwap || opcode == SpvOpGroupNonUniformRotateKHR;
    const uint32_t *operands = instruction->operands + has_scope;
    if (opcode == SpvOpGroupNonUniformElect && lowering->target->dispatch.subgroups == SUBGROUPS_SINGLE) {
        line_define(lowering, "true");
    } else if (opcode == SpvOpGroupNonUniformAllEqual || opcode == SpvOpSubgroupAllEqualKHR) {
        compare_all(lowering, operands[0]);
    } else if (opcode == SpvOpGroupNonUniformBallotBitCount && operands[0] < COUNT_OF(bit_counts)) {
        answer(lowering, &bit_counts[operands[0]], operands + 1);
    } else {
        for (size_t i = 0; i < COUNT_OF(questions); i++)
            if (questions[i].opcode == opcode)
                answer(lowering, &questions[i].form, operands);
        for (size_t i = 0; i < COUNT_OF(exchanges); i++)
            if (exchanges[i].opcode == opcode)
                exchange(lowering, &exchanges[i], operands, instruction->count - has_scope);
        for (size_t i = 0; i < COUNT_OF(reductions); i++)
            if (reductions[i].opcode == opcode)
                reduce(lowering, &reductions[i], operands);
    }
    return instruction->id && lowering->entities[instruction->id].name;
}
