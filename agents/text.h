/* Compares texts with only the functions of string.c, which no sanitizer replaces. */
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool hl_has_prefix(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strnlen(text, length) == length && memcmp(text, prefix, length) == 0;
}

static inline bool hl_is_same_text(const char *first, const char *second)
{
    return strlen(first) == strlen(second) && memcmp(first, second, strlen(second)) == 0;
}
