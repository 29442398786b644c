#include "io/json_walk.h"

extern "C" {
#include "base/error.h"
}

#include <charconv>
#include <cstring>
#include <new>
#include <simdjson.h>

using simdjson::error_code;
namespace ondemand = simdjson::ondemand;

struct JsonWalker {
    ondemand::parser parser;
    JsonVisit *visit = nullptr;
    void *argument = nullptr;
    const char *line_end = nullptr;
    char key[KEY_LIMIT] = {};
};

namespace {

error_code walk_value(JsonWalker &walker, ondemand::value value, size_t key_length, int depth);

error_code walk_child(JsonWalker &walker, std::string_view name, ondemand::value value,
                      size_t key_length, int depth) {
    if (key_length + 1 + name.size() > KEY_LIMIT) return simdjson::CAPACITY;
    if (depth > 1) walker.key[key_length++] = '.';
    std::memcpy(walker.key + key_length, name.data(), name.size());
    return walk_value(walker, value, key_length + name.size(), depth);
}

error_code walk_object(JsonWalker &walker, ondemand::object object, size_t key_length, int depth) {
    for (auto entry : object) {
        ondemand::field field;
        std::string_view name;
        SIMDJSON_TRY(std::move(entry).get(field));
        SIMDJSON_TRY(field.unescaped_key().get(name));
        SIMDJSON_TRY(walk_child(walker, name, field.value(), key_length, depth + 1));
    }
    return simdjson::SUCCESS;
}

error_code walk_array(JsonWalker &walker, ondemand::array array, size_t key_length, int depth) {
    size_t place = 0;
    for (auto entry : array) {
        ondemand::value value;
        SIMDJSON_TRY(entry.get(value));
        char digits[24];
        char *end = std::to_chars(digits, digits + sizeof digits, place++).ptr;
        SIMDJSON_TRY(walk_child(walker, {digits, static_cast<size_t>(end - digits)}, value,
                                key_length, depth + 1));
    }
    return simdjson::SUCCESS;
}

error_code walk_value(JsonWalker &walker, ondemand::value value, size_t key_length, int depth) {
    std::string_view raw = value.raw_json_token();
    if (raw.empty() || raw.size() > static_cast<size_t>(walker.line_end - raw.data()) ||
        std::strchr(",:]}", raw[0]))
        return simdjson::TAPE_ERROR;
    raw = raw.substr(0, raw.find_last_not_of(" \t\r\n") + 1);
    std::string_view text = raw;
    if (raw[0] == '"') SIMDJSON_TRY(value.get_string().get(text));
    JsonItem item = {
        {walker.key, key_length}, {raw.data(), raw.size()}, {text.data(), text.size()}};
    walker.visit(walker.argument, &item);
    if (!json_is_container(&item)) return simdjson::SUCCESS;
    if (depth >= NESTING_LIMIT) return simdjson::DEPTH_ERROR;
    if (raw[0] == '[') {
        ondemand::array array;
        SIMDJSON_TRY(value.get_array().get(array));
        return walk_array(walker, array, key_length, depth);
    }
    ondemand::object object;
    SIMDJSON_TRY(value.get_object().get(object));
    return walk_object(walker, object, key_length, depth);
}

error_code walk_line(JsonWalker &walker, ShoalText line) {
    ondemand::document document;
    ondemand::object object;
    SIMDJSON_TRY(
        walker.parser.iterate(line.bytes, line.length, line.length + simdjson::SIMDJSON_PADDING)
            .get(document));
    SIMDJSON_TRY(document.get_object().get(object));
    SIMDJSON_TRY(walk_object(walker, object, 0, 0));
    return document.current_location().error() ? simdjson::SUCCESS : simdjson::TAPE_ERROR;
}

} // namespace

JsonWalker *json_walker_new(void) {
    return new (std::nothrow) JsonWalker;
}

void json_walker_free(JsonWalker *walker) {
    delete walker;
}

bool json_walk(JsonWalker *walker, ShoalText line, JsonVisit *visit, void *argument,
               ShoalError *error) {
    walker->visit = visit;
    walker->argument = argument;
    walker->line_end = line.bytes + line.length;
    switch (walk_line(*walker, line)) {
    case simdjson::SUCCESS: return true;
    case simdjson::MEMALLOC: return FAIL_MEMORY(error);
    case simdjson::UTF8_ERROR:
        return FAIL(error, SHOAL_BAD_DATA, "this is not UTF-8; give --encoding, such as latin1");
    case simdjson::DEPTH_ERROR:
        return FAIL(error, SHOAL_BAD_DATA, "values are nested beyond the limit of %d levels",
                    NESTING_LIMIT);
    case simdjson::CAPACITY:
        return FAIL(error, SHOAL_BAD_DATA, "a key is longer than the limit of %d bytes", KEY_LIMIT);
    default: return FAIL(error, SHOAL_BAD_DATA, "this is not one whole, valid JSON object");
    }
}
