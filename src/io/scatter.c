/* Reading a plain file out of order, for early answers. */
#include "io/state.h"

#include <string.h>

uint64_t reader_scatter_size(const Reader *reader) {
    const Input *input = &reader->input;
    bool plain =
        reader->setup.path_count == 1 && reader->started && source_facts(input->source)->plain;
    return plain ? input->end - input->layout->data_start : 0;
}

bool reader_scatter(Reader *reader, uint64_t offset, size_t length, ShoalRows *rows, bool *sure,
                    Error *error) {
    const Input *input = &reader->input;
    Block *block = &reader->scattered;
    *rows = (ShoalRows){0};
    *sure = reader_scatter_size(reader) > 0;
    if (offset >= reader_scatter_size(reader) || length == 0) return true;
    if (!input_load(input, input->layout->data_start + offset, MIN(length, LINE_LIMIT), block,
                    error)) {
        error_prefix(error, "%s", input->name);
        return false;
    }
    block_parse(block, &input->plan);
    if (block->failed && block->error.status == SHOAL_NO_MEMORY) return FAIL_MEMORY(error);
    *rows = block->rows;
    *sure = !block->failed && !block->overlong && block->consumed == block->length &&
            length <= LINE_LIMIT && !block->bad_count && !block->has_quoted_breaks;
    return true;
}
