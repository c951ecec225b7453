/* The steps of every iterative method. The bodies of krylov.h come first, as the others use them.
 */
#include "linalg/steps/krylov.h"

#include "linalg/steps/bicgstab.h"
#include "linalg/steps/cg.h"
#include "linalg/steps/chebyshev.h"
#include "linalg/steps/gmres.h"
#include "linalg/steps/lsmr.h"
#include "linalg/steps/minres.h"

#define ITERATION_STEPS(X) \
    KRYLOV_STEPS(X)        \
    BICGSTAB_STEPS(X) CG_STEPS(X) CHEBYSHEV_STEPS(X) GMRES_STEPS(X) LSMR_STEPS(X) MINRES_STEPS(X)
