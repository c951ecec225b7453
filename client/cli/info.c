/* The info command. Time and memory follow the entries, however large a sparse matrix's shape. */
#include "client/cli/calls.h"
#include "client/cli/operands.h"
#include "client/cli/plot.h"
#include "client/cli/report.h"
#include "proto/names.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

struct triplet {
    int32_t row, col;
    double complex value;
};

struct survey {
    const gpula_array *a;
    struct triplet *triplets; /* of a sparse matrix: expanded, sorted and summed */
    int64_t entries, zeros, not_finite;
    int64_t positive_diagonal, negative_diagonal, nonzero_diagonal;
    int64_t shortest_row, longest_row, filled_rows;
    bool ruled_out[GPULA_SKEW_SYMMETRIC + 1];
    long double complex sum;
    long double squares; /* wide enough that no double's square overflows */
};

static int compare_positions(const void *left, const void *right)
{
    const struct triplet *a = left, *b = right;

    return a->row != b->row ? a->row - b->row : a->col - b->col;
}

static void sort_triplets(struct triplet *t, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (compare_positions(&t[i - 1], &t[i]) > 0) {
            qsort(t, count, sizeof *t, compare_positions);
            return;
        }
}

static int gather_triplets(struct survey *s, struct error *error)
{
    const gpula_array *a = s->a;
    size_t count = 0, room = (size_t)a->entries * (a->symmetry == GPULA_GENERAL ? 1 : 2);
    struct triplet *t = s->triplets = calloc(room + 1, sizeof *t);

    if (!t)
        return error_set(error, GPULA_ENOMEM, "no memory to sort %zu entries", room);
    for (struct entry e = { 0 }; entry_next(a, &e);) {
        t[count++] = (struct triplet){ (int32_t)e.row, (int32_t)e.col, e.value };
        if (a->symmetry != GPULA_GENERAL && e.row != e.col)
            t[count++] = (struct triplet){ (int32_t)e.col, (int32_t)e.row,
                                           value_mirror(a->symmetry, e.value) };
    }
    sort_triplets(t, count);
    for (size_t i = 0; i < count; i++)
        if (s->entries && !compare_positions(&t[s->entries - 1], &t[i]))
            t[s->entries - 1].value += t[i].value;
        else
            t[s->entries++] = t[i];
    return 0;
}

static double complex value_across(const struct survey *s, const struct entry *e)
{
    struct triplet key = { (int32_t)e->col, (int32_t)e->row, 0 }, *found;

    if (!s->triplets)
        return value_get(s->a, dense_index(s->a, e->member, e->col, e->row));
    found = bsearch(&key, s->triplets, (size_t)s->entries, sizeof key, compare_positions);
    return found ? found->value : 0;
}

/* The first that no entry so far has ruled out. */
static gpula_symmetry symmetry_found(const struct survey *s)
{
    if (s->a->rows != s->a->cols)
        return GPULA_GENERAL;
    if (type_is_complex(s->a->type) && !s->ruled_out[GPULA_HERMITIAN])
        return GPULA_HERMITIAN;
    if (!s->ruled_out[GPULA_SYMMETRIC])
        return GPULA_SYMMETRIC;
    return s->ruled_out[GPULA_SKEW_SYMMETRIC] ? GPULA_GENERAL : GPULA_SKEW_SYMMETRIC;
}

static void survey_entry(struct survey *s, const struct entry *e)
{
    long double real = creal(e->value), imaginary = cimag(e->value);
    double complex across;

    s->sum += e->value;
    s->squares += real * real + imaginary * imaginary;
    s->zeros += e->value == 0;
    s->not_finite += !isfinite(real) || !isfinite(imaginary);
    if (e->row == e->col) {
        s->nonzero_diagonal += e->value != 0;
        s->positive_diagonal += real > 0 && imaginary == 0;
        s->negative_diagonal += real < 0 && imaginary == 0;
    }
    if (symmetry_found(s) == GPULA_GENERAL)
        return;
    across = value_across(s, e);
    for (size_t symmetry = GPULA_SYMMETRIC; symmetry < ARRAY_LEN(s->ruled_out); symmetry++)
        s->ruled_out[symmetry] |= across != value_mirror(symmetry, e->value);
}

static void survey_sparse(struct survey *s)
{
    s->shortest_row = s->entries;
    for (int64_t i = 0, start = 0; i < s->entries; i++) {
        const struct triplet *t = &s->triplets[i];

        survey_entry(s, &(struct entry){ .row = t->row, .col = t->col, .value = t->value });
        if (i + 1 < s->entries && t[1].row == t->row)
            continue;
        s->shortest_row = MIN(s->shortest_row, i + 1 - start);
        s->longest_row = MAX(s->longest_row, i + 1 - start);
        s->filled_rows++;
        start = i + 1;
    }
    if (s->filled_rows < s->a->rows)
        s->shortest_row = 0;
}

static void survey_dense(struct survey *s)
{
    s->entries = value_count(s->a);
    s->shortest_row = s->longest_row = s->a->cols;
    for (struct entry e = { 0 }; entry_next(s->a, &e);)
        survey_entry(s, &e);
}

static void report_survey(json_t *report, const struct survey *s)
{
    const gpula_array *a = s->a;
    int64_t members = MAX(a->batch, 1), diagonal = MIN(a->rows, a->cols) * members;
    const char *signs = s->nonzero_diagonal < diagonal     ? "has_zeros"
                        : s->positive_diagonal == diagonal ? "positive"
                        : s->negative_diagonal == diagonal ? "negative"
                                                           : "nonzero";
    const struct {
        const char *key;
        json_t *value;
    } facts[] = {
        { "storage", json_string(array_is_sparse(a) ? "sparse" : "dense") },
        { "entries", json_integer(s->entries) },
        { "stored_zeros", json_integer(s->zeros) },
        { "not_finite", json_integer(s->not_finite) },
        { "symmetry", json_string(name_of(symmetry_names, symmetry_found(s))) },
        { "diagonal", json_string(diagonal ? signs : "empty") },
        { "diagonal_zeros", json_integer(diagonal - s->nonzero_diagonal) },
        { "shortest_row", json_integer(s->shortest_row) },
        { "mean_row", report_real((double)s->entries / (double)MAX(a->rows * members, 1)) },
        { "longest_row", json_integer(s->longest_row) },
        { "sum",
          report_value(type_is_complex(a->type) ? GPULA_C128 : GPULA_F64, (double complex)s->sum) },
        { "frobenius", report_real((double)sqrtl(s->squares)) },
    };

    report_add_shape(report, a);
    for (size_t i = 0; i < ARRAY_LEN(facts); i++)
        json_object_set_new(report, facts[i].key, facts[i].value);
}

static int draw(struct cli *cli, const struct survey *s, struct output_file *file)
{
    char details[GPULA_MESSAGE_SIZE];

    snprintf(details, sizeof details, "%" PRId64 " x %" PRId64 ", %" PRId64 " nonzeros, %s",
             s->a->rows, s->a->cols, s->entries - s->zeros,
             name_of(symmetry_names, symmetry_found(s)));
    return plot_pattern(file, s->a, (struct caption){ cli->operands[0], details }, &cli->error);
}

/* The survey stands by itself, so a daemon that is absent or refuses only leaves this out. */
static void report_strategy(struct cli *cli, const struct survey *s)
{
    gpula_report report = gpula_empty_report();
    gpula_request request = {
        GPULA_OP_DIAGNOSE, { s->a }, .options = &cli->options, .report = &report
    };

    if (s->triplets && s->a->rows == s->a->cols && s->shortest_row && daemon_answers(cli) &&
        !gpula_call(cli->daemon, &request))
        json_object_set_new(cli->report, "strategy", report_text(report.strategy));
}

int info_run(struct cli *cli)
{
    struct matrix m = { 0 };
    struct survey survey = { .a = &m.array };
    struct output plot = { cli->plot, .is_plot = true };
    int status = outputs_prepare(cli, &plot, 1);

    if (!status)
        status = operand_fetch(cli, cli->operands[0], &m);
    if (!status && array_is_sparse(&m.array))
        status = gather_triplets(&survey, &cli->error);
    if (!status) {
        (survey.triplets ? survey_sparse : survey_dense)(&survey);
        report_survey(cli->report, &survey);
        report_strategy(cli, &survey);
    }
    if (!status && plot.text)
        status = draw(cli, &survey, &plot.file);
    free(survey.triplets);
    matrix_fini(&m);
    return status;
}
