/* The fields that every clusterer's result has. */
#include "model/clusters.h"

#include <math.h>
#include <stdlib.h>

typedef struct Ranked {
    uint64_t id;
    uint32_t index;
} Ranked;

static int by_id(const void *left, const void *right) {
    const Ranked *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static Ranked *rank_by_id(const Clusters *clusters) {
    Ranked *ranked = NEW(Ranked, clusters->groups.count);
    if (!ranked) return NULL;
    for (uint32_t i = 0; i < clusters->groups.count; i++) ranked[i] = (Ranked){clusters->ids[i], i};
    qsort(ranked, clusters->groups.count, sizeof *ranked, by_id);
    return ranked;
}

static Value *describe_center(const Summaries *groups, size_t index, uint64_t id, Value *list) {
    Value *cluster = value_object(list, NULL);
    value_number(cluster, "id", (double)id);
    value_number(cluster, "weight", groups->weights[index]);
    value_numbers(cluster, "center", summary_mean(groups, index), groups->width);
    return cluster;
}

static void describe_events(const Clusters *clusters, Value *list) {
    static const char *const kinds[] = {"born", "ended", "merged", "split"};
    for (size_t i = 0; i < clusters->event_count; i++) {
        const Event *event = &clusters->events[i];
        Value *entry = value_object(list, NULL);
        value_number(entry, "rows", (double)event->rows);
        value_string(entry, "kind", kinds[event->kind]);
        value_number(entry, "id", (double)event->id);
        if (event->kind == EVENT_MERGED) value_number(entry, "into", (double)event->other);
        if (event->kind == EVENT_SPLIT) value_number(entry, "from", (double)event->other);
    }
}

bool clusters_describe(const Clusters *clusters, const Context *context, Value *result,
                       Error *error) {
    const Summaries *groups = &clusters->groups;
    Ranked *ranked = rank_by_id(clusters);
    if (!ranked) return FAIL_MEMORY(error);
    Value *list = value_list(result, "clusters");
    for (size_t i = 0; i < groups->count; i++) {
        size_t index = ranked[i].index;
        Value *cluster = describe_center(groups, index, ranked[i].id, list);
        value_numbers(cluster, "exemplar", summary_exemplar(groups, index), groups->width);
        Value *spread = value_list(cluster, "spread");
        for (size_t column = 0; column < groups->width; column++)
            value_number(spread, NULL,
                         sqrt(summary_errors(groups, index)[column] / groups->weights[index]));
    }
    free(ranked);
    describe_events(clusters, value_list(result, "events"));
    value_number(result, "outliers", clusters->outliers);
    scale_describe(&clusters->scale, context, result);
    return true;
}

typedef struct SiteTable {
    const Clusters *clusters;
    const Context *context;
    const Placer *placer;
    Ranked *ranked;
    uint32_t *ranks;  /* of each cluster */
    uint32_t *places; /* of each rank, among those that a site has */
    Summaries pieces, pooled;
} SiteTable;

static bool describe_site(SiteTable *table, Value *list) {
    const Summaries *pieces = &table->pieces;
    const Placer *placer = table->placer;
    size_t count = table->clusters->groups.count;
    uint32_t *groups = NEW(uint32_t, pieces->count);
    bool ok = groups && (placer ? placer->place(placer->model, table->context, pieces->means,
                                                pieces->count, groups)
                                : clusters_nearest(table->clusters, table->context, pieces->means,
                                                   pieces->count, groups));
    for (size_t i = 0; ok && i < pieces->count; i++)
        if (groups[i] != NO_GROUP) groups[i] = table->ranks[groups[i]];
    ok =
        ok && summaries_pool(pieces, groups, count, table->clusters->scale.factors, &table->pooled);
    if (ok) number_groups(groups, pieces->count, count, table->places);
    for (size_t rank = 0; ok && rank < count; rank++)
        if (table->places[rank] < table->pooled.count)
            describe_center(&table->pooled, table->places[rank], table->ranked[rank].id, list);
    free(groups);
    return ok;
}

bool clusters_describe_sites(const Clusters *clusters, const Context *context, const View *view,
                             SummariesOf *summaries_of, const Placer *placer, Value *result,
                             Error *error) {
    if (!context->settings.per_site) return true;
    size_t count = clusters->groups.count, width = clusters->groups.width, part = 0;
    SiteTable table = {clusters,
                       context,
                       placer,
                       rank_by_id(clusters),
                       NEW(uint32_t, count),
                       NEW(uint32_t, count),
                       {.width = width},
                       {.width = width}};
    bool ok = table.ranked && table.ranks && table.places;
    for (uint32_t rank = 0; ok && rank < count; rank++)
        table.ranks[table.ranked[rank].index] = rank;
    Value *sites = value_list(result, "site_clusters");
    for (size_t site = 0; ok && site < view->site_count; site++) {
        Value *entry = value_object(sites, NULL);
        value_string(entry, "site", view->sites[site].name);
        value_flag(entry, "retired", view->sites[site].retired);
        table.pieces.count = 0;
        for (; ok && part < view->part_count && view->parts[part].site == site; part++)
            ok = summaries_gather(&table.pieces, &view->parts[part], 1, summaries_of);
        ok = ok && describe_site(&table, value_list(entry, "clusters"));
    }
    free(table.ranked);
    free(table.ranks);
    free(table.places);
    summaries_free(&table.pieces);
    summaries_free(&table.pooled);
    return ok || FAIL_MEMORY(error);
}
