/* The dashboard's page: one HTML document, built from web/. */
#pragma once

#include "serve/board.h"

ShoalText page_text(void);

/* Appends the page with the board's frames and status inside it, so that it needs no server. */
void page_write_report(Board *board, Buffer *out);
