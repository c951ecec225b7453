/* The choice of arithmetic for a dense product. */
#include "linalg/dense/product.h"

#include "linalg/dense/dense.h"

/* Tensor cores cut off each sum where they should round it, so a long one drifts. Partial sums of
 * this many terms are added up outside them. */
#define SPLIT_RUN 1024

/* From here, the copies that these need cost less than they gain. */
#define LEAST_SIDE_FOR_SPLIT 256
#define LEAST_SIDE_FOR_DOUBLE 4096

static int64_t least_side(const struct la_product *p)
{
    return MIN(p->a.cols, MIN(p->out.rows, p->out.cols));
}

static struct la_view as_type(struct la_queue *q, struct la_view v, gpula_type type)
{
    return v.type == type ? v : la_scratch_copy(q, v, type, view_order(v));
}

/* Where the sums are formed: out itself if it has that type. It starts as c. */
static struct la_view sums_in(struct la_queue *q, const struct la_product *p, gpula_type type)
{
    struct la_view sums = p->out;

    if (sums.type != type)
        sums = la_scratch_matrix(q, type, view_order(sums), sums.rows, sums.cols, sums.batch);
    if (p->c.values && p->c.values != sums.values)
        la_assign(q, sums, p->c);
    return sums;
}

static void deliver(struct la_queue *q, const struct la_product *p, struct la_view sums)
{
    if (sums.values != p->out.values)
        la_assign(q, p->out, sums);
}

static void multiply_in(struct la_queue *q, const struct la_product *p, gpula_type type)
{
    struct la_view sums = sums_in(q, p, type);

    la_gemm(q, p->alpha, as_type(q, p->a, type), as_type(q, p->b, type), p->beta, sums);
    deliver(q, p, sums);
}

static bool multiply_on_tensor_cores(struct la_queue *q, const struct la_product *p,
                                     struct la_view a, struct la_view b)
{
    struct la_view sums;

    if (!p->c.values && la_tensor_gemm(q, p->alpha, a, b, LA_ZERO, p->out))
        return true;
    sums = sums_in(q, p, type_is_narrow(a.type) ? GPULA_F32 : a.type);
    if (!la_tensor_gemm(q, p->alpha, a, b, p->beta, sums))
        return false;
    deliver(q, p, sums);
    return true;
}

/* The 8-bit types are taken only in one layout and at certain sizes; both 16-bit ones hold them
 * exactly. */
static bool multiply_narrow(struct la_queue *q, const struct la_product *p)
{
    gpula_type half = p->a.type == GPULA_F16 || p->b.type == GPULA_F16 ? GPULA_F16 : GPULA_BF16;
    bool mixes_halves = half == GPULA_F16 && (p->a.type == GPULA_BF16 || p->b.type == GPULA_BF16);

    if (!q->backend->tensor_gemm || mixes_halves)
        return false;
    if (type_size(p->a.type) == 1 && type_size(p->b.type) == 1 &&
        multiply_on_tensor_cores(q, p, p->a, p->b))
        return true;
    return multiply_on_tensor_cores(q, p, as_type(q, p->a, half), as_type(q, p->b, half));
}

/* The two parts of v side by side, each padded with zeros to `width` columns. */
static struct la_view split(struct la_queue *q, struct la_view v, int64_t width, bool low_first)
{
    struct la_view parts =
        la_scratch_matrix(q, v.type, GPULA_ROW_MAJOR, v.rows, 2 * width, v.batch);

    tf32_split(
        q, view_block(parts, 0, low_first ? width : 0, v.rows, width),
        &(struct splitting){ v, view_block(parts, 0, low_first ? 0 : width, v.rows, width) });
    return parts;
}

/* With a = ah + al and b = bh + bl: [al ah] [bh; bl] + ah bh, leaving out al bl. The inner index is
 * adjacent in both copies, which is how tensor cores want it. */
static bool multiply_split(struct la_queue *q, const struct la_product *p)
{
    int64_t inner = ROUND_UP(p->a.cols, 32), m = p->out.rows, n = p->out.cols;
    struct la_view a = split(q, p->a, inner, true);
    struct la_view b = view_transposed(split(q, view_transposed(p->b), inner, false));
    struct la_view sums = sums_in(q, p, p->out.type);
    bool taken = la_tensor_gemm(q, p->alpha, a, b, p->beta, sums);

    for (int64_t k = 0; taken && k < inner; k += SPLIT_RUN) {
        int64_t run = MIN(SPLIT_RUN, inner - k);

        if (!la_tensor_gemm(q, p->alpha, view_block(a, 0, inner + k, m, run),
                            view_block(b, k, 0, run, n), LA_ONE, sums))
            la_fail(q, GPULA_EDEVICE, "the device took only part of a split product");
    }
    return taken;
}

/* Some GPUs have tensor cores for doubles that outrun their plain floats. */
static bool double_is_quicker(const struct la_queue *q, const struct la_product *p)
{
    size_t copies =
        (size_t)(view_count(p->a) + view_count(p->b) + view_count(p->out)) * sizeof(double);

    return p->out.type == GPULA_F32 && q->device->fast_doubles &&
           least_side(p) >= LEAST_SIDE_FOR_DOUBLE && copies < la_memory_left(q) / 2;
}

static gpula_precision multiply(struct la_queue *q, const struct la_product *p)
{
    bool may_lower = type_is_single(p->a.type) && q->backend->tensor_gemm;

    if (type_is_narrow(p->a.type)) {
        if (!multiply_narrow(q, p))
            multiply_in(q, p, GPULA_F32);
        return GPULA_PRECISION_FULL;
    }
    if (may_lower && p->precision == GPULA_PRECISION_TF32 &&
        multiply_on_tensor_cores(q, p, p->a, p->b))
        return GPULA_PRECISION_TF32;
    if (may_lower && p->precision == GPULA_PRECISION_SPLIT &&
        least_side(p) >= LEAST_SIDE_FOR_SPLIT && multiply_split(q, p))
        return GPULA_PRECISION_SPLIT;
    multiply_in(q, p, double_is_quicker(q, p) ? GPULA_F64 : p->a.type);
    return GPULA_PRECISION_FULL;
}

void la_multiply(struct la_queue *q, struct la_product *p)
{
    struct la_memory mark = q->scratch;

    p->precision = multiply(q, p);
    la_scratch_rewind(q, mark);
}
