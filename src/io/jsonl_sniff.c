/* Finds the keys of JSON Lines, and their types, in the first lines. */
#include "base/text.h"
#include "io/csv.h"
#include "io/json_walk.h"
#include "io/names.h"
#include "io/scan.h"

typedef struct Survey {
    const Head *head;
    Layout *layout;
    Names names;
    size_t capacity;
    bool too_wide;
} Survey;

static bool make_room(Survey *survey) {
    Layout *layout = survey->layout;
    if (layout->field_count < survey->capacity) return true;
    size_t capacity = 2 * survey->capacity + 32;
    Field *fields = ARENA_NEW(&layout->arena, Field, capacity);
    if (!fields || !names_init(&survey->names, capacity, &layout->arena)) return false;
    for (uint32_t i = 0; i < layout->field_count; i++) {
        fields[i] = layout->fields[i];
        names_add(&survey->names, text_of(fields[i].name), i);
    }
    layout->fields = fields;
    survey->capacity = capacity;
    return true;
}

static void survey_item(void *argument, const JsonItem *item) {
    Survey *survey = argument;
    Layout *layout = survey->layout;
    if (layout->arena.failed || !make_room(survey) || memchr(item->key.bytes, 0, item->key.length))
        return;
    uint32_t field = names_find(&survey->names, item->key);
    if (field == NO_FIELD) {
        survey->too_wide = layout->field_count == COLUMN_LIMIT;
        const char *name =
            survey->too_wide ? NULL : arena_copy(&layout->arena, item->key.bytes, item->key.length);
        if (!name) return;
        field = names_add(&survey->names, text_of(name), (uint32_t)layout->field_count++);
        layout->fields[field].name = name;
    }
    if (json_is_container(item)) layout->fields[field].nests = true;
    else field_observe(&layout->fields[field], cell_trim(item->text), survey->head, layout);
}

/* A key that holds nothing but objects, arrays and null is no column itself. */
static void drop_containers(Layout *layout) {
    size_t kept = 0;
    for (size_t i = 0; i < layout->field_count; i++)
        if (!layout->fields[i].nests || field_type(&layout->fields[i]) != FIELD_EMPTY)
            layout->fields[kept++] = layout->fields[i];
    layout->field_count = kept;
}

/* A bad line is left for the parser, unless there is no good one. */
bool jsonl_detect(const Head *head, Layout *layout, Error *error) {
    JsonWalker *walker = json_walker_new();
    if (!walker) return FAIL_MEMORY(error);
    layout->format = FORMAT_JSONL;
    layout->dialect = (Dialect){.decimal_mark = '.'};
    layout->named = true;
    Survey survey = {.head = head, .layout = layout};
    ShoalText text = head->text;
    size_t lines = 0;
    for (size_t at = layout->data_start, end; at < text.length && !survey.too_wide; at = end) {
        end = line_end(text.bytes, at, text.length);
        if (end == NO_LINE_END && !head->whole) break;
        end = MIN(end, text.length);
        ShoalText line = {text.bytes + at, end - at};
        Error later;
        if (csv_is_blank(line, ' ', 1)) continue;
        layout->rows_seen +=
            json_walk(walker, line, survey_item, &survey, lines++ ? &later : error);
    }
    json_walker_free(walker);
    drop_containers(layout);
    if (survey.too_wide)
        return FAIL(error, SHOAL_BAD_DATA, "there are more than %d keys", COLUMN_LIMIT);
    if (layout->rows_seen || lines < (head->whole ? 1 : 2)) return true;
    error_prefix(error, "JSON Lines has one object on each line, as from jq -c; in the first");
    return false;
}
