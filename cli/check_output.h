// What `check` prints of each module.
#pragma once

#include "cli/gate.h"

// One way of translating.
typedef struct {
    uint32_t translator; // among those of the command line
    uint32_t version;    // 0 unless versions are swept
    const char *title;
} Column;

typedef struct {
    const Cli *cli;
    Vector(Column) columns;
    Strings names; // of the translators
    bool is_alone; // there is one module, which is shown in full
    bool verbose;
} Layout;

void check_print_head(const Layout *layout);
// `standings` has one for each column.
void check_print_module(const Layout *layout, Arena *arena, const Standing *standings);
// The object that --json prints.
json_t *check_json(const Layout *layout, Arena *arena, const Column *column, const Standing *standing);
