/* Calls a library's routine for a type. Pass typed pointers as void *. */
#ifndef CPU_BY_TYPE_H
#define CPU_BY_TYPE_H

#define BY_TYPE(type, prefix, name, ...)                   \
    ((type) == GPULA_F64    ? prefix##d##name(__VA_ARGS__) \
     : (type) == GPULA_F32  ? prefix##s##name(__VA_ARGS__) \
     : (type) == GPULA_C128 ? prefix##z##name(__VA_ARGS__) \
                            : prefix##c##name(__VA_ARGS__))

/* For LAPACKE routines whose real and complex forms differ: give each without its prefix. */
#define BY_KIND(type, real_call, complex_call)        \
    ((type) == GPULA_F64    ? LAPACKE_d##real_call    \
     : (type) == GPULA_F32  ? LAPACKE_s##real_call    \
     : (type) == GPULA_C128 ? LAPACKE_z##complex_call \
                            : LAPACKE_c##complex_call)

#endif
