// What the files that compare guarantees share. They work on the uses (oracles/symbolic/uses.h) of a proof's two runs.
#pragma once

#include "oracles/refine/prover.h"

// A guarantee that the MSL could give and does not. Its key is "lost-guarantee/GUARANTEE/CONSTRUCT".
typedef struct {
    const char *guarantee, *construct;
    const char *message, *why, *expected, *actual;
    uint32_t instruction, line;
    Interleaving interleaving;
} Loss;

struct Losses {
    Prover *prover;
    Arena *arena;
    Terms *terms;
    const World *world;
    const Uses *spirv, *msl;
    uint32_t asked, version; // as in IrPromises
    bool is_summary;         // a loop has been run for one arbitrary round only
    uint64_t work;
    uint32_t queries;

    Loss loss;         // the first
    Strings limits;    // what the proof leaves out
    const char *doubt; // why it cannot tell
    bool needs_rounds; // an unrolled run might tell
};

// guarantees.c
void losses_add(Losses *it, Loss loss);
// `what` follows "except for".
void losses_limit(Losses *it, const char *what);
// A limit for a guarantee that the target's MSL has no form for.
void losses_lack(Losses *it, const char *guarantee);
void losses_doubt(Losses *it, const char *doubt);
// False, with a doubt, once the comparison has taken too long. Also false once a loss is known.
bool losses_go_on(Losses *it, uint64_t work);
// Whether the facts, or with NULL that the SPIR-V is defined, allow the condition. Where that is not known, or is known
// only of an arbitrary round, it is false and `doubt` is recorded.
bool losses_can_happen(Losses *it, const Words *facts, Term condition, const char *doubt);

// guarantees_access.c
bool use_is_access(const Use *use);
bool use_same_location(const Use *a, const Use *b);
// The condition under which the two meet. It is taken to hold where their objects are not known.
Term use_meets(Losses *it, const Use *a, const Use *b);
// Its class of memory.
uint32_t use_class(const Losses *it, const Use *use);
// The classes that a barrier or an atomic of the SPIR-V orders; 0 for any other use.
uint32_t use_covers(const Losses *it, const Use *ours);
// Where an access of the MSL lands, for a key: "buffer", "texture" and so on.
const char *use_construct(const Losses *it, const Use *use);
const char *use_name(const Losses *it, const Use *use);
void guarantees_compare_qualifiers(Losses *it);
void guarantees_compare_availability(Losses *it);
void guarantees_compare_volatile(Losses *it);
void guarantees_compare_alignment(Losses *it);

// guarantees_order.c
void guarantees_compare_ordering(Losses *it);
void guarantees_compare_texture_fences(Losses *it);

// guarantees_convergence.c
void guarantees_compare_waits(Losses *it);
void guarantees_compare_demotion(Losses *it);

// guarantees_float.c
void guarantees_compare_floats(Losses *it);
