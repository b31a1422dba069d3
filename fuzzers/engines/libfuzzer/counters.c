// Finds SanitizerCoverage's inline counters by their section, since the symbols that bound it are hidden.
#include "fuzzers/engines/libfuzzer/counters.h"

#include "translator/elf.h"

#include <link.h>

static int visit_object(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    Coverage *coverage = context;
    ElfSection section = elf_section(object->dlpi_name, "__sancov_cntrs");
    if (section.size > coverage->edge_count) {
        coverage->edges = (uint8_t *)(object->dlpi_addr + section.address); // NOLINT(performance-no-int-to-ptr)
        coverage->edge_count = section.size;
    }
    return 0;
}

void counters_find(Coverage *coverage) {
    dl_iterate_phdr(visit_object, coverage);
}
