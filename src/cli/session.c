// The steps that several commands take.
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

Status failure(Session *session, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(session->error.message, sizeof session->error.message, format, arguments);
    va_end(arguments);
    return STATUS_FAILED;
}

Status show_text(const Session *session, bool has_passed) {
    if (session->text && !session->arguments->has[OPTION_QUIET])
        print(stdout, "%s", session->text);
    return session->text && has_passed ? STATUS_OK : STATUS_FAILED;
}

static void trace(void *context, int number, const char *rule, const char *node) {
    (void)context;
    print(stderr, "%d: %s at '%s'\n", number, rule, node);
}

static rw_target target_of(const Arguments *arguments) {
    const char *name = option_value(arguments, OPTION_TARGET);
    static const char *const names[] = {[RW_TARGET_TENSORFLOW] = "tensorflow",
                                        [RW_TARGET_STOCK] = "stock",
                                        [RW_TARGET_RUNTIME] = "runtime",
                                        [RW_TARGET_READY] = "ready"};
    rw_target target = RW_TARGET_READY;
    while (target != RW_TARGET_TENSORFLOW && (!name || strcmp(name, names[target]) != 0))
        target--;
    return target;
}

rw_options options_of(const Arguments *arguments) {
    return (rw_options){.inputs = arguments->values[OPTION_INPUTS].items,
                        .outputs = arguments->values[OPTION_OUTPUTS].items,
                        .shapes = arguments->values[OPTION_SHAPE].items,
                        .values = arguments->values[OPTION_SET].items,
                        .target = target_of(arguments),
                        .stops = arguments->has[OPTION_STOP_AFTER],
                        .stop_after = (int)arguments->numbers[OPTION_STOP_AFTER],
                        .trace = arguments->has[OPTION_TRACE] ? trace : NULL};
}

rw_rule_sources rule_sources_of(const Arguments *arguments) {
    return (rw_rule_sources){.paths = arguments->values[OPTION_RULES].items,
                             .disabled = arguments->values[OPTION_DISABLE].items};
}

bool load_rules(Session *session) {
    rw_rule_sources sources = rule_sources_of(session->arguments);
    session->rules = rw_rules_load(&sources, &session->error);
    return session->rules != NULL;
}

rw_limits limits_of(const Arguments *arguments) {
    return (rw_limits){(int)arguments->numbers[OPTION_THREADS], arguments->numbers[OPTION_MAX_STEPS],
                       arguments->numbers[OPTION_MAX_MEMORY] << 20};
}

rw_format format_of(const Arguments *arguments) {
    return arguments->has[OPTION_JSON] ? RW_JSON : RW_TEXT;
}

bool load_graph(Session *session, const char *path, rw_graph **graph) {
    Progress *progress = progress_begin(session->arguments, "reading");
    *graph = rw_graph_load(path, option_value(session->arguments, OPTION_SIGNATURE), &session->error);
    progress_end(progress);
    return *graph != NULL;
}

bool load_inputs(Session *session, Runner *runner) {
    const Strings *files = &session->arguments->files[OPTION_INPUT];
    runner->inputs = allocated(calloc((size_t)runner->input_count + 1, sizeof(rw_tensor)));
    runner->loaded = allocated(calloc((size_t)files->count + 1, sizeof(rw_tensor *)));
    for (int i = 0; i < files->count && i < runner->input_count; i++) {
        runner->loaded[i] = rw_npy_load(files->items[i], &session->error);
        if (!runner->loaded[i])
            return false;
        runner->inputs[i] = *runner->loaded[i];
    }
    return true;
}

bool start_runner(Session *session, Runner *runner, const rw_graph *graph, const rw_rules *rules,
                  const char *const *outputs) {
    const Arguments *arguments = session->arguments;
    rw_options options = options_of(arguments);
    options.inputs = arguments->values[OPTION_INPUT].items;
    options.outputs = outputs;
    Progress *progress = progress_begin(arguments, "preparing");
    runner->model = rw_model_new(graph, rules, &options, &session->error);
    progress_end(progress);
    if (!runner->model)
        return false;
    runner->input_ports = rw_model_inputs(runner->model, &runner->input_count);
    runner->output_ports = rw_model_outputs(runner->model, &runner->output_count);
    rw_limits limits = limits_of(arguments);
    runner->context = rw_context_new(runner->model, &limits, &session->error);
    return runner->context && load_inputs(session, runner);
}

void stop_runner(Runner *runner) {
    for (rw_tensor **tensor = runner->loaded; tensor && *tensor; tensor++)
        rw_npy_free(*tensor);
    free(runner->loaded);
    free(runner->inputs);
    rw_context_free(runner->context);
    rw_model_free(runner->model);
    *runner = (Runner){0};
}

bool open_model(Session *session, const char *const *outputs) {
    return (session->arguments->has[OPTION_NO_REWRITE] || load_rules(session)) &&
           load_graph(session, session->arguments->operands.items[0], &session->graph) &&
           start_runner(session, &session->runner, session->graph, session->rules, outputs);
}
