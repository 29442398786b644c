#include "cli/early.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
bool early_attach(Run *run, Error *error) {
    return true;
}
bool early_answer(Run *run, bool *answered, Error *error) {
    return true;
}
