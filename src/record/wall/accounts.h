/* Turns the times that a tracker has measured for each thread into a bounded number of intervals.
 *
 * The invariant is that every nanosecond given to an account comes out in exactly one interval of its thread.
 * Stacks never add time: they only decide how measured time is divided.
 *
 * - A wait that was probed has its own stack. If it is long, it is an interval of its own. All else is summed
 *   by stack until the slice ends, and becomes an interval whose value is less than its duration.
 * - Running time pays for the CPU sampler's samples. What is left over was spent where the sampler is blind.
 * - Most short waits end before they can be probed, and are missed. Those that happen to be in progress when
 *   the tracker looks are a sample of them, and each of these claims a share of the missed time.
 *
 * Times are by hl_now(). A `span` is the range within which a sum of times lies. */
#pragma once

#include "base/units.h"
#include "record/wall/probe.h"

/* A probed wait of at least this length is an interval of its own. */
#define HL_SHORTEST_SINGLE_WAIT HL_NS_PER_MS

typedef struct HlAccounts HlAccounts;
typedef struct HlAccount HlAccount; /* of one thread */

/* Borrows `recording`. `sample_period` is that of the CPU sampler, or 0 if there is none. */
HlAccounts *hl_accounts_new(HlRecording *recording, guint64 sample_period, gboolean samples_kernel);
void hl_accounts_free(HlAccounts *accounts);

/* A sample of the CPU sampler, which stands for `weight` nanoseconds. */
void hl_accounts_add_cpu_sample(HlAccounts *accounts, HlSample sample, double weight);

/* Adds all sums to the profile. Gives how long the next slice should last. */
guint64 hl_accounts_end_slice(HlAccounts *accounts, guint64 now);

/* Whether the part of a wait from `start` on should be added now, although the wait goes on. If so, `piece`
 * is that part. */
gboolean hl_accounts_cut_piece(const HlAccounts *accounts, guint64 start, guint64 now, HlRange *piece);

/* The sum of all running time so far. */
guint64 hl_accounts_running_time(const HlAccounts *accounts);

HlAccount *hl_account_open(HlAccounts *accounts, guint32 pid, guint32 tid, guint64 birth);

/* Adds all that it still holds to the profile, and frees it. */
void hl_account_close(HlAccount *account);

void hl_account_add_running(HlAccount *account, HlRange span);

/* The thread was ready, and not because it had just been woken. */
void hl_account_add_preempted(HlAccount *account, HlRange span);

/* For the last `ready` nanoseconds of the span, the thread had been woken but had no core yet. */
void hl_account_add_wait(HlAccount *account, HlRange span, guint64 ready, HlWaitSite site);

/* Waits that were not probed. `ready` is a part of `time`. */
void hl_account_add_missed(HlAccount *account, HlRange span, guint64 time, guint64 ready);

/* A wait at `site` stands for `weight` nanoseconds of missed ones. With NULL, it could not be probed. */
void hl_account_claim_missed(HlAccount *account, const HlWaitSite *site, guint64 weight);

/* Call this before adding what came after a wait of its own, so that no sum reaches across that wait. */
void hl_account_end_sums(HlAccount *account, HlRange wait);
