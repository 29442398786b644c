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

TARGET ALWAYS_INLINE Words NAME(load)(const void *from) {
    Words words;
    memcpy(&words, from, sizeof words);
    return words;
}

TARGET ALWAYS_INLINE void NAME(store)(void *to, Words words) {
    memcpy(to, &words, sizeof words);
}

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
    Bytes text = (Bytes)NAME(load)(cells);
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
        NAME(store)(parts->eights + i, eights);
        NAME(store)(parts->facts + i, facts);
    }
}

TARGET static bool NAME(scale)(const Parts *parts, size_t count, double *numbers) {
    enum { CELLS = WIDTH / sizeof(double) };
    Words all_facts = {0};
    for (size_t i = 0; i < count; i += CELLS) {
        Words eights = NAME(load)(parts->eights + i), facts = NAME(load)(parts->facts + i);
        Doubles whole = NAME(small_to_double)(eights & 0xffffffff) * 1e8 +
                        NAME(small_to_double)(OP(srli_epi64)(eights, 32));
        Words result = (Words)(whole / NAME(scales)(-(facts & POINT) & (DECIMAL_WIDTH - 1))) |
                       (facts & ~POINT);
        NAME(store)(numbers + i, result);
        all_facts |= facts;
    }
    long long any = 0;
    for (size_t i = 0; i < CELLS; i++) any |= all_facts[i];
    return !(any & WRONG);
}

/* Each word is one cell. A shift by 64 or more gives 0, and so keeps nothing of a long cell. */
TARGET ALWAYS_INLINE void NAME(mask_short)(const ShortDecimals *cells, size_t i, Parts *parts) {
    const Words zero = {0};
    Words text = NAME(load)(cells->texts + i), edges = NAME(load)(cells->edges + i);
    Words gap = OP(sub_epi32)(edges, OP(srli_epi64)(edges, 32)) & 0xffffffff; /* -length - 1 */
    Words shift = OP(slli_epi64)(OP(add_epi32)(gap, zero + SHORT_WIDTH + 1), 3);
    Words keep = OP(sllv_epi64)(zero - 1, shift), values = (Words)((Bytes)text - '0');
    Words minus = (Words)((Bytes)text == '-') & OP(sllv_epi64)(zero + 0xff, shift);
    Words ends_wrong = OP(subs_epu8)(values | ~keep, zero + 0x09ffffffffffffff) != 0;
    NAME(store)(parts->eights + i, values & keep & ~minus);
    NAME(store)(parts->facts + i, ((minus != 0) & INT64_MIN) | (ends_wrong & WRONG));
}

/* The bytes before the first decimal mark move up over it. */
TARGET ALWAYS_INLINE void NAME(close_short)(char mark, size_t i, Parts *parts) {
    const Words zero = {0};
    Words digits = NAME(load)(parts->eights + i);
    Words marks = (Words)((Bytes)digits == (unsigned char)(mark - '0'));
    Words lowest = marks & OP(sub_epi64)(zero, marks);
    Words moved = OP(sub_epi64)(OP(slli_epi64)(lowest, 8), zero + 1) & (marks != 0);
    Words point = OP(sad_epu8)(moved & 0x0101010101010109, zero); /* its place in 16 bytes */
    NAME(store)(parts->eights + i, (OP(slli_epi64)(digits, 8) & moved) | (digits & ~moved));
    NAME(store)(parts->facts + i, NAME(load)(parts->facts + i) | point);
}

TARGET ALWAYS_INLINE void NAME(sum_short)(size_t i, Parts *parts) {
    Words digits = NAME(load)(parts->eights + i),
          wrong = OP(subs_epu8)(digits, OP(set1_epi8)(9)) != 0;
    Words quads = OP(madd_epi16)(OP(maddubs_epi16)(digits, OP(set1_epi16)(0x010a)),
                                 OP(set1_epi32)(0x00010064));
    Words whole = OP(mul_epu32)(quads, OP(set1_epi32)(10000)) + OP(srli_epi64)(quads, 32);
    NAME(store)(parts->eights + i, OP(slli_epi64)(whole, 32));
    NAME(store)(parts->facts + i, NAME(load)(parts->facts + i) | (wrong & WRONG));
}

/* As one loop this is a chain too long for the processor to overlap with the next. */
TARGET static void NAME(split_short)(const ShortDecimals *cells, size_t count, char mark,
                                     Parts *parts) {
    enum { CELLS = WIDTH / SHORT_WIDTH };
    for (size_t i = 0; i < count; i += CELLS) NAME(mask_short)(cells, i, parts);
    for (size_t i = 0; i < count; i += CELLS) NAME(close_short)(mark, i, parts);
    for (size_t i = 0; i < count; i += CELLS) NAME(sum_short)(i, parts);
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
