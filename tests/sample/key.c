#include "methods/sample/key.h"

#include <criterion/criterion.h>

Test(key, every_instruction_set_skips_to_the_same_row) {
    size_t wrong = 0;
    for (uint64_t seed = 0; seed < 3000; seed++) {
        size_t count = seed % 70, target = seed % 41, expected = 0;
        /* A limit that equals a row's bits tries the edge; a small one finds no row. */
        uint64_t limit = random_bits(&(Random){seed + target * GOLDEN_GAMMA}) >> seed % 8;
        for (Random source = {seed}; expected < count && random_bits(&source) > limit;) expected++;
        for (SimdLevel simd = SIMD_BASELINE; simd <= simd_level(); simd++)
            wrong += key_skip(simd, (Random){seed}, count, limit) != expected;
    }
    cr_assert_eq(wrong, 0);
}
