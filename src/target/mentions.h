/* A look at source text, to tell which builds are worth their time. It is no parser: only a build shows
 * whether a function exists. */
#pragma once

#include "target/target.h"

typedef enum { HL_MENTION_NONE, HL_MENTION_USE, HL_MENTION_DEFINITION, HL_MENTION_GENERIC } HlMentionKind;

typedef struct {
    HlMentionKind kind;
    char *file;
    guint line;
} HlMention;

void hl_mention_clear(HlMention *mention);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlMention, hl_mention_clear)

/* The strongest mention of the identifier in the unit's source. */
HlMention hl_unit_mention(const HlUnit *unit, const char *word);

/* Adds the paths of the Rust files and manifests under `folder`, but for those in build folders. */
void hl_list_rust_files(const char *folder, GPtrArray *paths);

/* Likewise the sources and headers of C and C++. */
void hl_list_native_files(const char *folder, GPtrArray *paths);
