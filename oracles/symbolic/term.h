// Terms: hash-consed, and normalised as they are built, so that two programs that compute the same thing in nearly
// the same way end with the same index.
//
// Choices are kept as ordered decision diagrams: a TERM_DECISION tests an atom, and every decision directly below it
// tests an older one. Each term of width 1 is such a diagram with the leaves TERM_FALSE and TERM_TRUE. That makes path
// conditions, and the values merged under them, canonical whatever control flow produced them.
#pragma once

#include "base/vector.h"
#include "ir/input.h"
#include "ir/operation.h"

typedef uint32_t Term; // 0 is no term; a term's parts come before it

enum { TERM_FALSE = 1, TERM_TRUE = 2 };

// Kinds below OPERATION_COUNT are Operations. Regions, pairs and memories have width 0.
enum {
    TERM_CONSTANT = OPERATION_COUNT,
    TERM_INPUT,    // bits: index << 8 | InputKind; parts: element, detail
    TERM_DECISION, // atom, then, else
    TERM_CHOICE,   // the same with any condition, for a diagram that would grow too large
    TERM_APPLY,    // bits: the function; part: a list of arguments
    TERM_PAIR,     // a list cell, or an address: element, offset
    TERM_REGION,   // a pointer's provenance. bits: the object; part: the element
    TERM_MEMORY,   // unknown content. bits: the object; part: the step that it follows, if any
    TERM_STORE,    // memory, address, value. bits: 1 if only atomics have made it
    TERM_LOAD,     // memory, address
    // These two are sound only where they are not negated.
    TERM_DIFFER,      // two memories differ somewhere
    TERM_WRITES_MORE, // the second has a store, or a plain store, to some byte that the first has none to
};

typedef struct {
    uint8_t kind, width;
    uint8_t zeros;  // low bits that are known to be zero
    uint8_t leaves; // of a constant, or a diagram of few constants; else 0
    Term parts[3];
    uint64_t bits;
    uint64_t least, most; // unsigned bounds
    uint64_t atoms;       // of a diagram: a Bloom filter of the atoms that it tests
} Node;

typedef struct {
    uint32_t tag;
    Term key[3], result;
} Memo;

typedef struct Terms Terms;

struct Terms {
    Arena *arena;
    Vector(Node) nodes;
    uint64_t *index;
    uint32_t index_size;
    Memo *memos;         // a lossy cache, half as large as the index
    int32_t budget;      // steps left for the diagram operation in hand
    uint64_t steps;      // taken by all diagram operations
    int32_t load_budget; // and for the load in hand
    uint32_t cuts;       // how deep in a term the truncation in hand has gone
    bool is_frugal;      // set it at the start: diagrams of values are then kept small, and no answer is forgotten
    // Frugal terms may be coarse too. Choices between values are then mostly left as the program makes them, so that a
    // term's size follows the program's. And an undefined value counts as zero, which translators put in its place.
    bool is_coarse;
    Vector(Memo) answers; // a hash table
    // For tests: told of each use of a rewrite rule.
    void (*observer)(Terms *terms, uint32_t rule, Node before, Term after);
};

void terms_begin(Terms *terms, Arena *arena);

// The pointer lasts until the next term is made.
static inline const Node *term_node(const Terms *terms, Term term) {
    return &terms->nodes.items[term];
}

static inline bool term_is(const Terms *terms, Term term, uint32_t kind) {
    return terms->nodes.items[term].kind == kind;
}

// The node as it stands, with no rewriting. A node of width 1 becomes an atom, and its diagram is returned.
Term term_make(Terms *terms, Node node);
// The diagram node that tests an atom; the caller keeps the order.
Term term_decision(Terms *terms, Term atom, Term then, Term otherwise);
Term term_constant(Terms *terms, uint32_t width, uint64_t bits);
Term term_input(Terms *terms, InputKind kind, uint32_t index, uint32_t width, Term element, Term detail);

static inline Memo *term_memo_place(const Terms *terms, uint32_t tag, Term a, Term b, Term c) {
    uint32_t hash = (a * 0x9e3779b1U + b * 0x85ebca6bU + c * 0xc2b2ae35U + tag * 0x165667b1U) * 0x27d4eb2fU;
    return &terms->memos[(hash >> 7) & (terms->index_size / 2 - 1)];
}

// The cache entry for a key; its `result` is 0 if there is none. It lasts until the next term is made.
static inline const Memo *term_memo(const Terms *terms, uint32_t tag, Term a, Term b, Term c) {
    static const Memo none;
    const Memo *memo = term_memo_place(terms, tag, a, b, c);
    return (memo->tag ^ tag) | (memo->key[0] ^ a) | (memo->key[1] ^ b) | (memo->key[2] ^ c) ? &none : memo;
}

static inline void term_remember(Terms *terms, uint32_t tag, Term a, Term b, Term c, Term result) {
    *term_memo_place(terms, tag, a, b, c) = (Memo){tag, {a, b, c}, result};
}

// Tags from 256 up are term_operation()'s.
enum { MEMO_SELECT = 1, MEMO_RESTRICT, MEMO_SAME, MEMO_LOAD };

// ---- rewrite.c

Term term_operation(Terms *terms, Operation operation, uint32_t width, Term a, Term b, Term c);
Term term_binary(Terms *terms, Operation operation, Term a, Term b);
// NULL past the last rule.
const char *term_rule_name(uint32_t rule);

// ---- answers.c. What an operation makes of its budget depends on what the cache happens to hold. Frugal terms keep
// its first answer, so that the second program gets the same.

// 0 if there is none.
Term term_answer(const Terms *terms, uint32_t tag, Term a, Term b, Term c);
Term term_keep_answer(Terms *terms, uint32_t tag, Term a, Term b, Term c, Term result);

// ---- decision.c

// The next two, less the cases that need no work.
Term term_select_among(Terms *terms, Term condition, Term then, Term otherwise);
Term term_restrict_shared(Terms *terms, Term term, Term care);

static inline Term term_select(Terms *terms, Term condition, Term then, Term otherwise) {
    if (condition == TERM_TRUE || then == otherwise)
        return then;
    return condition == TERM_FALSE ? otherwise : term_select_among(terms, condition, then, otherwise);
}

// A term that equals this one wherever `care` holds, with the decisions that `care` settles taken out.
static inline Term term_restrict(Terms *terms, Term term, Term care) {
    bool shares_atoms = term_node(terms, term)->atoms & term_node(terms, care)->atoms;
    return shares_atoms ? term_restrict_shared(terms, term, care) : term;
}

// As term_select(), between conditions that are part of a value and guard no path.
Term term_select_poison(Terms *terms, Term condition, Term then, Term otherwise);
Term term_not(Terms *terms, Term a);
Term term_and(Terms *terms, Term a, Term b);
Term term_or(Terms *terms, Term a, Term b);
// True only if the two are equal wherever `care` holds. It splits cases but does no arithmetic.
bool term_same(Terms *terms, Term a, Term b, Term care);

// ---- heap.c. Accesses are aligned to their size, or to 4 bytes.

Term term_load(Terms *terms, Term memory, Term address, uint32_t width);
Term term_store(Terms *terms, Term memory, Term address, Term value, bool is_atomic);
