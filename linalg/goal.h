/* What makes an answer `ok`: one rule for every method. Valid as both C and CUDA. */
#ifndef LINALG_GOAL_H
#define LINALG_GOAL_H

#include "linalg/numbers.h"

struct la_goal {
    double rtol, atol;
    double backward_error; /* infinite if the caller gave a tolerance */
    double rounding; /* a backward error that precision cannot improve on; negative likewise */
};

/* Measured in double on the x that is returned. */
struct la_quality {
    double r_norm, b_norm, backward_error;
};

static inline bool has_tolerance(const gpula_options *options)
{
    return options->rtol > 0 || options->atol > 0;
}

static inline struct la_goal goal_of(const gpula_options *options, gpula_type type)
{
    struct la_goal given = { options->rtol, options->atol, INFINITY, -1 };
    struct la_goal in_single = { 1e-5, 0, 1e-5, 16 * FLT_EPSILON };
    struct la_goal in_double = { 1e-8, 0, 1e-9, 16 * DBL_EPSILON };

    if (has_tolerance(options))
        return given;
    return type_is_single(type) ? in_single : in_double;
}

/* The norm of a finite b can overflow, and every residual would be small beside that. */
LA_INLINE double goal_r_norm(const struct la_goal *goal, double b_norm)
{
    return fmax(goal->rtol * fmin(b_norm, DBL_MAX), goal->atol);
}

LA_INLINE bool goal_met(const struct la_goal *goal, struct la_quality x)
{
    return x.r_norm <= goal_r_norm(goal, x.b_norm) && is_finite(x.r_norm) &&
           x.backward_error <= goal->backward_error;
}

LA_INLINE bool goal_at_rounding(const struct la_goal *goal, struct la_quality x)
{
    return x.backward_error <= goal->rounding;
}

LA_INLINE double relative_residual(struct la_quality x)
{
    return x.r_norm == 0 ? 0 : x.r_norm / fmin(x.b_norm, DBL_MAX);
}

/* One row's |r_i| / (|A_i|_1 |x|_inf + |b_i|). A bound that overflows must not read as success. */
LA_INLINE double row_backward_error(double r, double row_norm, double x_max, double b)
{
    return r == 0 ? 0 : r / fmin(row_norm * x_max + b, DBL_MAX);
}

#endif
