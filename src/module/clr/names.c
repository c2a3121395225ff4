/* One parser reads the three ways in which types are spelled, as they never contradict each other:
 *
 *   .NET's types        Outer`1+Inner[System.Int32][]
 *   .NET's signatures   valuetype [Library]Outer`1/Inner<int32>[]
 *   Mono                Outer`1/Inner<int>[]
 *
 * Each lists the type arguments once, at the end, and says with a backtick how many belong to each part. */
#include "module/clr/names.h"

#include "base/arrays.h"
#include "module/name_parts.h"

#define DEEPEST_TYPE 24
#define LONGEST_MADE_UP_NAME 1024
#define ENDS_PART "+/[]<>,()&*`: "

typedef struct {
    const char *at;
    GPtrArray *class_arguments; /* what !0 and its kind stand for; or NULL */
    guint depth;
} Parser;

/* A type, or one that encloses it. */
typedef struct {
    char *name;
    guint arity;
} Part;

typedef struct {
    GArray *parts;        /* Part, outermost first; that one has the namespace */
    GPtrArray *arguments; /* as C# spells them */
} Type;

static const struct {
    const char *keyword;
    const char *spellings[4];
} keywords[] = {
    {"bool", {"System.Boolean"}},
    {"char", {"System.Char"}},
    {"sbyte", {"System.SByte", "int8"}},
    {"byte", {"System.Byte", "uint8"}},
    {"short", {"System.Int16", "int16"}},
    {"ushort", {"System.UInt16", "uint16"}},
    {"int", {"System.Int32", "int32"}},
    {"uint", {"System.UInt32", "uint32"}},
    {"long", {"System.Int64", "int64"}},
    {"ulong", {"System.UInt64", "uint64"}},
    {"nint", {"System.IntPtr", "intptr"}},
    {"nuint", {"System.UIntPtr", "uintptr"}},
    {"float", {"System.Single", "float32", "single"}},
    {"double", {"System.Double", "float64"}},
    {"decimal", {"System.Decimal"}},
    {"string", {"System.String"}},
    {"object", {"System.Object"}},
};

static char *take_type(Parser *parser);

static void clear_part(gpointer part)
{
    g_free(((Part *)part)->name);
}

static void clear_type(Type *type)
{
    g_array_unref(type->parts);
    g_ptr_array_unref(type->arguments);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Type, clear_type)

static gboolean skip(Parser *parser, const char *text)
{
    gboolean is_next = g_str_has_prefix(parser->at, text);
    parser->at += is_next ? strlen(text) : 0;
    return is_next;
}

static void skip_group(Parser *parser)
{
    parser->at = hl_name_skip_group(parser->at, parser->at + strlen(parser->at));
}

static guint take_number(Parser *parser)
{
    char *end;
    guint64 number = g_ascii_isdigit(*parser->at) ? g_ascii_strtoull(parser->at, &end, 10) : 0;
    parser->at += strspn(parser->at, G_CSET_DIGITS);
    return (guint)MIN(number, G_MAXUINT16);
}

/* Angle brackets at the start of a name are a part of it. */
static Part take_part(Parser *parser)
{
    const char *start = parser->at;
    do {
        if (*parser->at == '<')
            skip_group(parser);
        parser->at += strcspn(parser->at, ENDS_PART);
    } while (*parser->at == '<' && parser->at[-1] == '.');
    Part part = {g_strndup(start, (gsize)(parser->at - start))};
    if (skip(parser, "`"))
        part.arity = take_number(parser);
    return part;
}

/* Takes an opening bracket, the types after it, and the closing one. */
static GPtrArray *take_list(Parser *parser)
{
    GPtrArray *types = g_ptr_array_new_with_free_func(g_free);
    const char *end = hl_name_skip_group(parser->at, parser->at + strlen(parser->at));
    parser->at++;
    while (parser->depth < DEEPEST_TYPE && parser->at + 1 < end) {
        parser->depth++;
        g_ptr_array_add(types, take_type(parser));
        parser->depth--;
        const char *comma = parser->at < end ? hl_name_find(parser->at, end, ",") : NULL;
        parser->at = comma ? comma + 1 : end;
    }
    parser->at = end;
    return types;
}

static gboolean is_at_array(const Parser *parser)
{
    return parser->at[0] == '[' && strchr("],*" G_CSET_DIGITS, parser->at[1]);
}

static Type take_named_type(Parser *parser)
{
    Type type = {hl_array_new(Part)};
    g_array_set_clear_func(type.parts, clear_part);
    do
        g_array_append_vals(type.parts, (Part[]){take_part(parser)}, 1);
    while (skip(parser, "+") || skip(parser, "/"));
    gboolean has_arguments = *parser->at == '<' || (*parser->at == '[' && !is_at_array(parser));
    type.arguments = has_arguments ? take_list(parser) : g_ptr_array_new();
    return type;
}

static void append_list(GString *out, GPtrArray *types, guint first, guint count, const char *brackets)
{
    g_string_append_c(out, brackets[0]);
    for (guint i = first; i < first + count; i++)
        g_string_append_printf(out, "%s%s", i > first ? ", " : "", (const char *)types->pdata[i]);
    g_string_append_c(out, brackets[1]);
}

/* In <Fetch>d__4 and its kind: gives Fetch, and sets `*kind` to what follows it. NULL for a plain name. */
static char *name_within(const char *name, const char **kind)
{
    if (*name != '<')
        return NULL;
    *kind = hl_name_skip_group(name, name + strlen(name));
    return g_strndup(name + 1, (gsize)MAX(0, *kind - name - 2));
}

/* Appends a method's name as the user wrote it, and gives whether it is a lambda in that method. */
static gboolean append_written_name(GString *out, const char *compiled)
{
    const char *kind = "";
    g_autofree char *host = strlen(compiled) < LONGEST_MADE_UP_NAME ? name_within(compiled, &kind) : NULL;
    if (!host || !*host || !strchr("bg$", *kind)) {
        g_string_append(out, compiled);
        return FALSE;
    }
    append_written_name(out, host);
    if (g_str_has_prefix(kind, "g__"))
        g_string_append_printf(out, ".%.*s", (int)strcspn(kind + 3, "|"), kind + 3);
    return *kind == 'b';
}

/* For a state machine's name: the compiler's name for its stub. Else NULL. */
static char *stub_of(const char *type)
{
    const char *kind = "";
    g_autofree char *stub = name_within(type, &kind);
    /* In the name of a type, the dots of an interface's method have become dashes. */
    return stub && *stub && *kind == 'd' ? g_strdelimit(g_steal_pointer(&stub), "-", '.') : NULL;
}

static gboolean holds_lambdas(const char *type)
{
    return g_str_has_prefix(type, "<>c");
}

static void append_part_name(GString *out, const char *name)
{
    g_autofree char *stub = stub_of(name);
    if (stub) {
        append_written_name(out, stub);
        g_string_append(out, "{state machine}");
    } else if (holds_lambdas(name)) {
        g_string_append(out, "{captured variables}");
    } else {
        g_string_append(out, g_str_has_prefix(name, "<>f__AnonymousType") ? "{anonymous}" : name);
    }
}

typedef enum { WITH_NAMESPACE = 1, WITH_ARGUMENTS = 2 } Details;

static const char *without_namespace(const char *name)
{
    const char *dot = g_strrstr_len(name, (gssize)strcspn(name, "<"), ".");
    return dot ? dot + 1 : name;
}

/* Appends the first `count` parts. The class that holds lambdas is named only where it is the last. */
static void append_parts(GString *out, const Type *type, guint count, Details details)
{
    for (guint i = 0, used = 0; i < count; i++) {
        const Part *part = hl_at(type->parts, Part, i);
        guint arity = MIN(part->arity, type->arguments->len - used);
        if (i > 0 && i + 1 < count && holds_lambdas(part->name))
            continue;
        if (i > 0)
            g_string_append_c(out, '.');
        append_part_name(out, details & WITH_NAMESPACE ? part->name : without_namespace(part->name));
        if (details & WITH_ARGUMENTS && arity > 0)
            append_list(out, type->arguments, used, arity, "<>");
        used += arity;
    }
}

static void append_short_type(GString *out, const Type *type)
{
    const char *name = type->parts->len == 1 ? hl_at(type->parts, Part, 0)->name : "";
    for (guint i = 0; i < G_N_ELEMENTS(keywords); i++) {
        if (g_strv_contains(keywords[i].spellings, name)) {
            g_string_append(out, keywords[i].keyword);
            return;
        }
    }
    if (strcmp(name, "System.Nullable") == 0 && type->arguments->len == 1)
        g_string_append_printf(out, "%s?", (const char *)type->arguments->pdata[0]);
    else if (strcmp(name, "System.ValueTuple") == 0 && type->arguments->len > 1)
        append_list(out, type->arguments, 0, type->arguments->len, "()");
    else
        append_parts(out, type, type->parts->len, WITH_ARGUMENTS);
}

/* A signature has only the numbers of type parameters: !0 for the class's, !!0 for the method's. */
static void take_type_parameter(Parser *parser, GString *out)
{
    gboolean is_of_method = skip(parser, "!");
    guint number = take_number(parser);
    if (!is_of_method && parser->class_arguments && number < parser->class_arguments->len)
        g_string_append(out, parser->class_arguments->pdata[number]);
    else if (number == 0)
        g_string_append(out, is_of_method ? "U" : "T");
    else
        g_string_append_printf(out, "%s%u", is_of_method ? "U" : "T", number + 1);
}

static void take_element_type(Parser *parser, GString *out)
{
    while (skip(parser, " ") || skip(parser, "class ") || skip(parser, "valuetype ") ||
           skip(parser, "value "))
        continue;
    if (*parser->at == '[')
        skip_group(parser); /* its assembly */
    if (skip(parser, "native int")) {
        g_string_append(out, "nint");
    } else if (skip(parser, "native uint") || skip(parser, "native unsigned int")) {
        g_string_append(out, "nuint");
    } else if (skip(parser, "!")) {
        take_type_parameter(parser, out);
    } else {
        if (skip(parser, "unsigned int8"))
            g_string_append(out, "byte");
        else if (skip(parser, "unsigned "))
            g_string_append_c(out, 'u');
        g_auto(Type) type = take_named_type(parser);
        append_short_type(out, &type);
    }
}

static char *take_type(Parser *parser)
{
    GString *out = g_string_new(NULL);
    take_element_type(parser, out);
    for (;;) {
        const char *start = parser->at;
        if (skip(parser, "&")) {
            g_string_prepend(out, "ref ");
        } else if (skip(parser, "*")) {
            g_string_append_c(out, '*');
        } else if (is_at_array(parser)) {
            skip_group(parser);
            for (; start < parser->at; start++)
                if (strchr("[,]", *start))
                    g_string_append_c(out, *start);
        } else {
            return g_string_free(out, FALSE);
        }
    }
}

char *hl_managed_type_name(const char *text)
{
    return take_type(&(Parser){text});
}

/* `open` is at the parenthesis. A local function gets the variables that it captures as a last parameter. */
static char *spell_parameters(const char *open, GPtrArray *class_arguments)
{
    g_autoptr(GPtrArray) types = *open ? take_list(&(Parser){open, class_arguments}) : g_ptr_array_new();
    guint count = types->len;
    while (count > 0 && g_str_has_prefix(types->pdata[count - 1], "ref ") &&
           strstr(types->pdata[count - 1], "{captured variables}"))
        count--;
    GString *out = g_string_new(NULL);
    append_list(out, types, 0, count, "()");
    return g_string_free(out, FALSE);
}

/* Before it, .NET has the result and the assembly, and Mono the kind of a wrapper. */
static const char *start_of_class(const char *text, const char *colon)
{
    const char *mark = g_strrstr_len(text, colon - text, colon[1] == ':' ? "] " : ") ");
    return mark ? mark + 2 : text;
}

/* Gives the method's own name, without the interface that it implements. Mono adds type arguments. */
static char *take_method(Parser *parser, const char *end, GString *arguments)
{
    const char *start = parser->at;
    for (const char *dot; start < end && (dot = hl_name_find(start + 1, end, ".")) && *start != '<';)
        start = dot + 1;
    parser->at = MIN(start, end);
    Part part = take_part(parser);
    if (*parser->at == '<') {
        g_autoptr(GPtrArray) types = take_list(parser);
        append_list(arguments, types, 0, types->len, "<>");
    }
    return part.name;
}

static char *qualify(const Type *class, guint parts, Details details, HlManagedName *method, const char *tail)
{
    GString *out = g_string_new(NULL);
    append_parts(out, class, parts, details);
    method->is_lambda = append_written_name(g_string_append_c(out, '.'), method->compiled);
    return g_string_free(g_string_append(out, tail), FALSE);
}

HlManagedName hl_managed_name_parse(const char *text)
{
    const char *colon = text + strcspn(text, ":");
    const char *open = colon + strcspn(colon, "(");
    Parser parser = {*colon ? start_of_class(text, colon) : text};
    g_auto(Type) class = take_named_type(&parser);
    parser.at = colon + strspn(colon, ":");
    g_autoptr(GString) method_arguments = g_string_new(NULL);
    HlManagedName method = {.compiled = take_method(&parser, open, method_arguments),
                            .signature = spell_parameters(open, NULL),
                            .parameters = spell_parameters(open, class.arguments)};

    guint parts = class.parts->len;
    char *stub = parts > 1 ? stub_of(hl_last(class.parts, Part)->name) : NULL;
    if (stub) {
        method.machine = g_strdup(hl_last(class.parts, Part)->name);
        method.part = method.compiled;
        method.compiled = *stub == '<' ? g_strdup(stub)
                                       : take_method(&(Parser){stub}, strchr(stub, '\0'), method_arguments);
        g_free(stub);
        parts--;
    }
    if (parts > 1 && *method.compiled == '<' && holds_lambdas(hl_at(class.parts, Part, parts - 1)->name))
        parts--;
    method.name = qualify(&class, parts, WITH_NAMESPACE, &method, "");
    method.instance = qualify(&class, parts, WITH_NAMESPACE | WITH_ARGUMENTS, &method, method_arguments->str);
    return method;
}

void hl_managed_name_clear(HlManagedName *name)
{
    g_free(name->name);
    g_free(name->instance);
    g_free(name->signature);
    g_free(name->parameters);
    g_free(name->compiled);
    g_free(name->machine);
    g_free(name->part);
}
