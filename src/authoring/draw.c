#include "authoring/draw.h"

#include "authoring/boxes.h"
#include "flow/flow.h"
#include "flow/inputs.h"
#include "graph/infer.h"
#include "pipeline/fused_calls.h"

enum { LONGEST_LABEL = 32 };

typedef struct Highlight {
    const Rule *rule; // the one with the largest match
    int size;
} Highlight;

typedef struct Drawing {
    Pool *pool;
    const Graph *graph;
    Text text;
    Boxes boxes;
    Map matches;           // by the NodeDef of the node, which stays the same when a rewrite renames it
    Highlight *highlights; // by box
} Drawing;

// ---- Matches

static void note_firing(void *context, const Firing *firing) {
    Drawing *drawing = context;
    if (firing->rule->stage == STAGE_TIDY)
        return;
    Highlight *match =
        pool_copy(drawing->pool, &(Highlight){firing->rule, firing->matched.count}, sizeof *match);
    EACH (node, firing->matched)
        if ((*node)->source &&
            !map_get_bytes(&drawing->matches, (const void *)&(*node)->source, sizeof(void *)))
            map_put_bytes(drawing->pool, &drawing->matches, (const void *)&(*node)->source, sizeof(void *),
                          match);
}

static void find_highlights(Drawing *drawing, const Module *model, RewriteOptions options) {
    options.progress = (Progress){.observe = note_firing, .context = drawing};
    rewrite_through(drawing->pool, model, &options,
                    options.target >= TARGET_RUNTIME ? STAGE_RUNTIME : STAGE_POLISH);
    EACH_NODE (node, drawing->graph) {
        const Highlight *match =
            map_get_bytes(&drawing->matches, (const void *)&node->source, sizeof(void *));
        const Box *box = drawing->boxes.of_node[node->id];
        if (!match || !box)
            continue;
        Highlight *highlight = &drawing->highlights[box->id];
        if (match->size > highlight->size)
            *highlight = *match;
    }
}

// ---- Text

// Names are anyone's bytes. In a label, Graphviz gives a meaning to \, " and &.
static const char *escaped(Pool *pool, const char *name) {
    Text text = {.pool = pool};
    size_t length = strlen(name);
    if (length > LONGEST_LABEL) {
        text_add(&text, "...");
        for (name += length - LONGEST_LABEL; (*name & 0xC0) == 0x80;)
            name++;
    }
    for (; *name; name++) {
        if (*name == '&')
            text_add(&text, "&amp;");
        else if ((unsigned char)*name < ' ' || *name == 0x7f)
            text_add(&text, "\\\\u%04x", *name);
        else
            text_add(&text, "%s%c", *name == '"' || *name == '\\' ? "\\" : "", *name);
    }
    return text_string(&text);
}

static bool is_cluster(const Box *box) {
    const Box *first = box->children.items[0];
    return box->parent && !box->is_series &&
           (box->children.count > 1 || (first->is_series && first->is_open));
}

// Its name, with those of the scopes round it that have no frame of their own.
static const char *path_of(Pool *pool, const Box *box) {
    const char *path = box->name;
    for (box = box->parent; box->parent && !is_cluster(box); box = box->parent)
        path = box->is_series ? path : pool_format(pool, "%s/%s", box->name, path);
    return escaped(pool, path);
}

static const char *look_of(const Drawing *drawing, const Box *box) {
    const Node *node = box->node;
    if (box->size > 1)
        return drawing->highlights[box->id].rule ? "shape=box3d fillcolor=\"#ffd9a0\"" : "shape=box3d";
    if (drawing->highlights[box->id].rule)
        return "fillcolor=\"#ffd9a0\"";
    if (has_flag(node, OP_FUSED) || called_function(drawing->graph->module, node))
        return "fillcolor=\"#b7e4c7\"";
    bool is_port =
        is_model_input(node) || (node->output_count && value_is_output(drawing->graph, node->outputs[0]));
    return is_port ? "fillcolor=\"#cfe2ff\"" : "";
}

static void write_closed(Drawing *drawing, const Box *box) {
    Text *text = &drawing->text;
    const Highlight *highlight = &drawing->highlights[box->id];
    const char *path = path_of(text->pool, box);
    text_add(text, "  b%d [label=\"%s", box->id, path);
    if (box->size == 1 && !same_text(path, box->node->op->name))
        text_add(text, "\\n%s", escaped(text->pool, box->node->op->name));
    else if (box->is_series && box->children.count < box->size)
        text_add(text, "\\n%d scopes, %d ops", box->children.count, box->size);
    else if (box->size > 1)
        text_add(text, "\\n%d ops", box->size);
    if (highlight->rule)
        text_add(text, "\\n[%s]", escaped(text->pool, highlight->rule->name));
    text_add(text, "\" %s]\n", look_of(drawing, box));
}

// Boxes nest only as deep as fold_scopes() lets them.
static void write_box(Drawing *drawing, const Box *box) {
    if (!box->is_open) {
        write_closed(drawing, box);
        return;
    }
    if (is_cluster(box))
        text_add(&drawing->text, "  subgraph cluster_%d { label=\"%s\"\n", box->id,
                 path_of(drawing->pool, box));
    EACH (child, box->children)
        write_box(drawing, *child);
    if (is_cluster(box))
        text_add(&drawing->text, "  }\n");
}

// Two boxes get one edge, labelled with the shape of the first tensor on it.
static void write_edges(Drawing *drawing) {
    Map drawn = {0};
    EACH_NODE (node, drawing->graph)
        for (int i = 0; i < node_edge_count(node); i++) {
            const Use *use = node_edge(node, i);
            const Box *from = drawing->boxes.of_node[use->value->node->id],
                      *to = drawing->boxes.of_node[node->id];
            if (!from || !to || from == to)
                continue;
            const char *edge = pool_format(drawing->pool, "b%d -> b%d", from->id, to->id);
            if (map_get(&drawn, edge))
                continue;
            map_put(drawing->pool, &drawn, edge, drawing);
            const Shape *shape = &use->value->type.shape;
            bool is_control = i >= node->input_count;
            text_add(&drawing->text, "  %s [label=\"%s\"%s%s]\n", edge,
                     !is_control && shape->rank > 0 ? shape_text(shape).text : "",
                     is_control ? " style=dashed" : "", is_back_edge(use) ? " constraint=false" : "");
        }
}

const char *draw_model(Pool *pool, const Module *model, const RewriteOptions *options, int most_boxes) {
    Graph *graph = module_copy(pool, model)->graph;
    apply_boundary(graph, &options->boundary);
    read_calls_as_fused(graph);
    expand_functions(graph, &(Opening){0});
    infer_graph(graph);
    Drawing drawing = {pool, graph, {.pool = pool}, fold_scopes(pool, graph, most_boxes)};
    drawing.highlights = NEW_ARRAY(pool, Highlight, drawing.boxes.count);
    if (options->rules)
        find_highlights(&drawing, model, *options);
    text_add(&drawing.text,
             "digraph model {\n"
             "  graph [fontname=Helvetica fontsize=11 style=rounded color=gray60 labeljust=l ranksep=0.25 "
             "nodesep=0.2]\n"
             "  node [fontname=Helvetica fontsize=11 shape=box style=filled fillcolor=gray96 color=gray40]\n"
             "  edge [fontname=Helvetica fontsize=9 color=gray40 fontcolor=gray30 arrowsize=0.6]\n");
    write_box(&drawing, drawing.boxes.root);
    write_edges(&drawing);
    text_add(&drawing.text, "}\n");
    return text_string(&drawing.text);
}
