/* One round of messages for a range of points. propagation.c includes this once for each SIMD
 * level, having defined PASS_MESSAGES, TARGET, LANES, LOWER and HIGHER. */

TARGET static void PASS_MESSAGES(const Messages *messages, size_t first, size_t end,
                                 float *support) {
    typedef float Floats __attribute__((vector_size(LANES * sizeof(float)), may_alias));
    typedef int32_t Masks __attribute__((vector_size(LANES * sizeof(float))));
    enum { PARTS = TILE / LANES };
    const size_t *starts = messages->graph->starts;
    const uint32_t *columns = messages->graph->columns;
    const Floats *costs = (const Floats *)messages->graph->costs, zero = {0};
    const float *evidence = messages->evidence;
    Floats *availabilities = (Floats *)messages->availabilities;
    Floats *responsibilities = (Floats *)messages->responsibilities;
    const float keep = messages->damping, take = 1 - keep;

    for (size_t point = first; point < end; point++) {
        size_t first_tile = starts[point], end_tile = starts[point + 1];
        Floats best = zero - FLT_MAX, second = best;
        for (size_t tile = first_tile; tile < end_tile; tile++) {
            const Floats *totals = (const Floats *)(evidence + columns[tile]);
            for (size_t part = 0, at = tile * PARTS; part < PARTS; part++, at++) {
                Floats others = totals[part] - HIGHER(responsibilities[at], zero);
                Floats available = keep * availabilities[at] + take * LOWER(others, zero - TINY);
                availabilities[at] = available;
                Floats offer = available - costs[at];
                second = HIGHER(second, LOWER(best, offer));
                best = HIGHER(best, offer);
            }
        }

        /* After these exchanges every lane holds the two best offers of all lanes. */
#if LANES == 16
        EXCHANGE(8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7);
        EXCHANGE(4, 5, 6, 7, 0, 1, 2, 3, 12, 13, 14, 15, 8, 9, 10, 11);
        EXCHANGE(2, 3, 0, 1, 6, 7, 4, 5, 10, 11, 8, 9, 14, 15, 12, 13);
        EXCHANGE(1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12, 15, 14);
#elif LANES == 8
        EXCHANGE(4, 5, 6, 7, 0, 1, 2, 3);
        EXCHANGE(2, 3, 0, 1, 6, 7, 4, 5);
        EXCHANGE(1, 0, 3, 2, 5, 4, 7, 6);
#else
        EXCHANGE(2, 3, 0, 1);
        EXCHANGE(1, 0, 3, 2);
#endif
        messages->best_offers[point] = best[0];
        Floats own = zero + messages->own_offers[point];
        second = HIGHER(second, LOWER(best, own));
        best = HIGHER(best, own);

        for (size_t tile = first_tile; tile < end_tile; tile++) {
            Floats *totals = (Floats *)(support + columns[tile]);
            for (size_t part = 0, at = tile * PARTS; part < PARTS; part++, at++) {
                Masks is_best = availabilities[at] - costs[at] == best;
                Floats rival = (Floats)(((Masks)second & is_best) | ((Masks)best & ~is_best));
                Floats responsible = keep * responsibilities[at] - take * (costs[at] + rival);
                responsibilities[at] = responsible;
                totals[part] += HIGHER(responsible, zero);
            }
        }
    }
}

#undef PASS_MESSAGES
#undef TARGET
#undef LANES
#undef LOWER
#undef HIGHER
