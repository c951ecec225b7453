/* Real and generated sparse matrices, as COO that lives until its test ends. */
#ifndef TESTS_LINALG_SAMPLES_H
#define TESTS_LINALG_SAMPLES_H

#include "tests/linalg/oracle.h"

/* By the names of `gpula-client generate`. */
gpula_array generated(const char *name);

/* Visits the public matrices of a class, which is a word in their index. Skips the test without
 * $GPULA_TEST_DATA. */
void each_public_matrix(const char *class, void (*visit)(const char *name, gpula_array a));

#endif
