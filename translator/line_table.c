#include "translator/line_table.h"

#include "base/text.h"
#include "translator/elf.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <unistd.h>

typedef struct {
    Arena *arena;
    const uint32_t *offsets;
    uint32_t count;
    SourcePlace *places;
    const char **innermost; // for each offset, the function that the walk has got to
    Dwarf_Die unit;
    Dwarf_Files *files;
} Walk;

static bool is_own_source(const char *file) {
    const char *extension = file ? strrchr(file, '.') : NULL;
    return extension && !strchr(extension, '/') && extension[1] != 'h' && !text_starts_with(file, "/usr/lib/") &&
           !strstr(file, "/include/") && !text_starts_with(file, "/rustc/");
}

// A lambda or a closure, or what the compiler wrote itself.
static bool is_nameless(const char *name) {
    return !name || text_starts_with(name, "operator") || *name == '~' || *name == '{';
}

static uint32_t first_from(const Walk *walk, Dwarf_Addr address) {
    uint32_t low = 0, high = walk->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (walk->offsets[middle] < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void place(Walk *walk, uint32_t index, const char *file, uint32_t line) {
    if (!is_own_source(file))
        return;
    Dwarf_Attribute attribute;
    const char *folder = *file == '/' ? NULL : dwarf_formstring(dwarf_attr(&walk->unit, DW_AT_comp_dir, &attribute));
    walk->places[index] =
        (SourcePlace){walk->innermost[index],
                      arena_format(walk->arena, "%s%s%s", folder ? folder : "", folder ? "/" : "", file), line};
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &number);
    return number;
}

static void enter_function(Walk *walk, Dwarf_Die *function) {
    bool is_inlined = dwarf_tag(function) == DW_TAG_inlined_subroutine;
    const char *caller =
        is_inlined ? dwarf_filesrc(walk->files, number_of(function, DW_AT_call_file), NULL, NULL) : NULL;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(function, next, &base, &start, &end)) > 0;) {
        for (uint32_t i = first_from(walk, start); start && i < walk->count && walk->offsets[i] < end; i++) {
            place(walk, i, caller, number_of(function, DW_AT_call_line));
            if (!is_nameless(dwarf_diename(function)))
                walk->innermost[i] = dwarf_diename(function);
        }
    }
}

static void walk_children(Walk *walk, Dwarf_Die *parent) {
    Dwarf_Die child;
    for (int ended = dwarf_child(parent, &child); !ended; ended = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) == DW_TAG_subprogram || dwarf_tag(&child) == DW_TAG_inlined_subroutine)
            enter_function(walk, &child);
        walk_children(walk, &child);
    }
}

static void walk_unit(Walk *walk) {
    if (dwarf_getsrcfiles(&walk->unit, &walk->files, NULL) != 0)
        return;
    walk_children(walk, &walk->unit);
    for (uint32_t i = 0; i < walk->count; i++) {
        Dwarf_Line *line = dwarf_getsrc_die(&walk->unit, walk->offsets[i]);
        int number = 0;
        if (line && !dwarf_lineno(line, &number) && number)
            place(walk, i, dwarf_linesrc(line, NULL, NULL), number);
    }
}

// Line tables alone name no function that has nothing inlined in it, and the symbol table does.
static const char *plain_name(Arena *arena, const char *path, const char *name, uint32_t offset) {
    name = name ? name : elf_function(arena, path, offset);
    if (!name)
        return NULL;
    const char *end = name + strcspn(name, "<"), *colon = memrchr(name, ':', end - name);
    name = colon ? colon + 1 : name;
    return is_nameless(name) ? NULL : arena_string(arena, name, end - name);
}

SourcePlace *line_table_places(Arena *arena, const char *path, const uint32_t *offsets, uint32_t count) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    Dwarf *dwarf = descriptor < 0 ? NULL : dwarf_begin(descriptor, DWARF_C_READ);
    Walk walk = {arena, offsets, count, arena_array(arena, SourcePlace, count + 1),
                 arena_array(arena, const char *, count + 1)};
    for (Dwarf_CU *unit = NULL; dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &walk.unit, NULL);)
        walk_unit(&walk);
    bool has_any = false;
    for (uint32_t i = 0; i < count; i++) {
        if (walk.places[i].file)
            walk.places[i].function = plain_name(arena, path, walk.places[i].function, offsets[i]);
        has_any |= walk.places[i].function != NULL;
    }
    dwarf_end(dwarf);
    if (descriptor >= 0)
        close(descriptor);
    return has_any ? walk.places : NULL;
}
