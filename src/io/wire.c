// protobuf-c parses the bytes. A pass ahead of it holds them to the limits that it lacks, and says what is
// wrong.
#include "io/wire.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>

#include "base/text.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the elements in files are used as they lie");

enum {
    MAX_FIELD_NUMBER = (1 << 29) - 1,
    MAX_MERGES = 64,   // each merge copies all that came before it
    BULK_BYTES = 4096, // an allocation of this size is likely to be weights
};

bool take_varint(Bytes *rest, uint64_t *value) {
    *value = 0;
    for (int shift = 0; shift < 64 && rest->size > 0; shift += 7) {
        uint8_t byte = (uint8_t)*rest->data++;
        rest->size--;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

bool take_bytes(Bytes *rest, uint64_t size, Bytes *bytes) {
    if (size > rest->size)
        return false;
    *bytes = (Bytes){rest->data, size};
    *rest = (Bytes){rest->data + size, rest->size - size};
    return true;
}

bool take_field(Bytes *rest, WireField *field) {
    *field = (WireField){0};
    uint64_t tag = 0;
    if (!take_varint(rest, &tag) || tag >> 3 == 0 || tag >> 3 > MAX_FIELD_NUMBER)
        return false;
    field->number = (uint32_t)(tag >> 3);
    field->type = (ProtobufCWireType)(tag & 7);
    uint64_t ignored = 0;
    switch (field->type) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        return take_varint(rest, &ignored);
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        return take_bytes(rest, sizeof(uint64_t), &field->payload);
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        return take_bytes(rest, sizeof(uint32_t), &field->payload);
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        return take_varint(rest, &field->length) && take_bytes(rest, field->length, &field->payload);
    default:
        return false;
    }
}

size_t field_item_size(const ProtobufCFieldDescriptor *field) {
    switch (field->type) {
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return sizeof(uint64_t);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    default:
        return sizeof(uint32_t);
    }
}

static bool is_utf8(Bytes text) {
    iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
    if ((intptr_t)decoder == -1)
        fail_out_of_memory();
    char *in = (char *)text.data;
    bool is_valid = true;
    while (is_valid && text.size > 0) {
        char letters[BULK_BYTES];
        size_t room = sizeof letters;
        is_valid = iconv(decoder, &in, &text.size, &(char *){letters}, &room) != (size_t)-1 || errno == E2BIG;
    }
    (void)iconv_close(decoder);
    return is_valid;
}

static bool is_ascii(Bytes text) {
    uint64_t bits = 0, word = 0;
    size_t at = 0;
    for (; at + sizeof word <= text.size; at += sizeof word) {
        memcpy(&word, text.data + at, sizeof word);
        bits |= word;
    }
    for (; at < text.size; at++)
        bits |= (unsigned char)text.data[at];
    return !(bits & UINT64_C(0x8080808080808080));
}

const char *string_fault(Bytes text) {
    if (memchr(text.data, 0, text.size))
        return "holds a zero byte";
    return is_ascii(text) || is_utf8(text) ? NULL : "is not valid UTF-8";
}

// ---- The check

typedef struct Check {
    const char *start;
    int merges; // so far, of message fields that are stated more than once
} Check;

static _Noreturn void fail_on_field(const Check *check, const char *at, const WireField *field, Bytes rest,
                                    int depth) {
    if (depth == 0 && field->length > rest.size)
        fail("it is cut off: the field at byte %td needs %" PRIu64 " bytes, but %zu are left",
             at - check->start, field->length, rest.size);
    fail("it is damaged or cut off: the field at byte %td is malformed", at - check->start);
}

// Counts the message fields that protobuf would merge.
static void check_merge(Check *check, const ProtobufCFieldDescriptor *known, uint64_t *seen) {
    uint64_t bit = UINT64_C(1) << (known->id % 64);
    if (known->label != PROTOBUF_C_LABEL_REPEATED && (*seen & bit) && ++check->merges > MAX_MERGES)
        fail("fields such as '%s' are stated again more than %d times", known->name, MAX_MERGES);
    *seen |= bit;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_MESSAGE_DEPTH
static void check_message(Check *check, const ProtobufCMessageDescriptor *descriptor, Bytes rest, int depth) {
    if (depth > MAX_MESSAGE_DEPTH)
        fail("messages nest deeper than the limit of %d at byte %td", MAX_MESSAGE_DEPTH,
             rest.data - check->start);
    uint64_t seen = 0;
    while (rest.size > 0) {
        const char *at = rest.data;
        WireField field;
        if (!take_field(&rest, &field))
            fail_on_field(check, at, &field, rest, depth);
        if (field.type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
            continue;
        const ProtobufCFieldDescriptor *known =
            protobuf_c_message_descriptor_get_field(descriptor, field.number);
        const char *fault =
            known && known->type == PROTOBUF_C_TYPE_STRING ? string_fault(field.payload) : NULL;
        if (fault)
            fail("it is damaged: the '%s' at byte %td %s", known->name, at - check->start, fault);
        if (known && known->type == PROTOBUF_C_TYPE_MESSAGE) {
            check_merge(check, known, &seen);
            check_message(check, known->descriptor, field.payload, depth + 1);
        }
    }
}

// ---- protobuf-c's memory

typedef struct Allocation {
    Pool *pool;
    size_t size;
    void *memory;
    bool has_failed;
} Allocation;

void *message_memory(Pool *pool, size_t size) {
    char *memory = size < BULK_BYTES ? pool_alloc(pool, size + 1, 1) : pool_buffer(pool, size + 1);
    memory[size] = 0;
    return memory;
}

static void allocate_or_fail(void *argument) {
    Allocation *allocation = argument;
    allocation->memory = message_memory(allocation->pool, allocation->size);
}

static void *allocate(void *state, size_t size) {
    Allocation *allocation = state;
    allocation->size = size;
    Error error;
    if (attempt(allocate_or_fail, allocation, &error))
        return allocation->memory;
    allocation->has_failed = true;
    return NULL;
}

static void leave_to_pool(void *state, void *memory) {
    (void)state;
    (void)memory;
}

void *wire_parse(Pool *pool, const ProtobufCMessageDescriptor *descriptor, Bytes content) {
    if (content.size > MAX_MESSAGE_BYTES)
        fail("it has %zu bytes; the limit is %zu", content.size, MAX_MESSAGE_BYTES);
    return wire_parse_part(pool, descriptor, content, content.data, 0);
}

void *wire_parse_part(Pool *pool, const ProtobufCMessageDescriptor *descriptor, Bytes part, const char *start,
                      int depth) {
    check_message(&(Check){start}, descriptor, part, depth);

    Allocation allocation = {.pool = pool};
    ProtobufCAllocator allocator = {allocate, leave_to_pool, &allocation};
    void *message = protobuf_c_message_unpack(descriptor, &allocator, part.size, (const uint8_t *)part.data);
    if (allocation.has_failed)
        fail_out_of_memory();
    if (!message)
        fail("it is damaged, or is no %s: a field holds the wrong kind of value", descriptor->short_name);
    return message;
}

void *message_new(Pool *pool, const ProtobufCMessageDescriptor *descriptor) {
    void *message = pool_alloc(pool, 1, descriptor->sizeof_message);
    protobuf_c_message_init(descriptor, message);
    return message;
}
