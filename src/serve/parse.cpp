#include <simdjson.h>

#include "serve/parse.h"

namespace {

using simdjson::dom::element;
using simdjson::dom::element_type;

constexpr size_t DEEPEST = 16;

void add(Value *parent, const char *key, element item);

void add_fields(Value *object, simdjson::dom::object fields) {
    for (auto field : fields) add(object, value_key(object, field.key.data()), field.value);
}

void add_items(Value *list, simdjson::dom::array items) {
    for (element item : items) add(list, nullptr, item);
}

void add(Value *parent, const char *key, element item) {
    switch (item.type()) {
    case element_type::OBJECT: return add_fields(value_object(parent, key), item);
    case element_type::ARRAY: return add_items(value_list(parent, key), item);
    case element_type::STRING:
        return value_text(parent, key, {item.get_c_str(), item.get_string_length()});
    case element_type::BOOL: return value_flag(parent, key, item);
    case element_type::NULL_VALUE: return value_string(parent, key, nullptr);
    default: return value_number(parent, key, item);
    }
}

} // namespace

bool result_parse(ShoalText line, Value *result, Error *error) {
    simdjson::dom::parser parser;
    element root;
    simdjson::error_code failure = parser.allocate(line.length, DEEPEST);
    if (!failure) failure = parser.parse(line.bytes, line.length).get(root);
    if (!result || failure == simdjson::MEMALLOC) return FAIL_MEMORY(error);
    if (failure || !root["rows"].is_number())
        return FAIL(error, SHOAL_BAD_DATA, "not a result as --format jsonl writes it (%s)",
                    failure ? simdjson::error_message(failure) : "it has no count of rows");
    add_fields(result, root);
    return !result->arena->failed || FAIL_MEMORY(error);
}
