/* The names of runtimes whose logs have neither tiers nor signatures.
 *
 *   CPython            py::Circle.area:/src/shapes.py
 *   our agent for Java java::com/example/Circle.area */
#include "base/spelling.h"
#include "module/jit/private.h"

#define JAVA_PREFIX "java::"

static void name_python(HlFunction *function, const char *text, GStringChunk *strings)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", 2);
    const char *path = parts[0] && parts[1] ? parts[1] : "<unknown>";
    function->name = function->instance = hl_intern(strings, parts[0] ? parts[0] : text);
    function->file = hl_intern(strings, path);
    gboolean is_installed = strstr(path, "/site-packages/") || strstr(path, "/dist-packages/");
    gboolean is_standard =
        g_str_has_prefix(path, "<frozen ") || hl_wildcard_matches("*/lib*/python3.*/*", path);
    function->origin = is_installed ? HL_ORIGIN_LIBRARY : is_standard ? HL_ORIGIN_TOOLCHAIN : HL_ORIGIN_OWN;
}

static void name_java(HlFunction *function, const char *text, GStringChunk *strings)
{
    static const char *const platform[] = {"java/",    "javax/",  "jdk/",  "sun/",
                                           "com/sun/", "kotlin/", "scala/"};
    g_autofree char *name = g_strdelimit(g_strdup(text), "/", '.');
    function->name = function->instance = hl_intern(strings, name);
    function->origin = HL_ORIGIN_OWN;
    for (guint i = 0; i < G_N_ELEMENTS(platform); i++)
        if (g_str_has_prefix(text, platform[i]))
            function->origin = HL_ORIGIN_TOOLCHAIN;
}

gboolean hl_jit_name_plainly(HlFunction *function, const char *text, GStringChunk *strings)
{
    if (g_str_has_prefix(text, HL_JIT_PYTHON_PREFIX))
        name_python(function, text + strlen(HL_JIT_PYTHON_PREFIX), strings);
    else if (g_str_has_prefix(text, JAVA_PREFIX))
        name_java(function, text + strlen(JAVA_PREFIX), strings);
    else
        return FALSE;
    return TRUE;
}
