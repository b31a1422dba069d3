#include "target/fault_key.h"

const char *fault_class_word(FaultClass category) {
    static const char *const words[] = {
#define X(name, word) word,
        FAULT_CLASSES(X)
#undef X
    };
    return words[category];
}

FaultKey fault_key_make(Arena *arena, FaultClass category, const char *event, const char *construct) {
    const char *text =
        arena_format(arena, "%s/%s%s%s", fault_class_word(category), event, *construct ? "/" : "", construct);
    return (FaultKey){category, arena_string(arena, event, strlen(event)), text + strlen(text) - strlen(construct),
                      text};
}

FaultKey fault_key_copy(Arena *arena, FaultKey key) {
    return key.category ? fault_key_make(arena, key.category, key.event, key.construct) : key;
}

FaultKey fault_key_parse(Arena *arena, const char *text) {
    for (FaultClass category = FAULT_NONE + 1; category < FAULT_CLASS_COUNT; category++) {
        size_t length = strlen(fault_class_word(category));
        if (strncmp(text, fault_class_word(category), length) != 0 || text[length] != '/')
            continue;
        const char *event = text + length + 1, *end = event + strcspn(event, "/");
        return fault_key_make(arena, category, arena_string(arena, event, end - event), end + (*end == '/'));
    }
    return (FaultKey){0};
}

bool fault_key_equal(FaultKey left, FaultKey right) {
    return left.category == right.category && (!left.category || !strcmp(left.text, right.text));
}

bool fault_key_is(FaultKey key, FaultClass category, const char *event, const char *construct) {
    return key.category == category && (!event || !strcmp(key.event, event)) &&
           (!construct || !strcmp(key.construct, construct));
}
