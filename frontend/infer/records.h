// The inference step for the stages whose variables pass through buffers.
#pragma once

#include "frontend/infer/declared.h"
#include "target/verdict.h"

// Settles how the stage is dispatched and where each of its variables lies. It comes before infer_target(), and
// returns `stated` for a stage that has no such buffers. `declared` is NULL if there is no MSL to go by.
const Target *infer_records(Diagnostics *diagnostics, const World *world, const Target *stated,
                            const DeclaredInterface *declared);

// ---- What its two files share.

typedef struct {
    Diagnostics *diagnostics;
    const World *world;
    const WorldRecords *records;
    const DeclaredInterface *declared; // empty if there is no MSL
    Target *target;
    TargetTessellation *layout;
} RecordInference;

// The MSL's argument for the buffer, or NULL.
const DeclaredResource *records_resource(const RecordInference *it, RecordBuffer buffer);
void records_guess(const RecordInference *it, const char *text);
// Whether the name is that of a built-in, or of an element of one, as a member of a stage's struct.
bool records_names_built_in(const char *name, SpvBuiltIn built_in, uint32_t *element);
// Gives offsets to the members whose scalars lie in that buffer, which the application binds, and a size to its record.
void records_lay_out(const RecordInference *it, RecordBuffer buffer);
