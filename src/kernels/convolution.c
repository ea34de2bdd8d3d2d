// Chooses a convolution's method, shares it among threads, and finishes each block while it is in the cache.
#include <math.h>
#include <string.h>

#include "kernels/convolution_methods.h"

// With fewer rows than this, a product waits for its weights to arrive.
enum { ROWS_THAT_HIDE_LOADS = 4 };

Bounds activation_bounds(Activation activation) {
    if (activation.kind == ACTIVATION_RELU || activation.kind == ACTIVATION_RELU6)
        return (Bounds){true, 0, activation.kind == ACTIVATION_RELU ? INFINITY : 6};
    return (Bounds){false};
}

static bool needs_own_pass(Activation activation) {
    return activation.kind != ACTIVATION_LINEAR && !activation_bounds(activation).apply;
}

void activate_rows(const Kernels *kernels, Activation activation, float *rows, ptrdiff_t count,
                   ptrdiff_t columns, ptrdiff_t stride) {
    if (!needs_own_pass(activation))
        return;
    if (columns == stride) {
        kernels->activation->apply(activation, rows, rows, count * columns);
        return;
    }
    for (ptrdiff_t i = 0; i < count; i++)
        kernels->activation->apply(activation, rows + i * stride, rows + i * stride, columns);
}

// Each thread reads all of the operand that is not split, so the larger one is split.
static void share_out(ConvolutionPlan *plan, int threads) {
    const Panels *panels = &plan->panels;
    double per_item = (double)plan->weight_floats / (double)panels->width;
    if (plan->method == METHOD_DIRECT && is_pooled(&plan->shape))
        per_item *= (double)(plan->shape.cell[0] * plan->shape.cell[1]);
    threads = threads_worth(per_item * (double)most(plan->items, ROWS_THAT_HIDE_LOADS), threads);
    // Winograd's input transform would be repeated too.
    ptrdiff_t weight = plan->method == METHOD_WINOGRAD ? 4 : 1;
    bool needs_whole_rows =
        plan->shape.is_gated || (is_pooled(&plan->shape) && plan->method == METHOD_DIRECT);
    bool by_columns = !needs_whole_rows && panels->columns > weight * plan->items;
    plan->column_parts = by_columns ? (int)least(threads, panels->count) : 1;
    plan->item_parts = (int)least(threads / plan->column_parts, most(plan->items, 1));
}

// The same work, in the form that runs best.
static Window simplest_window(const Convolution *shape) {
    Window window = shape->window;
    if (is_pooled(shape)) { // pixels outside whole cells are not wanted
        window.y.output -= window.y.output % shape->cell[0];
        window.x.output -= window.x.output % shape->cell[1];
    } else if (axis_is_plain(&window.x) && axis_is_plain(&window.y)) {
        window = dense_shape(window_inputs(&window), window.channels, 0).window;
    } else if (axis_is_plain(&window.x) && window.x.input == 1) { // a column is laid out as a row is
        window.x = window.y;
        window.y = plain_axis(1);
    }
    return window;
}

ConvolutionPlan convolution_plan(const Kernels *kernels, Convolution shape, int threads) {
    shape.window = simplest_window(&shape);
    ConvolutionPlan plan = {.shape = shape, .kernels = kernels};
    plan.method = winograd_pays(&shape) ? METHOD_WINOGRAD : METHOD_DIRECT;
    (plan.method == METHOD_WINOGRAD ? winograd_plan : direct_plan)(&plan);
    if (shape.projected) {
        plan.projection = panels_of(shape.filters / 2, shape.projected, kernels->width);
        plan.projection_at = reserve_floats(&plan.weight_floats, panels_floats(&plan.projection));
    }
    share_out(&plan, threads);
    reserve_gap(&plan.at.size);
    plan.scratch_floats = plan.at.size * plan.item_parts * plan.column_parts;
    return plan;
}

void convolution_pack(const ConvolutionPlan *plan, Matrix filter, Matrix projection, float *weights) {
    if (plan->method == METHOD_WINOGRAD)
        winograd_pack(plan, filter, weights);
    else
        pack_weights(plan->kernels, &plan->panels, filter, weights);
    if (plan->shape.projected)
        pack_matrix(&plan->projection, projection, weights + plan->projection_at);
}

static void finish_gated(const Worker *worker, Images images, ptrdiff_t count) {
    const ConvolutionPlan *plan = worker->plan;
    const Convolution *shape = &plan->shape;
    Gating gating = {shape->activation,  shape->gate, worker->out,          count,
                     shape->filters / 2, images.y,    worker_places(worker)};
    if (!shape->projected) {
        plan->kernels->activation->gate(&gating);
        return;
    }
    gating.out = worker->out; // each row shrinks, so none overtakes the next
    gating.places = NULL;
    plan->kernels->activation->gate(&gating);

    const float **rows = (const float **)(worker->scratch + plan->at.pointers);
    point_at_rows(rows, count, gating.out, gating.columns);
    Product product = product_of(rows, count, &plan->projection, worker->weights + plan->projection_at,
                                 images.y, shape->projected);
    product.places = worker_places(worker);
    product.addend = images.residual;
    plan->kernels->product->multiply(&product);
}

static void finish_plain(const Worker *worker, ptrdiff_t count) {
    const ConvolutionPlan *plan = worker->plan;
    const ptrdiff_t *places = worker_places(worker), stride = plan->shape.filters;
    Range columns = panel_columns(&plan->panels, worker->run);
    for (ptrdiff_t first = 0, end = 0; first < count; first = end) {
        for (end = first + 1; end < count && places[end] == places[end - 1] + 1;)
            end++;
        activate_rows(plan->kernels, plan->shape.activation,
                      worker->out + places[first] * stride + columns.first, end - first,
                      least(columns.end, stride) - columns.first, stride);
    }
}

typedef struct Job {
    const ConvolutionPlan *plan;
    const float *weights;
    Images images;
    float *scratch;
} Job;

static void run_share(const void *context, int index) {
    const Job *job = context;
    const ConvolutionPlan *plan = job->plan;
    Worker worker = {plan, job->weights, job->images.x,
                     range_part(plan->panels.count, index % plan->column_parts, plan->column_parts),
                     job->scratch + index * plan->at.size};
    if (plan->shape.is_gated) {
        worker.out = worker.scratch + plan->at.staged;
    } else {
        worker.out = job->images.y;
        worker.addend = job->images.residual;
        worker.bounds = activation_bounds(plan->shape.activation);
    }
    if (!axis_is_plain(&plan->shape.window.x) || !axis_is_plain(&plan->shape.window.y))
        memset(worker.scratch + plan->at.zeros, 0, plan->span * plan->shape.window.channels * sizeof(float));

    Range share = range_part(plan->items, index / plan->column_parts, plan->item_parts);
    for (ptrdiff_t first = share.first; first < share.end;) {
        ptrdiff_t left = share.end - first; // the last two blocks are evened out
        ptrdiff_t size = left <= plan->block ? left : least(plan->block, divide_up(left, 2));
        Range block = {first, first + size};
        worker.is_cold =
            first == share.first || plan->weight_floats > plan->column_parts * cache_floats() / 2;
        ptrdiff_t count =
            plan->method == METHOD_WINOGRAD ? winograd_block(&worker, block) : direct_block(&worker, block);
        if (plan->shape.is_gated)
            finish_gated(&worker, job->images, count);
        else if (needs_own_pass(plan->shape.activation))
            finish_plain(&worker, count);
        first = block.end;
    }
}

void convolution_run(const ConvolutionPlan *plan, const float *weights, Images images, float *scratch) {
    if (plan->items && plan->shape.filters)
        parallel_for(plan->item_parts * plan->column_parts, run_share,
                     &(Job){plan, weights, images, scratch});
}
