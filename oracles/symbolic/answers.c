// A table that, unlike the cache of term.c, loses nothing.
#include "oracles/symbolic/term.h"

#include "base/random.h"

enum { FIRST_CAPACITY = 256 };

static Memo *find(const Terms *terms, uint32_t tag, Term a, Term b, Term c) {
    for (uint64_t hash = random_mix(((uint64_t)a << 32 | b) + ((uint64_t)tag << 32 | c) * 0x9e3779b97f4a7c15U);;
         hash++) {
        Memo *it = &terms->answers.items[hash & (terms->answers.capacity - 1)];
        if (!it->result || (it->tag == tag && it->key[0] == a && it->key[1] == b && it->key[2] == c))
            return it;
    }
}

Term term_answer(const Terms *terms, uint32_t tag, Term a, Term b, Term c) {
    return terms->answers.count ? find(terms, tag, a, b, c)->result : 0;
}

static void grow(Terms *terms) {
    const Memo *old = terms->answers.items;
    uint32_t capacity = terms->answers.capacity;
    terms->answers.capacity = capacity ? capacity * 2 : FIRST_CAPACITY;
    terms->answers.items = arena_array(terms->arena, Memo, terms->answers.capacity);
    for (uint32_t i = 0; i < capacity; i++)
        if (old[i].result)
            *find(terms, old[i].tag, old[i].key[0], old[i].key[1], old[i].key[2]) = old[i];
}

Term term_keep_answer(Terms *terms, uint32_t tag, Term a, Term b, Term c, Term result) {
    if (terms->answers.count++ * 4 >= terms->answers.capacity * 3)
        grow(terms);
    *find(terms, tag, a, b, c) = (Memo){tag, {a, b, c}, result};
    return result;
}
