#include "cli/generate.h"

#include "base/clock.h"
#include "base/random.h"
#include "base/wire.h"
#include "cli/console.h"
#include "cli/file.h"

#include <math.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { WRITE_BYTES = 1 << 16, THESIS_BATCH = 200, THESIS_SITES = 3 };

typedef struct Stream {
    Random random;
    size_t clusters, width;
    uint64_t row;
    double progress; /* from 0 to 1 */
    double *centres, *point;
} Stream;

static size_t any_of(Stream *stream, size_t count) {
    return random_below(&stream->random, count);
}

static void scatter(Stream *stream, const double centre[2], double spread) {
    for (size_t j = 0; j < 2; j++)
        stream->point[j] = centre[j] + spread * random_normal(&stream->random);
}

static void scatter_polar(Stream *stream, double radius, double turns, double spread) {
    double angle = 2 * M_PI * turns;
    scatter(stream, (double[]){radius * cos(angle), radius * sin(angle)}, spread);
}

/* Each kind fills in the point, and gives its true cluster. */
static size_t blobs(Stream *stream) {
    size_t cluster = any_of(stream, stream->clusters);
    for (size_t j = 0; j < stream->width; j++)
        stream->point[j] =
            stream->centres[cluster * stream->width + j] + random_normal(&stream->random);
    return cluster;
}

static size_t drift(Stream *stream) {
    size_t cluster = any_of(stream, stream->clusters);
    double count = (double)stream->clusters;
    scatter_polar(stream, 4 + 2.5 * count, (double)cluster / count + stream->progress / 4, 1);
    return cluster;
}

/* Clusters 0 and 1 are always there; 2 ends at 40% of the stream, and 3 begins at 60%. */
static size_t birth_death(Stream *stream) {
    static const double centres[][2] = {{-10, 0}, {10, 0}, {0, 14}, {0, -14}};
    size_t cluster = any_of(stream, stream->progress < 0.4 || stream->progress >= 0.6 ? 3 : 2);
    if (cluster == 2 && stream->progress >= 0.6) cluster = 3;
    scatter(stream, centres[cluster], 1);
    return cluster;
}

/* A drift in which a fourth cluster comes and a first one goes. */
static size_t lively(Stream *stream) {
    size_t first = stream->progress > 0.7, end = stream->progress < 0.3 ? 3 : 4;
    size_t cluster = first + any_of(stream, end - first);
    double radius = 11 + 3 * (double)(cluster % 2);
    scatter_polar(stream, radius, (double)cluster / 4 + stream->progress / 5, 1.2);
    return cluster;
}

static size_t rings(Stream *stream) {
    size_t cluster = any_of(stream, stream->clusters);
    scatter_polar(stream, 1 + (double)cluster, random_unit(&stream->random), 0.08);
    return cluster;
}

static size_t moons(Stream *stream) {
    size_t cluster = any_of(stream, 2);
    scatter_polar(stream, 1, ((double)cluster + random_unit(&stream->random)) / 2, 0.06);
    stream->point[0] += (double)cluster;
    stream->point[1] += (double)cluster / 2;
    return cluster;
}

static size_t spirals(Stream *stream) {
    size_t cluster = any_of(stream, stream->clusters);
    double along = sqrt(0.05 + 0.95 * random_unit(&stream->random));
    scatter_polar(stream, 4 * along, along + (double)cluster / (double)stream->clusters, 0.06);
    return cluster;
}

/* The three data sets of the affinity thesis. In the first, clusters appear one after another. */
static size_t thesis1(Stream *stream) {
    static const double centres[][2] = {{3, 3}, {13, 11.5}, {20, 17}};
    size_t cluster = any_of(stream, 1 + (stream->progress > 0.2) + (stream->progress > 0.4));
    scatter(stream, centres[cluster], 1);
    return cluster;
}

static const double THESIS_CENTRES[][2] = {{0, 0}, {2, 2}, {-2, 3}, {3, -2}, {5, 5}};

static size_t thesis2(Stream *stream) {
    size_t cluster = any_of(stream, 4);
    scatter(stream, THESIS_CENTRES[cluster], 0.4);
    return cluster;
}

/* Dealt to three sites in batches of 200, the first site sees only [5, 5] for 30% of the stream. */
static size_t thesis3(Stream *stream) {
    if (stream->progress >= 0.3 || stream->row / THESIS_BATCH % THESIS_SITES)
        return thesis2(stream);
    scatter(stream, THESIS_CENTRES[4], 0.4);
    return 4;
}

static const struct Kind {
    const char *name;
    size_t (*draw)(Stream *stream);
    size_t clusters; /* by default; 0 where the number is fixed */
} kinds[] = {{"blobs", blobs, 5},     {"drift", drift, 3},     {"birth-death", birth_death, 0},
             {"lively", lively, 0},   {"rings", rings, 2},     {"shapes", rings, 2},
             {"moons", moons, 0},     {"spirals", spirals, 2}, {"thesis1", thesis1, 0},
             {"thesis2", thesis2, 0}, {"thesis3", thesis3, 0}};

/* Centres sit in different cells of a grid, so no two blobs touch. */
static void place_centres(Stream *stream) {
    size_t side = (size_t)ceil(pow(2 * (double)stream->clusters, 1 / (double)stream->width));
    side = MAX(side, 3);
    size_t bytes = stream->width * sizeof(double);
    for (size_t cluster = 0; cluster < stream->clusters;) {
        double *centre = stream->centres + cluster * stream->width;
        for (size_t j = 0; j < stream->width; j++) centre[j] = 14 * (double)any_of(stream, side);
        const double *other = stream->centres;
        while (memcmp(other, centre, bytes) != 0) other += stream->width;
        cluster += other == centre;
    }
    for (size_t i = 0; i < stream->clusters * stream->width; i++)
        stream->centres[i] += 4 * random_unit(&stream->random) - 2;
}

static void write_header(const Stream *stream, bool label, Buffer *out) {
    if (stream->width == 2) buffer_text(out, "x,y");
    for (size_t j = 0; stream->width != 2 && j < stream->width; j++)
        buffer_printf(out, "%sx%zu", j ? "," : "", j + 1);
    buffer_text(out, label ? ",label\n" : "\n");
}

static bool write_rows(const struct Kind *kind, Stream *stream, const RunOptions *options,
                       int descriptor, double rows_per_second, Error *error) {
    Buffer out = {0};
    double start = clock_seconds();
    bool done = true;
    write_header(stream, options->label, &out);
    for (; done && stream->row <= options->rows; stream->row++) {
        bool last = stream->row == options->rows;
        bool early = rows_per_second > 0 &&
                     (double)stream->row > (clock_seconds() - start) * rows_per_second;
        if (last || early || out.length >= WRITE_BYTES) {
            done = descriptor == STDOUT_FILENO
                       ? console_write(&out, error)
                       : file_write(descriptor, buffer_view(&out), "the stream", error);
            buffer_clear(&out);
        }
        if (early) poll(NULL, 0, 20);
        stream->progress = (double)stream->row / (double)options->rows;
        size_t cluster = kind->draw(stream);
        for (size_t j = 0; j < stream->width; j++) {
            if (j) buffer_char(&out, ',');
            buffer_number(&out, nearbyint(stream->point[j] * 1e4) / 1e4);
        }
        if (options->label) buffer_printf(&out, ",%zu", cluster);
        buffer_char(&out, '\n');
    }
    buffer_free(&out);
    return done;
}

bool generate_write(const char *name, const Call *call, int descriptor, double rows_per_second,
                    Error *error) {
    const struct Kind *kind = kinds;
    while (kind < kinds + COUNT_OF(kinds) && strcmp(kind->name, name) != 0) kind++;
    if (kind == kinds + COUNT_OF(kinds))
        return FAIL(error, SHOAL_BAD_CALL, "generate has no kind '%s'", name);
    const RunOptions *options = &call->run;
    if (options->dimensions != 2 && kind->draw != blobs)
        return FAIL(error, SHOAL_BAD_CALL, "only blobs takes --dimensions");
    if (options->clusters && !kind->clusters)
        return FAIL(error, SHOAL_BAD_CALL, "%s has a fixed number of clusters", name);

    Arena arena = {0};
    Stream stream = {.random = {hash_mix(call->settings.seed)},
                     .clusters = options->clusters ? options->clusters : kind->clusters,
                     .width = options->dimensions};
    stream.centres = ARENA_NEW(&arena, double, stream.clusters *stream.width);
    stream.point = ARENA_NEW(&arena, double, stream.width);
    bool done = !arena.failed || FAIL_MEMORY(error);
    if (done && kind->draw == blobs) place_centres(&stream);
    done = done && write_rows(kind, &stream, options, descriptor, rows_per_second, error);
    arena_free(&arena);
    return done;
}

bool generate_command(Call *call, Error *error) {
    if (call->word_count > 1) return FAIL(error, SHOAL_BAD_CALL, "generate takes one kind");
    return generate_write(call->word_count ? call->words[0] : "blobs", call, STDOUT_FILENO, 0,
                          error);
}
