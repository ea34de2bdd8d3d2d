// Files of other kinds are known by their magic bytes, and TensorFlow's messages by their first fields.
#include "io/format.h"

#include <ctype.h>
#include <iconv.h>

#include "io/pbtxt_scanner.h"
#include "io/table.h"
#include "saved_model.pb-c.h"

enum { SAMPLE_BYTES = 1 << 16, NEWEST_ONNX_VERSION = 30 };

#define LITERAL(text) ((Bytes){text, sizeof(text) - 1})
#define EXPORT_IT "load it in Keras, call model.export(\"folder\") and give that folder"
#define USE_ITS_SOURCE "give the SavedModel or frozen graph that it was converted from"
#define UNPACK_IT "unpack it and give the model inside"

static bool has_at(Bytes content, size_t offset, Bytes magic) {
    return content.size >= offset + magic.size && memcmp(content.data + offset, magic.data, magic.size) == 0;
}

static bool is_keras_archive(Bytes content) {
    Bytes member = LITERAL("model.weights.h5");
    return has_at(content, 0, LITERAL("PK\3\4")) &&
           memmem(content.data, content.size, member.data, member.size);
}

// What to say of a file that is something else, or NULL.
static const char *foreign_kind(Bytes content) {
    const struct {
        size_t offset;
        Bytes magic;
        const char *message;
    } kinds[] = {
        {0, LITERAL("\x89HDF\r\n"), "a Keras HDF5 (.h5) file; " EXPORT_IT},
        {4, LITERAL("TFL3"), "a TensorFlow Lite model; " USE_ITS_SOURCE},
        {0, LITERAL("PK\3\4"), "a zip archive; " UNPACK_IT},
        {0, LITERAL("\x1f\x8b"), "a gzip archive; " UNPACK_IT},
        {0, LITERAL("BZh"), "a bzip2 archive; " UNPACK_IT},
        {0, LITERAL("\3757zXZ"), "an xz archive; " UNPACK_IT},
        {0, LITERAL("\x28\xb5\x2f\xfd"), "a zstd archive; " UNPACK_IT},
        {0, LITERAL("7z\xbc\xaf"), "a 7z archive; " UNPACK_IT},
        {257, LITERAL("ustar\0"), "a tar archive; " UNPACK_IT},
        {257, LITERAL("ustar  \0"), "a tar archive; " UNPACK_IT},
        {0, LITERAL("version https://git-lfs"),
         "a Git LFS pointer, not the model itself; run `git lfs pull`"},
        {0, LITERAL("\x93NUMPY"), "a NumPy array, not a model"},
        {0, LITERAL("model_checkpoint_path:"), "a list of checkpoints; give its folder or a .meta file"},
    };
    if (content.size == 0)
        return "empty";
    if (is_keras_archive(content))
        return "a Keras 3 (.keras) file; " EXPORT_IT;
    if (is_table(content))
        return "a checkpoint's index, which has no graph; give the .meta file or the SavedModel's folder";
    for (int i = 0; i < COUNT_OF(kinds); i++)
        if (has_at(content, kinds[i].offset, kinds[i].magic))
            return kinds[i].message;
    return NULL;
}

// ---- Text

static void close_converter(void *converter) {
    (void)iconv_close(converter);
}

static Bytes from_utf16(Pool *pool, Bytes content, const char *label) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        fail("%s: it is in UTF-16, which this system cannot convert; save it as UTF-8", label);
    pool_defer(pool, close_converter, converter);
    size_t room = 2 * content.size;
    char *text = message_memory(pool, room);
    char *in = (char *)content.data;
    char *out = text;
    if (iconv(converter, &in, &content.size, &out, &room) == (size_t)-1)
        fail("%s: it is damaged or cut off: its UTF-16 is not valid at byte %td", label, in - content.data);
    *out = 0;
    return (Bytes){text, (size_t)(out - text)};
}

Bytes without_mark(Pool *pool, Bytes content, const char *label) {
    if (has_at(content, 0, LITERAL("\xff\xfe")) || has_at(content, 0, LITERAL("\xfe\xff")))
        return from_utf16(pool, content, label);
    Bytes mark = LITERAL("\xef\xbb\xbf");
    if (has_at(content, 0, mark))
        (void)take_bytes(&content, mark.size, &mark);
    return content;
}

// The tag of a node's op is a control character, so a binary graph soon has one.
static bool looks_like_text(Bytes content) {
    if (has_at(content, 0, LITERAL("#")) || has_at(content, 0, LITERAL("node")))
        return true;
    for (size_t i = 0; i < content.size && i < SAMPLE_BYTES; i++)
        if ((unsigned char)content.data[i] < ' ' && !isspace((unsigned char)content.data[i]))
            return false;
    return true;
}

static const ProtobufCMessageDescriptor *text_message(Pool *pool, Bytes content, const char *label) {
    Scanner scanner = scanner_new(pool, content, label);
    if (*scanner.at == '<')
        fail("%s: it is a web page or XML, not a model; if it was downloaded, fetch the raw file", label);
    if (*scanner.at == '{')
        fail("%s: it is JSON, not a model; give a SavedModel or a frozen graph", label);
    Bytes word = scan_word(&scanner);
    if (has_at(word, 0, LITERAL("saved_model_schema_version")) || has_at(word, 0, LITERAL("meta_graphs")))
        return &saved_model__descriptor;
    if (has_at(word, 0, LITERAL("meta_info_def")) || has_at(word, 0, LITERAL("graph_def")))
        return &meta_graph__descriptor;
    return &graph_def__descriptor;
}

// ---- Binary

// The payload of the first field of that number; `data` is NULL if there is none.
static Bytes find_field(Bytes message, uint32_t number) {
    for (WireField field; take_field(&message, &field);)
        if (field.number == number)
            return field.payload;
    return (Bytes){0};
}

static bool is_run_of_fields(Bytes content) {
    WireField field;
    bool is_whole = has_at(content, 0, LITERAL("\n")) || has_at(content, 0, LITERAL("\x08"));
    while (is_whole && content.size > 0)
        is_whole = take_field(&content, &field);
    return is_whole;
}

// A GraphDef starts with a node, whose field 2 is its op. A MetaGraphDef starts with a message whose field 2
// is a list of ops, or which has none, and the graph follows as field 2.
static bool is_meta_graph(Bytes content) {
    WireField first;
    if (!take_field(&content, &first))
        return false;
    if (first.number == 2)
        return find_field(content, 3).data != NULL; // a saver
    Bytes op = find_field(first.payload, 2);
    return first.number == 1 && (op.size > 0 ? op.data[0] == '\n' : has_at(content, 0, LITERAL("\x12")));
}

static const ProtobufCMessageDescriptor *binary_message(Bytes content, const char *label) {
    // A SavedModel and an ONNX model both start with their version as field 1.
    int version = content.size >= 2 && content.data[0] == '\x08' ? content.data[1] : 0;
    if (version == 1)
        return &saved_model__descriptor;
    if (version > 1 && version <= NEWEST_ONNX_VERSION)
        fail("%s: it is an ONNX model; " USE_ITS_SOURCE, label);
    static const char graph_tags[] = {0x0a, 0x12, 0x18, 0x22, 0x2a};
    if (!memchr(graph_tags, content.data[0], sizeof graph_tags))
        fail("%s: it is not a GraphDef, a SavedModel or a .meta file", label);
    return is_meta_graph(content) ? &meta_graph__descriptor : &graph_def__descriptor;
}

Format detect_format(Pool *pool, Bytes content, const char *label) {
    content = without_mark(pool, content, label);
    const char *foreign = foreign_kind(content);
    if (foreign && !is_run_of_fields(content)) // weights and names can hold any magic bytes
        fail("%s: it is %s", label, foreign);
    if (looks_like_text(content))
        return (Format){text_message(pool, content, label), true, content};
    return (Format){binary_message(content, label), false, content};
}
