#include "graph/op.h"

#include <xxhash.h>

struct OpTable {
    Pool *pool;
    const OpDef *const *families;
    Map defs, by_name;
    LIST(Op *) ops;
    LIST(const Signature *) declared;
};

OpTable *op_table_new(Pool *pool, const OpDef *const *families) {
    OpTable *table = NEW(pool, OpTable);
    *table = (OpTable){pool, families};
    for (; *families; families++)
        for (const OpDef *def = *families; def->name; def++)
            map_put(pool, &table->defs, def->name, (void *)def);
    return table;
}

OpTable *op_table_copy(Pool *pool, const OpTable *table) {
    OpTable *copy = op_table_new(pool, table->families);
    EACH (signature, table->declared)
        op_declare(copy, *signature);
    return copy;
}

static void set_signature(Op *op, const Signature *signature) {
    op->signature = signature;
    op->flags = op->def ? op->def->flags : 0;
    if (!signature || signature->is_stateful)
        op->flags |= OP_STATEFUL;
    if (signature && signature->is_commutative && signature->inputs.count == 2)
        op->flags |= OP_COMMUTATIVE;
}

OpSet op_set_of(const char *name) {
    return (OpSet)1 << XXH3_64bits(name, strlen(name)) % (8 * sizeof(OpSet));
}

const Op *op_named(OpTable *table, const char *name) {
    Op *op = map_get(&table->by_name, name);
    if (op)
        return op;
    op = NEW(table->pool, Op);
    *op = (Op){
        .name = pool_string(table->pool, name), .def = map_get(&table->defs, name), .id = table->ops.count};
    op->alone = op_set_of(name);
    const char *text = op->def && op->def->signature ? op->def->signature : tensorflow_signature(name);
    set_signature(op, text ? signature_parse(table->pool, text) : NULL);
    map_put(table->pool, &table->by_name, op->name, op);
    PUSH(table->pool, table->ops, op);
    return op;
}

const Op *op_in_file(OpTable *table, const char *name) {
    const Op *op = op_named(table, name);
    return op->def && op->def->signature ? op_named(table, pool_format(table->pool, "%s" FOREIGN_MARK, name))
                                         : op;
}

const char *op_file_name(Pool *pool, const Op *op) {
    if (op->def || !ends_with(op->name, FOREIGN_MARK))
        return op->name;
    return pool_substring(pool, op->name, strlen(op->name) - strlen(FOREIGN_MARK));
}

const Op *op_declare(OpTable *table, const Signature *signature) {
    Op *op = (Op *)op_named(table, signature->name);
    if (!op->signature) {
        set_signature(op, signature);
        PUSH(table->pool, table->declared, signature);
    }
    return op;
}

int op_id_limit(const OpTable *table) {
    return table->ops.count;
}

void op_names(const OpTable *table, Pool *pool, Names *names) {
    tensorflow_op_names(pool, names);
    for (const OpDef *const *family = table->families; *family; family++)
        for (const OpDef *def = *family; def->name; def++)
            if (def->signature)
                PUSH(pool, *names, def->name);
    EACH (signature, table->declared)
        PUSH(pool, *names, (*signature)->name);
}
