/* What an iteration keeps in device memory, so that the host need not look at every step. */
#ifndef LINALG_STEPS_SCALARS_H
#define LINALG_STEPS_SCALARS_H

#include "linalg/numbers.h"

/* Where an iteration tells of its relative residual. Either pointer may be NULL. */
struct krylov_trace {
    double *history; /* by step */
    int64_t length, step;
    volatile double *latest; /* in host memory: the step, then the residual */
    double scale;            /* from the recurrence's norm to the relative one */
};

/* What the host asks of a run. Residuals are the recurrence's, scaled, as squared norms. */
struct krylov_run {
    double target;
    double slope_reduction;    /* least squares: a second target, for the fall of |A^H r| / |r| */
    int64_t iterations, limit; /* the count that it starts from, and may not pass */

    /* It gives up unless the residual falls by `gain` in every `patience` steps. */
    double gain;
    int64_t patience;

    double x_scale; /* undoes the scaling of the residual */
    struct krylov_trace trace;
};

/* The methods' own scalars have the names that their papers give them. */

struct cg_scalars {
    double beta, rho; /* alpha is what x is owed */
};

struct bicgstab_scalars {
    struct la_number alpha, beta, omega, rho;
};

struct gmres_scalars {
    void *arrays;   /* see gmres_array */
    int32_t steps;  /* done in this cycle */
    int32_t ending; /* the steps of a cycle that x has still to take in, or 0 */
    double u_scale; /* makes a unit vector of u */
    double w_norm;
    double uu, gg; /* squared norms */
};

struct minres_scalars {
    double alpha, beta, old_beta;             /* of the Lanczos process */
    double c, s, delta_bar, epsilon, phi_bar; /* of its QR factorisation */
    double gamma, old_gamma;
    double a_norm, ww, old_ww, w_old_w; /* for the condition number: |A|, and products of w */
    double step;                        /* along the new direction */
};

struct lsmr_scalars {
    double alpha, beta;
    double alpha_bar, rho, rho_bar, c_bar, s_bar, zeta, zeta_bar;
    double beta_dd, beta_d, rho_d, theta_tilde, tau_tilde; /* for the norm of the residual */
    double h_bar_decay, h_decay;
    double slope_target; /* for |A^H r| / |r| */
    double slope_mark;   /* for |A^H r|^2, whose fall is progress too */
};

struct la_scalars {
    int32_t running;
    int32_t status; /* why it stopped, if not for reaching the target or the limit */
    int64_t first;  /* as a body sees it: the i of its system's first row */
    int64_t iterations;
    double rr;
    double owed; /* the length of a step that x has still to take */
    double mark; /* that rr must pass by the deadline */
    int64_t deadline;
    struct krylov_run run;
    union {
        struct cg_scalars cg;
        struct bicgstab_scalars bicgstab;
        struct gmres_scalars gmres;
        struct minres_scalars minres;
        struct lsmr_scalars lsmr;
    };
};

#endif
