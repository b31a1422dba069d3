// Whether a failure is known. That takes evidence which the translator under test cannot make up: the baseline's own
// output, or what a known-findings file recorded of another run. In doubt it is new.
#include "triage/filing.h"
#include "triage/signature.h"

typedef enum { ANSWER_OPEN, ANSWER_YES, ANSWER_NO } Answer;

// One of a listed fault's examples, under one translator.
typedef struct {
    Example example;
    Answer holds;
} Evidence;

// A listed fault, under one translator. Each question is put to the translator once, and only when it matters.
struct Listing {
    const KnownFault *fault;
    uint32_t build;
    bool is_replayed, is_derived;
    OracleResult replayed; // of its repro
    Vector(Evidence) evidence;
};

bool gate_open(Findings *findings, Error *error) {
    Arena *arena = &findings->arena;
    if (!findings->settings.known)
        return true;
    if (!known_load(arena, findings->settings.known, NULL, &findings->known, error))
        return false;
    for (uint32_t i = 0; i < findings->known.faults.count * findings->builds.count; i++) {
        const KnownFault *fault = &findings->known.faults.items[i / findings->builds.count];
        Listing *listing = arena_new(arena, Listing);
        *listing = (Listing){fault, i % findings->builds.count};
        for (uint32_t j = 0; j < fault->examples.count; j++)
            vector_push(arena, &listing->evidence, (Evidence){fault->examples.items[j]});
        vector_push(arena, &findings->listings, listing);
    }
    return true;
}

static const OracleResult *replay_repro(Findings *findings, Listing *listing) {
    if (!listing->is_replayed) {
        Failure failure = {listing->fault->repro, NULL, listing->build};
        filing_judge(findings, &findings->arena, &failure, EFFORT_FULL);
        listing->replayed = failure.fault;
    }
    listing->is_replayed = true;
    return &listing->replayed;
}

static void add_derived(Findings *findings, Listing *listing, const SpirvModule *module, const OracleResult *finding) {
    Pattern pattern = pattern_of(&findings->arena, module, finding);
    pattern.cause = filing_keep(findings, pattern.cause);
    vector_push(&findings->arena, &listing->evidence, (Evidence){{pattern}, ANSWER_YES});
}

// A fault that is listed without examples has to get them from its repro, with the very translator that is in question.
// So the repro must fail under its recorded signature or title. And it stands for plainer modules only if it is still
// minimal: else this translator fails on less than the listed one did.
static void derive_examples(Findings *findings, Arena *arena, Listing *listing) {
    const KnownFault *fault = listing->fault;
    Failure listed = {fault->repro, NULL, listing->build, .fault = listing->replayed};
    filing_sign(findings, arena, &listed);
    listing->is_derived = listed.reduced;
    if (!listed.reduced ||
        (fault->title && strcmp(listed.signature, fault->name) != 0 &&
         strcmp(signature_title(arena, fault->repro, &listing->replayed, listed.needs), fault->title) != 0))
        return;
    add_derived(findings, listing, fault->repro, &listing->replayed);
    Pattern reduced = {.features = pattern_module_features(arena, listed.repro)};
    if (listed.general && pattern_has_features(reduced, pattern_module_features(arena, fault->repro)))
        add_derived(findings, listing, listed.general, &listed.general_fault);
}

static bool may_match(Findings *findings, Listing *listing, const Failure *failure) {
    const OracleResult *replayed = replay_repro(findings, listing);
    return verdict_is_finding(replayed->verdict) &&
           (!strcmp(listing->fault->name, failure->signature) || fault_key_equal(replayed->key, failure->fault.key) ||
            fault_key_equal(replayed->key, failure->general_fault.key));
}

// The reducer changes opcodes, images and versions for plainer ones, and so may go from a new fault to a listed one
// that has the same key. So an example speaks for another module only if its fault has not come to affect more of
// those.
static bool holds(Findings *findings, Arena *arena, uint32_t build, Evidence *evidence) {
    if (evidence->holds == ANSWER_OPEN)
        evidence->holds =
            example_holds(arena, evidence->example.json, filing_examiner(findings, build)) ? ANSWER_YES : ANSWER_NO;
    return evidence->holds == ANSWER_YES;
}

static bool matches(Findings *findings, Arena *arena, Listing *listing, Pattern own, Pattern general) {
    for (Evidence *item = listing->evidence.items; item < vector_end(&listing->evidence); item++)
        if ((pattern_covers(item->example.pattern, own) || pattern_covers(item->example.pattern, general)) &&
            holds(findings, arena, listing->build, item))
            return true;
    return false;
}

// A campaign meets each fault in ever new forms, more than a file can hold. But the very library that was listed has no
// regression to hide, so there it is enough that the cause is a listed one.
static bool is_listed_cause(const Findings *findings, const Failure *failure, Pattern pattern) {
    const char *library = findings->builds.items[failure->build].library;
    const Known *known = &findings->known;
    for (const KnownFault *fault = known->faults.items; library && fault < vector_end(&known->faults); fault++)
        for (const Example *example = fault->examples.items; example < vector_end(&fault->examples); example++)
            if (!strcmp(record_text(example->json, "library_hash"), library) &&
                pattern_covers_loosely(example->pattern, pattern))
                return true;
    return false;
}

static bool is_listed(Findings *findings, Arena *arena, const Failure *failure) {
    Pattern own = pattern_of(arena, failure->repro, &failure->fault);
    Pattern general = filing_general_stands_for_repro(arena, failure)
                          ? pattern_of(arena, failure->general, &failure->general_fault)
                          : own;
    if (findings->settings.is_campaign &&
        (is_listed_cause(findings, failure, own) ||
         (failure->general &&
          is_listed_cause(findings, failure, pattern_of(arena, failure->general, &failure->general_fault)))))
        return true;
    // Deriving examples is slow, so it comes last, and the fault of the same name first.
    enum { RECORDED, NAMESAKE, ANY };
    for (int pass = RECORDED; pass <= ANY; pass++) {
        for (uint32_t i = 0; i < findings->listings.count; i++) {
            Listing *listing = findings->listings.items[i];
            if (listing->build != failure->build)
                continue;
            if (pass != RECORDED && !listing->fault->examples.count && !listing->is_derived &&
                (pass == ANY || !strcmp(listing->fault->name, failure->signature)) &&
                !filing_is_interrupted(findings) && may_match(findings, listing, failure))
                derive_examples(findings, arena, listing);
            if (matches(findings, arena, listing, own, general))
                return true;
        }
    }
    return false;
}

bool gate_is_known(Findings *findings, Arena *arena, const Failure *failure) {
    if (findings->baseline && fault_is_shared(arena, findings->builds.items[failure->build].worker, findings->baseline,
                                              failure->repro, findings->settings.strict, &failure->fault))
        return true;
    // A module that is not minimal has every feature, whatever its fault needs.
    return failure->reduced && findings->listings.count && is_listed(findings, arena, failure);
}

bool gate_has_lost_proof(Findings *findings, Arena *arena, const SpirvModule *module) {
    return findings->baseline &&
           verdict_is_proof(
               fault_judge(arena, findings->baseline, module, findings->settings.strict, EFFORT_FULL).verdict);
}

bool findings_replay_next_known(Findings *findings) {
    if (findings->known_replayed == findings->known.faults.count)
        return false;
    const KnownFault *fault = &findings->known.faults.items[findings->known_replayed];
    bool may_fail = fault->is_note && !findings->settings.strict; // in a way that this run does not look for
    const char *refusal = NULL;
    for (uint32_t build = 0; build < findings->builds.count; build++) {
        const OracleResult *result =
            replay_repro(findings, findings->listings.items[findings->known_replayed * findings->builds.count + build]);
        may_fail |= !verdict_is_proof(result->verdict) && result->verdict != VERDICT_DECLINED;
        refusal = !refusal && result->verdict == VERDICT_DECLINED ? result->message : refusal;
    }
    findings->known_replayed++;
    if (!may_fail)
        filing_note_fixed(findings, fault->name, refusal);
    return true;
}
