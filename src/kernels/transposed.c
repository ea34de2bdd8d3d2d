// Each tap of a transposed convolution is a product that adds to its own scattered pixels of the result.
// A thread takes rows of the result, and the pixels of x that reach them.
#include "kernels/transposed.h"

#include <string.h>

enum { BLOCK = 96 };

// A block of pixels for one tap, as it fills.
typedef struct Scatter {
    const float *rows[BLOCK];
    ptrdiff_t places[BLOCK];
} Scatter;

TransposedPlan transposed_plan(const Kernels *kernels, Window window, ptrdiff_t filters, int threads) {
    TransposedPlan plan = {window, kernels, .panels = panels_of(filters, window.channels, kernels->width)};
    plan.weight_floats = window_taps(&window) * panels_floats(&plan.panels);
    plan.parts =
        threads_worth((double)window_outputs(&window) * (double)plan.weight_floats / kernels->width, threads);
    plan.scratch_floats = plan.parts * (ptrdiff_t)(sizeof(Scatter) / sizeof(float));
    return plan;
}

void transposed_pack(const TransposedPlan *plan, const float *filter, float *weights) {
    const Panels *panels = &plan->panels;
    for (ptrdiff_t tap = 0; tap < window_taps(&plan->window); tap++)
        pack_matrix(panels, (Matrix){filter + tap * panels->columns * panels->depth, 1, panels->depth},
                    weights + tap * panels_floats(panels));
}

typedef struct Job {
    const TransposedPlan *plan;
    const float *weights;
    Images images;
    Scatter *scatters;
} Job;

// The outputs for which a tap lies within the input.
static Range outputs_reaching(const Axis *axis, ptrdiff_t tap) {
    const ptrdiff_t start = axis_source(axis, 0, tap), first = divide_up(most(-start, 0), axis->stride);
    return (Range){first, least(axis->output, divide_up(most(axis->input - start, 0), axis->stride))};
}

static void add_tap(const Job *job, ptrdiff_t tap, Range lines, Scatter *scatter) {
    const TransposedPlan *plan = job->plan;
    const Window window = plan->window;
    const ptrdiff_t down = tap / window.x.size, across = tap % window.x.size, depth = plan->panels.depth;
    const Range rows = outputs_reaching(&window.y, down), columns = outputs_reaching(&window.x, across);
    Product product =
        product_of(scatter->rows, 0, &plan->panels, job->weights + tap * panels_floats(&plan->panels),
                   job->images.y, window.channels);
    product.addend = job->images.y;
    product.places = scatter->places;
    for (ptrdiff_t image = 0; image < window.batch; image++) {
        for (ptrdiff_t row = rows.first; row < rows.end; row++) {
            const ptrdiff_t line = image * window.y.input + axis_source(&window.y, row, down);
            const float *from = job->images.x + (image * window.y.output + row) * window.x.output * depth;
            const ptrdiff_t end = line >= lines.first && line < lines.end ? columns.end : 0;
            for (ptrdiff_t column = columns.first; column < end; column++) {
                scatter->rows[product.row_count] = from + column * depth;
                scatter->places[product.row_count++] =
                    line * window.x.input + axis_source(&window.x, column, across);
                if (product.row_count == BLOCK) {
                    plan->kernels->product->multiply(&product);
                    product.row_count = 0;
                }
            }
        }
    }
    plan->kernels->product->multiply(&product);
}

static void run_share(const void *context, int index) {
    const Job *job = context;
    const Window *window = &job->plan->window;
    const ptrdiff_t line = window->x.input * window->channels;
    Range lines = range_part(window->batch * window->y.input, index, job->plan->parts);
    memset(job->images.y + lines.first * line, 0, range_size(lines) * line * sizeof(float));
    for (ptrdiff_t tap = 0; tap < window_taps(window); tap++)
        add_tap(job, tap, lines, job->scatters + index);
}

void transposed_run(const TransposedPlan *plan, const float *weights, Images images, float *scratch) {
    parallel_for(plan->parts, run_share, &(Job){plan, weights, images, (Scatter *)scratch});
}
