#include "methods/sample/rate.h"

#include "methods/sample/key.h"

size_t sample_rate_pick(const Settings *settings, const Batch *batch, RatePick *picks) {
    const double *weights = settings->weight ? batch->rows.weights : NULL;
    const double rate = settings->rate;
    Random source = key_source(settings, batch);
    size_t count = 0;
    for (size_t i = 0; i < batch->rows.count; i++) {
        double chance = weights ? rate * weights[i] : rate;
        if (key_unit(random_bits(&source)) < chance)
            picks[count++] = (RatePick){i, chance < 1 ? 1 / chance : 1};
    }
    return count;
}
