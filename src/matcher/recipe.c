#include "matcher/recipe.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static void note(Recipe *recipe, uint64_t word) {
    if (recipe->length < COUNT_OF(recipe->words))
        recipe->words[recipe->length] = word;
    recipe->length++;
}

static void note_text(Recipe *recipe, const char *text) {
    note(recipe, XXH3_64bits(text, strlen(text)));
}

static void note_datum(Recipe *recipe, Graph *graph, Datum datum) {
    const Tensor *constant = datum.kind == DATUM_TENSOR ? datum.tensors[0] : datum_constant(graph, datum);
    note(recipe, constant ? (uintptr_t)constant : datum.kind + ((uint64_t)datum.count << 56));
    if (datum_is_number(datum) || datum.kind == DATUM_BOOL)
        note(recipe, datum.kind == DATUM_BOOL ? datum.truth : (uint64_t)datum.integer);
    else if (datum.kind == DATUM_STRING)
        note_text(recipe, datum.string);
    else if (datum.kind == DATUM_LIST)
        for (int i = 0; i < datum.count && recipe->length <= COUNT_OF(recipe->words); i++)
            note_datum(recipe, graph, datum.items[i]);
    else if (!constant)
        recipe->length = COUNT_OF(recipe->words) + 1;
}

size_t write_recipe(Recipe *recipe, Workshop *shop, const char *op, Data inputs, Keywords keywords) {
    recipe->length = 0;
    EACH (input, inputs)
        if (shop->keeps_constant_ops || (input->kind == DATUM_VALUE && !input->value->is_constant))
            return 0;
    note_text(recipe, op);
    note_datum(recipe, shop->graph, datum_list(inputs.items, inputs.count));
    EACH (keyword, keywords) {
        note_text(recipe, keyword->name);
        note_datum(recipe, shop->graph, keyword->datum);
    }
    return recipe->length <= COUNT_OF(recipe->words) ? (size_t)recipe->length * sizeof *recipe->words : 0;
}
