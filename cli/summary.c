#include "cli/summary.h"

#include "base/text.h"
#include "base/wire.h"
#include "cli/print.h"
#include "cli/table.h"

#include <math.h>
#include <time.h>

enum { SHOWN_COLUMNS = 16, SHOWN_EVENTS = 8 };

static void write_counted(double count, const char *noun, Buffer *out) {
    print_count(count, out);
    buffer_printf(out, " %s%s", noun, count == 1 ? "" : "s");
}

static size_t count_of(const Value *result, const char *path) {
    const Value *list = value_find(result, path);
    return list ? list->count : 0;
}

static void write_place(const Value *window, const char *key, Buffer *out) {
    double place = value_find_number(window, key);
    time_t seconds = (time_t)floor(place);
    struct tm parts;
    char text[64];
    if (gmtime_r(&seconds, &parts) && strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", &parts))
        buffer_text(out, text);
}

static void write_window(const Value *window, Buffer *out) {
    if (!window || isnan(value_find_number(window, "start"))) return;
    buffer_text(out, "window: ");
    write_counted(value_find_number(window, "rows"), "row", out);
    if (strcmp(value_find(window, "unit")->text.bytes, "seconds") == 0) {
        buffer_text(out, " from ");
        write_place(window, "start", out);
        buffer_text(out, " to ");
        write_place(window, "end", out);
        buffer_text(out, " UTC");
    }
    static const char *const remarks[] = {"expired", "late"};
    for (size_t i = 0; i < COUNT_OF(remarks); i++) {
        if (!(value_find_number(window, remarks[i]) > 0)) continue;
        buffer_text(out, ", ");
        print_count(value_find_number(window, remarks[i]), out);
        buffer_printf(out, " %s", remarks[i]);
    }
    buffer_char(out, '\n');
}

/* Those of the named fields that the object has, as one line. */
static void write_fields(const Value *object, const char *names, Buffer *out) {
    size_t before = out->length;
    for (ShoalText name; text_next_item(&names, &name);) {
        FOR_EACH_VALUE (field, object) {
            if (!text_equal(text_of(field->key), name) || field->kind == VALUE_NULL) continue;
            buffer_printf(out, "%s%s ", out->length > before ? ", " : "\n", field->key);
            table_write_cell(field, out);
        }
    }
    if (out->length > before) buffer_char(out, '\n');
}

static void write_headline(const Value *result, Buffer *out) {
    if (value_find_number(result, "estimate") == 1) {
        buffer_printf(out, "estimates with 95%% intervals, from %.2g%% of about ",
                      100 * value_find_number(result, "share"));
        write_counted(value_find_number(result, "total_rows"), "row", out);
        buffer_char(out, '\n');
        return;
    }
    if (value_find(result, "clusters")) {
        write_counted((double)count_of(result, "clusters"), "cluster", out);
        buffer_text(out, " in ");
    }
    write_counted(value_find_number(result, "rows"), "row", out);
    if (count_of(result, "sites") > 1) {
        buffer_text(out, " from ");
        write_counted((double)count_of(result, "sites"), "site", out);
    }
    if (value_find_number(result, "skipped") > 0) {
        buffer_text(out, "; ");
        print_count(value_find_number(result, "skipped"), out);
        buffer_text(out,
                    value_find(result, "bad_rows") ? " skipped" : " skipped for missing values");
    }
    if (value_find_number(result, "converged") == 0) buffer_text(out, "; did not converge");
    buffer_char(out, '\n');
    write_window(value_find(result, "window"), out);
}

Value *cluster_entries(const Value *result, const char *field, size_t most_columns, Arena *arena) {
    Value *entries = value_list(value_root(arena), "clusters");
    const Value *clusters = value_find(result, "clusters");
    double total = 0;
    FOR_EACH_VALUE (cluster, clusters) total += value_find_number(cluster, "weight");
    FOR_EACH_VALUE (cluster, clusters) {
        Value *entry = value_object(entries, NULL);
        double weight = value_find_number(cluster, "weight");
        value_number(entry, "cluster", value_find_number(cluster, "id"));
        if (strcmp(field, "center") == 0) value_number(entry, "weight", weight);
        if (strcmp(field, "center") == 0 && most_columns != SIZE_MAX)
            value_number(entry, "%", round(1000 * weight / total) / 10);
        const Value *name = value_first(value_find(result, "columns"));
        size_t shown = 0;
        FOR_EACH_VALUE (number, value_find(cluster, field)) {
            if (!name || shown++ == most_columns) break;
            value_number(entry, name->text.bytes, number->number);
            name = name->next;
        }
    }
    return entries;
}

static void write_section(const char *title, const Value *entries, Buffer *out) {
    if (!value_first(entries)) return;
    buffer_printf(out, "\n%s%s", title, *title ? "\n" : "");
    table_write(entries, out);
}

static void write_clusters(const Value *result, Arena *arena, Buffer *out) {
    write_section("centres", cluster_entries(result, "center", SHOWN_COLUMNS, arena), out);
    write_section("exemplars: a real row of each",
                  cluster_entries(result, "exemplar", SHOWN_COLUMNS, arena), out);
    if (count_of(result, "columns") > SHOWN_COLUMNS)
        buffer_printf(out, "(%d of %zu columns; --format json or csv gives all)\n", SHOWN_COLUMNS,
                      count_of(result, "columns"));
    const Value *events = value_find(result, "events");
    if (value_first(events)) {
        Value latest = *events;
        for (; latest.count > SHOWN_EVENTS; latest.count--) latest.first = latest.first->next;
        write_section(latest.count < events->count ? "latest events" : "events", &latest, out);
    }
    write_section("nodes", value_find(result, "nodes"), out);
    write_fields(result, "cost,peak_load,rows_moved,edges_cut", out);
    write_fields(value_find(result, "truth"), "ari,nmi,purity,accuracy", out);
}

/* Each estimate with its interval beside it, in one cell. */
static const Value *with_intervals(const Value *stats, Arena *arena) {
    Value *entries = value_list(value_root(arena), "stats");
    Buffer cell = {0};
    FOR_EACH_VALUE (stat, stats) {
        Value *entry = value_object(entries, NULL);
        const Value *intervals = value_find(stat, "intervals");
        FOR_EACH_VALUE (field, stat) {
            if (field == intervals) continue;
            const Value *interval = value_find(intervals, field->key);
            buffer_clear(&cell);
            table_write_cell(field, &cell);
            if (value_first(interval)) {
                buffer_text(&cell, " [");
                table_write_cell(interval, &cell);
                buffer_char(&cell, ']');
            }
            value_text(entry, field->key, buffer_view(&cell));
        }
    }
    arena->failed |= cell.failed;
    buffer_free(&cell);
    return entries;
}

void print_summary(const Value *result, Buffer *out) {
    Arena arena = {0};
    const Value *stats = value_find(result, "stats");
    write_headline(result, out);
    if (value_find(result, "clusters")) write_clusters(result, &arena, out);
    write_section("", value_find(result, "estimate") ? with_intervals(stats, &arena) : stats, out);
    write_fields(result, "size,kept,round", out);
    write_section("rows in the sample", value_find(result, "shares"), out);
    write_section("strata", value_find(result, "strata"), out);
    out->failed |= arena.failed;
    arena_free(&arena);
}
