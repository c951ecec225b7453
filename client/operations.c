/* The blocking form of each operation. */
#include "client/connection.h"
#include "client/growable.h"

int gpula_solve(gpula *g, const gpula_array *a, const gpula_array *b, gpula_array *x,
                const gpula_options *options, gpula_report *report)
{
    return gpula_call(g,
                      &(gpula_request){ GPULA_OP_SOLVE, { a, b }, { x }, options, report, NULL });
}

int gpula_solve_from(gpula *g, const gpula_array *a, const gpula_array *b, gpula_array *x,
                     const gpula_options *options, gpula_report *report)
{
    return gpula_call(
        g, &(gpula_request){ GPULA_OP_SOLVE, { a, b, x }, { x }, options, report, NULL });
}

int gpula_solve_shifted(gpula *g, const gpula_array *a, double t, const gpula_array *m,
                        const gpula_array *b, gpula_array *x, const gpula_options *options,
                        gpula_report *report)
{
    gpula_array t_array = gpula_vector(GPULA_F64, 1, &t);

    return gpula_call(
        g, &(gpula_request){
               GPULA_OP_SOLVE, { a, b, NULL, NULL, m, &t_array }, { x }, options, report, NULL });
}

int gpula_solver(gpula *g, const gpula_array *a, gpula_array *solver, const gpula_options *options,
                 gpula_report *report)
{
    return gpula_call(
        g, &(gpula_request){ GPULA_OP_SOLVER, { a }, { solver }, options, report, NULL });
}

int gpula_update(gpula *g, gpula_array *resident, const gpula_array *values, gpula_report *report)
{
    return gpula_call(
        g,
        &(gpula_request){ GPULA_OP_UPDATE, { resident, values }, { resident }, .report = report });
}

int gpula_matmul(gpula *g, const gpula_array *a, const gpula_array *b, gpula_array *c,
                 const gpula_options *options, gpula_report *report)
{
    return gpula_call(g,
                      &(gpula_request){ GPULA_OP_MATMUL, { a, b }, { c }, options, report, NULL });
}

int gpula_gemm(gpula *g, double alpha, const gpula_array *a, const gpula_array *b, double beta,
               gpula_array *c, const gpula_options *options, gpula_report *report)
{
    gpula_array alpha_array = gpula_vector(GPULA_F64, 1, &alpha);
    gpula_array beta_array = gpula_vector(GPULA_F64, 1, &beta);
    gpula_request request = { GPULA_OP_MATMUL, { a, b, NULL, &alpha_array },
                              { c },           options,
                              report,          NULL };

    if (beta != 0) {
        request.in[2] = c;
        request.in[4] = &beta_array;
    }
    return gpula_call(g, &request);
}

int gpula_cast(gpula *g, const gpula_array *a, gpula_array *out, const gpula_options *options,
               gpula_report *report)
{
    return gpula_call(g, &(gpula_request){ GPULA_OP_CAST, { a }, { out }, options, report, NULL });
}

int gpula_put(gpula *g, const gpula_array *a, gpula_array *resident, const gpula_options *options)
{
    return gpula_call(g, &(gpula_request){ GPULA_OP_PUT, { a }, { resident }, .options = options });
}

int gpula_get(gpula *g, const gpula_array *resident, gpula_array *a)
{
    return gpula_call(g, &(gpula_request){ GPULA_OP_GET, { resident }, .out = { a } });
}

int gpula_rm(gpula *g, const gpula_array *resident)
{
    return gpula_call(g, &(gpula_request){ GPULA_OP_RM, .in = { resident } });
}

/* A `get` to another id moves no data, and its reply has the shape. */
int gpula_describe(gpula *g, gpula_array *resident)
{
    gpula_array alias = gpula_resident(), described;
    struct operand operand;
    int rc = gpula_get(g, resident, &alias);

    if (rc)
        return rc;
    operand = temporary(alias.object);
    call_detach(g, GPULA_OP_RM, &operand);
    connection_advance(g);
    if (array_import(&described, resident, "a", &g->error))
        return g->error.status;
    array_take_shape(&described, &alias);
    growable_export(resident, &described, sizeof described);
    return 0;
}

int gpula_shutdown(gpula *g)
{
    int rc = gpula_call(g, &(gpula_request){ .op = GPULA_OP_SHUTDOWN });

    if (!rc)
        connection_drop(g, GPULA_EUNREACHABLE, "gpulad was shut down");
    return rc;
}
