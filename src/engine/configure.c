#include "engine/configure.h"

#include "base/text.h"

#include <strings.h>

enum { COLUMN_LIMIT = 1 << 20 };

#define METHOD(name) extern const Method name##_method;
#include "methods/list.inc"
#undef METHOD

#define METHOD(name) &name##_method,
const Method *const methods[] = {
#include "methods/list.inc"
    NULL};
#undef METHOD

bool settings_check(const Settings *settings, const Method **method, Error *error) {
    const Method *const *found = methods;
    while (*found && strcmp((*found)->name, settings->method) != 0) found++;
    *method = *found;
    bool windowed = has_window(settings);
    if (!*found)
        return FAIL(error, SHOAL_BAD_CALL,
                    "there is no method '%s'; --method takes affinity, kmeans or spectral",
                    settings->method);
    if (settings->window.seconds > 0 && !settings->time)
        return FAIL(error, SHOAL_BAD_CALL, "a --window of time needs --time COLUMN");
    if (settings->tumble && !windowed)
        return FAIL(error, SHOAL_BAD_CALL, "--tumble needs --window");
    if (windowed && settings->decay > 0)
        return FAIL(error, SHOAL_BAD_CALL,
                    "--window and --decay are two ways to forget; choose one");
    return true;
}

static bool parse_options(Engine *engine, const char *const *options, Error *error) {
    Settings *settings = &engine->context.settings;
    options_preset(settings_options, settings);
    const char *method = options_value(options, "method");
    settings->method = method ? method : "affinity";
    if (!settings_check(settings, &engine->method, error)) return false;
    unsigned scope = engine->method->scope | (engine->method->label ? FOR_CLUSTERERS : 0);

    for (; *options; options++) {
        const char *text = arena_copy(&engine->strings, *options, strlen(*options));
        if (!text) return FAIL_MEMORY(error);
        size_t length = strcspn(text, "=");
        const Option *option = option_find(settings_options, (ShoalText){text, length});
        if (!option || !(option->scope & scope || strcmp(option->name, "method") == 0))
            return FAIL(error, SHOAL_BAD_CALL, "%s has no option '%.*s'", engine->method->name,
                        (int)length, text);
        if (!option_set(option, settings, text[length] ? text + length + 1 : NULL, error))
            return false;
    }
    settings->method = engine->method->name;
    return settings_check(settings, &engine->method, error);
}

/* The thread count is left out, since it never changes a result. */
static bool list_options(Engine *engine, Error *error) {
    size_t count = 0;
    while (settings_options[count].name) count++;
    const char **next = engine->options = ARENA_NEW(&engine->strings, const char *, count + 1);
    unsigned scope = engine->method->scope | (engine->context.settings.nodes ? FOR_PARTITION : 0);
    Buffer text = {0};
    for (const Option *option = settings_options; next && option->name; option++) {
        if (strcmp(option->name, "threads") == 0) continue;
        if (!(option->scope & scope) && strcmp(option->name, "method") != 0) continue;
        buffer_clear(&text);
        buffer_printf(&text, "%s=", option->name);
        if (option_write(option, &engine->context.settings, &text))
            *next++ = arena_copy(&engine->strings, text.data, text.length);
    }
    bool failed = text.failed || engine->strings.failed;
    buffer_free(&text);
    return !failed || FAIL_MEMORY(error);
}

static const char *const *copy_names(Arena *arena, const char *const *names, size_t count) {
    const char **copies = ARENA_NEW(arena, const char *, count);
    for (size_t i = 0; copies && i < count; i++)
        copies[i] = arena_copy(arena, names[i], strlen(names[i]));
    return copies;
}

static bool copy_columns(Engine *engine, const ShoalColumns *columns, Error *error) {
    if (columns->number_count > COLUMN_LIMIT || columns->text_count > COLUMN_LIMIT)
        return FAIL(error, SHOAL_BAD_CALL, "a job takes at most %d columns", COLUMN_LIMIT);
    if (engine->method->label && (columns->number_count == 0 || columns->text_count))
        return FAIL(error, SHOAL_BAD_CALL, "clustering needs one or more columns, all of numbers");
    Arena *arena = &engine->strings;
    const char *header = columns->header;
    engine->context.columns = (ShoalColumns){
        copy_names(arena, columns->numbers, columns->number_count), columns->number_count,
        copy_names(arena, columns->texts, columns->text_count), columns->text_count,
        header ? arena_copy(arena, header, strlen(header)) : NULL};
    return !arena->failed || FAIL_MEMORY(error);
}

bool engine_configure(Engine *engine, const char *const *options, const ShoalColumns *columns,
                      Error *error) {
    Context *context = &engine->context;
    if (!parse_options(engine, options, error) || !copy_columns(engine, columns, error))
        return false;
    engine->window = window_plan(&context->settings, engine->method,
                                 columns->number_count + columns->text_count);
    context->simd = simd_level();
    context->pool = pool_new(context->settings.threads);
    if (!context->pool) return FAIL_MEMORY(error);
    return engine->method->check(context, error) && list_options(engine, error);
}

const char *options_value(const char *const *options, const char *name) {
    size_t length = strlen(name);
    const char *value = NULL;
    for (; *options; options++)
        if (strncmp(*options, name, length) == 0 && (*options)[length] == '=')
            value = *options + length + 1;
    return value;
}

/* Each site may deal its feed and shape its output as it likes, and samples merge whatever their
 * seeds. */
static bool may_differ(const Engine *engine, const char *name) {
    return strcmp(name, "sites") == 0 || strcmp(name, "add-weight") == 0 ||
           strcmp(name, "per-site") == 0 ||
           (strcmp(name, "seed") == 0 && engine->method->keeps_records);
}

static bool names_match(const char *const *ours, size_t our_count, const char *const *theirs,
                        size_t their_count, Error *error) {
    for (size_t i = 0; i < MAX(our_count, their_count); i++)
        if (i >= our_count || i >= their_count || strcasecmp(ours[i], theirs[i]) != 0)
            return FAIL(error, SHOAL_BAD_STATE, "its column %zu is %s, but this job's is %s", i + 1,
                        i < their_count ? theirs[i] : "absent", i < our_count ? ours[i] : "absent");
    return true;
}

bool engine_matches(const Engine *engine, const char *const *options, const ShoalColumns *columns,
                    Error *error) {
    for (const Option *option = settings_options; option->name; option++) {
        const char *ours = options_value(engine->options, option->name);
        const char *theirs = options_value(options, option->name);
        if (may_differ(engine, option->name) || ours == theirs) continue;
        if (!ours || !theirs || strcasecmp(ours, theirs) != 0)
            return FAIL(error, SHOAL_BAD_STATE, "its %s%s is %s, but this job's is %s",
                        option_dashes(option), option->name, theirs ? theirs : "not given",
                        ours ? ours : "not given");
    }
    const ShoalColumns *own = &engine->context.columns;
    ShoalText ours = text_line(text_of(own->header)), theirs = text_line(text_of(columns->header));
    if (engine->method->keeps_records && !text_equal(ours, theirs))
        return FAIL(error, SHOAL_BAD_STATE, "its header is '%.*s', but this job's is '%.*s'",
                    (int)theirs.length, theirs.bytes, (int)ours.length, ours.bytes);
    return names_match(own->numbers, own->number_count, columns->numbers, columns->number_count,
                       error) &&
           names_match(own->texts, own->text_count, columns->texts, columns->text_count, error);
}
