/* Every file of steps. Included once by steps.h for the structs and rows, and again by
 * each_type.h for each type's bodies. */
#include "linalg/steps/amg_aggregate.h"
#include "linalg/steps/amg_cycle.h"
#include "linalg/steps/amg_level.h"
#include "linalg/steps/amg_transfer.h"
#include "linalg/steps/arrays.h"
#include "linalg/steps/csr.h"
#include "linalg/steps/decompose.h"
#include "linalg/steps/diagnosis.h"
#include "linalg/steps/direct.h"
#include "linalg/steps/elementwise.h"
#include "linalg/steps/factors.h"
#include "linalg/steps/inverse.h"
#include "linalg/steps/iterations.h"
#include "linalg/steps/least_squares.h"
#include "linalg/steps/narrow.h"
#include "linalg/steps/pattern.h"
#include "linalg/steps/reductions.h"
#include "linalg/steps/renumber.h"
#include "linalg/steps/shift.h"
#include "linalg/steps/sparse.h"

/* clang-format off */
#define LA_TYPED_STEPS(X) \
    AMG_CYCLE_STEPS(X) \
    ARRAY_STEPS(X) \
    DECOMPOSE_STEPS(X) \
    DIAGNOSIS_STEPS(X) \
    DIRECT_STEPS(X) \
    ELEMENTWISE_STEPS(X) \
    FACTOR_STEPS(X) \
    INVERSE_STEPS(X) \
    ITERATION_STEPS(X) \
    LEAST_SQUARES_STEPS(X) \
    NARROW_STEPS(X) \
    REDUCTION_STEPS(X) \
    RENUMBER_STEPS(X) \
    SHIFT_STEPS(X) \
    SPARSE_STEPS(X)

#define LA_UNTYPED_STEPS(X) \
    AMG_AGGREGATE_UNTYPED_STEPS(X) \
    AMG_TRANSFER_UNTYPED_STEPS(X) \
    CSR_UNTYPED_STEPS(X) \
    DECOMPOSE_UNTYPED_STEPS(X) \
    DIRECT_UNTYPED_STEPS(X) \
    FACTOR_UNTYPED_STEPS(X) \
    INVERSE_UNTYPED_STEPS(X) \
    LEAST_SQUARES_UNTYPED_STEPS(X) \
    PATTERN_STEPS(X) \
    RENUMBER_UNTYPED_STEPS(X) \
    SHIFT_UNTYPED_STEPS(X)

/* For f64 and c128 alone. */
#define LA_DOUBLE_STEPS(X) \
    AMG_AGGREGATE_STEPS(X) \
    AMG_LEVEL_STEPS(X) \
    AMG_TRANSFER_STEPS(X) \
    CSR_STEPS(X)
/* clang-format on */
