#include "numeric/matching.h"

#include "base/memory.h"

/* The shorter side seeks and the longer one offers. */
typedef struct Matching {
    const double *gains;
    size_t seekers, offers, seeker_stride, offer_stride;
    double *seeker_price, *offer_price;
    uint32_t *held, *holder; /* by seeker, by offer */
    double *path_cost;
    uint32_t *reached_from;
    bool *closed;
} Matching;

/* Extends the paths through one seeker, and gives the cheapest open offer: a free one if tied. */
static uint32_t relax(Matching *m, uint32_t seeker, double cost_so_far) {
    const double *gains = m->gains + seeker * m->seeker_stride;
    uint32_t best = UNMATCHED;
    for (uint32_t offer = 0; offer < m->offers; offer++) {
        if (m->closed[offer]) continue;
        double cost = cost_so_far - gains[offer * m->offer_stride] - m->seeker_price[seeker] -
                      m->offer_price[offer];
        if (cost < m->path_cost[offer] || m->reached_from[offer] == UNMATCHED) {
            m->path_cost[offer] = cost;
            m->reached_from[offer] = seeker;
        }
        if (best == UNMATCHED || m->path_cost[offer] < m->path_cost[best] ||
            (m->path_cost[offer] == m->path_cost[best] && m->holder[best] != UNMATCHED))
            best = offer;
    }
    return best;
}

static void add_seeker(Matching *m, uint32_t newcomer) {
    for (size_t offer = 0; offer < m->offers; offer++) {
        m->reached_from[offer] = UNMATCHED;
        m->closed[offer] = false;
    }
    uint32_t end = relax(m, newcomer, 0);
    while (m->holder[end] != UNMATCHED) {
        m->closed[end] = true;
        end = relax(m, m->holder[end], m->path_cost[end]);
    }
    m->seeker_price[newcomer] += m->path_cost[end];
    for (size_t offer = 0; offer < m->offers; offer++) {
        if (!m->closed[offer]) continue;
        double saving = m->path_cost[end] - m->path_cost[offer];
        m->seeker_price[m->holder[offer]] += saving;
        m->offer_price[offer] -= saving;
    }
    while (end != UNMATCHED) {
        uint32_t seeker = m->reached_from[end], given_up = m->held[seeker];
        m->holder[end] = seeker;
        m->held[seeker] = end;
        end = given_up;
    }
}

bool match_best(const double *gains, size_t rows, size_t columns, uint32_t *partner) {
    bool rows_seek = rows <= columns;
    size_t seekers = MIN(rows, columns), offers = MAX(rows, columns);
    Arena arena = {0};
    Matching m = {
        .gains = gains,
        .seekers = seekers,
        .offers = offers,
        .seeker_stride = rows_seek ? columns : 1,
        .offer_stride = rows_seek ? 1 : columns,
        .seeker_price = ARENA_NEW(&arena, double, seekers),
        .offer_price = ARENA_NEW(&arena, double, offers),
        .held = ARENA_NEW(&arena, uint32_t, seekers),
        .holder = ARENA_NEW(&arena, uint32_t, offers),
        .path_cost = ARENA_NEW(&arena, double, offers),
        .reached_from = ARENA_NEW(&arena, uint32_t, offers),
        .closed = ARENA_NEW(&arena, bool, offers),
    };
    bool done = !arena.failed;
    if (done) {
        for (size_t seeker = 0; seeker < seekers; seeker++) m.held[seeker] = UNMATCHED;
        for (size_t offer = 0; offer < offers; offer++) m.holder[offer] = UNMATCHED;
        for (uint32_t seeker = 0; seeker < seekers; seeker++) add_seeker(&m, seeker);
        for (size_t row = 0; row < rows; row++)
            partner[row] = rows_seek ? m.held[row] : m.holder[row];
    }
    arena_free(&arena);
    return done;
}
