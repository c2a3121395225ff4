/* Names operands, and spells out the constants behind them. */
#include "listing/operands.h"

#include "listing/rust_format.h"
#include "module/name_parts.h"

#include <stdlib.h>

#define MAX_STRING_SHOWN 48

/* Rust passes a string's length in a nearby instruction: its strings have no end mark. */
#define LENGTH_SEARCH_DISTANCE 6

gboolean hl_names_address(const HlModule *module, const HlMeaning *meaning)
{
    return meaning->ref != HL_REF_NONE && meaning->ref != HL_REF_PAGE &&
           (meaning->ref != HL_REF_IMMEDIATE || module->has_fixed_addresses);
}

/* The fewest digits that read back as the same number. */
static void append_float(GString *out, double value, gboolean is_single)
{
    char text[32];
    for (int digits = 6; digits <= 17; digits++) {
        g_snprintf(text, sizeof text, "%.*g", digits, value);
        if (is_single ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value)
            break;
    }
    g_string_append(out, text);
    if (!text[strspn(text, "-0123456789")])
        g_string_append(out, ".0");
}

/* Untyped data is taken for floats when every element has a size that programmers write. */
static gboolean looks_like(HlCursor bytes, HlValueType type)
{
    gboolean any = FALSE;
    while (hl_cursor_left(&bytes) > 0) {
        double value = type == HL_VALUE_FLOAT ? hl_cursor_float(&bytes) : hl_cursor_double(&bytes);
        char text[32];
        g_snprintf(text, sizeof text, "%.5g", value);
        gboolean is_round =
            type == HL_VALUE_FLOAT ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value;
        if (bytes.failed || !is_round || (value != 0 && !(ABS(value) > 1e-9 && ABS(value) < 1e12)))
            return FALSE;
        any |= value != 0;
    }
    return any;
}

static gboolean is_uniform(HlCursor bytes, guint element)
{
    return bytes.size > element && memcmp(bytes.bytes, bytes.bytes + element, bytes.size - element) == 0;
}

/* Vectors of integers: the narrowest element that repeats, else 4 bytes, or 8 if the numbers are small so. */
static guint integer_element(HlCursor bytes)
{
    if (bytes.size <= 8)
        return (guint)bytes.size;
    for (guint element = 1; element <= 8; element *= 2)
        if (is_uniform(bytes, element))
            return element;
    while (hl_cursor_left(&bytes) > 0)
        if (hl_cursor_u64(&bytes) > G_MAXUINT32)
            return 4;
    return 8;
}

static void append_numbers(GString *out, HlCursor bytes, HlValueType type)
{
    if (type == HL_VALUE_INTEGER && bytes.size >= 16)
        type = looks_like(bytes, HL_VALUE_DOUBLE)  ? HL_VALUE_DOUBLE
               : looks_like(bytes, HL_VALUE_FLOAT) ? HL_VALUE_FLOAT
                                                   : type;
    guint element = type == HL_VALUE_FLOAT ? 4 : type == HL_VALUE_DOUBLE ? 8 : integer_element(bytes);
    gsize count = bytes.size / element;
    gboolean uniform = is_uniform(bytes, element);
    if (uniform)
        g_string_append_printf(out, "%zu × ", count);
    for (gsize i = 0; i < (uniform ? 1 : count); i++) {
        g_string_append(out, i ? ", " : "");
        if (type != HL_VALUE_INTEGER) {
            append_float(out, type == HL_VALUE_FLOAT ? hl_cursor_float(&bytes) : hl_cursor_double(&bytes),
                         type == HL_VALUE_FLOAT);
            continue;
        }
        guint64 value = hl_cursor_uint(&bytes, element);
        g_string_append_printf(out, value < 65536 ? "%" G_GUINT64_FORMAT : "0x%" G_GINT64_MODIFIER "x",
                               value);
    }
}

static gsize text_length(HlCursor bytes)
{
    const char *text = bytes.size ? (const char *)bytes.bytes : "";
    const char *end;
    g_utf8_validate_len(text, bytes.size, &end);
    gsize length = 0;
    while (text + length < end && (!g_ascii_iscntrl(text[length]) || strchr("\n\t\r\033", text[length])))
        length++;
    return length;
}

static void append_string(GString *out, HlCursor bytes, gsize length, gboolean is_whole)
{
    g_string_append_c(out, '"');
    for (gsize i = 0; i < length; i++) {
        char c = (char)hl_cursor_u8(&bytes);
        if (i >= MAX_STRING_SHOWN && (c & 0xc0) != 0x80) {
            is_whole = FALSE;
            break;
        }
        static const char escaped[] = "\n\t\r\033\"\\";
        const char *special = strchr(escaped, c);
        if (special)
            g_string_append_c(out, '\\');
        g_string_append_c(out, special ? "ntre\"\\"[special - escaped] : c);
    }
    g_string_append(out, is_whole ? "\"" : "\"…");
}

/* The next argument of the same call; or where the address is stored, the number stored next. */
static gsize nearby_length(GArray *instructions, guint index)
{
    guint argument = hl_at(instructions, HlInstruction, index)->meaning.argument;
    for (guint i = index + 1; i < instructions->len && i <= index + LENGTH_SEARCH_DISTANCE; i++) {
        const HlMeaning *meaning = &hl_at(instructions, HlInstruction, i)->meaning;
        if (meaning->loads_small &&
            (argument && meaning->argument ? meaning->argument == argument + 1 : i <= index + 2))
            return meaning->loads_small;
        if (meaning->flow != HL_FLOW_NEXT)
            break;
    }
    return 0;
}

static gboolean append_format_template(GString *out, HlCursor bytes)
{
    gboolean is_whole;
    g_autoptr(GString) template = hl_rust_format_template(bytes, &is_whole);
    HlCursor text = template ? hl_cursor(template->str, template->len) : (HlCursor){0};
    gboolean is_cut_by_limit = bytes.size == HL_PLACE_BYTES && text.size >= MAX_STRING_SHOWN;
    if (!template || text_length(text) < text.size || (!is_whole && !is_cut_by_limit))
        return FALSE;
    append_string(out, text, text.size, is_whole);
    return TRUE;
}

static gboolean is_padding(HlCursor bytes)
{
    while (hl_cursor_left(&bytes) > 0)
        if (hl_cursor_u8(&bytes) != 0)
            return FALSE;
    return TRUE;
}

/* Its length is the size of the constant, if the module knows that, or the `given` one if that is less. */
static void append_rust_string(GString *out, HlCursor bytes, gsize given)
{
    gsize length = text_length(bytes);
    if (length < bytes.size && append_format_template(out, bytes))
        return;
    /* `format_args!` without arguments passes twice its string's length, plus one. */
    gboolean fills_constant =
        length > 0 && bytes.size < HL_PLACE_BYTES && is_padding(hl_cursor_at(bytes, length));
    if (fills_constant && (given == 2 * length + 1 || (given == 0 && (length == bytes.size || length >= 4))))
        append_string(out, bytes, length, TRUE);
    else if (given > 0 && MIN(given, HL_PLACE_BYTES - 4) <= length)
        append_string(out, bytes, MIN(given, length), given <= length);
    else if (length >= 4)
        append_string(out, bytes, MIN(length, MAX_STRING_SHOWN / 2), FALSE);
}

static void append_constant(GString *out, const HlListing *listing, guint index, const HlPlace *place)
{
    const HlMeaning *meaning = &hl_at(listing->instructions, HlInstruction, index)->meaning;
    HlCursor bytes = place->bytes;
    gsize length = text_length(bytes);
    if (place->kind == HL_PLACE_TEXT_REF) {
        if (length == bytes.size)
            append_string(g_string_append_c(out, '&'), bytes, length, length < HL_PLACE_BYTES);
    } else if (meaning->ref == HL_REF_MEMORY) {
        HlCursor value = hl_cursor_slice(&bytes, meaning->value_size);
        if (meaning->value_type == HL_VALUE_INTEGER && value.size >= 8 && length >= value.size &&
            !is_uniform(value, 1))
            append_string(out, value, value.size, TRUE);
        else if (value.size > 0 && (value.size <= 8 || value.size % 8 == 0))
            append_numbers(out, value, meaning->value_type);
    } else if (listing->function->language == HL_LANGUAGE_RUST) {
        append_rust_string(out, bytes, nearby_length(listing->instructions, index));
    } else {
        HlCursor end = hl_cursor_at(bytes, length);
        gboolean is_whole = hl_cursor_u8(&end) == 0 && !end.failed;
        if (is_whole ? length > 0 : length >= MAX_STRING_SHOWN)
            append_string(out, bytes, length, is_whole);
    }
}

static void append_name(GString *out, const HlPlace *place)
{
    g_autofree char *name = hl_name_shorten(place->name);
    g_string_append(out, name);
    if (place->kind == HL_PLACE_SLOT)
        g_string_append(out, "@GOT");
    if (place->offset)
        g_string_append_printf(out, "+%" G_GUINT64_FORMAT, place->offset);
}

/* Leaves `name` empty where the address should stay. */
static void describe_operand(HlListing *listing, guint index, HlIdMap *constants, GString *name)
{
    HlInstruction *instruction = hl_at(listing->instructions, HlInstruction, index);
    const HlMeaning *meaning = &instruction->meaning;
    HlPlace place;
    if (!hl_names_address(listing->module, meaning) ||
        !listing->module->ops->describe(listing->module, meaning->target, &place))
        return;
    /* A large number that happens to point into the middle of code is still a number. */
    if (meaning->ref == HL_REF_IMMEDIATE && place.kind == HL_PLACE_CODE && place.offset)
        return;
    if (place.name)
        append_name(name, &place);
    else
        g_string_printf(name, ".LC%u",
                        hl_id_map_intern(constants, meaning->target, (guint32)constants->count));
    if (meaning->flow != HL_FLOW_NEXT && !place.offset &&
        (meaning->ref == HL_REF_CODE || place.kind == HL_PLACE_SLOT))
        instruction->callee = place.name;
    if (place.kind == HL_PLACE_CONSTANT || place.kind == HL_PLACE_TEXT_REF) {
        g_autoptr(GString) comment = g_string_new(NULL);
        append_constant(comment, listing, index, &place);
        instruction->comment = comment->len ? g_string_chunk_insert(listing->strings, comment->str) : NULL;
    }
}

void hl_listing_name_operands(HlListing *listing, const guint32 *target_labels)
{
    g_auto(HlIdMap) constants = {0};
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < listing->instructions->len; i++) {
        HlInstruction *instruction = hl_at(listing->instructions, HlInstruction, i);
        const HlMeaning *meaning = &instruction->meaning;
        g_string_truncate(name, 0);
        if (target_labels[i])
            g_string_printf(name, ".L%u", target_labels[i]);
        else
            describe_operand(listing, i, &constants, name);
        if (meaning->builtin)
            g_string_assign(name, instruction->callee = meaning->builtin);
        if (!name->len && meaning->ref_length && (meaning->ref == HL_REF_CODE || meaning->ref == HL_REF_PAGE))
            g_string_printf(name, "0x%" G_GINT64_MODIFIER "x", meaning->target);
        g_string_assign(text, instruction->text);
        if (name->len && !meaning->ref_length && !meaning->ref_prefix) {
            /* No operand spells the address, so its name goes beside the instruction. */
            g_string_append_printf(name, "%s%s", instruction->comment ? " = " : "",
                                   instruction->comment ? instruction->comment : "");
            instruction->comment = g_string_chunk_insert(listing->strings, name->str);
        } else if (name->len) {
            g_string_erase(text, meaning->ref_start, meaning->ref_length);
            g_string_insert(text, meaning->ref_start,
                            g_string_prepend(name, meaning->ref_prefix ? meaning->ref_prefix : "")->str);
        }
        instruction->text = g_string_chunk_insert(listing->strings, text->str);
    }
}
