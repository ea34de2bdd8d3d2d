// From a GraphDef to the main graph, where an input is `node`, `node:1` or `^node`.
#include <ctype.h>

#include "graph/infer.h"
#include "io/attr_proto.h"
#include "io/context.h"
#include "io/graph_proto.h"

enum { MAX_INDEX_DIGITS = 9 };

int parse_index(const char *text) {
    int index = 0;
    int digits = 0;
    for (; digits < MAX_INDEX_DIGITS && isdigit((unsigned char)text[digits]); digits++)
        index = index * 10 + (text[digits] - '0');
    return digits > 0 && text[digits] == 0 ? index : -1;
}

int count_data_inputs(const NodeDef *proto) {
    int count = 0;
    for (size_t i = 0; i < proto->n_input; i++)
        count += proto->input[i][0] != '^';
    return count;
}

// TensorFlow refuses these too. What comes after the reader can then count on a node's inputs being there.
static void check_op(const Node *node) {
    if (node->op->signature)
        require_input_count(node, node->input_count);
}

static Attrs attrs_of(const NodeReader *reader) {
    const NodeDef *proto = reader->proto;
    Pool *pool = reader->graph->pool;
    if (!reader->decoded)
        return attrs_decode(pool, proto->attr, proto->n_attr, reader->bound);
    void **known = map_place(pool, reader->decoded, (const void *)&proto->attr, sizeof proto->attr);
    if (!*known) {
        Attrs attrs = attrs_decode(pool, proto->attr, proto->n_attr, NULL);
        *known = pool_copy(pool, &attrs, sizeof attrs);
    }
    return *(const Attrs *)*known;
}

static void make_node(void *argument) {
    NodeReader *reader = argument;
    const NodeDef *proto = reader->proto;
    Graph *graph = reader->graph;
    if (!proto->op[0])
        fail("it has no op");
    Node *node = node_sharing(graph, proto->name, op_in_file(graph->module->ops, proto->op), attrs_of(reader),
                              reader->input_count);
    node->device = proto->device[0] ? proto->device : NULL;
    node->source = proto;
    reader->node = node;
    check_op(node);
}

void node_decode(NodeReader *reader) {
    if (!reader->proto->name[0])
        fail("a node with the op '%s' has no name", reader->proto->op);
    in_context(make_node, reader, "node '%s'", reader->proto->name);
}

// ---- Edges

typedef struct EdgeReader {
    Graph *graph;
    Pool *scratch;
    Node *node;
    bool has_all_nodes; // before that, a name may be one that is still to come
    bool is_connected;
} EdgeReader;

static Node *find_producer(const EdgeReader *reader, const char *name) {
    Node *producer = node_named(reader->graph, name);
    if (!reader->has_all_nodes)
        return producer == reader->node ? NULL : producer;
    if (producer)
        return producer;
    Names names = {0};
    EACH_NODE (node, reader->graph)
        if (node != reader->node)
            PUSH(reader->scratch, names, node->name);
    fail("it reads '%s', but there is no such node%s", name, did_you_mean(reader->scratch, name, names));
}

static Value *find_input(const EdgeReader *reader, const char *input) {
    const char *colon = strrchr(input, ':');
    int index = colon ? parse_index(colon + 1) : -1;
    const char *name = index < 0 ? input : pool_substring(reader->scratch, input, (size_t)(colon - input));
    Node *producer = find_producer(reader, name);
    return producer ? node_output(reader->graph, producer, index < 0 ? 0 : index) : NULL;
}

static void connect_node(void *argument) {
    EdgeReader *reader = argument;
    const NodeDef *proto = reader->node->source;
    int connected = 0;
    for (size_t i = 0; i < proto->n_input; i++) {
        const char *input = proto->input[i];
        Node *before = input[0] == '^' ? find_producer(reader, input + 1) : NULL;
        Value *value = input[0] == '^' ? NULL : find_input(reader, input);
        if (before)
            node_add_control(reader->graph, reader->node, before);
        else if (value)
            node_set_input(reader->node, connected++, value);
        else
            return;
    }
    reader->is_connected = true;
}

static bool try_to_connect(EdgeReader reader) {
    in_context(connect_node, &reader, "node '%s'", reader.node->name);
    return reader.is_connected;
}

// Most files are in order, so a node is connected at once, while what it reads is still in the cache.
static void decode_nodes(Graph *graph, const GraphDef *proto) {
    Pool *scratch = pool_new(graph->pool);
    Map decoded = {0};
    Nodes waiting = {0};
    for (size_t i = 0; i < proto->n_node; i++) {
        NodeReader reader = {graph, proto->node[i], .input_count = count_data_inputs(proto->node[i]),
                             .decoded = &decoded};
        node_decode(&reader);
        if (reader.node->name != reader.proto->name)
            fail("two nodes are named '%s'", reader.proto->name);
        if (i == 0)
            map_reserve(graph->pool, &graph->names, proto->n_node);
        if (!try_to_connect((EdgeReader){graph, scratch, reader.node}))
            PUSH(scratch, waiting, reader.node);
    }
    EACH (node, waiting)
        (void)try_to_connect((EdgeReader){graph, scratch, *node, .has_all_nodes = true});
    if (waiting.count)
        (void)graph_order(scratch, graph); // fails on a cycle
    pool_free(scratch);
}

void module_decode(Module *module, const GraphDef *proto) {
    module->source = proto;
    module->producer = proto->versions ? proto->versions->producer : 0;
    if (proto->library)
        library_decode(module, proto->library);
    module_expect(module, proto->n_node);
    decode_nodes(module->graph, proto);
}
