// Finds SanitizerCoverage's inline counters by their section, since the symbols that bound it are hidden.
#include "fuzzers/engines/libfuzzer/counters.h"

#include <fcntl.h>
#include <link.h>
#include <unistd.h>

static bool read_at(int file, void *data, size_t size, size_t offset) {
    return pread(file, data, size, (off_t)offset) == (ssize_t)size;
}

static bool find_section(int file, ElfW(Shdr) * section) {
    static const char wanted[] = "__sancov_cntrs";
    ElfW(Ehdr) header;
    ElfW(Shdr) names;
    if (!read_at(file, &header, sizeof header, 0) ||
        !read_at(file, &names, sizeof names, header.e_shoff + header.e_shstrndx * sizeof names))
        return false;
    for (size_t i = 0; i < header.e_shnum; i++) {
        char name[sizeof wanted];
        if (read_at(file, section, sizeof *section, header.e_shoff + i * sizeof *section) &&
            read_at(file, name, sizeof name, names.sh_offset + section->sh_name) && !memcmp(name, wanted, sizeof name))
            return true;
    }
    return false;
}

static int visit_object(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    Coverage *coverage = context;
    int file = open(object->dlpi_name, O_RDONLY | O_CLOEXEC);
    ElfW(Shdr) section;
    if (file < 0)
        return 0;
    if (find_section(file, &section) && section.sh_size > coverage->edge_count) {
        coverage->edges = (uint8_t *)(object->dlpi_addr + section.sh_addr); // NOLINT(performance-no-int-to-ptr)
        coverage->edge_count = section.sh_size;
    }
    close(file);
    return 0;
}

void counters_find(Coverage *coverage) {
    dl_iterate_phdr(visit_object, coverage);
}
