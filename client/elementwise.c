/* The blocking forms of the element-wise operations and the reductions. */
#include "client/gpula.h"

static gpula_array scalar(const double *value)
{
    return gpula_vector(GPULA_F64, 1, value);
}

int gpula_add(gpula *g, double alpha, const gpula_array *a, double beta, const gpula_array *b,
              gpula_array *out, const gpula_options *options, gpula_report *report)
{
    gpula_array factors[] = { scalar(&alpha), scalar(&beta) };
    gpula_request request = { GPULA_OP_ADD, { a, b }, { out }, options, .report = report };

    request.in[2] = alpha == 1 ? NULL : &factors[0];
    request.in[3] = beta == 1 ? NULL : &factors[1];
    return gpula_call(g, &request);
}

int gpula_scale(gpula *g, double alpha, const gpula_array *a, gpula_array *out,
                const gpula_options *options, gpula_report *report)
{
    gpula_array factor = scalar(&alpha);

    return gpula_call(
        g, &(gpula_request){ GPULA_OP_SCALE, { a, &factor }, { out }, options, .report = report });
}

int gpula_remap(gpula *g, const gpula_array *a, const double *from, double low, double high,
                gpula_array *out, const gpula_options *options, gpula_report *report)
{
    gpula_array ends[] = { scalar(&low), scalar(&high), scalar(from),
                           scalar(from ? from + 1 : NULL) };
    gpula_request request = { GPULA_OP_REMAP, { a }, { out }, options, .report = report };

    for (int i = 0; i < (from ? 4 : 2); i++)
        request.in[1 + i] = &ends[i];
    return gpula_call(g, &request);
}

int gpula_dot(gpula *g, const gpula_array *a, const gpula_array *b, gpula_array *out,
              const gpula_options *options, gpula_report *report)
{
    return gpula_call(
        g, &(gpula_request){ GPULA_OP_DOT, { a, b }, { out }, options, .report = report });
}

/* clang-format off */
#define OF_ONE_ARRAY(name, op)                                                                     \
    int name(gpula *g, const gpula_array *a, gpula_array *out, const gpula_options *options,       \
             gpula_report *report)                                                                 \
    { return gpula_call(g, &(gpula_request){ op, { a }, { out }, options, .report = report }); }

OF_ONE_ARRAY(gpula_transposed, GPULA_OP_TRANSPOSE)
OF_ONE_ARRAY(gpula_adjoint, GPULA_OP_ADJOINT)
OF_ONE_ARRAY(gpula_norm, GPULA_OP_NORM)
OF_ONE_ARRAY(gpula_sum, GPULA_OP_SUM)
OF_ONE_ARRAY(gpula_min, GPULA_OP_MIN)
OF_ONE_ARRAY(gpula_max, GPULA_OP_MAX)
OF_ONE_ARRAY(gpula_iamax, GPULA_OP_IAMAX)
OF_ONE_ARRAY(gpula_trace, GPULA_OP_TRACE)
/* clang-format on */
