#include "bench/cg_scalars.h"

static __global__ void find_alpha(cg_scalars *s)
{
    s->alpha = s->rr / s->pq;
    s->minus_alpha = -s->alpha;
}

static __global__ void find_beta(cg_scalars *s)
{
    s->beta = s->rr_next / s->rr;
    s->rr = s->rr_next;
}

cudaError_t cg_scalars_alpha(cg_scalars *s, cudaStream_t stream)
{
    find_alpha<<<1, 1, 0, stream>>>(s);
    return cudaGetLastError();
}

cudaError_t cg_scalars_beta(cg_scalars *s, cudaStream_t stream)
{
    find_beta<<<1, 1, 0, stream>>>(s);
    return cudaGetLastError();
}
