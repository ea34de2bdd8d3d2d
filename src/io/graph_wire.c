// Most nodes of a graph differ only in their first fields: name, op and inputs. The rest, with the attrs, is
// parsed once for each distinct run of bytes. Whatever is laid out otherwise goes to wire_parse() whole.
#include "base/text.h"
#include "graph.pb-c.h"
#include "io/wire.h"

enum { FIELD_NODE = 1, FIELD_NAME = 1, FIELD_OP = 2, FIELD_INPUT = 3, FEW_INPUTS = 64 };

// Longer runs hold weights, which are not worth comparing.
enum { MAX_SHARED_BYTES = 1024 };

typedef struct GraphParser {
    Pool *pool, *scratch;
    const char *start;
    Map tails; // NodeDefs, by their bytes
} GraphParser;

// Takes the next field, if it has that number and a length.
static bool take_payload(Bytes *rest, uint32_t number, Bytes *payload) {
    Bytes after = *rest;
    WireField field;
    if (!take_field(&after, &field) || field.number != number ||
        field.type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        return false;
    *rest = after;
    *payload = field.payload;
    return true;
}

// NULL if the next field is not that string.
static char *take_string(Pool *pool, Bytes *rest, uint32_t number) {
    Bytes after = *rest, text;
    if (!take_payload(&after, number, &text) || string_fault(text))
        return NULL;
    *rest = after;
    return pool_substring(pool, text.data, text.size);
}

static NodeDef *parse_fields(const GraphParser *parser, Bytes fields) {
    return wire_parse_part(parser->pool, &node_def__descriptor, fields, parser->start, 1);
}

static const NodeDef *parse_tail(GraphParser *parser, Bytes tail) {
    if (tail.size > MAX_SHARED_BYTES)
        return parse_fields(parser, tail);
    void **known = map_place(parser->scratch, &parser->tails, tail.data, tail.size);
    return *known ? *known : (*known = parse_fields(parser, tail));
}

static NodeDef *parse_node(GraphParser *parser, Bytes fields) {
    Pool *pool = parser->pool;
    Bytes rest = fields;
    char *name = take_string(pool, &rest, FIELD_NAME), *op = take_string(pool, &rest, FIELD_OP);
    char *inputs[FEW_INPUTS];
    size_t count = 0;
    while (count < FEW_INPUTS && (inputs[count] = take_string(pool, &rest, FIELD_INPUT)))
        count++;
    const NodeDef *tail = name && op ? parse_tail(parser, rest) : NULL;
    if (!tail || tail->n_input || tail->name != protobuf_c_empty_string ||
        tail->op != protobuf_c_empty_string)
        return parse_fields(parser, fields);
    NodeDef *node = pool_copy(pool, tail, sizeof *tail);
    node->name = name;
    node->op = op;
    node->n_input = count;
    node->input = pool_copy(pool, (const void *)inputs, count * sizeof *inputs);
    return node;
}

GraphDef *graph_def_parse(Pool *pool, Bytes content) {
    if (content.size > MAX_MESSAGE_BYTES)
        return wire_parse(pool, &graph_def__descriptor, content);
    GraphParser parser = {pool, pool_new(pool), content.data};
    pool_expect(pool, content.size);
    LIST(NodeDef *) nodes = {0};
    for (Bytes fields; take_payload(&content, FIELD_NODE, &fields);) {
        NodeDef *node = parse_node(&parser, fields);
        PUSH(parser.scratch, nodes, node);
    }
    GraphDef *graph = wire_parse_part(pool, &graph_def__descriptor, content, parser.start, 0);
    for (size_t i = 0; i < graph->n_node; i++)
        PUSH(parser.scratch, nodes, graph->node[i]);
    graph->n_node = (size_t)nodes.count;
    graph->node = pool_copy(pool, (const void *)nodes.items, graph->n_node * sizeof(NodeDef *));
    pool_free(parser.scratch);
    return graph;
}
