/* A search for a method that solves a sparse system. search.c makes attempts and keeps the record;
 * auto.c says which to make. */
#ifndef LINALG_SEARCH_H
#define LINALG_SEARCH_H

#include "linalg/auto/diagnosis.h"
#include "linalg/solver.h"

struct search {
    struct la_task *task;
    const struct la_systems *systems; /* NULL to say what would be tried, and try nothing */
    struct la_array *a;
    struct la_wishes asked;
    struct la_diagnosis is;

    struct la_array *solver;       /* of the latest attempt */
    struct la_sparse_lu *analysis; /* made for an attempt that was put off */
    struct error refusal;          /* why the latest attempt that could not be made was not */
    bool over;                     /* no other method could do better */
    bool at_rounding;              /* no other iteration could */
    bool indefinite;               /* though it looked definite */
    bool eliminated;               /* a direct method has had its turn */
};

struct attempt {
    gpula_method method;
    gpula_precond precond;
    int64_t limit, patience; /* as in krylov_settings */
    bool is_gamble;          /* cheap, and as likely to fail as not */
    bool is_strict;          /* must do better than the default goal, or give way */
};

/* Each of these does nothing once the search is over. */

void search_iterate(struct search *s, struct attempt attempt);

/* By sparse or dense factors, whichever is quicker, unless both would take over `seconds`. */
void search_eliminate(struct search *s, double seconds);

/* By the dense method that the options name. */
void search_as_dense(struct search *s);

/* Whether another method might do better than the one that gave this report. */
bool worth_another_method(const gpula_report *report, const gpula_options *options);

/* Whether rounding alone keeps the answer that this report is about from getting closer. */
bool is_at_rounding(const gpula_report *report, gpula_type type);

/* auto.c */
void search_automatically(struct search *s);

#endif
