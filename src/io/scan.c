#include "io/scan.h"

#include "io/cell.h"

#include <string.h>

#if SIMD_X86
#include <immintrin.h>
#endif

static bool ends_line(const char *bytes, size_t at, size_t to) {
    return bytes[at] == '\n' || (bytes[at] == '\r' && (at + 1 == to || bytes[at + 1] != '\n'));
}

size_t line_end(const char *bytes, size_t from, size_t to) {
    for (size_t at = from; at < to; at++)
        if (ends_line(bytes, at, to) && (bytes[at] == '\n' || at + 1 < to)) return at + 1;
    return NO_LINE_END;
}

size_t last_line_end(const char *bytes, size_t from, size_t to) {
    for (size_t end = to; end > from; end--)
        if (bytes[end - 1] == '\n' || (bytes[end - 1] == '\r' && end < to)) return end;
    return NO_LINE_END;
}

size_t count_lines(const char *bytes, size_t length) {
    size_t count = length && ends_line(bytes, length - 1, length);
    for (size_t at = 0; at + 1 < length;) {
        unsigned char some = 0; /* a narrow sum is a fast vector loop */
        for (size_t end = MIN(at + 240, length - 1); at < end; at++)
            some += (bytes[at] == '\n') | ((bytes[at] == '\r') & (bytes[at + 1] != '\n'));
        count += some;
    }
    return count;
}

size_t cell_end(const char *bytes, size_t from, size_t to, char separator) {
    size_t at = from;
    while (at < to &&
           (bytes[at] == ' ' || (bytes[at] == '\t' && separator != '\t' && separator != ' ')))
        at++;
    while (separator && at < to && bytes[at] == '"') {
        const char *closing = memchr(bytes + at + 1, '"', to - at - 1);
        if (!closing) return to;
        at = (size_t)(closing - bytes) + 1;
    }
    while (at < to && (bytes[at] != separator || !separator) && !ends_line(bytes, at, to)) at++;
    return at;
}

static void scan_bytewise(Scan *scan, const char *bytes, size_t length) {
    size_t marks = 0, rows = 0;
    for (size_t at = 0; (at = cell_end(bytes, at, length, scan->separator)) < length; at++) {
        bool ends_row = bytes[at] != scan->separator;
        scan->marks[marks] = (uint32_t)at;
        marks += ends_row || scan->cells;
        rows += ends_row;
    }
    unsigned char all = 0;
    for (size_t at = 0; at < length; at++) all |= (unsigned char)bytes[at];
    scan->mark_count = marks;
    scan->row_count = rows;
    scan->ascii = all < 0x80;
    scan->quoted_breaks = scan->separator && memchr(bytes, '"', length);
    scan->plain = !scan->quoted_breaks && !memchr(bytes, '\r', length);
}

#if SIMD_X86

#define TARGET_COMPRESS                                                                            \
    __attribute__((target("avx512f,avx512bw,avx512vbmi2,avx2,bmi,bmi2,popcnt,pclmul")))

/* One bit for each of 64 bytes. */
typedef struct Chunk {
    uint64_t separators, feeds, returns, quotes, high;
} Chunk;

/* What one chunk hands to the next. */
typedef struct Progress {
    uint64_t edges;   /* the last chunk's separators and line ends */
    uint64_t careful; /* there has been a quote or a CR, or the separator is a space */
    uint64_t inside;  /* all ones within quotes */
    uint64_t after_quote;
    uint64_t high, odd_quotes, quoted_breaks;
    size_t rows;
} Progress;

/* Each bit becomes the parity of the bits up to it (Langdale and Lemire 2019). */
#define PREFIX_PARITY(bits)                                                                        \
    ((uint64_t)_mm_cvtsi128_si64(                                                                  \
        _mm_clmulepi64_si128(_mm_cvtsi64_si128((long long)(bits)), _mm_set1_epi8(-1), 0)))

/* Parity is right only while every quote opens a cell or doubles another; `odd_quotes` tells. */
__attribute__((target("pclmul,popcnt"))) ALWAYS_INLINE uint64_t chunk_marks(
    Chunk chunk, const char *bytes, size_t left, char separator, bool cells, Progress *progress) {
    uint64_t valid = left >= 64 ? UINT64_MAX : (UINT64_C(1) << left) - 1;
    uint64_t ends = chunk.feeds & valid, separators = chunk.separators & valid;
    uint64_t quotes = chunk.quotes & valid, returns = chunk.returns & valid;
    uint64_t earlier_edges = progress->edges;
    progress->high |= chunk.high & valid;
    progress->edges = separators | ends;
    if (quotes | returns | progress->careful) {
        uint64_t feed_follows = left > 64 && bytes[64] == '\n';
        ends |= returns & ~(ends >> 1 | feed_follows << 63);
        progress->edges |= ends;
        uint64_t after_edges = progress->edges << 1 | earlier_edges >> 63;
        if (separator == ' ') separators &= ~after_edges;
        uint64_t inside = PREFIX_PARITY(quotes) ^ progress->inside;
        uint64_t may_open = after_edges | quotes << 1 | progress->after_quote;
        progress->odd_quotes |= quotes & inside & ~may_open;
        progress->quoted_breaks |= ends & inside;
        progress->inside = (uint64_t)((int64_t)inside >> 63);
        progress->after_quote = quotes >> 63;
        progress->careful = true;
        ends &= ~inside;
        separators &= ~inside;
    }
    progress->rows += (size_t)__builtin_popcountll(ends);
    return cells ? ends | separators : ends;
}

static bool conclude(Scan *scan, const Progress *progress, const uint32_t *end) {
    scan->mark_count = (size_t)(end - scan->marks);
    scan->row_count = progress->rows;
    scan->ascii = !progress->high;
    scan->plain = !progress->careful;
    scan->quoted_breaks = progress->quoted_breaks;
    return !progress->odd_quotes;
}

TARGET_AVX2 ALWAYS_INLINE uint64_t top_bits(__m256i low, __m256i high) {
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

TARGET_AVX2 ALWAYS_INLINE uint64_t matches(__m256i low, __m256i high, char byte) {
    __m256i wanted = _mm256_set1_epi8(byte);
    return top_bits(_mm256_cmpeq_epi8(low, wanted), _mm256_cmpeq_epi8(high, wanted));
}

TARGET_AVX2 ALWAYS_INLINE uint64_t write_marks(uint32_t *out, size_t base, uint64_t bits,
                                               int count) {
    for (int i = 0; i < count; i++, bits = _blsr_u64(bits)) {
        uint32_t mark = (uint32_t)(base + _tzcnt_u64(bits));
        __asm__("" : "+r"(mark)); /* packing the marks into a vector is slower than storing each */
        out[i] = mark;
    }
    return bits;
}

TARGET_AVX2 ALWAYS_INLINE uint32_t *step_avx2(const char *bytes, size_t at, size_t left,
                                              char separator, bool cells, Progress *progress,
                                              uint32_t *out) {
    __m256i low = _mm256_loadu_si256((const void *)(bytes + at));
    __m256i high = _mm256_loadu_si256((const void *)(bytes + at + 32));
    Chunk chunk = {matches(low, high, separator), matches(low, high, '\n'),
                   matches(low, high, '\r'), separator ? matches(low, high, '"') : 0,
                   top_bits(low, high)};
    uint64_t bits = chunk_marks(chunk, bytes + at, left, separator, cells, progress);
    uint32_t *end = out + __builtin_popcountll(bits);
    int usual = cells ? 8 : 2;
    bits = write_marks(out, at, bits, usual);
    for (out += usual; bits; out += 8) bits = write_marks(out, at, bits, 8);
    return end;
}

TARGET_COMPRESS ALWAYS_INLINE uint32_t *step_avx512(const char *bytes, size_t at, size_t left,
                                                    char separator, bool cells, Progress *progress,
                                                    uint32_t *out) {
    const __m512i places = _mm512_set_epi64(
        0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
        0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
    __m512i text = _mm512_loadu_si512(bytes + at), base = _mm512_set1_epi32((int)at);
    Chunk chunk = {_mm512_cmpeq_epi8_mask(text, _mm512_set1_epi8(separator)),
                   _mm512_cmpeq_epi8_mask(text, _mm512_set1_epi8('\n')),
                   _mm512_cmpeq_epi8_mask(text, _mm512_set1_epi8('\r')),
                   separator ? _mm512_cmpeq_epi8_mask(text, _mm512_set1_epi8('"')) : 0,
                   _mm512_movepi8_mask(text)};
    uint64_t bits = chunk_marks(chunk, bytes + at, left, separator, cells, progress);
    /* Merging, unlike zeroing, has no false dependence on the last chunk's result. */
    __m512i found = _mm512_mask_compress_epi8(text, bits, places);
    uint32_t *end = out + __builtin_popcountll(bits);
    for (;; found = _mm512_alignr_epi32(found, found, 4)) {
        __m512i widened = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(found));
        _mm512_storeu_si512(out, _mm512_add_epi32(widened, base));
        if (__builtin_expect((out += 16) >= end, true)) return end;
    }
}

/* Each use of a step has constants that prune it. */
#define DEFINE_SCAN(TARGET, name, step)                                                            \
    TARGET static bool name(Scan *scan, const char *bytes, size_t length) {                        \
        const char separator = scan->separator;                                                    \
        Progress progress = {.edges = UINT64_MAX, .careful = separator == ' '};                    \
        uint32_t *out = scan->marks;                                                               \
        size_t at = 0;                                                                             \
        if (!separator)                                                                            \
            for (; at + 64 < length; at += 64)                                                     \
                out = step(bytes, at, 65, 0, false, &progress, out);                               \
        else if (scan->cells)                                                                      \
            for (; at + 64 < length; at += 64)                                                     \
                out = step(bytes, at, 65, separator, true, &progress, out);                        \
        else                                                                                       \
            for (; at + 64 < length; at += 64)                                                     \
                out = step(bytes, at, 65, separator, false, &progress, out);                       \
        out = step(bytes, at, length - at, separator, scan->cells, &progress, out);                \
        return conclude(scan, &progress, out);                                                     \
    }

DEFINE_SCAN(TARGET_AVX2, scan_avx2, step_avx2)
DEFINE_SCAN(TARGET_COMPRESS, scan_avx512, step_avx512)

static bool scan_vectors(Scan *scan, const char *bytes, size_t length) {
    if (scan->simd == SIMD_AVX512 && __builtin_cpu_supports("avx512vbmi2"))
        return scan_avx512(scan, bytes, length);
    return scan->simd != SIMD_BASELINE && scan_avx2(scan, bytes, length);
}

#endif

void scan_text(Scan *scan, const char *bytes, size_t length) {
#if SIMD_X86
    if (scan_vectors(scan, bytes, length)) return;
#endif
    scan_bytewise(scan, bytes, length);
}
