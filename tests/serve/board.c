#include "serve/board.h"

#include "serve/abridge.h"

#include <criterion/criterion.h>

static Board *fill_board(size_t frames, int frame_bytes) {
    Board *board = board_new();
    Buffer text = {0};
    buffer_printf(&text, "%*s", frame_bytes, "");
    for (size_t i = 0; i < frames; i++) cr_assert(board_add_frame(board, (double)i, &text));
    buffer_free(&text);
    return board;
}

Test(board, history_is_bounded_and_spans_the_run) {
    enum { FRAMES = 10000 };
    Board *board = fill_board(FRAMES, 10);
    double kept[MOST_FRAMES];
    cr_assert_eq(board_kept(board, kept), MOST_FRAMES);
    cr_assert(kept[0] == 1 && kept[MOST_FRAMES - 1] == FRAMES);
    for (size_t i = 1; i < MOST_FRAMES; i++) cr_assert_lt(kept[i] - kept[i - 1], FRAMES / 40.0);
    board_free(board);
}

Test(board, large_frames_make_a_shorter_history) {
    double kept[MOST_FRAMES];
    Board *board = fill_board(20, MOST_HISTORY_BYTES / 6);
    cr_assert_eq(board_kept(board, kept), 6);
    board_free(board);
    board = fill_board(2, MOST_HISTORY_BYTES + 1);
    cr_assert(board_kept(board, kept) == 1 && kept[0] == 2);
    board_free(board);
}

Test(board, abridging_cuts_long_lists_and_leaves_the_original) {
    Arena arena = {0};
    Value *result = value_root(&arena);
    double numbers[2000];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) numbers[i] = (double)i;
    value_numbers(result, "columns", numbers, 7);
    const char *const lists[] = {"stats", "sample", "events"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) value_numbers(result, lists[i], numbers, 2000);
    const Value *brief = result_abridge(result, &arena);
    cr_assert_eq(value_find(brief, "stats")->count, 171 * 7);
    cr_assert_eq(value_find_number(brief, "sample/499"), 1996);
    cr_assert_eq(value_find_number(brief, "events/199"), 1999);
    cr_assert_eq(value_find_number(brief, "cut/stats"), 2000);
    cr_assert_eq(value_find_number(result, "stats/1999"), 1999);
    cr_assert_null(value_find(result, "cut"));
    arena_free(&arena);
}
