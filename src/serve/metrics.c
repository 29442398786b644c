#include "serve/metrics.h"

#include "base/text.h"

#include <math.h>

/* A field of the whole, or of each entry of a list, which one of its fields then labels. */
typedef struct Figure {
    const char *name, *help, *field;
    const char *list, *label, *label_field;
} Figure;

static const Figure status_figures[] = {
    {"rows_total", "Rows read.", .field = "rows"},
    {"rows_per_second", "Rows read a second, lately.", .field = "rate"},
    {"progress_ratio", "Share of the input read.", .field = "progress"},
    {"elapsed_seconds", "Time since the run began.", .field = "seconds"},
};

static const Figure result_figures[] = {
    {"skipped_rows_total", "Rows left out.", .field = "skipped"},
    {"epoch", "Epochs closed.", .field = "epoch"},
    {"window_rows", "Rows in the window.", .field = "window/rows"},
    {"late_rows_total", "Rows that came after their window.", .field = "window/late"},
    {"outlier_weight", "Weight that belongs to no cluster.", .field = "outliers"},
    {"estimate_error_ratio", "Widest relative 95% interval.", .field = "error"},
    {"sample_rows", "Rows in the sample.", .field = "kept"},
    {"sample_round", "Round of the sample.", .field = "round"},
    {"site_rows_total", "Rows from a site.", "rows", "sites", "site", "name"},
    {"site_sample_rows", "A site's rows in the sample.", "rows", "shares", "site", "site"},
    {"cluster_weight", "Weight of a cluster.", "weight", "clusters", "cluster", "id"},
    {"node_rows_total", "Rows sent to a node.", "rows", "nodes", "node", "node"},
    {"node_load_ratio", "A node's rows over its fair share.", "load", "nodes", "node", "node"},
};

static void write_family(const char *name, const char *help, Buffer *out) {
    buffer_printf(out, "# HELP shoal_%s %s\n# TYPE shoal_%s %s\n", name, help, name,
                  strstr(name, "_total") ? "counter" : "gauge");
}

/* The format has three escapes. Other controls and stray bytes are spelt out. */
static void write_escaped(ShoalText text, Buffer *out) {
    while (text.length) {
        ShoalText character;
        int32_t code = text_next(&text, &character);
        if (code == '\n') buffer_text(out, "\\n");
        else if (code == '"' || code == '\\') buffer_printf(out, "\\%c", code);
        else if (code >= 0 && !text_is_control(code))
            buffer_append(out, character.bytes, character.length);
        else
            for (size_t i = 0; i < character.length; i++)
                buffer_printf(out, "\\\\x%02x", (unsigned char)character.bytes[i]);
    }
}

static void write_label(char before, const char *name, const Value *value, Buffer *out) {
    buffer_printf(out, "%c%s=\"", before, name);
    if (value && value->kind == VALUE_TEXT) write_escaped(value->text, out);
    if (value && value->kind == VALUE_NUMBER) buffer_number(out, value->number);
    buffer_char(out, '"');
}

static void write_number(const char *before, double number, Buffer *out) {
    buffer_text(out, before);
    buffer_number(out, number);
    buffer_char(out, '\n');
}

static void write_entry(const Figure *figure, const Value *entry, Buffer *out) {
    double number = value_find_number(entry, figure->field);
    if (isnan(number)) return;
    buffer_printf(out, "shoal_%s", figure->name);
    if (figure->list) write_label('{', figure->label, value_find(entry, figure->label_field), out);
    write_number(figure->list ? "} " : " ", number, out);
}

static void write_figure(const Figure *figure, const Value *whole, Buffer *out) {
    const Value *list = figure->list ? value_find(whole, figure->list) : NULL;
    if (figure->list ? !value_first(list) : isnan(value_find_number(whole, figure->field))) return;
    write_family(figure->name, figure->help, out);
    if (!list) write_entry(figure, whole, out);
    FOR_EACH_VALUE (entry, list) write_entry(figure, entry, out);
}

static void write_states(const Value *sites, Buffer *out) {
    if (value_first(sites)) write_family("site_state", "1 for the state that a site is in.", out);
    FOR_EACH_VALUE (site, sites) {
        buffer_text(out, "shoal_site_state");
        write_label('{', "site", value_find(site, "name"), out);
        write_label(',', "state", value_find(site, "state"), out);
        write_number("} ", 1, out);
    }
}

static void write_stats(const Value *stats, Buffer *out) {
    if (value_first(stats)) write_family("statistic", "A statistic of a column.", out);
    FOR_EACH_VALUE (entry, stats) {
        const Value *group = value_find(entry, "group"), *column = value_find(entry, "column");
        FOR_EACH_VALUE (field, entry) {
            if (field->kind != VALUE_NUMBER) continue;
            buffer_text(out, "shoal_statistic");
            write_label('{', "column", column, out);
            if (group) write_label(',', "group", group, out);
            write_label(',', "statistic", &(Value){VALUE_TEXT, .text = text_of(field->key)}, out);
            write_number("} ", field->number, out);
        }
    }
}

void metrics_of_result(const Value *result, Buffer *out) {
    for (size_t i = 0; i < COUNT_OF(result_figures); i++)
        write_figure(&result_figures[i], result, out);
    const Value *clusters = value_find(result, "clusters");
    double cut = value_find_number(result, "cut/clusters");
    if (clusters) {
        write_family("clusters", "Clusters found.", out);
        write_number("shoal_clusters ", isnan(cut) ? clusters->count : cut, out);
    }
    write_states(value_find(result, "sites"), out);
    write_stats(value_find(result, "stats"), out);
}

void metrics_of_status(const Value *status, Buffer *out) {
    for (size_t i = 0; i < COUNT_OF(status_figures); i++)
        write_figure(&status_figures[i], status, out);
}
