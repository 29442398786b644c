#pragma once

int command_main(int count, char **arguments);
