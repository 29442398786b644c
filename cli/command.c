#include "cli/command.h"

#include "shoal/shoal.h"

#include <stdio.h>

int command_main(int count, char **arguments) {
    (void)count;
    (void)arguments;
    puts("shoal " SHOAL_VERSION);
    return 0;
}
