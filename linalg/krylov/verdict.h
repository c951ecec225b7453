/* Takes one right-hand side from its start, through the runs of a recurrence, to a status. */
#ifndef LINALG_VERDICT_H
#define LINALG_VERDICT_H

#include "linalg/krylov/krylov.h"
#include "linalg/krylov/recurrence.h"

/* What the right-hand sides of a solve have in common. */
struct krylov_rules {
    const struct la_systems *systems;
    struct la_array *a;
    const struct krylov_method *method;
    struct la_goal goal;
    int64_t limit, patience;
    bool hurried;      /* the patience is the caller's, and for a tenfold fall */
    bool centres_x;    /* the constants are the null space of A, */
    bool centres_b;    /* and of its adjoint */
    double a_norm;     /* Frobenius; for least squares only */
    double *workspace; /* of TRIAL_WORKSPACE numbers */
};
enum { TRIAL_WORKSPACE = 2 };

struct trial {
    const struct krylov_rules *rules;
    struct krylov k;
    int64_t system;
    struct krylov_check check; /* the recurrence works in its unit too */
    struct krylov_trace trace;
    int64_t patience;

    /* As of the last check */
    struct la_quality quality;
    double slope; /* |A^H r| / (|A| |r|), for least squares */
    struct krylov_outcome outcome;

    double best;        /* distance from the goal */
    int stalls;         /* restarts in a row that have not halved it */
    int64_t started_at; /* the step of the last start */

    bool running;
    gpula_status status; /* once it is not */
};

/* Leaves the trial running, unless x is good enough as it is. Without a guess, x starts from 0. */
void trial_begin(struct trial *t, struct la_view b, double b_norm, struct la_view guess);

/* After the loop has ended: gives the verdict, or sets the recurrence running again. */
void trial_review(struct trial *t, int interruption);

/* Puts the verdict in the systems and their report. */
enum krylov_ending trial_record(struct trial *t);

#endif
