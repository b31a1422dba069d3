// Splits MSL into tokens, and interns names.
#include "frontend/msl/parse/context.h"

static const char *const spellings[TOKEN_KIND_COUNT] = {
#define X(name, spelling) [TOKEN_##name] = (spelling),
    MSL_PUNCTUATORS(X) MSL_KEYWORDS(X)
#undef X
};

static const char *const reserved_words[] = {
    "goto",     "union",  "new",    "delete",  "friend",   "virtual",  "protected",    "try",         "throw",
    "extern",   "asm",    "double", "mutable", "alignof",  "catch",    "export",       "typeid",      "noexcept",
    "register", "and",    "or",     "not",     "xor",      "bitand",   "bitor",        "compl",       "and_eq",
    "or_eq",    "xor_eq", "not_eq", "wchar_t", "char16_t", "char32_t", "thread_local", "dynamic_cast"};

const char *msl_kind_spelling(TokenKind kind) {
    return spellings[kind];
}

const char *msl_token_text(Msl *msl, const Token *token) {
    if (token->is_word)
        return token->name->text;
    if (token->kind == TOKEN_END)
        return "the end of the text";
    if (token->kind == TOKEN_STRAY)
        return arena_format(msl->arena, token->text[0] > ' ' && token->text[0] <= '~' ? "%c" : "byte 0x%02x",
                            (unsigned char)token->text[0]);
    if (token->kind == TOKEN_STRING)
        return "a string";
    return token->kind == TOKEN_NUMBER ? arena_string(msl->arena, token->text, token->length) : spellings[token->kind];
}

static uint32_t hash_text(const char *text, uint32_t length) {
    uint64_t hash = length, word = 0;
    if (length >= sizeof word) {
        for (uint32_t i = 0; i + sizeof word < length; i += sizeof word) {
            memcpy(&word, text + i, sizeof word);
            hash = (hash ^ word ^ hash >> 32) * 0x9e3779b97f4a7c15U;
        }
        memcpy(&word, text + length - sizeof word, sizeof word);
    } else if (length >= sizeof(uint32_t)) {
        uint32_t first, last;
        memcpy(&first, text, sizeof first);
        memcpy(&last, text + length - sizeof last, sizeof last);
        word = (uint64_t)first << 32 | last;
    } else if (length) {
        word = (uint32_t)(uint8_t)text[0] << 24 | (uint8_t)text[length / 2] << 16 | (uint8_t)text[length - 1] << 8;
    }
    hash ^= word ^ hash >> 32;
    return ((hash ^ hash >> 32) * 0xbf58476d1ce4e5b9U) >> 32;
}

static void grow_buckets(Msl *msl) {
    uint32_t count = msl->bucket_count ? msl->bucket_count * 4 : MSL_NAME_BUCKETS;
    Name **buckets = arena_array(msl->arena, Name *, count);
    for (uint32_t i = 0; i < msl->bucket_count; i++) {
        for (Name *name = msl->buckets[i], *next; name; name = next) {
            Name **bucket = &buckets[name->hash & (count - 1)];
            next = name->next;
            name->next = *bucket;
            *bucket = name;
        }
    }
    msl->buckets = buckets;
    msl->bucket_count = count;
}

Name *msl_intern(Msl *msl, const char *text, uint32_t length) {
    if (msl->name_count >= msl->bucket_count)
        grow_buckets(msl);
    uint32_t hash = hash_text(text, length);
    Name **bucket = &msl->buckets[hash & (msl->bucket_count - 1)];
    for (Name *name = *bucket; name; name = name->next)
        if (name->hash == hash && name->length == length && memcmp(name->text, text, length) == 0)
            return name;
    Name *name = arena_take(msl->arena, sizeof *name + length + 1);
    char *copy = memcpy(name + 1, text, length);
    copy[length] = 0;
    *name = (Name){copy, *bucket, length, hash, TOKEN_IDENTIFIER};
    msl->name_count++;
    return *bucket = name;
}

Name *msl_operator_name(Msl *msl, TokenKind operation) {
    char text[16] = "operator ";
    const char *spelling = operation == TOKEN_END ? "" : msl_kind_spelling(operation);
    size_t length = strlen(text);
    memcpy(text + length, spelling, strlen(spelling) + 1);
    return msl_intern(msl, text, strlen(text));
}

const MetalName *msl_library_name(Msl *msl, Name *name) {
    static const MetalName absent = {METAL_ABSENT};
    if (!name->library) {
        MetalName found = metal_find(name->text);
        name->library =
            found.kind || found.since || found.is_reserved ? arena_copy(msl->arena, &found, sizeof found) : &absent;
    }
    return name->library;
}

void msl_intern_keywords(Msl *msl) {
    for (TokenKind kind = TOKEN_CONST; kind < TOKEN_KIND_COUNT; kind++)
        msl_intern(msl, spellings[kind], strlen(spellings[kind]))->kind = kind;
    for (size_t i = 0; i < COUNT_OF(reserved_words); i++)
        msl_intern(msl, reserved_words[i], strlen(reserved_words[i]))->kind = TOKEN_RESERVED;
    // These came with their features, and were ordinary names before.
    static const struct {
        TokenKind kind;
        uint32_t since;
    } late[] = {{TOKEN_IMAGEBLOCK, 20000}, {TOKEN_RAY_DATA, 20300}, {TOKEN_OBJECT_DATA, 30000}};
    for (size_t i = 0; i < COUNT_OF(late); i++)
        if (msl->dialect.version < late[i].since)
            msl_intern(msl, spellings[late[i].kind], strlen(spellings[late[i].kind]))->kind = TOKEN_IDENTIFIER;
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

// Bytes past ASCII count as letters, since clang takes most of Unicode in names.
static bool is_letter(char c) {
    return (unsigned)((c | 32) - 'a') < 26 || c == '_' || c == '$' || (unsigned char)c >= 128;
}

static const char *skip_word(const char *p) {
    static const bool is_in_word[256] = {['0' ... '9'] = true, ['A' ... 'Z'] = true, ['a' ... 'z'] = true,
                                         ['_'] = true,         ['$'] = true,         [128 ... 255] = true};
    while (is_in_word[(unsigned char)*p])
        p++;
    return p;
}

static const char *skip_number(const char *p) {
    for (p++;; p++) {
        bool is_exponent_sign = (*p == '+' || *p == '-') && ((p[-1] | 32) == 'e' || (p[-1] | 32) == 'p');
        bool is_separator = *p == '\'' && (is_digit(p[1]) || is_letter(p[1]));
        if (!is_digit(*p) && !is_letter(*p) && *p != '.' && !is_exponent_sign && !is_separator)
            return p;
    }
}

// NULL if the line ends first.
static const char *skip_string(const char *p) {
    char quote = *p++;
    for (; *p && *p != '\n'; p++) {
        if (*p == quote)
            return p + 1;
        if (*p == '\\' && p[1] && p[1] != '\n')
            p++;
    }
    return NULL;
}

// An operator that may be doubled, or followed by `=`. Where it has no such form, pass the plain one.
static TokenKind choose(const char *p, uint32_t *length, TokenKind plain, TokenKind doubled, TokenKind assigning) {
    TokenKind kind = p[1] == p[0] ? doubled : p[1] == '=' ? assigning : plain;
    *length = kind == plain ? 1 : 2;
    return kind;
}

static TokenKind punctuator(const char *p, uint32_t *length) {
    *length = 1;
    switch (*p) {
    case '(': return TOKEN_OPEN;
    case ')': return TOKEN_CLOSE;
    case '[': return TOKEN_OPEN_BRACKET;
    case ']': return TOKEN_CLOSE_BRACKET;
    case '{': return TOKEN_OPEN_BRACE;
    case '}': return TOKEN_CLOSE_BRACE;
    case ';': return TOKEN_SEMICOLON;
    case ',': return TOKEN_COMMA;
    case '?': return TOKEN_QUESTION;
    case '~': return TOKEN_TILDE;
    case '.': *length = p[1] == '.' && p[2] == '.' ? 3 : 1; return *length == 3 ? TOKEN_ELLIPSIS : TOKEN_DOT;
    case ':': return choose(p, length, TOKEN_COLON, TOKEN_SCOPE, TOKEN_COLON);
    case '#': return choose(p, length, TOKEN_HASH, TOKEN_PASTE, TOKEN_HASH);
    case '=': return choose(p, length, TOKEN_ASSIGN, TOKEN_EQUAL, TOKEN_EQUAL);
    case '!': return choose(p, length, TOKEN_NOT, TOKEN_NOT, TOKEN_NOT_EQUAL);
    case '+': return choose(p, length, TOKEN_PLUS, TOKEN_INCREMENT, TOKEN_PLUS_ASSIGN);
    case '*': return choose(p, length, TOKEN_STAR, TOKEN_STAR, TOKEN_STAR_ASSIGN);
    case '/': return choose(p, length, TOKEN_SLASH, TOKEN_SLASH, TOKEN_SLASH_ASSIGN);
    case '%': return choose(p, length, TOKEN_PERCENT, TOKEN_PERCENT, TOKEN_PERCENT_ASSIGN);
    case '^': return choose(p, length, TOKEN_CARET, TOKEN_CARET, TOKEN_CARET_ASSIGN);
    case '&': return choose(p, length, TOKEN_AMPERSAND, TOKEN_LOGICAL_AND, TOKEN_AMPERSAND_ASSIGN);
    case '|': return choose(p, length, TOKEN_BAR, TOKEN_LOGICAL_OR, TOKEN_BAR_ASSIGN);
    case '-':
        *length = 2;
        return p[1] == '>' ? TOKEN_ARROW : choose(p, length, TOKEN_MINUS, TOKEN_DECREMENT, TOKEN_MINUS_ASSIGN);
    case '<':
        *length = 3;
        return p[1] == '<' && p[2] == '=' ? TOKEN_SHIFT_LEFT_ASSIGN
                                          : choose(p, length, TOKEN_LESS, TOKEN_SHIFT_LEFT, TOKEN_LESS_EQUAL);
    case '>':
        *length = 3;
        return p[1] == '>' && p[2] == '=' ? TOKEN_SHIFT_RIGHT_ASSIGN
                                          : choose(p, length, TOKEN_GREATER, TOKEN_SHIFT_RIGHT, TOKEN_GREATER_EQUAL);
    default: return TOKEN_STRAY;
    }
}

typedef struct {
    const char *next, *line_start;
    uint32_t line;
} Cursor;

static void end_line(Cursor *cursor, const char *newline) {
    cursor->line++;
    cursor->line_start = newline + 1;
}

// The newline of a backslash that joins two lines, or NULL.
static const char *splice_end(const char *p) {
    if (*p != '\\')
        return NULL;
    return p[1] == '\n' ? p + 1 : p[1] == '\r' && p[2] == '\n' ? p + 2 : NULL;
}

static const char *skip_comment(Msl *msl, Cursor *cursor, const char *p) {
    if (p[1] == '/') {
        for (; *p && *p != '\n'; p++)
            if (splice_end(p))
                end_line(cursor, p = splice_end(p));
        return p;
    }
    uint32_t line = cursor->line, column = p - cursor->line_start + 1;
    for (p += 2; p[0] != '*' || p[1] != '/'; p++) {
        if (!*p)
            diagnostics_reject(msl->diagnostics, "syntax", "unterminated comment", line, column,
                               "this comment never ends");
        if (*p == '\n')
            end_line(cursor, p);
    }
    return p + 2;
}

// Returns whether a line ended.
static bool skip_space(Msl *msl, Cursor *cursor) {
    bool line_ended = false;
    for (const char *p = cursor->next;;) {
        while (*p == ' ')
            p++;
        if (*p > '/' && *p != '\\') {
            cursor->next = p;
            return line_ended;
        }
        if (*p == '\t' || *p == '\r' || *p == '\f' || *p == '\v') {
            p++;
        } else if (*p == '\n') {
            end_line(cursor, p++);
            line_ended = true;
        } else if (*p == '/' && (p[1] == '/' || p[1] == '*')) {
            p = skip_comment(msl, cursor, p);
        } else if (splice_end(p)) {
            const char *newline = splice_end(p);
            if (p == cursor->next && p > cursor->line_start && (is_letter(p[-1]) || is_digit(p[-1])) &&
                (is_letter(newline[1]) || is_digit(newline[1])))
                diagnostics_stop(msl->diagnostics, VERDICT_UNSUPPORTED, "MSL: a word that is split over two lines");
            end_line(cursor, newline);
            p = newline + 1;
        } else {
            cursor->next = p;
            return line_ended;
        }
    }
}

static void read_token(Msl *msl, Cursor *cursor, Token *token) {
    const char *start = cursor->next, *end = start;
    token->text = start;
    if (is_letter(*start)) {
        end = skip_word(start);
        token->name = msl_intern(msl, start, end - start);
        token->kind = token->name->kind;
        token->is_word = true;
    } else if (is_digit(*start) || (*start == '.' && is_digit(start[1]))) {
        end = skip_number(start);
        token->kind = TOKEN_NUMBER;
    } else if ((*start == '"' || *start == '\'') && skip_string(start)) {
        end = skip_string(start);
        token->kind = TOKEN_STRING;
    } else {
        uint32_t length;
        token->kind = punctuator(start, &length);
        end += length;
    }
    if (end - start > UINT16_MAX)
        msl_over_limit(msl, "length of a token");
    token->length = end - start;
    cursor->next = end;
}

// Most tokens are a word or a bracket within a line, after at most one space. False, with nothing read, for others.
static inline bool read_common_token(Msl *msl, Cursor *cursor, Token *token) {
    static const uint8_t kinds[256] = {['A' ... 'Z'] = TOKEN_IDENTIFIER,
                                       ['a' ... 'z'] = TOKEN_IDENTIFIER,
                                       ['_'] = TOKEN_IDENTIFIER,
                                       ['('] = TOKEN_OPEN,
                                       [')'] = TOKEN_CLOSE,
                                       ['['] = TOKEN_OPEN_BRACKET,
                                       [']'] = TOKEN_CLOSE_BRACKET,
                                       [';'] = TOKEN_SEMICOLON,
                                       [','] = TOKEN_COMMA};
    bool follows_space = *cursor->next == ' ';
    const char *start = cursor->next + follows_space;
    uint8_t kind = kinds[(unsigned char)*start];
    const char *end = kind == TOKEN_IDENTIFIER ? skip_word(start + 1) : start + 1;
    if (!kind || end - start > UINT16_MAX)
        return false;
    *token = (Token){.text = start,
                     .line = cursor->line,
                     .column = start - cursor->line_start + 1,
                     .length = end - start,
                     .kind = kind,
                     .is_word = kind == TOKEN_IDENTIFIER,
                     .follows_space = follows_space};
    if (kind == TOKEN_IDENTIFIER) {
        token->name = msl_intern(msl, start, end - start);
        token->kind = token->name->kind;
    }
    cursor->next = end;
    return true;
}

Tokens msl_room_for_tokens(Msl *msl, uint32_t count) {
    return (Tokens){arena_take(msl->arena, count * sizeof(Token)), 0, count};
}

Tokens msl_lex(Msl *msl, const char *text) {
    size_t size = strlen(text);
    if (size > MSL_MAX_TEXT)
        msl_over_limit(msl, "size of the text");
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0)
        text += 3;
    Tokens tokens = msl_room_for_tokens(msl, size < 1 << 16 ? size / 2 + 8 : size / 3);
    uint32_t room = tokens.capacity < MSL_MAX_TOKENS ? tokens.capacity : MSL_MAX_TOKENS;
    Cursor cursor = {text, text, 1};
    for (;;) {
        const char *before = cursor.next;
        if (tokens.count && tokens.count < room && read_common_token(msl, &cursor, &tokens.items[tokens.count])) {
            tokens.count++;
            continue;
        }
        bool starts_line = skip_space(msl, &cursor) || tokens.count == 0 || !*cursor.next;
        if (tokens.count >= MSL_MAX_TOKENS)
            msl_over_limit(msl, "number of tokens");
        vector_push(msl->arena, &tokens,
                    (Token){.line = cursor.line,
                            .column = cursor.next - cursor.line_start + 1,
                            .starts_line = starts_line,
                            .follows_space = cursor.next != before});
        if (!*cursor.next)
            return tokens;
        read_token(msl, &cursor, &vector_last(&tokens));
    }
}

bool msl_read_integer(const Token *token, uint64_t *value, const char **suffix) {
    const char *p = token->text, *end = p + token->length;
    uint32_t base = *p == '0' ? 8 : 10;
    if (token->length > 2 && *p == '0' && ((p[1] | 32) == 'x' || (p[1] | 32) == 'b')) {
        base = (p[1] | 32) == 'x' ? 16 : 2;
        p += 2;
    }
    const char *digits = p;
    for (*value = 0; p < end; p++) {
        uint32_t digit = is_digit(*p) ? *p - '0' : is_letter(*p) ? (unsigned char)(*p | 32) - 'a' + 10U : base;
        if (digit >= base)
            break;
        if (__builtin_mul_overflow(*value, base, value) || __builtin_add_overflow(*value, digit, value))
            return false;
    }
    *suffix = p;
    for (; p < end; p++)
        if ((*p | 32) != 'u' && (*p | 32) != 'l')
            return false;
    return *suffix > digits;
}

uint32_t msl_precedence(TokenKind kind) {
    static const uint8_t precedences[TOKEN_KIND_COUNT] = {
        [TOKEN_LOGICAL_OR] = 1,  [TOKEN_LOGICAL_AND] = 2,   [TOKEN_BAR] = 3,        [TOKEN_CARET] = 4,
        [TOKEN_AMPERSAND] = 5,   [TOKEN_EQUAL] = 6,         [TOKEN_NOT_EQUAL] = 6,  [TOKEN_LESS] = 7,
        [TOKEN_GREATER] = 7,     [TOKEN_GREATER_EQUAL] = 7, [TOKEN_LESS_EQUAL] = 7, [TOKEN_SHIFT_LEFT] = 8,
        [TOKEN_SHIFT_RIGHT] = 8, [TOKEN_PLUS] = 9,          [TOKEN_MINUS] = 9,      [TOKEN_STAR] = 10,
        [TOKEN_SLASH] = 10,      [TOKEN_PERCENT] = 10,
    };
    return precedences[kind];
}
