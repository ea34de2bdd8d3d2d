// From a file of any format to a module.
#include "io/context.h"
#include "io/file.h"
#include "io/format.h"
#include "io/graph_proto.h"
#include "io/meta_graph.h"
#include "io/model.h"
#include "io/pbtxt.h"

typedef struct ModelReader {
    Module *module;
    const ModelFiles *files;
    const char *signature;
    Format format;
    void *message;
} ModelReader;

static void parse_binary(void *argument) {
    ModelReader *reader = argument;
    const Format *format = &reader->format;
    reader->message = format->message == &graph_def__descriptor
                          ? graph_def_parse(reader->module->pool, format->content)
                          : wire_parse(reader->module->pool, format->message, format->content);
}

static void graph_def_decode(Module *module, const GraphDef *proto, const char *signature) {
    if (signature)
        fail("it has no signature '%s': it is a plain graph, not a SavedModel", signature);
    if (proto->n_node == 0)
        fail("it holds no graph");
    module_decode(module, proto);
}

static void decode(void *argument) {
    const ModelReader *reader = argument;
    if (reader->format.message == &saved_model__descriptor)
        saved_model_decode(reader->module, reader->message, reader->files, reader->signature);
    else if (reader->format.message == &meta_graph__descriptor)
        meta_graph_decode(reader->module, reader->message, reader->files, reader->signature);
    else
        graph_def_decode(reader->module, reader->message, reader->signature);
}

// `content` is in `scratch`, which goes as soon as it is parsed.
static void read_content(ModelReader *reader, Pool *scratch, Bytes content, const char *label) {
    reader->format = detect_format(scratch, content, label);
    if (reader->format.is_text)
        reader->message =
            pbtxt_parse(reader->module->pool, reader->format.message, reader->format.content, label);
    else
        in_context(parse_binary, reader, "%s", label);
    pool_free(scratch);
    in_context(decode, reader, "%s", label);
}

void model_read(Module *module, const char *path, const char *signature) {
    ModelFiles files = model_files(module->pool, path);
    Pool *scratch = pool_new(module->pool);
    Bytes content = file_read(scratch, files.graph, MAX_MESSAGE_BYTES);
    read_content(&(ModelReader){module, &files, signature}, scratch, content, input_label(files.graph));
}

void model_parse(Module *module, Bytes content, const char *label) {
    Pool *scratch = pool_new(module->pool);
    char *copy = message_memory(scratch, content.size); // for the zero byte after it
    if (content.size > 0)
        memcpy(copy, content.data, content.size);
    read_content(&(ModelReader){module, &(ModelFiles){.graph = label}}, scratch, (Bytes){copy, content.size},
                 label);
}
