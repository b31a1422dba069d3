// A translator's history in the user's clone, and builds of its commits. The clone is only read: commits are checked
// out and built in a cache, which keeps what each build made.
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <signal.h>

typedef struct {
    const char *repository;
    const char *command; // for a shell, at the top of a checkout
    const char *product; // the file that it makes, relative to the checkout
    const char *cache;
    const volatile sig_atomic_t *interrupted;
} RevisionSettings;

typedef struct {
    const char *id, *date, *subject;
} Commit;

typedef struct Revisions Revisions;

// Takes the cache's lock. Everything that these calls return lives in `arena`. NULL on failure.
Revisions *revisions_open(Arena *arena, const RevisionSettings *settings, Error *error);
void revisions_close(Revisions *it);

// The full id of the commit that git knows by that name, or NULL.
const char *revisions_resolve(Revisions *it, const char *name, Error *error);
bool revisions_describe(Revisions *it, const char *id, Commit *commit, Error *error);
bool revisions_is_ancestor(Revisions *it, const char *older, const char *newer);
// The commit, its first parent, and so on to the root.
bool revisions_first_parents(Revisions *it, const char *id, Strings *ids, Error *error);
bool revisions_parents(Revisions *it, const char *id, Strings *ids, Error *error);
// The latest commit that both have, or NULL.
const char *revisions_fork_point(Revisions *it, const char *a, const char *b);
// The commits that `newer` has and `older` lacks, those that split them most evenly first.
bool revisions_between(Revisions *it, const char *older, const char *newer, bool only_descendants, Strings *ids,
                       Error *error);

// The kept product of that commit, or NULL if it has not been built.
const char *revisions_kept(Revisions *it, const char *id);

typedef enum { BUILD_DONE, BUILD_FAILED, BUILD_ERROR } BuildStatus;

// BUILD_FAILED is the commit's own fault, and `error` then says where its log is.
BuildStatus revisions_build(Revisions *it, const char *id, Error *error);
