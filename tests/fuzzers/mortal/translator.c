// A library that needs SPIRV-Cross's for its symbols, and replaces its parser. It dies, in the way that $MORTAL names,
// of any module with an OpAtomicXor, and refuses all others: the real translator's own faults stay out of the tests.
#include <spirv_cross_c.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER_WORDS = 5, BLOCK = 16 << 20 };

static void die(const char *how) {
    static char *volatile block;
    if (!strcmp(how, "abort"))
        abort();
    if (!strcmp(how, "segfault"))
        *block = 1;
    if (!strcmp(how, "overflow")) {
        block = malloc(1);
        block[1] = 1;
    }
    while (!strcmp(how, "memory"))
        block = memset(malloc(BLOCK), 1, BLOCK);
    while (!strcmp(how, "hang"))
        block++;
}

spvc_result spvc_context_parse_spirv(spvc_context context, const SpvId *spirv, size_t word_count,
                                     spvc_parsed_ir *parsed_ir) {
    (void)context, (void)parsed_ir;
    const char *how = getenv("MORTAL");
    for (size_t i = HEADER_WORDS; how && i < word_count; i += spirv[i] >> SpvWordCountShift)
        if ((spirv[i] & SpvOpCodeMask) == SpvOpAtomicXor)
            die(how);
    return SPVC_ERROR_UNSUPPORTED_SPIRV;
}
