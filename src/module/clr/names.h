/* From the names that .NET and Mono give to types and methods, to those that C# has.
 *
 * The compiler turns an async method or an iterator into a class of its own, the *state machine*, and leaves
 * a stub that starts it. It also makes up names for lambdas and local functions. All of them hold the name of
 * the method that the user wrote:
 *
 *   Shop+<Fetch>d__4::MoveNext            Shop.Fetch
 *   Shop::<Fetch>g__Retry|4_0             Shop.Fetch.Retry
 *   Shop+<>c::<Fetch>b__4_1               a lambda in Shop.Fetch
 *   Shop+<>c+<<Fetch>b__4_1>d::MoveNext   an async lambda in it
 *   Program::<Main>$                      Program.Main, for statements outside any class */
#pragma once

#include <glib.h>

typedef struct {
    char *name;       /* Shop.Cache.Find; for a lambda, that of the method around it */
    char *instance;   /* Shop.Cache<int>.Find */
    char *signature;  /* (T, string): the same in every instance, where the runtime allows that */
    char *parameters; /* (int, string) */
    char *compiled;   /* the compiler's name for the method; for a state machine, that of its stub */
    char *machine;    /* the compiler's name for the state machine, if this is a part of one; else NULL */
    char *part;       /* then its own name, such as MoveNext */
    gboolean is_lambda;
} HlManagedName;

/* These take the two spellings of a method:
 *
 *   .NET   instance float64 [App] Shapes.Circle::Area(int32)[OptimizedTier1]
 *   Mono   Shapes.Circle:Area (int)
 *
 * Any text gives some name. */
HlManagedName hl_managed_name_parse(const char *text);
void hl_managed_name_clear(HlManagedName *name);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlManagedName, hl_managed_name_clear)

/* Without namespaces: Dictionary<string, int>.Entry[]. */
char *hl_managed_type_name(const char *text);
