/* Both questions are asked of the site's main stack, from the allocation out to the user's line. A profile's
 * functions have no generic arguments, so the modules are asked for the frames again. */
#include "profile/containers.h"

#include "base/spelling.h"
#include "module/name_parts.h"
#include "profile/managed.h"

HlContainer hl_site_container(const HlSites *sites, const HlSite *site)
{
    static const struct {
        const char *pattern;
        HlContainer container;
    } rows[] = {
        {"std::*basic_stringbuf::*", HL_CONTAINER_STREAM},
        {"std::*basic_streambuf::*", HL_CONTAINER_STREAM},
        {"std::*deque::*", HL_CONTAINER_DEQUE},
        {"std::_Rb_tree::*", HL_CONTAINER_TREE},
        {"std::*__tree::*", HL_CONTAINER_TREE},
        {"alloc::collections::btree::*", HL_CONTAINER_TREE},
        {"std::*_Hashtable*", HL_CONTAINER_HASH_TABLE},
        {"std::*__hash_table::*", HL_CONTAINER_HASH_TABLE},
        {"std::*list::*", HL_CONTAINER_LIST},
        {"alloc::collections::linked_list::*", HL_CONTAINER_LIST},
        {"std::*basic_string::*", HL_CONTAINER_STRING},
        {"*alloc::string::*", HL_CONTAINER_STRING},
    };
    const HlProfile *profile = sites->reading->profile;
    HlContainer found = HL_CONTAINER_OTHER;
    for (guint32 stack = site->main_stack; stack != HL_NO_ID;
         stack = hl_at(profile->stacks, HlStackNode, stack)->parent) {
        const HlLocation *location = hl_profile_stack_location(profile, stack);
        for (guint depth = 0; depth < location->frame_count; depth++) {
            guint32 id = hl_profile_frame(profile, location, depth)->function;
            if (hl_profile_is_own(profile, id))
                return found;
            /* The innermost container decides, but a stream keeps its text in a string. */
            for (guint i = 0; i < G_N_ELEMENTS(rows); i++)
                if ((found == HL_CONTAINER_OTHER || rows[i].container == HL_CONTAINER_STREAM) &&
                    hl_wildcard_matches(rows[i].pattern, hl_profile_function(profile, id)->name))
                    found = rows[i].container;
        }
    }
    return found;
}

/* Those whose first generic argument is what they allocate. */
static gboolean names_its_type(const char *name)
{
    static const char *const patterns[] = {
        "*allocator::allocate",        "std::*make_unique*",     "std::*basic_string::*",
        "alloc::raw_vec::RawVec::*",   "alloc::vec::Vec::*",     "alloc::boxed::Box::*",
        "alloc::rc::Rc::new*",         "alloc::sync::Arc::new*", "alloc::vec::from_elem",
        "hashbrown::raw::RawTable::*",
    };
    for (guint i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (hl_wildcard_matches(patterns[i], name))
            return TRUE;
    return FALSE;
}

/* Rust's debug info may name a parameter where it has no argument, as in `Vec<T>::push`. */
static char *first_argument(const char *instance)
{
    const char *open = strchr(instance, '<');
    if (!open || open == instance)
        return NULL;
    const char *close = hl_name_skip_group(open, open + strlen(open)) - 1;
    const char *comma = close > open ? hl_name_find(open + 1, close, ",") : NULL;
    g_autofree char *type =
        close > open ? g_strndup(open + 1, (gsize)((comma ? comma : close) - open - 1)) : NULL;
    return type && strlen(g_strstrip(type)) > 1 && strcmp(type, "...") != 0 ? g_steal_pointer(&type) : NULL;
}

/* The frames of a location may lack the innermost, as the allocator's. */
static char *type_in_frame(const HlProfile *profile, const HlLocation *location, guint depth)
{
    const char *name =
        hl_profile_function(profile, hl_profile_frame(profile, location, depth)->function)->name;
    if (location->module == HL_NO_ID || !names_its_type(name))
        return NULL;
    g_autoptr(GArray) frames = hl_array_new(HlFrame);
    hl_module_frames(profile->modules->pdata[location->module], location->address, frames);
    guint outward = location->frame_count - depth;
    const HlFunction *exact =
        outward <= frames->len ? hl_at(frames, HlFrame, frames->len - outward)->function : NULL;
    return exact && strcmp(exact->name, name) == 0 ? first_argument(exact->instance) : NULL;
}

char *hl_site_type(const HlSites *sites, const HlSite *site)
{
    if (hl_heap_is_managed(sites->heap))
        return g_strdup(hl_allocated_type_of_stack(sites->reading->profile, site->main_stack).name);
    const HlProfile *profile = sites->reading->profile;
    for (guint32 stack = site->main_stack; stack != HL_NO_ID;
         stack = hl_at(profile->stacks, HlStackNode, stack)->parent) {
        const HlLocation *location = hl_profile_stack_location(profile, stack);
        for (guint depth = 0; depth < location->frame_count; depth++) {
            guint32 function = hl_profile_frame(profile, location, depth)->function;
            if (function == site->place.function || hl_profile_is_own(profile, function))
                return NULL;
            g_autofree char *type = type_in_frame(profile, location, depth);
            if (type)
                return hl_type_as_written(type);
        }
    }
    return NULL;
}
