#include "io/block.h"

bool jsonl_detect(const Head *head, Layout *layout, Error *error) {
    (void)head, (void)layout;
    return FAIL(error, SHOAL_BAD_DATA, "JSON Lines are not read yet");
}

bool jsonl_parse(Block *block, const Plan *plan) {
    return block && plan;
}

void jsonl_release(Block *block) {
    (void)block;
}
