#include "client/cli/plot.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { LEFT = 80, TOP = 70, RIGHT = 40, BOTTOM = 55, WIDTH = 640 }; /* in pixels */
enum { CURVE_HEIGHT = 380, MOST_CURVES = 32, LONGEST_TITLE = 60 };
enum { GRID = WIDTH / 2, SHADES = 4 };

/* Told apart with any kind of colour vision. */
static const char *const colours[] = { "#0072b2", "#d55e00", "#009e73",
                                       "#cc79a7", "#e69f00", "#56b4e9" };

/* ---- The page. The origin is the top left corner of the frame. ---- */

__attribute__((format(printf, 2, 3))) static void draw(struct sink *sink, const char *format, ...)
{
    va_list arguments;
    char text[512];

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    sink_write(sink, text, strlen(text));
}

static void draw_users_text(struct sink *sink, int y, const char *style, const char *text)
{
    struct error clean;

    error_set(&clean, 0, "%s", text);
    draw(sink, "<text y='%d' %s>", y, style);
    for (const char *at = clean.message; *at; at++)
        draw(sink, strchr("<>&", *at) ? "&#%d;" : "%c", *at);
    draw(sink, "</text>\n");
}

static int page_open(struct output_file *out, double height, struct caption caption,
                     struct error *error)
{
    size_t cut = MAX(strlen(caption.title), LONGEST_TITLE) - LONGEST_TITLE;
    int page_width = LEFT + WIDTH + RIGHT, page_height = TOP + (int)height + BOTTOM;

    if (sink_open(&out->sink, false, error))
        return file_blame(out->path, error);
    draw(&out->sink,
         "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
         "font-family='sans-serif' font-size='12' fill='#333'>\n"
         "<rect width='100%%' height='100%%' fill='white'/>\n<g transform='translate(%d %d)'>\n",
         page_width, page_height, page_width, page_height, LEFT, TOP);
    draw_users_text(&out->sink, -38, "font-size='17' font-weight='bold'", caption.title + cut);
    draw_users_text(&out->sink, -17, "font-size='13'", caption.details);
    return 0;
}

static int page_close(struct output_file *out, double width, double height, const char *across,
                      const char *down, struct error *error)
{
    draw(&out->sink,
         "<rect width='%g' height='%g' fill='none' stroke='#888'/>\n"
         "<text x='%g' y='%g' text-anchor='middle'>%s</text>\n"
         "<text transform='translate(%d %g) rotate(-90)' text-anchor='middle'>%s</text>\n"
         "</g>\n</svg>\n",
         width, height, width / 2, height + 40, across, 16 - LEFT, height / 2, down);
    return sink_close(&out->sink, error) ? file_blame(out->path, error) : 0;
}

/* The least of 1, 2, 5, 10... that cuts a range into at most so many parts. */
static int64_t tick_step(int64_t range, int parts)
{
    for (int64_t power = 1;; power *= 10)
        for (const char *digit = "\1\2\5"; *digit; digit++)
            if (*digit * power * parts >= range)
                return *digit * power;
}

static void tick_below(struct sink *sink, double x, double height, int64_t label)
{
    draw(sink,
         "<path d='M%.1f %gv4' stroke='#888'/>"
         "<text x='%.1f' y='%g' text-anchor='middle'>%" PRId64 "</text>\n",
         x, height, x, height + 18, label);
}

static void tick_beside(struct sink *sink, double y, const char *prefix, int64_t label)
{
    draw(sink,
         "<path d='M0 %.1fh-4' stroke='#888'/>"
         "<text x='-7' y='%.1f' text-anchor='end'>%s%" PRId64 "</text>\n",
         y, y + 4, prefix, label);
}

/* ---- A pattern. A cell of the grid stands for a square of entries, and darkens with them. ---- */

struct grid {
    int64_t side, fullest; /* in entries */
    int64_t counts[GRID][GRID];
};

static void grid_count(struct grid *grid, int64_t row, int64_t col)
{
    int64_t count = ++grid->counts[row / grid->side][col / grid->side];

    grid->fullest = MAX(grid->fullest, count);
}

static int shade_of(const struct grid *grid, int row, int col)
{
    int64_t count = col < GRID ? grid->counts[row][col] : 0;

    return (int)ceil(SHADES * sqrt((double)count / (double)MAX(grid->fullest, 1)));
}

static void draw_shade(struct sink *sink, const struct grid *grid, int shade, double cell)
{
    draw(sink,
         "<path transform='scale(%g)' stroke='%s' stroke-opacity='%.2f' "
         "shape-rendering='crispEdges' d='",
         cell, colours[0], (shade + 1.0) / (SHADES + 1));
    for (int row = 0; row < GRID; row++)
        for (int col = 0, run = 0; col <= GRID; col++) {
            if (shade_of(grid, row, col) == shade) {
                run++;
            } else if (run) {
                draw(sink, "M%d %d.5h%d\n", col - run, row, run);
                run = 0;
            }
        }
    draw(sink, "'/>\n");
}

static int draw_pattern(struct output_file *out, const gpula_array *a, const struct grid *grid,
                        struct caption caption, struct error *error)
{
    int64_t longest = MAX(MAX(a->rows, a->cols), 1), step = tick_step(longest, 6);
    int64_t rows = CEIL_DIV(a->rows, grid->side), cols = CEIL_DIV(a->cols, grid->side);
    double cell = (double)WIDTH / (double)MAX(MAX(rows, cols), 1), unit = cell / (double)grid->side;
    double width = cell * (double)cols, height = cell * (double)rows;

    if (page_open(out, height, caption, error))
        return error->status;
    for (int shade = 1; shade <= SHADES; shade++)
        draw_shade(&out->sink, grid, shade, cell);
    for (int64_t i = 0; i < a->cols; i += step)
        tick_below(&out->sink, ((double)i + 0.5) * unit, height, i);
    for (int64_t i = 0; i < a->rows; i += step)
        tick_beside(&out->sink, ((double)i + 0.5) * unit, "", i);
    return page_close(out, width, height, "column", "row", error);
}

int plot_pattern(struct output_file *out, const gpula_array *a, struct caption caption,
                 struct error *error)
{
    struct grid *grid = calloc(1, sizeof *grid);
    int rc;

    if (!grid)
        return error_set(error, GPULA_ENOMEM, "no memory for the plot");
    grid->side = CEIL_DIV(MAX(MAX(a->rows, a->cols), 1), GRID);
    for (struct entry e = { 0 }; entry_next(a, &e);) {
        if (e.value != 0)
            grid_count(grid, e.row, e.col);
        if (e.value != 0 && a->symmetry != GPULA_GENERAL && e.row != e.col)
            grid_count(grid, e.col, e.row);
    }
    rc = draw_pattern(out, a, grid, caption, error);
    free(grid);
    return rc;
}

/* ---- Convergence ---- */

struct axes {
    int64_t steps;
    int top, bottom; /* powers of ten */
};

static double residual_at(const gpula_array *history, int64_t step, int64_t curve)
{
    return creal(value_get(history, dense_index(history, 0, step, curve)));
}

static struct axes axes_for(const gpula_array *history)
{
    struct axes axes = { MAX(history->rows - 1, 1), 0, -1 };

    for (struct entry e = { 0 }; entry_next(history, &e) && e.col < MOST_CURVES;) {
        double power = log10(creal(e.value));

        if (isfinite(power)) {
            axes.top = MAX(axes.top, (int)ceil(power));
            axes.bottom = MIN(axes.bottom, (int)floor(power));
        }
    }
    return axes;
}

/* Zero and infinity go on the frame. */
static double height_of(struct axes axes, double power)
{
    return CURVE_HEIGHT * fmin(fmax((axes.top - power) / (axes.top - axes.bottom), 0), 1);
}

static void draw_point(struct sink *sink, struct axes axes, int64_t step, double residual)
{
    draw(sink, "%.1f,%.1f\n", WIDTH * (double)step / (double)axes.steps,
         height_of(axes, log10(residual)));
}

/* Of the steps that share a pixel, the highest and the lowest are drawn. */
static void draw_curve(struct sink *sink, struct axes axes, const gpula_array *history,
                       int64_t curve)
{
    int64_t length = 0, stride = CEIL_DIV(axes.steps, WIDTH);

    while (length < history->rows && !isnan(residual_at(history, length, curve)))
        length++;
    draw(sink,
         "<polyline fill='none' stroke='%s' stroke-width='1.5' stroke-linejoin='round' points='",
         colours[curve % ARRAY_LEN(colours)]);
    for (int64_t start = 0; start < length; start += stride) {
        int64_t high = start, low = start;

        for (int64_t i = start; i < MIN(start + stride, length); i++) {
            high = residual_at(history, i, curve) > residual_at(history, high, curve) ? i : high;
            low = residual_at(history, i, curve) < residual_at(history, low, curve) ? i : low;
        }
        draw_point(sink, axes, MIN(high, low), residual_at(history, MIN(high, low), curve));
        if (high != low)
            draw_point(sink, axes, MAX(high, low), residual_at(history, MAX(high, low), curve));
    }
    draw(sink, "'/>\n");
}

int plot_history(struct output_file *out, const gpula_array *history, struct caption caption,
                 struct error *error)
{
    struct axes axes = axes_for(history);
    int powers = (int)tick_step(axes.top - axes.bottom, 12);

    if (page_open(out, CURVE_HEIGHT, caption, error))
        return error->status;
    for (int power = axes.top / powers * powers; power >= axes.bottom; power -= powers) {
        draw(&out->sink, "<path d='M0 %.1fh%d' stroke='#e4e4e4'/>", height_of(axes, power), WIDTH);
        tick_beside(&out->sink, height_of(axes, power), "1e", power);
    }
    for (int64_t step = 0; step <= axes.steps; step += tick_step(axes.steps, 8))
        tick_below(&out->sink, WIDTH * (double)step / (double)axes.steps, CURVE_HEIGHT, step);
    for (int64_t curve = 0; curve < MIN(history->cols, MOST_CURVES); curve++)
        draw_curve(&out->sink, axes, history, curve);
    if (history->rows < 2)
        draw(&out->sink, "<text x='%d' y='%d' text-anchor='middle'>no steps were needed</text>\n",
             WIDTH / 2, CURVE_HEIGHT / 2);
    return page_close(out, WIDTH, CURVE_HEIGHT, "step", "|b - Ax| / |b|", error);
}
