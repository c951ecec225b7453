/* A product of matrices in host memory, at the speed of the link.
 *
 * The first rows of A go up, and then B in panels, each of which adds its terms to those rows of
 * the result. Then the rest of A follows in panels, while the finished rows go down. */
#include "linalg/dense/product.h"

#include "linalg/dense/dense.h"

#define PANELS 16
#define HEAD_PANELS 6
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

static void upload(const struct stream *s, struct la_view to, struct la_view from, int64_t row,
                   int64_t rows)
{
    copy_block(s->q, LA_LANE_UP, view_block(to, row, 0, rows, to.cols),
               view_block(from, row, 0, rows, to.cols));
}

/* Adds the terms from `inner` on to some rows of the result, once all that was sent has arrived. */
static void accumulate(struct stream *s, int64_t row, int64_t rows, int64_t inner, int64_t terms)
{
    struct la_product part = *s->host;

    part.a = view_block(s->a, row, inner, rows, terms);
    part.b = view_block(s->b, inner, 0, terms, s->b.cols);
    part.out = view_block(s->out, row, 0, rows, s->out.cols);
    if (inner)
        part.beta = LA_ONE;
    else if (part.c.values)
        upload(s, s->out, part.c, row, rows);
    if (inner || part.c.values)
        part.c = part.out;
    follow(s->q, LA_LANE_WORK, LA_LANE_UP);
    la_multiply(s->q, &part);
    s->lowest = MAX(s->lowest, part.precision);
}

static void download(const struct stream *s, int64_t row, int64_t rows)
{
    follow(s->q, LA_LANE_DOWN, LA_LANE_WORK);
    copy_block(s->q, LA_LANE_DOWN, view_block(s->host->out, row, 0, rows, s->out.cols),
               view_block(s->out, row, 0, rows, s->out.cols));
}

static gpula_precision multiply_in_panels(struct la_queue *q, const struct la_product *p)
{
    struct la_memory mark = q->scratch;
    struct stream s = {
        q, p, twin_of(q, p->a), twin_of(q, p->b), twin_of(q, p->out), GPULA_PRECISION_FULL
    };
    int64_t m = p->out.rows, k = p->a.cols;
    int64_t height = ROUND_UP(CEIL_DIV(m, PANELS), PANEL_UNIT),
            depth = ROUND_UP(CEIL_DIV(k, PANELS), PANEL_UNIT);
    int64_t head = MIN(HEAD_PANELS * height, m);

    follow(q, LA_LANE_UP, LA_LANE_WORK); /* the memory is ours only from here */
    upload(&s, s.a, p->a, 0, head);
    for (int64_t inner = 0; inner < k; inner += depth) {
        upload(&s, s.b, p->b, inner, MIN(depth, k - inner));
        accumulate(&s, 0, head, inner, MIN(depth, k - inner));
    }
    download(&s, 0, head);
    for (int64_t row = head; row < m; row += height) {
        upload(&s, s.a, p->a, row, MIN(height, m - row));
        accumulate(&s, row, MIN(height, m - row), 0, k);
        download(&s, row, MIN(height, m - row));
    }
    follow(q, LA_LANE_WORK, LA_LANE_UP);
    follow(q, LA_LANE_WORK, LA_LANE_DOWN);
    la_scratch_rewind(q, mark);
    return s.lowest;
}

/* The transposed product, if that makes the panels runs of memory or B the smaller operand. */
static struct la_product oriented(struct la_product p)
{
    struct la_view a = p.a;
    bool lopsided = p.out.rows > 2 * p.out.cols || p.out.cols > 2 * p.out.rows;

    if (lopsided ? p.out.rows > p.out.cols : view_is_row_major(p.out))
        return p;
    p.a = view_transposed(p.b);
    p.b = view_transposed(a);
    p.c = view_transposed(p.c);
    p.out = view_transposed(p.out);
    return p;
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
        struct la_product turned = oriented(*p);

        p->precision = multiply_in_panels(q, &turned);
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
