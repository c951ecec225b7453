/* Calls a library's routine for a type. Pass typed pointers as void *. */
#ifndef CUDA_BY_TYPE_H
#define CUDA_BY_TYPE_H

#define BY_TYPE(type, prefix, name, ...)                   \
    ((type) == GPULA_F64    ? prefix##D##name(__VA_ARGS__) \
     : (type) == GPULA_F32  ? prefix##S##name(__VA_ARGS__) \
     : (type) == GPULA_C128 ? prefix##Z##name(__VA_ARGS__) \
                            : prefix##C##name(__VA_ARGS__))

#define CUBLAS(q, type, name, ...) \
    cublas_check(q, BY_TYPE(type, cublas, name, (q)->blas, __VA_ARGS__), "cublas " #name)
#define CUSOLVER(q, type, name, ...) \
    cusolver_check(q, BY_TYPE(type, cusolverDn, name, (q)->solver, __VA_ARGS__), "cusolver " #name)

/* For cuSOLVER routines whose real and complex names differ: give each without its prefix. */
#define BY_KIND(type, real_call, complex_call)          \
    ((type) == GPULA_F64    ? cusolverDnD##real_call    \
     : (type) == GPULA_F32  ? cusolverDnS##real_call    \
     : (type) == GPULA_C128 ? cusolverDnZ##complex_call \
                            : cusolverDnC##complex_call)

#endif
