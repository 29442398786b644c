# Installs the npm packages unless node_modules already matches the lock file. Build folders share
# node_modules, so they take turns.
file(LOCK .install.lock)
file(SHA256 package-lock.json wanted)
if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/node_modules/.installed)
  file(READ node_modules/.installed installed)
endif()
if(NOT "${installed}" STREQUAL "${wanted}")
  execute_process(COMMAND ${NPM} ci --include=dev --ignore-scripts --no-audit --no-fund
    --prefer-offline --loglevel=error COMMAND_ERROR_IS_FATAL ANY)
  file(WRITE node_modules/.installed ${wanted})
endif()
