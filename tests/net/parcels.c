#include "net/parcels.h"

#include "base/random.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { COUNT = 300, LENGTH = 50 };

/* One run of a site: some parcels come in a random order, and it dies after one checkpoint. */
static void run_once(Buffer *saved, unsigned reads[COUNT][LENGTH], Random *random, bool last) {
    static unsigned *stream[COUNT * LENGTH];
    Parcels *parcels = NEW(Parcels, 1);
    Error error;
    cr_assert(parcels && parcels_restore(parcels, buffer_view(saved), &error));
    size_t length = 0;
    for (size_t turn = 0; turn < (last ? COUNT : 40); turn++) {
        size_t id = last ? turn : random_below(random, COUNT), skip;
        if (parcels_arrive(parcels, id + 1, 1, LENGTH, &skip) != ARRIVAL_NEW) continue;
        while (skip < LENGTH) stream[length++] = &reads[id][skip++];
    }
    size_t offset = last ? length : random_below(random, length + 1);
    for (size_t i = 0; i < offset; i++) ++*stream[i];
    for (uint64_t tag; parcels_finish(parcels, offset / 2, &tag);) cr_assert_eq(tag, 1);
    buffer_clear(saved);
    cr_assert(parcels_save(parcels, offset, 0, saved, &error));
    parcels_free(parcels);
    free(parcels);
}

Test(parcels, every_byte_counts_once_over_many_crashes) {
    static unsigned reads[COUNT][LENGTH];
    Random random = {1};
    Buffer saved = {0};
    for (size_t run = 0; run <= 20; run++) run_once(&saved, reads, &random, run == 20);
    for (size_t id = 0; id < COUNT; id++)
        for (size_t i = 0; i < LENGTH; i++) cr_assert_eq(reads[id][i], 1);
    buffer_free(&saved);
}
