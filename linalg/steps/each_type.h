/* Defines every step's body for each element type, and after each includes the back end's
 * LA_STEP_TABLE file, which makes a table of the list STEPS.
 *
 * T is the element, R its real part, and W the type that its sums are formed in. */
#include "linalg/steps.h"

#define LA_PASTE(name, type) name##_##type
#define LA_SUFFIXED(name, type) LA_PASTE(name, type)
#define FN(name) LA_SUFFIXED(name, T)

#define T f64
#define R f64
#define W f64
#define IS_COMPLEX 0
#define STEPS LA_STEPS
#include "linalg/steps/one_type.h"

#define T f32
#define R f32
#define W f64
#define IS_COMPLEX 0
#define STEPS LA_TYPED_STEPS
#include "linalg/steps/one_type.h"

#define T c128
#define R f64
#define W c128
#define IS_COMPLEX 1
#define STEPS LA_C128_STEPS
#include "linalg/steps/one_type.h"

#define T c64
#define R f32
#define W c128
#define IS_COMPLEX 1
#define STEPS LA_TYPED_STEPS
#include "linalg/steps/one_type.h"

/* Indexed by type - GPULA_F64. */
#define LA_FOR_EACH_TYPE(table)                             \
    {                                                       \
        table##_f64, table##_f32, table##_c128, table##_c64 \
    }
