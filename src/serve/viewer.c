/* One open dashboard. Nothing is queued for it: whenever it can take a message, it is given the
 * one that matters most at that moment. */
#include "base/text.h"
#include "serve/connection.h"

_Static_assert(POST_MARGIN >= LWS_PRE, "libwebsockets writes a header before the message");

void viewer_join(Server *server, Viewer *viewer) {
    *viewer = (Viewer){.joined = true};
    atomic_fetch_add(&server->viewers, 1);
    atomic_fetch_add(&server->audience, 1);
}

static void set_paused(Server *server, Viewer *viewer, bool paused) {
    if (paused && !viewer->paused) atomic_fetch_sub(&server->audience, 1);
    if (!paused && viewer->paused) atomic_fetch_add(&server->audience, 1);
    viewer->paused = paused;
}

void viewer_leave(Server *server, Viewer *viewer) {
    if (!viewer->joined) return;
    set_paused(server, viewer, true);
    viewer->joined = false;
    atomic_fetch_sub(&server->viewers, 1);
}

void viewer_hear(Server *server, Viewer *viewer, ShoalText message) {
    if (text_equal(message, text_of("pause"))) set_paused(server, viewer, true);
    if (text_equal(message, text_of("resume"))) set_paused(server, viewer, false);
    if (text_equal(message, text_of("stop"))) atomic_store(&server->asked_to_stop, true);
}

/* Keeps a post only if it is newer than the last one sent, which it then becomes. */
static Post *if_newer(Post *post, uint64_t *last) {
    if (post && post->serial > *last) {
        *last = post->serial;
        return post;
    }
    post_release(post);
    return NULL;
}

static Post *owed_history(Board *board, Viewer *viewer) {
    Post *frame = board_frame_after(board, viewer->complete);
    if (frame && frame->serial < viewer->newest) return if_newer(frame, &viewer->complete);
    post_release(frame);
    viewer->complete = viewer->newest;
    return NULL;
}

/* The newest frame and the status take turns; the slider's history fills the time left over. */
static Post *next_message(Server *server, Viewer *viewer) {
    Board *board = server->board;
    bool follows = !viewer->paused || atomic_load(&server->closing);
    Post *post = NULL;
    for (int turn = 0; turn < 2 && !post; turn++) {
        if (viewer->status_is_next)
            post = if_newer(board_latest(board, TOPIC_STATUS), &viewer->status);
        else if (follows) post = if_newer(board_newest_frame(board), &viewer->newest);
        viewer->status_is_next = !viewer->status_is_next;
    }
    return post ? post : owed_history(board, viewer);
}

int viewer_send(Server *server, struct lws *link, Viewer *viewer) {
    bool closing = atomic_load(&server->closing);
    Post *post = next_message(server, viewer);
    if (!post && closing) lws_close_reason(link, LWS_CLOSE_STATUS_NORMAL, NULL, 0);
    if (!post) return closing ? -1 : 0;
    int written = lws_write(link, (uint8_t *)post->bytes, post->length, LWS_WRITE_TEXT);
    post_release(post);
    atomic_fetch_add(&server->messages, 1);
    lws_callback_on_writable(link);
    return written < 0 ? -1 : 0;
}
