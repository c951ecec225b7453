/* What the timing programs share: a job as JSON on standard input, its arrays in raw files, and
 * the runs as JSON on standard output. Any failure ends the program with a message.
 *
 *     { "op": "solve", "options": { "method": "cg" }, "place": "resident",
 *       "in": { "a": ARRAY, "b": ARRAY }, "out": { "x": ARRAY },
 *       "device": "cuda:0", "seconds": 0.3, "min_runs": 3, "max_runs": 2000 }
 *
 * An ARRAY has type, format, rows, cols, entries and path. Its parts are the packed files
 * PATH.values, PATH.row_index and PATH.col_index, with 32-bit indices from 0. */
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include "proto/array.h"
#include "proto/names.h"

#include <jansson.h>

json_t *job_read(void);

/* These members must be there. */
json_t *job_member(const json_t *object, const char *key);
const char *job_text(const json_t *object, const char *key);
double job_number(const json_t *object, const char *key);
int job_choice(const json_t *object, const char *key, const struct name *choices);

/* What is written to the array's memory goes to its files. */
gpula_array job_map(const json_t *description);

/* Writes a checked, packed array to files, and returns its description. */
json_t *job_save(gpula_array *a, const char *path);

/* Whether to time another run, after `runs` of them since `start`. */
bool job_wants_run(const json_t *job, size_t runs, double start);

/* Prints and releases the answer. */
void job_answer(json_t *answer);

static inline size_t part_bytes(const gpula_array *a, enum part part)
{
    return extent_bytes(array_extent(a, part));
}

#endif
