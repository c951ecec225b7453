/* A product of matrices in host memory, at the speed of the link.
 *
 * Row panels of A and column panels of B go up in turn. Each new panel makes a strip of the result
 * possible with the other matrix's panels so far, and that strip goes down as the next comes up. */
#include "linalg/product.h"

#include "linalg/dense.h"

#define PANELS 16
enum { PANEL_UNIT = 256 }; /* rows or columns; whole tiles of the product's kernel */

struct stream {
    struct la_queue *q;
    const struct la_product *host;
    struct la_view a, b, out; /* on the device, each in the order of its twin */
    gpula_precision lowest;
};

static void copy_block(struct la_queue *q, enum la_lane lane, struct la_view to,
                       struct la_view from)
{
    size_t size = type_size(to.type);

    if (to.row_step != 1 || from.row_step != 1 ||
        (to.rows == 1 && to.col_step == 1 && from.col_step == 1)) {
        to = view_transposed(to);
        from = view_transposed(from);
    }
    q->lane = lane;
    if (!la_status(q) && view_count(to))
        q->backend->copy(q, to.values, (size_t)MAX(to.col_step, to.rows) * size, from.values,
                         (size_t)MAX(from.col_step, to.rows) * size, (size_t)to.rows * size,
                         (size_t)to.cols);
    q->lane = LA_LANE_WORK;
}

static void follow(struct la_queue *q, enum la_lane later, enum la_lane earlier)
{
    if (q->backend->follow)
        q->backend->follow(q, later, earlier);
}

static struct la_view twin_of(struct la_queue *q, struct la_view host)
{
    struct la_view twin =
        la_scratch_matrix(q, host.type, view_order(host), host.rows, host.cols, 1);

    twin.conjugate = host.conjugate;
    return twin;
}

static void multiply_strip(struct stream *s, int64_t row, int64_t col, int64_t rows, int64_t cols)
{
    struct la_queue *q = s->q;
    struct la_product strip = *s->host;

    if (!rows || !cols)
        return;
    strip.a = view_block(s->a, row, 0, rows, s->a.cols);
    strip.b = view_block(s->b, 0, col, s->b.rows, cols);
    strip.out = view_block(s->out, row, col, rows, cols);
    if (strip.c.values) {
        copy_block(q, LA_LANE_UP, strip.out, view_block(strip.c, row, col, rows, cols));
        strip.c = strip.out;
    }
    follow(q, LA_LANE_WORK, LA_LANE_UP);
    la_multiply(q, &strip);
    s->lowest = MAX(s->lowest, strip.precision);
    follow(q, LA_LANE_DOWN, LA_LANE_WORK);
    copy_block(q, LA_LANE_DOWN, view_block(s->host->out, row, col, rows, cols), strip.out);
}

static gpula_precision multiply_in_panels(struct la_queue *q, const struct la_product *p)
{
    struct la_memory mark = q->scratch;
    struct stream s = {
        q, p, twin_of(q, p->a), twin_of(q, p->b), twin_of(q, p->out), GPULA_PRECISION_FULL
    };
    int64_t m = p->out.rows, n = p->out.cols, k = p->a.cols;
    int64_t height = ROUND_UP(CEIL_DIV(m, PANELS), PANEL_UNIT),
            width = ROUND_UP(CEIL_DIV(n, PANELS), PANEL_UNIT);

    follow(q, LA_LANE_UP, LA_LANE_WORK); /* the memory is ours only from here */
    for (int64_t i = 0, j = 0; i < m || j < n;) {
        int64_t rows = MIN(height, m - i), cols = MIN(width, n - j);

        copy_block(q, LA_LANE_UP, view_block(s.a, i, 0, rows, k), view_block(p->a, i, 0, rows, k));
        multiply_strip(&s, i, 0, rows, j);
        i += rows;
        copy_block(q, LA_LANE_UP, view_block(s.b, 0, j, k, cols), view_block(p->b, 0, j, k, cols));
        multiply_strip(&s, 0, j, i, cols);
        j += cols;
    }
    follow(q, LA_LANE_WORK, LA_LANE_UP);
    follow(q, LA_LANE_WORK, LA_LANE_DOWN);
    la_scratch_rewind(q, mark);
    return s.lowest;
}

/* Leaves room for the copies that a split or conjugated product makes. */
static bool fits(const struct la_queue *q, const struct la_product *p)
{
    size_t bytes =
        (size_t)(view_count(p->a) + view_count(p->b) + view_count(p->out)) * type_size(p->out.type);

    return bytes <= la_memory_left(q) / (p->precision || p->a.conjugate || p->b.conjugate ? 4 : 2);
}

/* Halves the longest dimension until the parts fit. */
/* NOLINTNEXTLINE(misc-no-recursion) */
void la_multiply_streamed(struct la_queue *q, struct la_product *p)
{
    int64_t m = p->out.rows, n = p->out.cols, k = p->a.cols, longest = MAX(k, MAX(m, n));
    gpula_precision lowest = GPULA_PRECISION_FULL;

    if (fits(q, p) || longest < 2 * PANEL_UNIT) {
        p->precision = multiply_in_panels(q, p);
        return;
    }
    for (int64_t half = ROUND_UP(longest / 2, PANEL_UNIT), at = 0; at < longest && !la_status(q);
         at += half) {
        int64_t size = MIN(half, longest - at);
        struct la_product part = *p;

        if (longest == m) {
            part.a = view_block(p->a, at, 0, size, k);
            part.c = view_block(p->c, at, 0, size, n);
            part.out = view_block(p->out, at, 0, size, n);
        } else if (longest == n) {
            part.b = view_block(p->b, 0, at, k, size);
            part.c = view_block(p->c, 0, at, m, size);
            part.out = view_block(p->out, 0, at, m, size);
        } else {
            part.a = view_block(p->a, 0, at, m, size);
            part.b = view_block(p->b, at, 0, size, n);
            part.c = at ? p->out : p->c;
            part.beta = at ? LA_ONE : p->beta;
        }
        la_multiply_streamed(q, &part);
        lowest = MAX(lowest, part.precision);
    }
    p->precision = lowest;
}
