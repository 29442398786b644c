#include "serve/board.h"

#include "base/memory.h"
#include "base/wire.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct Board {
    pthread_mutex_t lock;
    uint64_t serial;
    Post *topics[TOPIC_COUNT];
    Post *frames[MOST_FRAMES + 1];
    size_t count, bytes;
};

Post *post_new(ShoalText text) {
    Post *post = malloc(sizeof *post + text.length);
    if (!post) return NULL;
    *post = (Post){.holders = 1, .length = text.length};
    memcpy(post->bytes, text.bytes, text.length);
    return post;
}

void post_release(Post *post) {
    if (post && atomic_fetch_sub(&post->holders, 1) == 1) free(post);
}

Board *board_new(void) {
    Board *board = NEW(Board, 1);
    if (board) pthread_mutex_init(&board->lock, NULL);
    return board;
}

void board_free(Board *board) {
    if (!board) return;
    for (size_t topic = 0; topic < TOPIC_COUNT; topic++) post_release(board->topics[topic]);
    for (size_t i = 0; i < board->count; i++) post_release(board->frames[i]);
    pthread_mutex_destroy(&board->lock);
    free(board);
}

bool board_post(Board *board, Topic topic, const Buffer *text) {
    Post *post = text->failed ? NULL : post_new(buffer_view(text));
    if (!post) return false;
    pthread_mutex_lock(&board->lock);
    Post *old = board->topics[topic];
    post->serial = ++board->serial;
    board->topics[topic] = post;
    pthread_mutex_unlock(&board->lock);
    post_release(old);
    return true;
}

/* The frame whose loss leaves the smallest hole for its age. So the history always spans the whole
 * run, and is densest near the present. */
static size_t least_missed(const Board *board) {
    Post *const *frames = board->frames;
    double now = frames[board->count - 1]->seconds, least = INFINITY;
    size_t chosen = 0;
    for (size_t i = 1; i + 1 < board->count; i++) {
        double age = now - frames[i - 1]->seconds;
        double hole = age > 0 ? (frames[i + 1]->seconds - frames[i - 1]->seconds) / cbrt(age) : 0;
        if (hole < least) least = hole, chosen = i;
    }
    return chosen;
}

bool board_add_frame(Board *board, double seconds, const Buffer *text) {
    Post *post = text->failed ? NULL : post_new(buffer_view(text));
    if (!post) return false;
    post->seconds = seconds;
    pthread_mutex_lock(&board->lock);
    post->serial = ++board->serial;
    board->frames[board->count++] = post;
    board->bytes += post->length;
    while (board->count > MOST_FRAMES || (board->count > 1 && board->bytes > MOST_HISTORY_BYTES)) {
        size_t gone = least_missed(board);
        board->bytes -= board->frames[gone]->length;
        post_release(board->frames[gone]);
        for (board->count--; gone < board->count; gone++)
            board->frames[gone] = board->frames[gone + 1];
    }
    pthread_mutex_unlock(&board->lock);
    return true;
}

static Post *hold_and_unlock(Board *board, Post *post) {
    if (post) atomic_fetch_add(&post->holders, 1);
    pthread_mutex_unlock(&board->lock);
    return post;
}

Post *board_latest(Board *board, Topic topic) {
    pthread_mutex_lock(&board->lock);
    return hold_and_unlock(board, board->topics[topic]);
}

Post *board_newest_frame(Board *board) {
    pthread_mutex_lock(&board->lock);
    return hold_and_unlock(board, board->count ? board->frames[board->count - 1] : NULL);
}

Post *board_frame_after(Board *board, uint64_t serial) {
    pthread_mutex_lock(&board->lock);
    size_t at = 0;
    while (at < board->count && board->frames[at]->serial <= serial) at++;
    return hold_and_unlock(board, at < board->count ? board->frames[at] : NULL);
}

/* Only the posting thread asks these two, and it alone writes what they read. */
uint64_t board_next_serial(Board *board) {
    return board->serial + 1;
}

size_t board_kept(Board *board, double serials[MOST_FRAMES]) {
    for (size_t i = 0; i < board->count; i++) serials[i] = (double)board->frames[i]->serial;
    return board->count;
}
