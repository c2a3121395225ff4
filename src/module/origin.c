/* The rules that say whose code a function is. */
#include "module/origin.h"

#include "base/files.h"
#include "base/spelling.h"

/* This is asked dozens of times for each function, and the first character nearly always decides. */
static inline gboolean starts_with(const char *text, const char *prefix)
{
    return text[0] == prefix[0] && g_str_has_prefix(text, prefix);
}

static gboolean starts_with_any(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (starts_with(text, *prefixes))
            return TRUE;
    return FALSE;
}

/* Each of `folders` starts with a slash, which a relative path need not have before its first part. */
static gboolean passes_through_any(const char *path, const char *const *folders)
{
    for (; *folders; folders++)
        if (strstr(path, *folders) || starts_with(path, *folders + 1))
            return TRUE;
    return FALSE;
}

HlOrigin hl_origin_of_source(const char *path)
{
    static const char *const toolchain_roots[] = {"/rustc/", "/rust/deps/", "/usr/src/rustc-",
                                                  "/usr/include/", NULL};
    static const char *const toolchain_folders[] = {
        "/include/c++/", "/lib/gcc/",      "/lib/clang/",           "/lib/rustlib/",       "/sysdeps/",
        "/libgcc/",      "/libstdc++-v3/", "/sysroot/usr/include/", "/build/gcc/include/", NULL};
    static const char *const library_roots[] = {
        "/usr/local/include/",   "/usr/lib/", "/usr/share/", "/usr/src/debug/", "/nix/store/",
        "/usr/local/src/conda/", NULL};
    static const char *const library_folders[] = {"/registry/src/", "/git/checkouts/", "/pkg/mod/",
                                                  "/_deps/",        "/vcpkg/",         "/vcpkg_installed/",
                                                  "/.conan/",       "/.conan2/",       "/.nuget/",
                                                  "/hotloupe.h",    "/node_modules/",  NULL};
    if (starts_with_any(path, toolchain_roots) || passes_through_any(path, toolchain_folders))
        return HL_ORIGIN_TOOLCHAIN;
    if (starts_with_any(path, library_roots) || passes_through_any(path, library_folders))
        return HL_ORIGIN_LIBRARY;
    return HL_ORIGIN_OWN;
}

gboolean hl_is_in_system_folder(const char *path)
{
    static const char *const roots[] = {"/usr/lib",    "/usr/bin/", "/usr/sbin/", "/usr/share/", "/lib/",
                                        "/lib32/",     "/lib64/",   "/bin/",      "/sbin/",      "/snap/",
                                        "/nix/store/", "/boot/",    NULL};
    return starts_with_any(path, roots);
}

gboolean hl_is_system_module(const char *path)
{
    static const char *const folders[] = {"/.rustup/",  "/site-packages/", "/shared/Microsoft.",
                                          "/host/fxr/", "/node_modules/",  NULL};
    static const char *const runtimes[] = {"dotnet", "mono-sgen", "node", "java", NULL};
    static const char *const versioned_runtimes[] = {"libnode.so", "python3", "libpython3", NULL};
    return path[0] == '[' || hl_is_in_system_folder(path) || passes_through_any(path, folders) ||
           g_strv_contains(runtimes, hl_path_base(path)) ||
           starts_with_any(hl_path_base(path), versioned_runtimes) || hl_is_agent(path);
}

static gboolean is_in_crate(const char *name, const char *crate)
{
    name += strspn(name, "<&");
    return g_str_has_prefix(name, crate) && name[strlen(crate)] == ':';
}

/* For functions that have no source file to go by. */
static gboolean has_toolchain_name(const HlFunction *function, const HlOriginFacts *facts)
{
    static const char *const prefixes[] = {"std::",
                                           "core::",
                                           "alloc::",
                                           "hashbrown::",
                                           "gimli::",
                                           "addr2line::",
                                           "rustc_demangle::",
                                           "miniz_oxide::",
                                           "adler2::",
                                           "panic_unwind::",
                                           "compiler_builtins::",
                                           "__",
                                           "_dl_",
                                           "_Unwind_",
                                           "rust_",
                                           "operator new",
                                           "operator delete",
                                           NULL};
    /* The last makes libstdc++'s emergency pool. */
    static const char *const start_up[] = {"_start",
                                           "_init",
                                           "_fini",
                                           "frame_dummy",
                                           "register_tm_clones",
                                           "deregister_tm_clones",
                                           "_GLOBAL__sub_I_eh_alloc.cc",
                                           NULL};
    const char *name = function->name;
    if (facts->main_crate && is_in_crate(name, facts->main_crate))
        return FALSE;
    const char *trait = strstr(name, " as ");
    gboolean type_is_primitive = trait && !memchr(name, ':', (size_t)(trait - name));
    return starts_with_any(type_is_primitive ? trait + strlen(" as ") : name + strspn(name, "<&"),
                           prefixes) ||
           g_strv_contains(start_up, name) || g_str_has_suffix(name, "@plt") ||
           (facts->main_crate && strcmp(name, "main") == 0);
}

/* With -trimpath a file's path is its package's import path, with @VERSION in it for a dependency. */
static HlOrigin origin_of_go_source(const char *path, const char *go_root)
{
    static const char *const standard[] = {
        "archive/",  "bufio/",   "bytes/",   "cmp/",      "compress/", "container/", "context/", "crypto/",
        "database/", "debug/",   "embed/",   "encoding/", "errors/",   "expvar/",    "flag/",    "fmt/",
        "go/",       "hash/",    "html/",    "image/",    "index/",    "internal/",  "io/",      "iter/",
        "log/",      "maps/",    "math/",    "mime/",     "net/",      "os/",        "path/",    "plugin/",
        "reflect/",  "regexp/",  "runtime/", "slices/",   "sort/",     "strconv/",   "strings/", "sync/",
        "syscall/",  "testing/", "text/",    "time/",     "unicode/",  "unique/",    "unsafe/",  "vendor/",
        "weak/",     NULL};
    gboolean is_standard = *go_root ? g_str_has_prefix(path, go_root) : starts_with_any(path, standard);
    if (is_standard || g_str_has_suffix(path, "<autogenerated>"))
        return HL_ORIGIN_TOOLCHAIN;
    return strstr(path, "@v") ? HL_ORIGIN_LIBRARY : hl_origin_of_source(path);
}

static gboolean matches_any(const char *path, char *const *patterns)
{
    for (; patterns && *patterns; patterns++) {
        g_autofree char *inside =
            g_strconcat("/", *patterns, g_str_has_suffix(*patterns, "/") ? "" : "/", NULL);
        if (hl_path_is_under(path, *patterns) || strstr(path, inside) || hl_wildcard_matches(*patterns, path))
            return TRUE;
    }
    return FALSE;
}

HlOrigin hl_origin_of(const HlFunction *function, const HlOriginFacts *facts)
{
    const char *place = function->file ? function->file : facts->path;
    if (matches_any(place, facts->exclude))
        return HL_ORIGIN_LIBRARY;
    if (matches_any(place, facts->include))
        return HL_ORIGIN_OWN;

    HlOrigin origin = function->file && facts->go_root ? origin_of_go_source(function->file, facts->go_root)
                      : function->file                 ? hl_origin_of_source(function->file)
                      : has_toolchain_name(function, facts) ? HL_ORIGIN_TOOLCHAIN
                      : facts->has_own_source               ? HL_ORIGIN_LIBRARY
                                                            : HL_ORIGIN_OWN;
    gboolean is_system = hl_is_system_module(facts->path);
    if (origin == HL_ORIGIN_TOOLCHAIN || (origin == HL_ORIGIN_OWN && !is_system))
        return origin;
    if (!facts->is_executable || (facts->has_own_source && !is_system))
        return HL_ORIGIN_LIBRARY;
    return !facts->main_crate || is_in_crate(function->name, facts->main_crate) ? HL_ORIGIN_PROGRAM
                                                                                : HL_ORIGIN_LIBRARY;
}
