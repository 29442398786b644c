#include "cli/dashboard.h"

const Option dashboard_options[] = {{0}};

bool dashboard_attach(Run *run, Error *error) {
    (void)run, (void)error;
    return true;
}
