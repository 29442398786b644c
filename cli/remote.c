#include "cli/remote.h"

const Option remote_options[] = {{0}};

bool site_command(Call *call, Error *error) {
    (void)call;
    return FAIL(error, SHOAL_BAD_CALL, "this build has no broker client");
}

bool coordinator_command(Call *call, Error *error) {
    return site_command(call, error);
}
