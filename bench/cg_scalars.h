/* The scalar algebra of library-cg, which cuBLAS has no call for. */
#ifndef BENCH_CG_SCALARS_H
#define BENCH_CG_SCALARS_H

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In device memory. */
struct cg_scalars {
    double one, rr, rr_next, pq, alpha, minus_alpha, beta;
};

/* alpha = r.r / p.q */
cudaError_t cg_scalars_alpha(struct cg_scalars *s, cudaStream_t stream);

/* beta = r'.r' / r.r, and r' becomes r */
cudaError_t cg_scalars_beta(struct cg_scalars *s, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
