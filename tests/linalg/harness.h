/* Runs each test on every back end, through la_execute. Arrays live until their test ends. */
#ifndef TESTS_LINALG_HARNESS_H
#define TESTS_LINALG_HARNESS_H

#include "linalg/linalg.h"
#include "tests/support/testing.h"

#include <complex.h>
#include <math.h>

typedef double complex number;

struct test {
    const char *name;
    void (*run)(void);
};
/* clang-format off */
#define TEST(function) { #function, function }
/* clang-format on */

/* One list for each file of tests, ended by an empty row. */
extern const struct test array_tests[], sparse_tests[], matmul_tests[], direct_tests[], cg_tests[];
extern const struct test amg_tests[];
extern const struct test krylov_tests[], lsmr_tests[], shift_tests[];
extern const struct test sparse_lu_tests[], auto_tests[], update_tests[];
extern const struct test elementwise_tests[], reduction_tests[];
extern const struct test narrow_tests[], scarcity_tests[];
extern const struct test decomposition_tests[], inverse_tests[];

extern struct la_queue *queue;
extern uint64_t seed; /* the same at the start of every test */

static const gpula_type float_types[] = { GPULA_F64, GPULA_F32, GPULA_C128, GPULA_C64 };
static const gpula_format dense_formats[] = { GPULA_ROW_MAJOR, GPULA_COL_MAJOR };

#define FOR_EACH(item, list) \
    for (__typeof__(*(list)) *item = (list); item < (list) + ARRAY_LEN(list); item++) /* NOLINT */

/* ---- Calls ---- */

/* Zeroed. */
void *test_alloc(size_t count, size_t size);

/* Operands with a size of 0 are left out. A resident output gets its handle in `object`. */
struct test_call {
    gpula_op op;
    gpula_array in[GPULA_MAX_INPUTS];
    gpula_array *out[GPULA_MAX_OUTPUTS];
    gpula_options options;
    uint64_t first;
    enum part part;
};

gpula_report run_call(struct test_call call);
#define CALL(...) run_call((struct test_call){ .op = __VA_ARGS__ })

gpula_array resident_output(void);
gpula_array put(gpula_array a);

#define assert_status(report, expected) assert_status_at(report, expected, __FILE__, __LINE__)
#define assert_ok(report) assert_status(report, GPULA_OK)
void assert_status_at(gpula_report report, gpula_status expected, const char *file, int line);

#define assert_refused(call, expected, part)    \
    do {                                        \
        gpula_report report_ = (call);          \
        assert_status(report_, expected);       \
        assert_contains(report_.message, part); \
    } while (0)

#endif
