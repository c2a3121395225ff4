/* Runs short pieces of work on other processors. */
#pragma once

#include <glib.h>

typedef struct HlTask HlTask;

/* Starts `work` on a thread of its own. If there is no other processor or no thread, hl_task_finish does it.
 */
HlTask *hl_task_start(GThreadFunc work, gpointer data);

/* Waits for the task, frees it, and gives what its work returned. */
gpointer hl_task_finish(HlTask *task);

typedef void HlParallelWork(guint index, gpointer data);

/* Calls `work` once for each index below `count`, and returns when all calls have. The caller's thread takes
 * part. A thread is started only for `least_share` indexes or more. */
void hl_parallel_for(guint count, guint least_share, HlParallelWork *work, gpointer data);
