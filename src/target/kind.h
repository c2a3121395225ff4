/* What a kind of target provides, and what the kinds share. */
#pragma once

#include "base/arrays.h"
#include "target/target.h"

struct HlTargetKind {
    /* By the name, and a quick look at the disk. */
    gboolean (*claims)(const HlTargetRequest *request);
    /* Adds the units. FALSE with no error passes the target on to the next kind. */
    gboolean (*open)(HlTarget *target, GError **error);
    HlProgram *(*build)(HlTarget *target, const HlUnit *unit, HlRecipe recipe, GError **error);
    void (*inputs)(const HlTarget *target, GPtrArray *paths);
    GDestroyNotify free_state; /* may be NULL */
    /* NULL for a kind without variants. */
    GStrv (*variants)(HlTarget *target, GError **error);
    /* Both NULL for a kind whose builds hold its machine code. */
    GArray *(*declarations)(HlTarget *target, GError **error);
    HlGeneratedCode *(*generate)(HlTarget *target, const HlFunction *declared, HlRecipe recipe,
                                 GError **error);
    gboolean controls_inlining;
    gboolean has_packages;
    /* NULL for a kind whose builds give all their remarks. */
    gboolean (*add_remarks)(HlTarget *target, const HlBody *body, GError **error);
};

extern const HlTargetKind hl_cargo_target;
extern const HlTargetKind hl_native_target; /* CMake and Meson */
extern const HlTargetKind hl_source_target;
extern const HlTargetKind hl_dotnet_target;
extern const HlTargetKind hl_file_target;

/* A program at `path`, with the request's arguments. `words` is how the user would name it, and `first`
 * holds arguments that go before the user's. Both may be NULL. */
HlProgram *hl_program_new(const HlTarget *target, const char *path, char *const *words, char *const *first);

/* The words of an option's value; none for NULL. */
GStrv hl_split_flags(const char *option, const char *text, GError **error);

/* Shows what a failed build printed, which was captured for the sake of its remarks. */
void hl_say_all_but_remarks(const HlTarget *target, const char *messages);

/* A few hex digits that stand for all the words. */
char *hl_digest_words(char *const *words);
