#include "io/plan.h"

#include "base/text.h"

enum { NAMES_SHOWN = 40 };

/* Finds a name as it is written or, failing that, in its folded form. */
typedef struct Finder {
    const Layout *layout;
    Arena *arena;
    Names exact, folded;
    ShoalStatus status; /* of a name that is not found */
} Finder;

static bool finder_init(Finder *finder, const Layout *layout, Arena *arena, ShoalStatus status) {
    *finder = (Finder){.layout = layout, .arena = arena, .status = status};
    if (!names_init(&finder->exact, layout->field_count, arena)) return false;
    for (uint32_t i = 0; i < layout->field_count; i++)
        names_add(&finder->exact, text_of(layout->fields[i].name), i);
    return true;
}

static uint32_t find(Finder *finder, ShoalText name) {
    uint32_t field = names_find(&finder->exact, name);
    if (field != NO_FIELD) return field;
    if (!finder->folded.slots) {
        if (!names_init(&finder->folded, finder->layout->field_count, finder->arena))
            return NO_FIELD;
        for (uint32_t i = 0; i < finder->layout->field_count; i++)
            names_add(&finder->folded,
                      name_folded(text_of(finder->layout->fields[i].name), finder->arena), i);
    }
    return names_find(&finder->folded, name_folded(name, finder->arena));
}

static bool fail_unknown(const Finder *finder, ShoalText name, Error *error) {
    if (finder->arena->failed) return FAIL_MEMORY(error);
    const Layout *layout = finder->layout;
    Buffer message = {0};
    buffer_text(&message, "there is no column ");
    cell_show(name, &message);
    if (layout->format == FORMAT_CSV && !layout->named)
        buffer_text(&message, " (no header was seen; --header yes says there is one)");
    for (size_t i = 0; i < MIN(layout->field_count, NAMES_SHOWN); i++) {
        buffer_text(&message, i ? ", " : "; the columns are ");
        text_write_visible(text_of(layout->fields[i].name), &message);
    }
    if (layout->field_count > NAMES_SHOWN)
        buffer_printf(&message, " and %zu more", layout->field_count - NAMES_SHOWN);
    return fail_with(&message, finder->status, error);
}

/* Takes the next name off a list. A name may hold commas, so the longest match wins. */
static uint32_t find_next(Finder *finder, const char **list, ShoalText *name) {
    enum { MOST_PIECES = 4 };
    const char *rest = *list;
    uint32_t best = NO_FIELD;
    ShoalText piece;
    for (int pieces = 0; pieces < MOST_PIECES && text_next_item(&rest, &piece); pieces++) {
        if (pieces == 0) *name = piece;
        ShoalText joined = {name->bytes, (size_t)(piece.bytes - name->bytes) + piece.length};
        uint32_t field = pieces ? names_find(&finder->exact, joined) : find(finder, joined);
        if (field != NO_FIELD) best = field;
        if (field != NO_FIELD || pieces == 0) *list = rest;
    }
    return best;
}

/* Adds the fields of a list of names to `fields`, each once; `seen` has a flag for every field. */
static bool find_all(Finder *finder, const char *list, bool *seen, uint32_t *fields, size_t *count,
                     Error *error) {
    while (list && *list) {
        ShoalText name = {"", 0};
        uint32_t field = find_next(finder, &list, &name);
        if (field == NO_FIELD) return fail_unknown(finder, name, error);
        if (!seen[field] && fields) fields[(*count)++] = field;
        seen[field] = true;
    }
    return true;
}

/* ---- The job's columns ---- */

static void note_left_out(const Field *field, const Layout *layout, Buffer *note) {
    FieldType type = field_type(field);
    if (type == FIELD_EMPTY ? field->nameless
                            : !field->numbers && 2 * field->figures <= field->texts)
        return;
    buffer_text(note, note->length ? "\nleft out column " : "left out column ");
    cell_show(text_of(field->name), note);
    if (type == FIELD_EMPTY) {
        buffer_printf(note, ", which is empty in the first %zu rows; --columns can name it",
                      layout->rows_seen);
        return;
    }
    buffer_text(note, ", which holds text such as ");
    cell_show(field->first_text, note);
}

static void note_too_long(const Field *field, Buffer *note) {
    buffer_text(note, note->length ? "\nread column " : "read column ");
    cell_show(text_of(field->name), note);
    buffer_text(note, " as text, so that its long whole numbers are told apart");
}

/* An empty column is harmless to statistics, but would cost a clusterer every row. */
static size_t default_fields(const Layout *layout, const bool *taken, bool keeps_empty,
                             uint32_t *fields, Buffer *note) {
    size_t count = 0;
    for (uint32_t i = 0; i < layout->field_count; i++) {
        const Field *field = &layout->fields[i];
        FieldType type = field_type(field);
        bool kept_empty =
            (keeps_empty || layout->rows_seen == 0) && !(field->nameless && layout->named);
        if (taken[i]) continue;
        if (type == FIELD_NUMBER || (type == FIELD_EMPTY && kept_empty)) fields[count++] = i;
        else note_left_out(field, layout, note);
    }
    return count;
}

static bool fail_no_numbers(const Layout *layout, const ReadNeeds *needs, Error *error) {
    Buffer message = {0};
    buffer_text(&message, "no column of numbers is left to use");
    for (size_t i = 0; i < layout->field_count; i++) {
        if (field_type(&layout->fields[i]) != FIELD_TEXT) continue;
        buffer_text(&message, ": column ");
        cell_show(text_of(layout->fields[i].name), &message);
        buffer_text(&message, " holds text such as ");
        cell_show(layout->fields[i].first_text, &message);
        break;
    }
    buffer_text(&message, needs->texts ? "; name text columns with --columns, or see --separator"
                                       : "; see --separator, --decimal and --missing");
    return fail_with(&message, SHOAL_BAD_DATA, error);
}

bool columns_choose(const Layout *layout, const ReaderSetup *setup, Arena *arena,
                    ShoalColumns *columns, Buffer *note, Error *error) {
    const ReadNeeds *needs = &setup->needs;
    const ReadOptions *options = setup->options;
    if (needs->fixed) *columns = *needs->fixed;
    columns->header = layout->header;
    if (needs->fixed || !needs->numbers) return true;

    Finder finder;
    bool *taken = ARENA_NEW(arena, bool, layout->field_count);
    uint32_t *fields = ARENA_NEW(arena, uint32_t, layout->field_count);
    bool *as_text = ARENA_NEW(arena, bool, layout->field_count);
    const char **numbers = ARENA_NEW(arena, const char *, layout->field_count);
    const char **texts = ARENA_NEW(arena, const char *, layout->field_count);
    if (!finder_init(&finder, layout, arena, SHOAL_BAD_CALL)) return FAIL_MEMORY(error);
    size_t count = 0;
    if (!find_all(&finder, options->exclude, taken, NULL, NULL, error) ||
        !find_all(&finder, options->text, as_text, NULL, NULL, error))
        return false;
    if (options->columns) {
        if (!find_all(&finder, options->columns, taken, fields, &count, error)) return false;
        if (count == 0) return FAIL(error, SHOAL_BAD_CALL, "--exclude leaves none of --columns");
    } else {
        const char *roles[] = {needs->group, needs->time, needs->weight};
        for (size_t i = 0; i < COUNT_OF(roles); i++)
            if (!find_all(&finder, roles[i], taken, NULL, NULL, error)) return false;
        if (!find_all(&finder, needs->texts ? options->text : NULL, taken, fields, &count, error))
            return false;
        count += default_fields(layout, taken, needs->texts, fields + count, note);
        if (count == 0) return fail_no_numbers(layout, needs, error);
    }
    *columns = (ShoalColumns){.numbers = numbers, .texts = texts, .header = layout->header};
    for (size_t i = 0; i < count; i++) {
        const Field *field = &layout->fields[fields[i]];
        if (needs->counts_values && field->too_long && !as_text[fields[i]]) {
            as_text[fields[i]] = true;
            note_too_long(field, note);
        }
        if (needs->texts && (as_text[fields[i]] || field_type(field) == FIELD_TEXT))
            texts[columns->text_count++] = field->name;
        else numbers[columns->number_count++] = field->name;
    }
    return true;
}

/* ---- One file's plan ---- */

static void want(Plan *plan, uint32_t field, const char *name) {
    plan->wanted_names[plan->wanted_count] =
        field == NO_FIELD ? name : plan->layout->fields[field].name;
    plan->fields[plan->wanted_count++] = field;
}

static bool want_each(Plan *plan, Finder *finder, const char *const *names, size_t count,
                      bool may_be_absent, Error *error) {
    for (size_t i = 0; i < count; i++) {
        uint32_t field = find(finder, text_of(names[i]));
        if (field == NO_FIELD && !may_be_absent)
            return fail_unknown(finder, text_of(names[i]), error);
        want(plan, field, names[i]);
    }
    return true;
}

static bool want_time(Plan *plan, Finder *finder, const char *list, Error *error) {
    while (list && *list) {
        ShoalText name = {"", 0};
        uint32_t field = find_next(finder, &list, &name);
        if (field == NO_FIELD) return fail_unknown(finder, name, error);
        if (plan->time_count++ == TIME_PARTS)
            return FAIL(error, SHOAL_BAD_CALL, "--time takes at most %d columns", TIME_PARTS);
        want(plan, field, NULL);
    }
    if (plan->time_count != 1 || plan->options->time_format) return true;
    const Field *time = &plan->layout->fields[plan->fields[plan->wanted_count - 1]];
    return !time->dates || time->dates < time->numbers ||
           FAIL(error, SHOAL_BAD_DATA,
                "the times may be dates or epoch numbers; give --time-format, such as %%Y%%m%%d or "
                "s");
}

static bool fit_records(Plan *plan, Finder *finder, const Layout *leader, Error *error) {
    const Layout *layout = plan->layout;
    if ((layout->format == FORMAT_JSONL) != (leader->format == FORMAT_JSONL))
        return FAIL(error, SHOAL_BAD_DATA,
                    "rows of JSON Lines and of CSV cannot be written together");
    if (layout->format == FORMAT_JSONL) return true;
    uint32_t *fields = ARENA_NEW(finder->arena, uint32_t, leader->field_count);
    bool *placed = ARENA_NEW(finder->arena, bool, layout->field_count);
    if (finder->arena->failed) return FAIL_MEMORY(error);
    bool same = layout->field_count == leader->field_count &&
                layout->dialect.separator == leader->dialect.separator &&
                layout->dialect.decimal_mark == leader->dialect.decimal_mark;
    for (size_t i = 0; i < leader->field_count; i++) {
        fields[i] = find(finder, text_of(leader->fields[i].name));
        if (fields[i] != NO_FIELD) placed[fields[i]] = true;
        same &= fields[i] == i;
    }
    for (size_t i = 0; i < layout->field_count; i++) {
        const Field *field = &layout->fields[i];
        if (placed[i] || (field->nameless && field_type(field) == FIELD_EMPTY)) continue;
        Buffer message = {0};
        buffer_text(&message, "its rows do not fit under the first file's header, which lacks ");
        cell_show(text_of(field->name), &message);
        return fail_with(&message, SHOAL_BAD_DATA, error);
    }
    if (!same) {
        plan->leader = leader;
        plan->leader_fields = fields;
    }
    return true;
}

static bool check_marks(const Plan *plan, Error *error) {
    for (size_t i = 0; i < plan->number_count && !plan->layout->dialect.mark_known; i++) {
        const Field *field = &plan->layout->fields[plan->fields[i]];
        if (!field->doubtful.bytes) continue;
        Buffer message = {0};
        buffer_text(&message, "column ");
        cell_show(text_of(field->name), &message);
        buffer_text(&message, ": ");
        cell_show(field->doubtful, &message);
        buffer_text(&message, " may have a decimal point or a thousands mark; give --decimal point "
                              "or --decimal comma");
        return fail_with(&message, SHOAL_BAD_DATA, error);
    }
    return true;
}

bool plan_make(Plan *plan, Layout *layout, const Layout *leader, const ShoalColumns *columns,
               const ReadNeeds *needs, Error *error) {
    Arena *arena = &layout->arena;
    bool leads = leader == layout;
    size_t most = columns->number_count + columns->text_count + 2 + TIME_PARTS;
    plan->fields = ARENA_NEW(arena, uint32_t, most);
    plan->wanted_names = ARENA_NEW(arena, const char *, most);
    Finder finder;
    if (!finder_init(&finder, layout, arena, SHOAL_BAD_DATA)) return FAIL_MEMORY(error);
    plan->names = finder.exact;
    plan->number_count = columns->number_count;
    plan->text_count = columns->text_count;
    plan->group_count = needs->group != NULL;
    plan->weight_count = needs->weight != NULL;
    plan->records = needs->records;
    plan->allows_texts = needs->texts;
    plan->counts_values = needs->counts_values;
    plan->takes_all_numbers = needs->numbers && !needs->fixed && !plan->options->columns;

    bool optional = !leads && layout->format == FORMAT_JSONL;
    if (!want_each(plan, &finder, columns->numbers, plan->number_count, optional, error) ||
        !want_each(plan, &finder, columns->texts, plan->text_count, optional, error) ||
        !check_marks(plan, error))
        return false;
    if (leads) finder.status = SHOAL_BAD_CALL;
    return want_each(plan, &finder, &needs->group, plan->group_count, optional, error) &&
           want_each(plan, &finder, &needs->weight, plan->weight_count, false, error) &&
           want_time(plan, &finder, needs->time, error) &&
           (leads || !needs->records || fit_records(plan, &finder, leader, error));
}
