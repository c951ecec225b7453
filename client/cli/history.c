#include "client/cli/history.h"

#include "client/cli/plot.h"
#include "proto/names.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

void history_trim(gpula_array *history)
{
    double *values = history->values;
    int64_t rows = 0;

    for (struct entry e = { 0 }; entry_next(history, &e);)
        if (!isnan(creal(e.value)))
            rows = MAX(rows, e.row + 1);
    for (int64_t col = 1; col < history->cols; col++)
        memmove(values + col * rows, values + col * history->rows, (size_t)rows * sizeof *values);
    history->rows = history->ld = rows;
}

int history_draw(struct cli *cli, struct output_file *out, const gpula_array *history,
                 const gpula_report *report)
{
    bool preconditioned = report->precond > GPULA_PRECOND_NONE;
    char details[GPULA_MESSAGE_SIZE];

    snprintf(details, sizeof details, "%s%s%s on %s: %s after %" PRId64 " steps, residual %.2g",
             name_of(method_names, report->method), preconditioned ? " with " : "",
             preconditioned ? name_of(precond_names, report->precond) : "", report->device,
             gpula_status_name(report->status), report->iterations, report->residual);
    return plot_history(out, history, (struct caption){ cli->operands[0], details }, &cli->error);
}
