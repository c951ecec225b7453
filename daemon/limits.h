/* Every limit of the daemon, with what it protects. Those of a frame are in proto/frame.h. */
#ifndef DAEMON_LIMITS_H
#define DAEMON_LIMITS_H

#include "proto/base.h"

/* ---- Past these, the answer is GPULA_ELIMIT ---- */

#define MAX_CONNECTIONS 4096 /* descriptors, and the memory that each connection may hold */
#define MAX_OBJECTS 65536    /* ids and names in use on a connection: host memory */
#define MAX_NAMES 65536      /* of a user: host memory that outlives connections */
#define MAX_BUFFERS 1024     /* of a connection: the kernel's table of mappings */

/* All buffers together may take this share of the machine's memory, which pinning locks. */
#define MAX_MAPPED_SHARE 0.5

/* ---- At these, a connection is not read until it has room again ----
 * A request counts until its reply has been sent, so they also bound unsent replies. */

#define MAX_REQUESTS 1024            /* host memory, and the length of the queues */
#define MAX_INLINE_BYTES (256 * MIB) /* payloads of requests and replies: host memory */
#define MAX_HELD_DESCRIPTORS 4       /* received and not yet mapped: the table of descriptors */

/* ---- Threads and time ---- */

#define MAX_DEVICES 32
#define GPU_WORKERS 8
#define CPU_WORKERS 4 /* few, since the CPU's routines are themselves threaded */

/* Waking a thread costs as much as a small solve, so threads poll for a while before they sleep.
 * That pays only where each of them has a core to itself, and even there they yield, since
 * the kernel likes to wake a thread on its waker's core. */
#define POLL_SECONDS 1e-3
#define DOZE_SECONDS 50e-3 /* then the loop takes naps, too short for its core to sleep deeply */
#define POLL_MIN_CORES 8

#define STOP_GRACE_MS 3000 /* for jobs to finish when the daemon stops, */
#define STOP_FLUSH_MS 2000 /* and then for clients to take their replies */

#endif
