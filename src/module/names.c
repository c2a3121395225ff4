/* Demangles symbols, and takes the result apart.
 *
 * Both of Rust's manglings, and both GCC's and Clang's spelling of lambdas, must come to the same name
 * for the same function: one binary mixes them, and a name has to survive a change of compiler. */
#include "module/names.h"

#include "module/demangle.h"
#include "module/name_parts.h"

typedef struct {
    GString *name;
    char *signature;
    guint closures;         /* seen since the last named part */
    guint64 closure_number; /* the compiler's, of the last closure; 0 if it has none */
} Parsed;

/* GCC names the parts of a coroutine after the type of its frame, which holds the coroutine's own symbol:
 * _Z4taskPZ4taskvE14_Z4taskv.Frame.actor. Newer versions declare that type in the coroutine's class or
 * namespace, and an E then closes its name: .FrameE.actor. NULL for any other symbol. */
static char *coroutine_in(const char *symbol)
{
    if (!g_str_has_prefix(symbol, "_Z"))
        return NULL;
    const char *frame = g_strrstr(symbol, HL_COROUTINE_FRAME ".");
    if (!frame)
        frame = g_strrstr(symbol, HL_COROUTINE_FRAME "E.");
    for (const char *digits = frame; digits && digits > symbol; digits--) {
        char *name;
        guint64 length = g_ascii_isdigit(*digits) ? g_ascii_strtoull(digits, &name, 10) : 0;
        if (length > 0 && name < frame && length == (guint64)(frame - name) + strlen(HL_COROUTINE_FRAME))
            return g_strndup(name, (gsize)(frame - name));
    }
    return NULL;
}

char *hl_symbol_stem(const char *symbol)
{
    static const char *const suffixes[] = {
        ".cold",     ".isra.",      ".constprop.", ".part.",         ".llvm.",
        ".lto_priv", ".localalias", ".__uniq.",    ".specialized.",  "._omp_",
        ".omp_",     "._loopfn.",   ".abi0",       HL_AWAIT_WRAPPER, "@"};
    static const char *const coroutine_parts[] = {".resume", ".destroy", ".cleanup"};
    if (!strpbrk(symbol, ".@"))
        return g_strdup(symbol);
    char *coroutine = coroutine_in(symbol);
    if (coroutine)
        return coroutine;
    size_t length = strlen(symbol);
    for (const char *at = symbol; at < symbol + length && (at = strpbrk(at + 1, ".@"));)
        for (guint i = 0; i < G_N_ELEMENTS(suffixes) && at[-1] != '.'; i++)
            if (at[0] == suffixes[i][0] && (at[0] == '@' || at[1] == suffixes[i][1]) &&
                g_str_has_prefix(at, suffixes[i]))
                length = MIN(length, (size_t)(at - symbol));
    /* These are ordinary words, and so suffixes only of a mangled name. */
    for (guint i = 0; i < G_N_ELEMENTS(coroutine_parts) && g_str_has_prefix(symbol, "_Z"); i++) {
        const char *part = strstr(symbol, coroutine_parts[i]);
        if (part && part[-1] != '.')
            length = MIN(length, (size_t)(part - symbol));
    }
    /* LLVM numbers mangled symbols that clash: NAME.123. */
    size_t digits = length;
    while (digits > 0 && g_ascii_isdigit(symbol[digits - 1]))
        digits--;
    if (symbol[0] == '_' && digits > 1 && digits < length && symbol[digits - 1] == '.')
        length = digits - 1;
    return g_strndup(symbol, length);
}

static void append_without_generics(GString *out, const char *text, const char *end)
{
    for (const char *at = text; at < end;) {
        if (*at == '<' && at > text && g_ascii_isalnum(at[-1]))
            at = hl_name_skip_group(at, end);
        else
            g_string_append_c(out, *at++);
    }
}

/* Counted from 1, in `{lambda(int)#1}`, Clang's `$_0` or Rust's `{closure#0}`. 0 in Rust's `{{closure}}`. */
static guint64 number_of_closure(const char *part, const char *end)
{
    const char *mark = *part == '$' ? part + 1 : hl_name_find(part + 1, end, "#");
    return mark ? g_ascii_strtoull(mark + 1, NULL, 10) + !hl_name_starts(part, end, "{lambda") : 0;
}

/* Starts a named part. An item declared inside a closure keeps that in its path. */
static void begin_part(Parsed *parsed)
{
    if (parsed->closures > 0)
        g_string_append(parsed->name, "::{closure}");
    parsed->closures = 0;
    if (parsed->name->len > 0)
        g_string_append(parsed->name, "::");
}

/* `<Type>`, `<Type as Trait>`, `<impl Type>` or `<impl Trait for Type>`, without its brackets. */
static void parse_rust_impl(Parsed *parsed, const char *text, const char *end, gboolean generics_as_written)
{
    gboolean is_impl = hl_name_starts(text, end, "impl ");
    const char *first = is_impl ? text + strlen("impl ") : text;
    const char *joint = is_impl ? " for " : " as ";
    const char *middle = hl_name_find(first, end, joint);
    g_string_truncate(parsed->name, 0);
    parsed->closures = 0;
    if (!middle) {
        append_without_generics(parsed->name, first, end);
        return;
    }
    const char *second = middle + strlen(joint);
    const char *trait = is_impl ? first : second;
    const char *trait_end = is_impl ? middle : end;
    g_string_append_c(parsed->name, '<');
    append_without_generics(parsed->name, is_impl ? second : first, is_impl ? end : middle);
    g_string_append(parsed->name, " as ");
    append_without_generics(parsed->name, trait, trait_end);
    g_string_append_c(parsed->name, '>');

    /* From<A> and From<B> of one type are Rust's overloads. */
    const char *arguments = hl_name_find(trait, trait_end, "<");
    g_free(parsed->signature);
    parsed->signature =
        arguments && generics_as_written ? g_strndup(arguments, (gsize)(trait_end - arguments)) : NULL;
}

static void parse_rust(Parsed *parsed, const char *text, gboolean generics_as_written)
{
    const char *limit = text + strlen(text);
    for (const char *part = text; part < limit;) {
        const char *separator = hl_name_find(part, limit, "::");
        const char *end = separator ? separator : limit;
        if (*part == '<' && end - part > 2 && (part == text || hl_name_starts(part, end, "<impl "))) {
            parse_rust_impl(parsed, part + 1, end - 1, generics_as_written);
        } else if (hl_name_starts(part, end, "{{closure}}") || hl_name_starts(part, end, "{closure") ||
                   hl_name_starts(part, end, "{async_")) {
            parsed->closures++;
            parsed->closure_number = number_of_closure(part, end);
        } else if (*part != '<' && !hl_name_starts(part, end, "{{vtable.shim") &&
                   !hl_name_starts(part, end, "{shim:")) {
            begin_part(parsed);
            append_without_generics(parsed->name, part, end);
        }
        part = separator ? separator + 2 : limit;
    }
}

/* Past the name that starts a part of a C++ name; `operator<<` and `operator()` are names too. */
static const char *skip_cxx_identifier(const char *part, const char *limit)
{
    const char *at = part + strlen("operator");
    if (!hl_name_starts(part, limit, "operator") || g_ascii_isalnum(*at) || *at == '_')
        return *part == '{' ? hl_name_skip_group(part, limit) : part + strcspn(part, "<([:");
    if (hl_name_starts(at, limit, "()") || hl_name_starts(at, limit, "[]"))
        return at + 2;
    if (*at == ' ' || *at == '"') {
        const char *parameters = hl_name_find(at, limit, "(");
        return parameters ? parameters : limit;
    }
    /* A later < opens the arguments of a template. */
    at += strspn(at, "<");
    return at + strspn(at, "+-*/%^&|~!=>,");
}

/* The instances of a template differ in their parameters' types, but not in their number. */
static char *cxx_signature(const char *parameters, const char *end, gboolean is_template)
{
    if (!is_template)
        return g_strndup(parameters, (gsize)(end - parameters));
    const char *close = hl_name_skip_group(parameters, end);
    GString *signature = g_string_new(parameters[1] == ')' ? "(" : "(_");
    for (const char *at = parameters; (at = hl_name_find(at + 1, close - 1, ","));)
        g_string_append(signature, ", _");
    g_string_append_c(signature, ')');
    g_string_append_len(signature, close, end - close);
    return g_string_free(signature, FALSE);
}

static void parse_cxx(Parsed *parsed, const char *text)
{
    static const char *const unspoken[] = {"(anonymous namespace)::", "__cxx11::", "__1::"};
    const char *limit = text + strlen(text);
    gboolean is_template = FALSE;
    gboolean after_lambda = FALSE;
    for (const char *part = text; part < limit;) {
        const char *name_end = skip_cxx_identifier(part, limit);
        const char *separator = hl_name_find(name_end, limit, "::");
        const char *end = separator ? separator : limit;
        gboolean is_lambda = hl_name_starts(part, end, "{lambda") || hl_name_starts(part, end, "$_");
        gboolean is_spoken = !is_lambda && !(after_lambda && (hl_name_starts(part, end, "operator()") ||
                                                              hl_name_starts(part, end, "_FUN") ||
                                                              hl_name_starts(part, end, "__invoke")));
        for (guint i = 0; i < G_N_ELEMENTS(unspoken); i++)
            is_spoken &= !hl_name_starts(part, limit, unspoken[i]);
        parsed->closures += is_lambda;
        if (is_lambda)
            parsed->closure_number = number_of_closure(part, end);
        after_lambda = is_lambda;
        if (is_spoken) {
            begin_part(parsed);
            g_string_append_len(parsed->name, part, name_end - part);
            const char *parameters = hl_name_find(name_end, end, "(");
            is_template |= hl_name_find(name_end, parameters ? parameters : end, "<") != NULL;
            g_free(parsed->signature);
            parsed->signature = parameters ? cxx_signature(parameters, end, is_template) : NULL;
        }
        part = separator ? separator + 2 : limit;
    }
}

char *hl_closure_name(const char *outer, guint32 line)
{
    GString *name = g_string_new(outer);
    g_string_append(name, name->len ? "::{closure" : "{closure");
    if (line)
        g_string_append_printf(name, ":%u", line);
    return g_string_free(g_string_append_c(name, '}'), FALSE);
}

static void name_function(HlFunction *function, const char *text, gboolean generics_as_written,
                          GStringChunk *strings)
{
    function->instance = g_string_chunk_insert(strings, text);
    function->name = function->instance;
    if (function->language != HL_LANGUAGE_RUST && function->language != HL_LANGUAGE_CXX)
        return;
    g_autoptr(GString) name = g_string_new(NULL);
    Parsed parsed = {.name = name};
    if (function->language == HL_LANGUAGE_RUST)
        parse_rust(&parsed, text, generics_as_written);
    else
        parse_cxx(&parsed, text);
    if (parsed.closures > 0) {
        g_autofree char *closure = hl_closure_name(name->str, function->line);
        g_string_assign(name, closure);
        g_clear_pointer(&parsed.signature, g_free);
        /* Without lines, only their numbers tell the closures of one function apart. */
        if (!function->line && parsed.closure_number)
            parsed.signature = g_strdup_printf(" #%" G_GUINT64_FORMAT, parsed.closure_number);
    }
    if (name->len > 0)
        function->name = hl_intern(strings, name->str);
    function->signature = hl_intern(strings, parsed.signature);
    function->closure_depth = (guint8)MIN(parsed.closures, G_MAXUINT8);
    g_free(parsed.signature);
}

void hl_name_from_text(HlFunction *function, const char *text, GStringChunk *strings)
{
    name_function(function, text, FALSE, strings);
}

void hl_name_from_symbol(HlFunction *function, const char *symbol, GStringChunk *strings)
{
    g_autofree char *stem = hl_symbol_stem(symbol);
    g_autofree char *text = hl_demangle(stem, &function->language);
    if (text)
        name_function(function, text, stem[1] == 'Z', strings);
    else
        function->name = function->instance = hl_intern(strings, stem);
}

char *hl_symbol_name(const char *symbol)
{
    if (symbol[0] != '_' || !symbol[1] || !strchr("ZRG", symbol[1]))
        return hl_symbol_stem(symbol);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    HlFunction function = {0};
    hl_name_from_symbol(&function, symbol, strings);
    return g_strdup(function.name);
}
