/* The vector loops of decimal.c, included once for each width. They need WIDTH in bytes, TARGET,
 * NAME(name), OP(intrinsic), SHIFT_LANES, and the functions NAME(scales) and NAME(interleave). */

typedef unsigned char NAME(Bytes) __attribute__((vector_size(WIDTH)));
typedef signed char NAME(Signed) __attribute__((vector_size(WIDTH)));
typedef long long NAME(Words) __attribute__((vector_size(WIDTH)));
typedef double NAME(Doubles) __attribute__((vector_size(WIDTH)));
#define Bytes NAME(Bytes)
#define Signed NAME(Signed)
#define Words NAME(Words)
#define Doubles NAME(Doubles)
#define Lanes NAME(Lanes)

/* Each 16-byte lane is one cell. */
typedef struct Lanes {
    Words quads; /* its four groups of four digits */
    Words point; /* in both words, the place of its decimal mark counted from 1, or 0 */
    Words minus, wrong;
} Lanes;

TARGET ALWAYS_INLINE Lanes NAME(read_lanes)(const Decimal *cells, char mark,
                                            long long last_limits) {
    const Words zero = {0};
    const Words places = OP(unpacklo_epi64)(zero + 0x0706050403020100, zero + 0x0f0e0d0c0b0a0908);
    const Words last_is_digit = OP(unpacklo_epi64)(zero - 1, zero + last_limits);
    Bytes text;
    memcpy(&text, cells, sizeof text);
    Bytes digits = text - '0';
    Signed minus = (text == '-') & ((Bytes)SHIFT_LANES((Words)text, 1) == 0);

    Signed marks = (text == (unsigned char)mark) & ((Signed)places + 1);
    Words halves = OP(sad_epu8)((Words)marks, zero);
    Words point = halves + OP(shuffle_epi32)(halves, 0x4e);
    Signed before_point = (Signed)places < (Signed)OP(shuffle_epi8)(point, zero);
    /* Closing the gap drops one byte, so a second mark stays to be found wrong. */
    Words closed = OP(shuffle_epi8)((Words)((Signed)digits & ~(minus | (text == 0))),
                                    (Words)((Signed)places + before_point));

    Words pairs = OP(maddubs_epi16)(closed, OP(set1_epi16)(0x010a));
    return (Lanes){OP(madd_epi16)(pairs, OP(set1_epi32)(0x00010064)), point, (Words)minus,
                   OP(subs_epu8)(closed, OP(set1_epi8)(9)) |
                       OP(subs_epu8)((Words)digits, last_is_digit)};
}

TARGET ALWAYS_INLINE Words NAME(any_in_lane)(Words first, Words second) {
    return (OP(unpacklo_epi64)(first, second) | OP(unpackhi_epi64)(first, second)) != 0;
}

TARGET ALWAYS_INLINE Doubles NAME(small_to_double)(Words small) {
    return (Doubles)(small | 0x4330000000000000) - 0x1p52;
}

TARGET static void NAME(split)(const Decimal *cells, size_t count, char mark, bool ends_cell,
                               Parts *parts) {
    enum { CELLS = WIDTH / DECIMAL_WIDTH };
    long long last_limits = ends_cell ? 0x09ffffffffffffff : -1;
    for (size_t i = 0; i < count; i += (size_t)2 * CELLS) {
        Lanes a = NAME(read_lanes)(cells + i, mark, last_limits),
              b = NAME(read_lanes)(cells + i + CELLS, mark, last_limits);
        Words eights = NAME(interleave)(
            OP(madd_epi16)(OP(packus_epi32)(a.quads, b.quads), OP(set1_epi32)(0x12710)));
        Words facts = NAME(interleave)(OP(unpacklo_epi64)(a.point, b.point) |
                                       (NAME(any_in_lane)(a.minus, b.minus) & INT64_MIN) |
                                       (NAME(any_in_lane)(a.wrong, b.wrong) & WRONG));
        memcpy(parts->eights + i, &eights, sizeof eights);
        memcpy(parts->facts + i, &facts, sizeof facts);
    }
}

TARGET static bool NAME(scale)(const Parts *parts, size_t count, double *numbers) {
    enum { CELLS = WIDTH / sizeof(double) };
    Words all_facts = {0};
    for (size_t i = 0; i < count; i += CELLS) {
        Words eights, facts;
        memcpy(&eights, parts->eights + i, sizeof eights);
        memcpy(&facts, parts->facts + i, sizeof facts);
        Doubles whole = NAME(small_to_double)(eights & 0xffffffff) * 1e8 +
                        NAME(small_to_double)(OP(srli_epi64)(eights, 32));
        Words result =
            (Words)(whole / NAME(scales)(-facts & (DECIMAL_WIDTH - 1))) | (facts & ~POINT);
        memcpy(numbers + i, &result, sizeof result);
        all_facts |= facts;
    }
    long long any = 0;
    for (size_t i = 0; i < CELLS; i++) any |= all_facts[i];
    return !(any & WRONG);
}

#undef Bytes
#undef Signed
#undef Words
#undef Doubles
#undef Lanes
#undef WIDTH
#undef TARGET
#undef NAME
#undef OP
#undef SHIFT_LANES
