// Symbol tables, dependencies and sections, through libelf.
#include "translator/elf.h"

#include "base/text.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// From the C++ runtime, which has no C header.
char *demangle(const char *name, char *buffer, size_t *length, int *status) __asm__("__cxa_demangle");

// A section of fixed-size entries. libelf takes the NULL `data` of a missing one for an empty table.
typedef struct {
    Elf_Data *data;
    size_t strings; // the section of the names
} Table;

// NULL on failure, which libelf's functions take for a file with nothing in it.
static Elf *open_file(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *file = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    elf_cntl(file, ELF_C_FDREAD);
    close(descriptor);
    return file;
}

static Table find_table(Elf *file, GElf_Word type) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return (Table){elf_getdata(section, NULL), header.sh_link};
    return (Table){0};
}

static const char *string_at(Elf *file, size_t section, size_t offset) {
    const char *string = elf_strptr(file, section, offset);
    return string ? string : "";
}

ElfNeeds elf_needs(Arena *arena, const char *path) {
    Elf *file = open_file(path);
    ElfNeeds needs = {0};
    Table table = find_table(file, SHT_DYNSYM);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table.data, i, &symbol); i++) {
        const char *name = symbol.st_shndx == SHN_UNDEF ? string_at(file, table.strings, symbol.st_name) : "";
        needs.coverage |= text_starts_with(name, "__sanitizer_cov_") && !strstr(name, "pc_guard");
        needs.afl |= text_starts_with(name, "__afl_");
        needs.sanitizers |= text_starts_with(name, "__asan_") || text_starts_with(name, "__ubsan_");
    }
    table = find_table(file, SHT_DYNAMIC);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(table.data, i, &entry); i++) {
        const char *name = entry.d_tag == DT_NEEDED ? string_at(file, table.strings, entry.d_un.d_val) : "";
        if (text_starts_with(name, "libasan.") || text_starts_with(name, "libclang_rt.asan"))
            needs.preload = arena_string(arena, name, strlen(name));
        if (needs.preload || text_starts_with(name, "libubsan."))
            needs.sanitizers = false;
    }
    elf_end(file);
    return needs;
}

ElfSection elf_section(const char *path, const char *name) {
    Elf *file = open_file(path);
    ElfSection found = {0};
    size_t names = SHN_UNDEF;
    elf_getshdrstrndx(file, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file, section));)
        if (gelf_getshdr(section, &header) && strcmp(string_at(file, names, header.sh_name), name) == 0)
            found = (ElfSection){header.sh_addr, header.sh_size};
    elf_end(file);
    return found;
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
    Elf *file = open_file(path);
    Table table = find_table(file, SHT_SYMTAB);
    if (!table.data)
        table = find_table(file, SHT_DYNSYM);
    const char *name = NULL;
    GElf_Sym symbol;
    for (int i = 0; !name && gelf_getsym(table.data, i, &symbol); i++)
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && offset - symbol.st_value < symbol.st_size)
            name = bare_name(arena, string_at(file, table.strings, symbol.st_name));
    elf_end(file);
    return name;
}
