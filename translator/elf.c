// Reads symbol tables and dependencies from an ELF file of this machine's class. Every offset is checked.
#include "translator/elf.h"

#include "base/text.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// From the C++ runtime, which has no C header.
char *demangle(const char *name, char *buffer, size_t *length, int *status) __asm__("__cxa_demangle");

typedef struct {
    char *data;
    size_t size;
} Image;

// A section of fixed-size entries, with the strings that they refer to.
typedef struct {
    const void *entries;
    size_t size;
    const char *strings;
    size_t strings_size;
} Table;

static Image map_image(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return (Image){0};
    struct stat status;
    void *data = fstat(descriptor, &status) == 0 ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0)
                                                 : MAP_FAILED;
    close(descriptor);
    return data == MAP_FAILED ? (Image){0} : (Image){data, status.st_size};
}

static void unmap_image(Image image) {
    if (image.data)
        munmap(image.data, image.size);
}

static const void *span(Image image, size_t offset, size_t size, size_t alignment) {
    return image.data && offset <= image.size && size <= image.size - offset && offset % alignment == 0
               ? image.data + offset
               : NULL;
}

static Table find_table(Image image, uint32_t type) {
    const ElfW(Ehdr) *header = span(image, 0, sizeof *header, 1);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_shentsize != sizeof(ElfW(Shdr)))
        return (Table){0};
    const ElfW(Shdr) *sections = span(image, header->e_shoff, header->e_shnum * sizeof *sections, sizeof(size_t));
    for (size_t i = 0; sections && i < header->e_shnum; i++) {
        if (sections[i].sh_type != type || sections[i].sh_link >= header->e_shnum)
            continue;
        const ElfW(Shdr) *strings = &sections[sections[i].sh_link];
        Table table = {span(image, sections[i].sh_offset, sections[i].sh_size, sizeof(size_t)), sections[i].sh_size,
                       span(image, strings->sh_offset, strings->sh_size, 1), strings->sh_size};
        if (table.entries && table.strings && table.strings_size && !table.strings[table.strings_size - 1])
            return table;
    }
    return (Table){0};
}

static const char *string_at(const Table *table, size_t offset) {
    return offset < table->strings_size ? table->strings + offset : "";
}

ElfNeeds elf_needs(Arena *arena, const char *path) {
    Image image = map_image(path);
    ElfNeeds needs = {0};
    Table table = find_table(image, SHT_DYNSYM);
    const ElfW(Sym) *symbols = table.entries;
    for (size_t i = 0; i < table.size / sizeof *symbols; i++) {
        const char *name = symbols[i].st_shndx == SHN_UNDEF ? string_at(&table, symbols[i].st_name) : "";
        needs.coverage |= text_starts_with(name, "__sanitizer_cov_") && !strstr(name, "pc_guard");
        needs.afl |= text_starts_with(name, "__afl_");
        needs.sanitizers |= text_starts_with(name, "__asan_") || text_starts_with(name, "__ubsan_");
    }
    table = find_table(image, SHT_DYNAMIC);
    const ElfW(Dyn) *entries = table.entries;
    for (size_t i = 0; i < table.size / sizeof *entries; i++) {
        const char *name = entries[i].d_tag == DT_NEEDED ? string_at(&table, entries[i].d_un.d_val) : "";
        if (text_starts_with(name, "libasan.") || text_starts_with(name, "libclang_rt.asan"))
            needs.preload = arena_string(arena, name, strlen(name));
        if (needs.preload || text_starts_with(name, "libubsan."))
            needs.sanitizers = false;
    }
    unmap_image(image);
    return needs;
}

// "T ns::Class::get<T>(int) const [clone .cold]" becomes "ns::Class::get".
static const char *bare_name(Arena *arena, const char *symbol) {
    int status;
    char *demangled = text_starts_with(symbol, "_Z") ? demangle(symbol, NULL, NULL, &status) : NULL;
    const char *full = demangled ? demangled : symbol;
    char *name = arena_alloc(arena, strlen(full) + 1);
    size_t length = 0;
    for (int depth = 0; *full && (depth > 0 || (*full != '(' && *full != '.')); full++) {
        depth += *full == '<';
        if (depth <= 0 && *full == ' ')
            length = 0;
        else if (depth <= 0)
            name[length++] = *full;
        depth -= *full == '>';
    }
    name[length] = '\0';
    free(demangled);
    return length ? name : arena_string(arena, symbol, strlen(symbol));
}

const char *elf_function(Arena *arena, const char *path, uint64_t offset) {
    Image image = map_image(path);
    Table table = find_table(image, SHT_SYMTAB);
    if (!table.entries)
        table = find_table(image, SHT_DYNSYM);
    const ElfW(Sym) *symbols = table.entries;
    const char *name = NULL;
    for (size_t i = 0; !name && i < table.size / sizeof *symbols; i++)
        if (ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC && offset - symbols[i].st_value < symbols[i].st_size)
            name = bare_name(arena, string_at(&table, symbols[i].st_name));
    unmap_image(image);
    return name;
}
