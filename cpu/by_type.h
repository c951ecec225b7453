/* Calls a library's routine for a type. Pass typed pointers as void *. */
#ifndef CPU_BY_TYPE_H
#define CPU_BY_TYPE_H

#define BY_TYPE(type, prefix, name, ...)                   \
    ((type) == GPULA_F64    ? prefix##d##name(__VA_ARGS__) \
     : (type) == GPULA_F32  ? prefix##s##name(__VA_ARGS__) \
     : (type) == GPULA_C128 ? prefix##z##name(__VA_ARGS__) \
                            : prefix##c##name(__VA_ARGS__))

#endif
