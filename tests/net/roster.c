#include "cli/remote/roster.h"

#include "cli/remote/pace.h"

#include <criterion/criterion.h>

static Net__Letter letter_of(Net__Kind kind, uint64_t born, uint64_t sequence, uint64_t stream) {
    Net__Letter letter = NET__LETTER__INIT;
    letter.kind = kind;
    letter.site = "north";
    letter.born = born;
    letter.sequence = sequence;
    letter.stream = stream;
    return letter;
}

Test(roster, verdicts) {
    const Net__Kind whole = NET__KIND__WHOLE, news = NET__KIND__NEWS, ping = NET__KIND__PING;
    const Member member = {.born = 5, .sequence = 8, .whole_sequence = 6, .stream = 1, .rows = 100};
    const struct {
        Net__Letter letter;
        uint64_t rows;
        Verdict verdict;
    } cases[] = {
        {letter_of(whole, 5, 12, 1), 90, VERDICT_TAKE},
        {letter_of(news, 5, 9, 1), 110, VERDICT_TAKE},
        {letter_of(news, 5, 10, 1), 120, VERDICT_RESEND},
        {letter_of(whole, 5, 6, 1), 80, VERDICT_REPEAT},
        {letter_of(whole, 5, 5, 1), 70, VERDICT_PASS},
        {letter_of(ping, 5, 8, 1), 0, VERDICT_PASS},
        {letter_of(ping, 5, 9, 1), 0, VERDICT_RESEND},
        {letter_of(whole, 4, 99, 1), 900, VERDICT_SUPERSEDED},
        {letter_of(whole, 6, 1, 1), 99, VERDICT_PASS},
        {letter_of(whole, 6, 1, 1), 100, VERDICT_RESTART},
        {letter_of(whole, 6, 1, 2), 1, VERDICT_RESTART},
        {letter_of(news, 6, 9, 1), 200, VERDICT_RESEND},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_assert_eq(roster_judge(&member, &cases[i].letter, cases[i].rows, true), cases[i].verdict,
                     "case %zu", i);
    cr_assert_eq(roster_judge(&member, &cases[1].letter, 110, false), VERDICT_RESEND);
}

Test(roster, passing_inputs_share_an_id_and_keep_their_names_in_a_checkpoint) {
    Roster roster = {0}, restored = {0};
    for (uint64_t born = 1; born <= 3; born++) {
        Net__Letter letter = letter_of(NET__KIND__WHOLE, born, 1, 10 - born);
        letter.passing = true;
        letter.ended = born == 2;
        cr_assert(roster_enter(&roster, &letter));
    }
    Arena arena = {0};
    ProtobufCBinaryData saved;
    Error error;
    cr_assert(roster_save(&roster, &arena, &saved, &error));
    cr_assert(roster_restore(&restored, wire_text(saved), 0, &error));
    cr_assert_str_eq(roster_find(&restored, "north", 9)->name, "north");
    cr_assert_str_eq(roster_find(&restored, "north", 7)->name, "north/3");
    size_t ids, ended;
    roster_count(&restored, &ids, &ended);
    cr_assert(ids == 1 && ended == 0);
    roster_free(&roster);
    roster_free(&restored);
    arena_free(&arena);
}

/* The reports of 10 KB that a minute of a feed brings. */
static size_t reports_in_a_minute(uint64_t bytes_a_second) {
    Pace pace = {0};
    size_t count = 0;
    for (uint64_t tick = 1; tick <= 1200; tick++) {
        double now = (double)tick / 20;
        if (!pace_is_due(&pace, now, bytes_a_second * tick / 20, 5)) continue;
        pace_sent(&pace, now, now, 10000);
        count++;
    }
    return count;
}

Test(pace, a_fast_feed_pays_for_its_reports_and_a_slow_one_goes_by_the_clock) {
    cr_assert_eq(reports_in_a_minute(100), 12);
    cr_assert_eq(reports_in_a_minute(5000000), 90);
    cr_assert_eq(reports_in_a_minute(1000000000), 240);
}
