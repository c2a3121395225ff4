/* Where a thread is when it calls an allocator. handler.S reads this too. */
#pragma once

#define HL_IN_PROGRAM 0
#define HL_IN_ALLOCATOR 1 /* the call is that allocator's own affair */
#define HL_IN_AGENT 2     /* the call is a signal handler's */
#define HL_IN_WRAPPER 3   /* in a function that may pass its call on, such as a program's own operator new */
