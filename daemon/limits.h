/* The daemon's fixed limits, with what each protects. Those that an operator can set are in
 * settings.c, and those that a client must know in proto/frame.h. */
#ifndef DAEMON_LIMITS_H
#define DAEMON_LIMITS_H

#include "proto/frame.h"

/* ---- Past these, the answer is GPULA_ELIMIT ---- */

#define MAX_OBJECTS 65536 /* ids and names in use on a connection: host memory */
#define MAX_NAMES 65536   /* of a user: host memory that outlives connections */
#define MAX_BUFFERS 1024  /* of a connection: the kernel's table of mappings */

/* ---- At these, a connection is not read until it has room again ----
 * A request counts until its reply has been sent, so they also bound unsent replies. */

#define MAX_REQUESTS (2 * WINDOW_REQUESTS)  /* host memory, and the length of the queues */
#define MAX_INLINE_BYTES (2 * WINDOW_BYTES) /* payloads of requests and replies: host memory */
#define MAX_HELD_DESCRIPTORS 4              /* received and not yet mapped */

/* ---- Devices, threads and time ---- */

#define MAX_DEVICES 32
#define GPU_PREFIX "cuda:"
#define GPU_WORKERS 12
#define CPU_WORKERS 4  /* few, since the CPU's routines are themselves threaded */
#define MAX_WORKERS 32 /* of a device, with the spare ones */

/* Waking a thread costs as much as a small solve, so threads poll for a while before they sleep.
 * That pays only where each of them has a core to itself, and even there they yield, since
 * the kernel likes to wake a thread on its waker's core. */
#define POLL_SECONDS 1e-3
#define DOZE_SECONDS 50e-3 /* then the loop takes naps, too short for its core to sleep deeply */
#define POLL_MIN_CORES 8

#define STOP_FLUSH_SECONDS 2 /* for clients to take their last replies */

#endif
