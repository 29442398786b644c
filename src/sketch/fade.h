/* Forward decay (Cormode, Shkapenyuk, Srivastava and Xu 2009): old weights stay as they are and new
 * ones grow, so that decay does not have to visit a sketch's items. Start from {0}. */
#pragma once

#include <stdbool.h>

#define FADE_LIMIT 1e60

typedef struct Fade {
    double growth; /* what a new item weighs, less 1 */
} Fade;

/* The stored weight that stands for a true weight of 1. */
static inline double fade_unit(Fade fade) {
    return fade.growth + 1;
}

/* Decays by a factor. Gives what the stored weights must be multiplied by, which is seldom not 1.
 */
static inline double fade_by(Fade *fade, double factor) {
    double unit = fade_unit(*fade);
    bool fits = unit < FADE_LIMIT * factor;
    fade->growth = fits ? unit / factor - 1 : 0;
    return fits ? 1 : factor / unit;
}

/* For numbers read from saved state. */
static inline bool fade_is_valid(Fade fade) {
    return fade.growth >= 0 && fade.growth <= 2 * FADE_LIMIT;
}

static inline bool weight_is_valid(double weight) {
    return weight >= 0 && weight <= FADE_LIMIT * FADE_LIMIT;
}
