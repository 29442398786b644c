/* The search for clusters among scattered rows that belong to none. */
#pragma once

#include "methods/affinity/search.h"

/* search_once, repeated without the far pieces where that helps. False when memory runs out. */
bool search_best(const Search *search, Finding *finding);
