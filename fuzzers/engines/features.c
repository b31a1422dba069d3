// Every instruction gives features: what it is, its types, and how its operands were made. An atomic gives more, since
// that is where translators go wrong most: which accesses to the same memory come before and after it, and the shape
// and order of the statements printed.
#include "fuzzers/engines/features.h"

#include "base/random.h"
#include "spirv/grammar.h"
#include "spirv/types.h"
#include "translator/options.h"
#include "triage/statistics.h"

#include <stdlib.h>
#include <xxhash.h>

enum {
    FAMILY_TOKENS = 1,
    FAMILY_STATEMENTS,
    FAMILY_OPERATION,
    FAMILY_OPERAND,
    FAMILY_SITE,
    FAMILY_OPTION,
    FAMILY_ORDER,
    FAMILY_LATE_USE,
    FAMILY_DECORATION,
    FAMILY_SEMANTICS,
    FAMILY_RESULT,
    FAMILY_ARGUMENT,
    FAMILY_SOURCE,
    FAMILY_VERSION,
    FAMILY_DECLARATION,
    FAMILY_SETTING,
};

static uint64_t combine(uint64_t hash, uint64_t value) {
    return (hash ^ hash >> 29) * 0x9e3779b97f4a7c15U + value;
}

static uint64_t hash_of(uint64_t family, uint64_t a, uint64_t b, uint64_t c) {
    return random_mix(combine(combine(combine(family, a), b), c));
}

static void mark(FeatureSet *set, uint64_t family, uint64_t a, uint64_t b, uint64_t c) {
    features_add(set, hash_of(family, a, b, c) % FEATURE_COUNT);
}

// A feature that does not guide.
static void hint(FeatureSet *set, uint64_t family, uint64_t a, uint64_t b, uint64_t c) {
    features_add(set, FEATURE_COUNT + (uint32_t)hash_of(family, a, b, c) % (FEATURE_RANGE - FEATURE_COUNT));
}

void features_clear(FeatureSet *set) {
    while (set->count)
        set->bits[set->items[--set->count] / 8] = 0;
}

static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

// A word counts by its letters if it is called, or is a template or a pointer's type; else it is just "a name".
static uint64_t next_token(const char **cursor) {
    const char *at = *cursor;
    if (!is_letter(*at) && !is_digit(*at)) {
        *cursor = at + 1;
        return (unsigned char)*at;
    }
    uint64_t letters = 0;
    for (; is_letter(*at) || is_digit(*at); at++)
        letters = is_digit(*at) ? letters : letters * 131 + (unsigned char)*at;
    *cursor = at;
    return *at == '(' || *at == '<' || *at == '*' ? letters << 8 : 'n';
}

// What a line does, as far as the order of lines matters: the first of these that it calls or opens, from 2; else 1 for
// an assignment and 0 for anything else.
static uint32_t statement_kind(const char *line, const char *end) {
    static const char *const beginnings[] = {"atomic_compare",
                                             "atomic_load",
                                             "atomic_store",
                                             "atomic_exchange",
                                             "atomic_fetch",
                                             "threadgroup_barrier",
                                             "fence(",
                                             "read(",
                                             "write(",
                                             "discard",
                                             "for (",
                                             "while (",
                                             "if ("};
    for (const char *open = line; (open = memchr(open, '(', end - open)); open++) {
        const char *word = open - (open[-1] == ' ');
        while (word > line && is_letter(word[-1]))
            word--;
        for (uint32_t i = 0; i < COUNT_OF(beginnings); i++)
            if (word[0] == beginnings[i][0] && word[1] == beginnings[i][1] &&
                !strncmp(word, beginnings[i], strlen(beginnings[i])))
                return i + 2;
    }
    return memchr(line, '=', end - line) != NULL;
}

void features_of_msl(FeatureSet *set, const char *msl) {
    enum { LAST_ATOMIC_KIND = 6 };
    uint32_t kinds[2] = {0};
    for (const char *line = msl, *end; *line; line = *end ? end + 1 : end) {
        end = strchrnul(line, '\n');
        if (end - line < 8 || (*line != ' ' && *line != '\t')) // outside any body
            continue;
        line += strspn(line, " \t");
        uint32_t kind = statement_kind(line, end);
        if (kind && kind != kinds[0]) {
            mark(set, FAMILY_STATEMENTS, kinds[1], kinds[0], kind);
            kinds[1] = kinds[0];
            kinds[0] = kind;
        }
        if (kind < 2 || kind > LAST_ATOMIC_KIND)
            continue;
        uint64_t tokens[2] = {0};
        while (line < end) {
            uint64_t token = next_token(&line);
            if (token == ' ')
                continue;
            mark(set, FAMILY_TOKENS, tokens[1], tokens[0], token);
            tokens[1] = tokens[0];
            tokens[0] = token;
        }
    }
}

// A read, write, atomic or barrier.
typedef struct {
    SpvOp kind;
    uint32_t root; // the variable or parameter that it goes through
} Access;

// What the walk has learnt of an id.
typedef struct {
    uint32_t block;       // where it was defined
    uint32_t root;        // of a pointer or image; of a value, that of the memory that it was read from
    uint32_t born;        // of a value read from memory, the time of the read
    uint32_t changed;     // of a root, the time of the latest write or atomic
    uint32_t decorations; // of a root, a bit each
    SpvOp changer;        // of a root, that write or atomic
    SpvOp reader;         // of a value read from memory
    uint32_t shape;       // of a type or a value: a hash of the type's form
    uint32_t kind;        // of a value: how it was made
    uint32_t role;        // of a root or a struct: a hash of the decorations that it has
    bool continues;       // of a label: it is a continue target
} Facts;

typedef struct {
    FeatureSet *set;
    const SpirvModule *module;
    Facts *facts;
    Words options; // a hash of each one's flag
    uint32_t version;
    uint32_t stage;
    uint32_t entry;
    uint32_t function;
    uint32_t block;
    uint32_t time;
    bool discarded;
    Access recent[2];
} Walk;

static uint32_t storage_class(const Walk *walk, uint32_t pointer) {
    const SpirvInstruction *type = spirv_pointer_type(walk->module, pointer);
    return type ? OPERAND(type, storage_class) : SpvStorageClassImage;
}

// Of a scalar, vector or pointer: its innermost type's kind, width and sign.
static uint32_t scalar_shape(const Walk *walk, uint32_t id) {
    const SpirvModule *module = walk->module;
    uint32_t held = spirv_pointer_type(module, id) ? spirv_pointee(module, id) : spirv_type_of(module, id);
    const SpirvInstruction *type = spirv_definition(module, spirv_lane_type(module, held));
    if (!type || !spirv_is_number_type(type->opcode))
        return 0;
    return OPERAND(type, width) + (type->opcode == SpvOpTypeInt ? OPERAND(type, signedness) : 2);
}

// How a value was made; for a load, from which storage class.
static uint64_t origin(const Walk *walk, uint32_t id) {
    uint32_t opcode = spirv_opcode_of(walk->module, id);
    if (opcode == SpvOpLoad)
        return combine(opcode, storage_class(walk, OPERAND(spirv_definition(walk->module, id), pointer)));
    return spirv_is_atomic(opcode) ? SpvOpAtomicIAdd : opcode;
}

static void note_access(Walk *walk, SpvOp kind, uint32_t through, bool writes) {
    uint32_t storage = storage_class(walk, through);
    Access access = {kind, walk->facts[through].root};
    Facts *root = &walk->facts[access.root];
    walk->time++;
    if (writes) {
        root->changed = walk->time;
        root->changer = kind;
    }
    if (storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate || storage == SpvStorageClassInput)
        return;
    uint64_t before[2];
    for (int i = 0; i < 2; i++)
        before[i] =
            !access.root || !walk->recent[i].root || walk->recent[i].root == access.root ? walk->recent[i].kind : 0;
    mark(walk->set, FAMILY_ORDER, combine(before[1], before[0]), kind, storage);
    walk->recent[1] = walk->recent[0];
    walk->recent[0] = access;
}

static void note_read(Walk *walk, const SpirvInstruction *instruction, uint32_t through, SpvOp kind) {
    walk->facts[instruction->id].root = walk->facts[through].root;
    walk->facts[instruction->id].born = walk->time;
    walk->facts[instruction->id].reader = kind;
}

static void note_atomic(Walk *walk, const SpirvInstruction *atomic) {
    FeatureSet *set = walk->set;
    uint32_t pointer = OPERAND(atomic, pointer), root = walk->facts[pointer].root;
    GridPlace place = grid_place(walk->module, pointer);
    uint32_t storage = storage_class(walk, pointer);
    bool native = storage == SpvStorageClassImage && walk->version >= 30100;
    uint64_t lowering = combine(place, native), coarse = combine(storage, native);

    mark(set, FAMILY_OPERATION, lowering, atomic->opcode, scalar_shape(walk, pointer));
    mark(set, FAMILY_OPERAND, coarse, 0, origin(walk, atomic->operands[atomic->count - 1]));
    const SpirvInstruction *address = spirv_definition(walk->module, pointer);
    mark(set, FAMILY_OPERAND, coarse, address->opcode, spirv_opcode_of(walk->module, root));
    if (address->opcode == SpvOpImageTexelPointer) {
        mark(set, FAMILY_OPERAND, lowering, 1, origin(walk, OPERAND(address, image)));
        mark(set, FAMILY_OPERAND, coarse, 2, origin(walk, OPERAND(address, coordinate)));
        mark(set, FAMILY_OPERAND, lowering, 3, scalar_shape(walk, OPERAND(address, coordinate)));
    }
    uint32_t site = (walk->function != walk->entry) | walk->facts[walk->block].continues << 1 |
                    (walk->facts[pointer].block != walk->block) << 2 | walk->discarded << 3;
    bool exchanges = atomic->opcode == SpvOpAtomicCompareExchange;
    mark(set, FAMILY_SITE, coarse, site, combine(walk->stage, exchanges + 2 * (atomic->id == 0)));
    mark(set, FAMILY_DECORATION, coarse, walk->facts[root].decorations, 0);
    const SpirvInstruction *semantics = spirv_definition(walk->module, OPERAND(atomic, semantics));
    if (semantics && semantics->opcode == SpvOpConstant)
        mark(set, FAMILY_SEMANTICS, coarse, OPERAND(semantics, value) & 0x1f, exchanges);
    for (uint32_t i = 0; i < walk->options.count; i++)
        mark(set, FAMILY_OPTION, lowering, walk->options.items[i], walk->discarded);
    mark(set, FAMILY_OPTION, place, 0, grid_version(walk->version));

    bool loads = atomic->opcode == SpvOpAtomicLoad;
    SpvOp kind = loads || exchanges || !atomic->id ? atomic->opcode : SpvOpAtomicIAdd;
    note_access(walk, kind, pointer, !loads);
    note_read(walk, atomic, pointer, kind);
}

// A value that is used after its memory has changed is what a translator may wrongly read again.
static void note_use(Walk *walk, uint32_t id) {
    const Facts *value = &walk->facts[id], *root = &walk->facts[value->root];
    if (!value->born || !value->root || root->changed <= value->born)
        return;
    uint64_t memory = combine(combine(storage_class(walk, value->root), spirv_opcode_of(walk->module, value->root)),
                              root->decorations);
    mark(walk->set, FAMILY_LATE_USE, memory, combine(value->reader, root->changer), value->block != walk->block);
}

static void note_decoration(Walk *walk, const SpirvInstruction *instruction) {
    uint32_t decoration = OPERAND(instruction, decoration);
    Facts *target = &walk->facts[instruction->operands[0]];
    if (instruction->opcode == SpvOpDecorate && decoration >= SpvDecorationRestrict &&
        decoration <= SpvDecorationCoherent)
        target->decorations |= 1U << (decoration - SpvDecorationRestrict);
    uint32_t built_in = decoration == SpvDecorationBuiltIn ? instruction->operands[instruction->count - 1] : 0;
    target->role |= 1U << random_mix(combine(decoration, built_in)) % 32;
    mark(walk->set, FAMILY_DECLARATION, combine(instruction->opcode, decoration), built_in, walk->stage);
    hint(walk->set, FAMILY_VERSION, combine(instruction->opcode, decoration), built_in, walk->version);
}

static uint32_t shape_of_type(const Walk *walk, const SpirvInstruction *type) {
    const uint32_t *words = type->operands;
    uint64_t shape = type->opcode;
    switch (type->opcode) {
    case SpvOpTypeInt: return combine(shape, words[0] + words[1]);
    case SpvOpTypeFloat: return combine(shape, words[0]);
    case SpvOpTypePointer: return combine(combine(shape, words[0]), walk->facts[words[1]].shape);
    case SpvOpTypeImage:
        for (uint32_t i = 1; i <= 5; i++) // from Dim to Sampled
            shape = combine(shape, words[i]);
        return combine(shape, walk->facts[words[0]].shape);
    case SpvOpTypeVector:
    case SpvOpTypeMatrix:
    case SpvOpTypeSampledImage: return combine(shape, walk->facts[words[0]].shape);
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray: return combine(shape, spirv_opcode_of(walk->module, words[0]));
    default: return shape;
    }
}

static void note_global(Walk *walk, const SpirvInstruction *instruction) {
    FeatureSet *set = walk->set;
    Facts *facts = &walk->facts[instruction->id];
    SpvOp opcode = instruction->opcode;
    if (opcode == SpvOpDecorate || opcode == SpvOpMemberDecorate) {
        note_decoration(walk, instruction);
    } else if (opcode == SpvOpCapability || opcode == SpvOpExecutionMode) {
        uint32_t value = instruction->operands[opcode == SpvOpExecutionMode];
        mark(set, FAMILY_DECLARATION, opcode, value, walk->stage);
        hint(set, FAMILY_VERSION, opcode, value, walk->version);
    } else if (opcode == SpvOpVariable) {
        uint32_t role = combine(facts->role, walk->facts[spirv_pointee(walk->module, instruction->id)].role);
        mark(set, FAMILY_DECLARATION, opcode, facts->shape, walk->stage);
        hint(set, FAMILY_DECLARATION, opcode, facts->shape, role);
        hint(set, FAMILY_VERSION, opcode, facts->shape, walk->version);
        for (uint32_t i = 0; i < walk->options.count; i++)
            hint(set, FAMILY_SETTING, walk->options.items[i], facts->shape, facts->role);
    } else if (opcode == SpvOpTypeStruct) {
        for (uint32_t i = 0; i < instruction->count; i++)
            mark(set, FAMILY_DECLARATION, opcode, walk->facts[instruction->operands[i]].shape, facts->role);
    } else if (opcode == SpvOpSpecConstantOp) {
        mark(set, FAMILY_DECLARATION, opcode, instruction->operands[0], facts->shape);
    }
}

static void note_statement(Walk *walk, SpirvInstruction *instruction, uint32_t kind) {
    FeatureSet *set = walk->set;
    uint32_t position = 0;
    mark(set, FAMILY_RESULT, kind, walk->facts[instruction->type].shape, 0);
    hint(set, FAMILY_VERSION, kind, walk->version, walk->function != walk->entry);
    SPIRV_FOR_EACH_ID (id, walk->module, instruction) {
        const Facts *operand = &walk->facts[*id];
        if (!operand->shape)
            continue;
        (position++ ? hint : mark)(set, FAMILY_ARGUMENT, kind, operand->shape, 0);
        hint(set, FAMILY_SOURCE, kind, operand->kind, walk->facts[operand->root].role);
        note_use(walk, *id);
    }
}

static void note_instruction(Walk *walk, SpirvInstruction *instruction) {
    uint32_t kind = instruction->opcode;
    if (kind == SpvOpExtInst)
        kind += instruction->operands[1] << 16;
    if (instruction->id) {
        Facts *facts = &walk->facts[instruction->id];
        facts->kind = kind;
        if (instruction->type)
            facts->shape = walk->facts[instruction->type].shape;
        else if (spirv_is_type(instruction->opcode))
            facts->shape = shape_of_type(walk, instruction);
    }
    if (walk->function)
        note_statement(walk, instruction, kind);
    else
        note_global(walk, instruction);
}

static void visit(Walk *walk, SpirvInstruction *instruction) {
    note_instruction(walk, instruction);
    if (instruction->id) {
        walk->facts[instruction->id].block = walk->block;
        walk->facts[instruction->id].root = instruction->id;
    }
    if (spirv_is_derivation(instruction->opcode))
        walk->facts[instruction->id].root = walk->facts[OPERAND(instruction, base)].root;
    walk->discarded |= spirv_is_discard(instruction->opcode);
    switch (instruction->opcode) {
    case SpvOpFunction: walk->function = instruction->id; break;
    case SpvOpLabel: walk->block = instruction->id; break;
    case SpvOpLoopMerge: walk->facts[OPERAND(instruction, continue_target)].continues = true; break;
    case SpvOpLoad:
    case SpvOpImageRead: {
        bool is_load = instruction->opcode == SpvOpLoad;
        uint32_t through = is_load ? OPERAND(instruction, pointer) : OPERAND(instruction, image);
        if (is_load && storage_class(walk, through) == SpvStorageClassUniformConstant) {
            walk->facts[instruction->id].root = walk->facts[through].root;
            break;
        }
        note_access(walk, instruction->opcode, through, false);
        note_read(walk, instruction, through, instruction->opcode);
        break;
    }
    case SpvOpStore: note_access(walk, instruction->opcode, OPERAND(instruction, pointer), true); break;
    case SpvOpImageWrite: note_access(walk, instruction->opcode, OPERAND(instruction, image), true); break;
    case SpvOpControlBarrier:
    case SpvOpMemoryBarrier:
    case SpvOpFunctionCall: note_access(walk, instruction->opcode, 0, false); break;
    default:
        if (spirv_is_atomic(instruction->opcode))
            note_atomic(walk, instruction);
    }
}

// They are read as text, since parsing them would cost more than all the rest.
static void note_options(Walk *walk) {
    const char *text = options_carried(walk->module), *flag = options_flag(OPTION_VERSION);
    const char *version = strstr(text, flag);
    walk->version = version ? strtoul(version + strlen(flag), NULL, 10) : 0;
    for (const char *at = strstr(text, " --"), *next; at; at = next) {
        next = strstr(at + 1, " --");
        uint32_t name = XXH3_64bits(at, 1 + strcspn(at + 1, " "));
        vector_push(walk->module->arena, &walk->options, name);
        mark(walk->set, FAMILY_SETTING, name, walk->stage, 0);
        hint(walk->set, FAMILY_SETTING, XXH3_64bits(at, next ? (size_t)(next - at) : strlen(at)), walk->stage, 0);
        hint(walk->set, FAMILY_VERSION, name, walk->version, 0);
    }
    for (uint32_t i = 0; i < walk->options.count; i++)
        for (uint32_t j = 0; j < i; j++)
            hint(walk->set, FAMILY_SETTING, walk->options.items[i], walk->options.items[j], 1);
}

void features_of_module(FeatureSet *set, const SpirvModule *module) {
    Walk walk = {set, module, arena_array(module->arena, Facts, module->definitions.count)};
    const SpirvInstruction *entry = spirv_seek(&module->instructions, SpvOpEntryPoint, &(uint32_t){0});
    if (!entry)
        return;
    walk.stage = OPERAND(entry, execution_model);
    walk.entry = OPERAND(entry, entry_point);
    hint(set, FAMILY_VERSION, module->version, 0, 0);
    note_options(&walk);
    for (uint32_t i = 0; i < module->instructions.count; i++)
        visit(&walk, module->instructions.items[i]);
}
