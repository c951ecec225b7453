/* Every step, for every type, as a kernel. */
#include "cuda/matrix_kernels.cuh"
#include "cuda/row_kernels.cuh"

typedef void (*step_launcher)(struct cuda_queue *q, const la_launch *launch, const la_csr *a,
                              const void *x);

/* clang-format off */
#define FORWARD(name, function)                                                                    \
    template <class... A> static __device__ __forceinline__ auto name(A... a) { return function(a...); }

#define DESCRIBE_STEP(kind, name, Args, sums, maxima, finish)                                      \
    struct FN(name##_step) {                                                                       \
        typedef struct Args args;                                                                  \
        typedef ::totals<sums, maxima> totals;                                                     \
        FORWARD(body, FN(name)) FORWARD(end, FN(finish)) FORWARD(element, FN(at))                  \
    };
/* clang-format on */

#define TABLE_ROW(kind, name, ...) launch_##kind<FN(name##_step), T, W>,

#define LA_STEP_TABLE "cuda/step_table.cuh"
#include "linalg/steps/each_type.h"

void cuda_product(struct la_queue *q, const struct la_launch *launch, const struct la_csr *a,
                  const void *x)
{
    static const step_launcher *const tables[] = LA_FOR_EACH_TYPE(launchers);

    tables[launch->range.type - GPULA_F64][launch->step](cuda_queue(q), launch, a, x);
}

void cuda_step(struct la_queue *q, const struct la_launch *launch)
{
    cuda_product(q, launch, NULL, NULL);
}
