// Protocol buffers in binary form.
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "graph/tensor.h"

// The limits of TensorFlow's own parser.
#define MAX_MESSAGE_BYTES ((size_t)INT32_MAX)
enum { MAX_MESSAGE_DEPTH = 100 };

// These take from the front of `rest`. They give false if it ends too soon or is malformed.
bool take_varint(Bytes *rest, uint64_t *value);
bool take_bytes(Bytes *rest, uint64_t size, Bytes *bytes);

typedef struct WireField {
    uint32_t number;
    ProtobufCWireType type;
    uint64_t length; // as stated, for a field that has one
    Bytes payload;
} WireField;

bool take_field(Bytes *rest, WireField *field);

// Gives a message that lives in `pool` and shares nothing with `content`. A zero byte follows each `bytes`
// field.
void *wire_parse(Pool *pool, const ProtobufCMessageDescriptor *descriptor, Bytes content);
// The same for a part of a file, which lies `depth` messages deep. `start` is for the positions in errors.
void *wire_parse_part(Pool *pool, const ProtobufCMessageDescriptor *descriptor, Bytes part, const char *start,
                      int depth);
// As wire_parse(), but nodes share what they have in common, which makes a large graph far smaller.
struct GraphDef *graph_def_parse(Pool *pool, Bytes content);
// A message with no field set.
void *message_new(Pool *pool, const ProtobufCMessageDescriptor *descriptor);
// Memory for a part of a message, with a zero byte after it.
void *message_memory(Pool *pool, size_t size);

// What bars these bytes from a `string` field, such as a name; or NULL.
const char *string_fault(Bytes text);
// The size in C of one value of a field.
size_t field_item_size(const ProtobufCFieldDescriptor *field);
