/* Sums times by stack, and divides those without a stack among the samples that stand for them. */
#include "record/wall/accounts.h"

/* Slices and pieces grow with the number of threads, which bounds the intervals per second. */
#define SHORTEST_SLICE (10 * HL_NS_PER_MS)
#define SLICE_PER_THREAD (HL_NS_PER_MS / 2)
#define SHORTEST_PIECE (500 * HL_NS_PER_MS)
#define PIECE_PER_THREAD (4 * HL_NS_PER_MS)

/* The end of a wait may turn out to have been time without a core, so a piece stops this long before now. */
#define PIECE_MARGIN (100 * HL_NS_PER_MS)

/* Running time and samples get ahead of each other by chance. Each waits for the other, up to this many
 * sample periods. */
#define CARRIED_PERIODS 2

/* Missed waits are divided this seldom, so that there are enough claims to go by. */
#define MISSED_SLICE (100 * HL_NS_PER_MS)

/* A claim gets at most this many times its weight. The rest of the missed time has no stack. */
#define LARGEST_CLAIM_FACTOR 4

/* A system call that a sample has shown is taken for the cause of the time in the kernel around that sample.
 * The more of its time a thread spends in the kernel, the fewer samples it has. So beyond the shortest reach,
 * it takes a number of other samples to show that the thread does something else. */
#define SHORTEST_CALL_REACH (100 * HL_NS_PER_MS)
#define LONGEST_CALL_REACH HL_NS_PER_SECOND
#define CALL_REACH_IN_SAMPLES 10

/* Time that is summed. It is empty if the span ends at 0. */
typedef struct {
    HlRange span;
    guint64 time;
} Sum;

typedef struct {
    HlThreadState state;
    HlWaitSite site;
    Sum sum;
} Entry;

typedef struct {
    HlWaitSite site;
    guint64 weight;
} Claim;

struct HlAccounts {
    HlRecording *recording;
    guint64 carried; /* the most that CARRIED_PERIODS allows */
    gboolean samples_kernel;
    GHashTable *by_thread; /* HlAccount, by the profile's thread */
    guint32 scheduler;     /* the id of that wait */
    guint64 running_time;
};

struct HlAccount {
    HlAccounts *accounts;
    guint32 thread;
    guint64 birth;
    gboolean is_ours;   /* a repeater, which is followed only to find its children */
    gboolean is_active; /* it has gained something in this slice */
    GArray *entries;    /* Entry */

    Sum running;
    Sum preempted;
    guint64 unsampled; /* running time of earlier slices, for which no sample has come yet */
    HlRange last_run;
    GArray *samples;     /* Claim: the CPU samples that are not paid for yet */
    guint32 last_stack;  /* of a CPU sample, or HL_NO_ID */
    guint32 system_call; /* the stack of the last sample that was taken on return from one */
    guint64 system_call_at;
    guint samples_since_call;
    Sum blind; /* time in the kernel that waits for a sample to show its cause */
    guint samples_since_blind;

    Sum missed;
    guint64 missed_ready;
    GArray *claims; /* Claim: on the missed time */
};

static void free_account(gpointer data)
{
    HlAccount *account = data;
    g_array_unref(account->entries);
    g_array_unref(account->samples);
    g_array_unref(account->claims);
    g_free(account);
}

HlAccounts *hl_accounts_new(HlRecording *recording, guint64 sample_period, gboolean samples_kernel)
{
    HlAccounts *accounts = g_new(HlAccounts, 1);
    *accounts = (HlAccounts){recording, CARRIED_PERIODS * sample_period, samples_kernel,
                             g_hash_table_new_full(NULL, NULL, NULL, free_account),
                             hl_profile_intern_wait(recording->profile, (HlWait){HL_WAIT_SCHEDULER})};
    return accounts;
}

void hl_accounts_free(HlAccounts *accounts)
{
    g_hash_table_unref(accounts->by_thread);
    g_free(accounts);
}

guint64 hl_accounts_running_time(const HlAccounts *accounts)
{
    return accounts->running_time;
}

HlAccount *hl_account_open(HlAccounts *accounts, guint32 pid, guint32 tid, guint64 birth)
{
    HlAccount *account = g_new(HlAccount, 1);
    *account = (HlAccount){accounts,
                           hl_machine_thread(accounts->recording->machine, pid, tid),
                           MAX(birth, accounts->recording->start),
                           .entries = hl_array_new(Entry),
                           .samples = hl_array_new(Claim),
                           .claims = hl_array_new(Claim),
                           .last_stack = HL_NO_ID};
    account->is_ours = hl_subject_is_repeater(accounts->recording->subject, pid);
    g_hash_table_insert(accounts->by_thread, GUINT_TO_POINTER(account->thread), account);
    return account;
}

static guint64 length_of(HlRange span)
{
    return span.end - MIN(span.end, span.start);
}

static void add_to_sum(Sum *sum, HlRange span, guint64 time)
{
    if (time == 0)
        return;
    sum->span.start = sum->span.end ? MIN(sum->span.start, span.start) : span.start;
    sum->span.end = MAX(sum->span.end, span.end);
    sum->time += time;
}

static guint32 named_stack(const HlAccount *account, guint32 parent, const char *name)
{
    HlProfile *profile = account->accounts->recording->profile;
    return hl_profile_intern_stack(profile, parent, hl_profile_intern_name(profile, name));
}

static void emit(const HlAccount *account, const Entry *entry)
{
    if (account->is_ours)
        return;
    HlRecording *recording = account->accounts->recording;
    guint64 start = MAX(entry->sum.span.start, account->birth);
    guint64 duration = MAX(length_of((HlRange){start, entry->sum.span.end}), entry->sum.time);
    double time = (double)entry->sum.time;
    double cpu = entry->state == HL_THREAD_RUNNING ? time : 0;
    hl_profile_add_sample(recording->profile,
                          (HlSample){start - recording->start, entry->site.stack, account->thread},
                          (double[]){time, cpu, time - cpu});
    hl_profile_set_interval(recording->profile, (HlInterval){duration, entry->state, entry->site.wait});
}

static void enter(HlAccount *account, HlThreadState state, HlWaitSite site, HlRange span, guint64 time)
{
    if (time == 0)
        return;
    if (state == HL_THREAD_READY)
        site.wait = account->accounts->scheduler;
    for (guint i = 0; i < account->entries->len; i++) {
        Entry *entry = hl_at(account->entries, Entry, i);
        if (entry->state == state && entry->site.stack == site.stack && entry->site.wait == site.wait) {
            add_to_sum(&entry->sum, span, time);
            return;
        }
    }
    hl_push(account->entries, Entry, state, site, {span, time});
}

static void add_claim(GArray *claims, HlWaitSite site, guint64 weight)
{
    for (guint i = 0; i < claims->len; i++) {
        Claim *claim = hl_at(claims, Claim, i);
        if (claim->site.stack == site.stack && claim->site.wait == site.wait) {
            claim->weight += weight;
            return;
        }
    }
    hl_push(claims, Claim, site, weight);
}

static guint64 total_weight(const GArray *claims)
{
    guint64 total = 0;
    for (guint i = 0; i < claims->len; i++)
        total += hl_at(claims, Claim, i)->weight;
    return total;
}

/* `amount` times the fraction, which is at most one. */
static guint64 share_of(guint64 amount, guint64 part, guint64 whole)
{
    return part >= whole ? amount : (guint64)((double)amount * ((double)part / (double)whole));
}

/* Enters all of `time`, in proportion to the weights of the claims. */
static void divide(HlAccount *account, HlThreadState state, const GArray *claims, HlRange span, guint64 time)
{
    guint64 weight = total_weight(claims);
    for (guint i = 0; i < claims->len; i++) {
        const Claim *claim = hl_at(claims, Claim, i);
        guint64 share = share_of(time, claim->weight, weight);
        enter(account, state, claim->site, span, share);
        time -= share;
        weight -= claim->weight;
    }
}

/* A thread is preempted where it runs, so its CPU samples say where it stood. */
static void divide_preempted(HlAccount *account)
{
    Sum sum = account->preempted;
    account->preempted = (Sum){0};
    if (sum.time == 0)
        return;
    if (account->samples->len > 0) {
        divide(account, HL_THREAD_READY, account->samples, sum.span, sum.time);
        return;
    }
    guint32 stack = account->last_stack;
    if (stack == HL_NO_ID)
        stack = named_stack(account, HL_NO_ID, "[ready to run]");
    enter(account, HL_THREAD_READY, (HlWaitSite){stack}, sum.span, sum.time);
}

static gboolean knows_system_call(const HlAccount *account)
{
    gboolean has_few_samples = account->samples_since_call < CALL_REACH_IN_SAMPLES;
    guint64 reach = has_few_samples ? LONGEST_CALL_REACH : SHORTEST_CALL_REACH;
    return account->system_call_at && account->blind.span.end < account->system_call_at + reach;
}

/* Enters the running time that lacks more samples than chance explains, unless its cause may still show. */
static void settle_blind(HlAccount *account, guint64 now, gboolean may_wait)
{
    Sum sum = account->blind;
    gboolean is_in_kernel = !account->accounts->samples_kernel && account->accounts->carried > 0;
    gboolean knows_call = knows_system_call(account);
    gboolean is_in_reach =
        account->samples_since_blind < CALL_REACH_IN_SAMPLES && now < sum.span.start + LONGEST_CALL_REACH;
    if (sum.time > 0 && is_in_kernel && !knows_call && may_wait && is_in_reach)
        return;
    account->blind = (Sum){0};
    account->samples_since_blind = 0;
    if (sum.time == 0)
        return;
    guint32 stack = named_stack(account, knows_call ? account->system_call : HL_NO_ID,
                                is_in_kernel ? "[in the kernel]" : "[running]");
    enter(account, HL_THREAD_RUNNING, (HlWaitSite){stack}, sum.span, sum.time);
}

/* Leaves the samples with `weight` in all. */
static void reduce_samples(GArray *samples, guint64 weight)
{
    guint64 before = total_weight(samples);
    for (guint i = samples->len; i-- > 0;) {
        Claim *sample = hl_at(samples, Claim, i);
        sample->weight = share_of(sample->weight, weight, before);
        if (sample->weight == 0)
            g_array_remove_index_fast(samples, i);
    }
}

static void divide_running(HlAccount *account, gboolean is_last)
{
    guint64 carried = account->accounts->carried;
    if (account->running.time)
        account->last_run = account->running.span;
    guint64 time = account->unsampled + account->running.time;
    account->running = (Sum){0};
    guint64 sampled = total_weight(account->samples);
    guint64 paid = MIN(time, sampled);
    guint64 blind = time - paid - MIN(time - paid, carried);
    account->unsampled = time - paid - blind;

    /* Time that was carried over needs room in the span. */
    HlRange span = account->last_run;
    span.start = MIN(span.start, span.end - MIN(span.end, is_last ? time : paid + blind));
    divide(account, HL_THREAD_RUNNING, account->samples, span, paid);
    reduce_samples(account->samples, MIN(sampled - paid, carried));
    add_to_sum(&account->blind, span, blind);
    if (is_last && account->unsampled)
        enter(account, HL_THREAD_RUNNING, (HlWaitSite){named_stack(account, HL_NO_ID, "[running]")}, span,
              account->unsampled);
}

static HlWaitSite short_waits(const HlAccount *account)
{
    return (HlWaitSite){named_stack(account, HL_NO_ID, "[short waits]")};
}

static void divide_missed(HlAccount *account)
{
    Sum sum = account->missed;
    guint64 claimed = LARGEST_CLAIM_FACTOR * total_weight(account->claims);
    if (sum.time > claimed)
        add_claim(account->claims, short_waits(account), (sum.time - claimed) / LARGEST_CLAIM_FACTOR + 1);
    divide(account, HL_THREAD_WAITING, account->claims, sum.span, sum.time - account->missed_ready);
    divide(account, HL_THREAD_READY, account->claims, sum.span, account->missed_ready);
    g_array_set_size(account->claims, 0);
    account->missed = (Sum){0};
    account->missed_ready = 0;
}

/* `now` is G_MAXUINT64 at the thread's end. */
static void emit_sums(HlAccount *account, guint64 now, gboolean is_end_of_slice)
{
    divide_preempted(account);
    divide_running(account, now == G_MAXUINT64);
    settle_blind(account, now, is_end_of_slice);
    guint64 missed_since = account->missed.span.start;
    if (account->missed.time == 0 || now >= missed_since + MISSED_SLICE)
        divide_missed(account);
    for (guint i = 0; i < account->entries->len; i++)
        emit(account, hl_at(account->entries, Entry, i));
    g_array_set_size(account->entries, 0);
}

void hl_account_end_sums(HlAccount *account, HlRange wait)
{
    if (length_of(wait) >= HL_SHORTEST_SINGLE_WAIT)
        emit_sums(account, wait.end, FALSE);
}

void hl_account_close(HlAccount *account)
{
    emit_sums(account, G_MAXUINT64, FALSE);
    g_hash_table_remove(account->accounts->by_thread, GUINT_TO_POINTER(account->thread));
}

guint64 hl_accounts_end_slice(HlAccounts *accounts, guint64 now)
{
    guint64 active = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, accounts->by_thread);
    for (HlAccount *account; g_hash_table_iter_next(&each, NULL, (gpointer *)&account);) {
        if (!account->is_active)
            continue;
        active++;
        emit_sums(account, now, TRUE);
        account->is_active = account->missed.time > 0 || account->blind.time > 0;
    }
    guint64 for_visits = g_hash_table_size(accounts->by_thread) * (SLICE_PER_THREAD / 10);
    return MAX(SHORTEST_SLICE, MAX(active * SLICE_PER_THREAD, for_visits));
}

gboolean hl_accounts_cut_piece(const HlAccounts *accounts, guint64 start, guint64 now, HlRange *piece)
{
    guint64 length = MAX(SHORTEST_PIECE, g_hash_table_size(accounts->by_thread) * PIECE_PER_THREAD);
    *piece = (HlRange){start, now - PIECE_MARGIN};
    return now >= start + length + PIECE_MARGIN;
}

/* An interrupt that falls due at the end of a system call is taken at the very next instruction. So samples
 * at such an instruction show which calls a thread makes, although the kernel itself is not sampled. */
static gboolean follows_system_call(const HlProfile *profile, guint32 stack)
{
#if defined(__aarch64__)
    static const guint8 instruction[] = {0x01, 0x00, 0x00, 0xd4}; /* svc #0 */
#else
    static const guint8 instruction[] = {0x0f, 0x05}; /* syscall */
#endif
    const HlLocation *leaf = hl_profile_stack_location(profile, stack);
    HlModule *module = leaf->module == HL_NO_ID ? NULL : profile->modules->pdata[leaf->module];
    if (!module || !module->build_id)
        return FALSE;
    HlCursor code = module->ops->bytes(module, (HlRange){leaf->address - sizeof instruction, leaf->address});
    const guint8 *bytes = hl_cursor_take(&code, sizeof instruction);
    return bytes && memcmp(bytes, instruction, sizeof instruction) == 0;
}

void hl_accounts_add_cpu_sample(HlAccounts *accounts, HlSample sample, double weight)
{
    HlAccount *account = g_hash_table_lookup(accounts->by_thread, GUINT_TO_POINTER(sample.thread));
    if (!account || weight < 1)
        return;
    add_claim(account->samples, (HlWaitSite){sample.stack}, (guint64)weight);
    account->last_stack = sample.stack;
    account->is_active = TRUE;
    account->samples_since_call++;
    account->samples_since_blind++;
    if (!accounts->samples_kernel && follows_system_call(accounts->recording->profile, sample.stack)) {
        account->system_call = sample.stack;
        account->system_call_at = accounts->recording->start + sample.time;
        account->samples_since_call = 0;
    }
}

void hl_account_add_running(HlAccount *account, HlRange span)
{
    add_to_sum(&account->running, span, length_of(span));
    account->accounts->running_time += length_of(span);
    account->is_active = TRUE;
}

void hl_account_add_preempted(HlAccount *account, HlRange span)
{
    add_to_sum(&account->preempted, span, length_of(span));
    account->is_active = TRUE;
}

void hl_account_add_wait(HlAccount *account, HlRange span, guint64 ready, HlWaitSite site)
{
    ready = MIN(ready, length_of(span));
    HlRange blocked = {span.start, span.end - ready};
    if (length_of(blocked) >= HL_SHORTEST_SINGLE_WAIT)
        emit(account, &(Entry){HL_THREAD_WAITING, site, {blocked, length_of(blocked)}});
    else
        enter(account, HL_THREAD_WAITING, site, blocked, length_of(blocked));
    enter(account, HL_THREAD_READY, site, (HlRange){blocked.end, span.end}, ready);
    account->is_active |= account->entries->len > 0;
}

void hl_account_add_missed(HlAccount *account, HlRange span, guint64 time, guint64 ready)
{
    add_to_sum(&account->missed, span, time);
    account->missed_ready += MIN(ready, time);
    account->is_active = TRUE;
}

void hl_account_claim_missed(HlAccount *account, const HlWaitSite *site, guint64 weight)
{
    if (weight)
        add_claim(account->claims, site ? *site : short_waits(account), weight);
}
