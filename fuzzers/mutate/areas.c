// Drawing areas and features, and reading their names.
#include "fuzzers/mutate/areas.h"

#include "base/vector.h"

#include <ctype.h>
#include <stdio.h>

enum {
    ABROAD = 12,     // a feature is so many times rarer outside its own areas
    WIDE_SHARE = 12, // the most that an area gets in a wide scope
};

static const struct {
    const char *name;
    uint32_t share;
    Features marks;
} areas[] = {
#define X(name, ...) {#name, __VA_ARGS__},
    MUTATE_AREAS(X)
#undef X
};

static const struct {
    const char *name;
    uint32_t percent;
    Areas areas;
    uint32_t version;
} features[] = {
#define X(name, ...) {#name, __VA_ARGS__},
    MUTATE_FEATURES(X)
#undef X
};

// Where an area wants a feature more or less often than the feature's own row says.
static const struct {
    Areas areas;
    Feature feature;
    uint32_t percent;
} exceptions[] = {
    {~AREA(ATOMICS), FEATURE_FLOAT, 100},
    {AREA(ARITHMETIC) | AREA(LAYOUTS) | AREA(INTERFACE), FEATURE_NARROW, 15},
    {AREA(INTERFACE), FEATURE_COMPUTE, 3},
    {AREA(INTERFACE), FEATURE_VERTEX, 18},
    {AREA(SAMPLING), FEATURE_COMPUTE, 8},
    {AREA(SAMPLING), FEATURE_DESCRIPTOR_ARRAY, 20},
    {AREA(SAMPLING), FEATURE_DESCRIPTOR_TABLE, 10},
    {AREA(SUBGROUPS), FEATURE_VERTEX, 1},
    {AREA(SUBGROUPS), FEATURE_COMPUTE, 30},
    {AREA(INTERFACE), FEATURE_DISCARD, 15},
    {AREA(INTERFACE), FEATURE_DEMOTE, 12},
    {AREA(SPECIALIZATION), FEATURE_SPECIALIZATION, 100},
    {AREA(CONTROL), FEATURE_BRANCH, 100},
    {AREA(CONTROL), FEATURE_SWITCH, 70},
    {AREA(CONTROL), FEATURE_LOOP, 70},
};

static Features bit(uint32_t feature) {
    return (Features)1 << feature;
}

// In tenths of a percent. Modules with atomics are generated with nothing from other areas, whose faults would mask
// theirs.
static uint32_t chance(const MutateScope *scope, Area area, Feature feature, bool is_new) {
    if (scope->without & bit(feature))
        return 0;
    for (size_t i = 0; i < COUNT_OF(exceptions); i++)
        if (exceptions[i].feature == feature && (exceptions[i].areas >> area & 1))
            return 10 * exceptions[i].percent;
    if (features[feature].areas >> area & 1)
        return 10 * features[feature].percent;
    if ((bit(feature) & FEATURES_STAGE) || (feature == FEATURE_ATOMIC && !is_new) ||
        (area == AREA_ATOMICS && (is_new || scope->focus)))
        return 0;
    return 10 * features[feature].percent / (area == AREA_ATOMICS ? 4 * ABROAD : ABROAD);
}

// One of the choices, each by its chance; none if no choice has any.
static Features draw_among(Random *random, const MutateScope *scope, Area area, Features choices) {
    Features chosen = 0;
    uint32_t total = 0;
    for (Feature feature = 0; feature < FEATURE_KINDS; feature++) {
        uint32_t weight = choices & bit(feature) ? chance(scope, area, feature, false) : 0;
        total += weight;
        if (weight && random_below(random, total) < weight)
            chosen = bit(feature);
    }
    return chosen;
}

Areas scope_areas(const MutateScope *scope, Features present) {
    Areas found = 0;
    for (Area area = 0; area < AREA_COUNT; area++)
        if (areas[area].marks & present & ~scope->without)
            found |= 1U << area;
    return scope->focus ? found & scope->focus : found;
}

Area area_draw(Random *random, const MutateScope *scope, Features present) {
    Areas choices = scope_areas(scope, present) ? scope_areas(scope, present) : scope_areas(scope, ~(Features)0);
    Area chosen = AREA_ATOMICS;
    uint32_t total = 0;
    for (Area area = 0; area < AREA_COUNT; area++) {
        uint32_t share = scope->is_wide && areas[area].share > WIDE_SHARE ? WIDE_SHARE : areas[area].share;
        if ((choices >> area & 1) && random_below(random, total += share) < share)
            chosen = area;
    }
    return chosen;
}

Features features_draw(Random *random, const MutateScope *scope, Area area) {
    Features drawn = draw_among(random, scope, area, FEATURES_STAGE);
    for (Feature feature = FEATURE_ATOMIC; feature < FEATURE_KINDS; feature++)
        if (random_below(random, 1000) < chance(scope, area, feature, true))
            drawn |= bit(feature);
    Features marks = areas[area].marks & ~FEATURES_STAGE;
    return drawn & marks ? drawn : drawn | draw_among(random, scope, area, marks);
}

Features features_draw_one(Random *random, const MutateScope *scope, Area area) {
    return draw_among(random, scope, area, ~FEATURES_STAGE);
}

uint32_t features_version(Features present) {
    uint32_t version = 0;
    for (Feature feature = 0; feature < FEATURE_KINDS; feature++)
        if ((present & bit(feature)) && features[feature].version > version)
            version = features[feature].version;
    return version;
}

// ---- Names

typedef struct {
    char text[32];
} Spelling;

static Spelling spell(const char *name) {
    Spelling spelling = {{0}};
    for (size_t i = 0; name[i]; i++)
        spelling.text[i] = name[i] == '_' ? '-' : (char)tolower((unsigned char)name[i]);
    return spelling;
}

static bool is_named(const char *name, const char *word, size_t length) {
    return strlen(name) == length && !strncmp(spell(name).text, word, length);
}

static Area find_area(const char *word, size_t length) {
    Area area = 0;
    while (area < AREA_COUNT && !is_named(areas[area].name, word, length))
        area++;
    return area;
}

static bool refuse_area(const char *word, size_t length, Error *error) {
    char names[256] = "";
    for (Area area = 0; area < AREA_COUNT; area++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", area ? ", " : "",
                 spell(areas[area].name).text);
    return error_set(error, "'%.*s' is no area; the areas are %s", (int)length, word, names);
}

static bool add_name(const char *word, size_t length, bool is_focus, MutateScope *scope, Error *error) {
    Area area = find_area(word, length);
    if (is_focus) {
        scope->focus |= 1U << area;
        return area < AREA_COUNT || refuse_area(word, length, error);
    }
    Features named = area < AREA_COUNT ? areas[area].marks : 0;
    for (Feature feature = 0; feature < FEATURE_KINDS; feature++)
        named |= is_named(features[feature].name, word, length) ? bit(feature) : 0;
    scope->without |= named;
    return named || error_set(error, "'%.*s' is no area or feature; docs/mutator.md lists them", (int)length, word);
}

static bool add_names(const char *list, bool is_focus, MutateScope *scope, Error *error) {
    for (const char *word = list; word && *word; word += strcspn(word, ","), word += *word == ',')
        if (!add_name(word, strcspn(word, ","), is_focus, scope, error))
            return false;
    return true;
}

bool mutate_scope_parse(const char *focus, const char *without, MutateScope *scope, Error *error) {
    *scope = (MutateScope){0};
    if (!add_names(focus, true, scope, error) || !add_names(without, false, scope, error))
        return false;
    Areas left = scope_areas(scope, ~(Features)0);
    for (Area area = 0; area < AREA_COUNT; area++)
        if ((left >> area & 1) && !draw_among(&(Random){0}, scope, area, FEATURES_STAGE))
            return error_set(error, "no stage is left for the area %s", spell(areas[area].name).text);
    return left || error_set(error, "no area is left to fuzz");
}
