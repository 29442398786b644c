#include "serve/page.h"

#include "base/text.h"

extern const unsigned char page_bytes[];

ShoalText page_text(void) {
    return text_of((const char *)page_bytes);
}

static void write_message(Post *post, Buffer *out) {
    if (!post) return;
    buffer_text(out, "<script type=\"application/json\" class=\"saved\">");
    buffer_append(out, post->bytes, post->length);
    buffer_text(out, "</script>\n");
    post_release(post);
}

void page_write_report(Board *board, Buffer *out) {
    const char *page = page_text().bytes, *place = strstr(page, "<!--saved-->");
    buffer_append(out, page, (size_t)(place - page));
    uint64_t serial = 0;
    for (Post *frame; (frame = board_frame_after(board, serial));) {
        serial = frame->serial;
        write_message(frame, out);
    }
    write_message(board_latest(board, TOPIC_STATUS), out);
    buffer_text(out, place);
}
