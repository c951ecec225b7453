/* One round of each_type.h: what a body may do with a T, then the bodies, then their table. */

#if IS_COMPLEX
#define WIDE(re, im) LA_COMPLEX(re, im)
#define SINGLE c64
#else
#define WIDE(re, im) ((void)(im), (double)(re))
#define SINGLE f32
#endif

#define VEC(pointer) ((T *)(pointer))
#define NUMBER(z) ((T)WIDE((z).re, (z).im))

LA_INLINE T FN(conj)(T x)
{
    return (T)WIDE(RE(x), -IM(x));
}

LA_INLINE double FN(abs)(W x)
{
    return IS_COMPLEX ? hypot(RE(x), IM(x)) : fabs(RE(x));
}

LA_INLINE bool FN(is_finite)(T x)
{
    return is_finite(RE(x)) && is_finite(IM(x));
}

/* Re(conj(x) y), in double. */
LA_INLINE double FN(inner)(T x, T y)
{
    return IS_COMPLEX ? RE(x) * RE(y) + IM(x) * IM(y) : RE(x) * RE(y);
}

LA_INLINE void FN(norm_add)(double *sums, W x)
{
    norm_add(sums, RE(x));
    if (IS_COMPLEX)
        norm_add(sums, IM(x));
}

LA_INLINE T FN(at)(const struct la_view *v, int64_t i, int64_t j, int64_t k)
{
    T x = VEC(v->values)[view_index(v, i, j, k)];

    return IS_COMPLEX && v->conjugate ? FN(conj)(x) : x;
}

LA_INLINE void FN(no_end)(const void *v, struct la_scalars *s, const double *total)
{
}

#include "linalg/steps/topics.h"

#include LA_STEP_TABLE

#undef T
#undef R
#undef W
#undef IS_COMPLEX
#undef STEPS
#undef WIDE
#undef SINGLE
