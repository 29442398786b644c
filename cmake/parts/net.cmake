# RabbitMQ and Redis.
pkg_check_modules(NET_LIBRARIES REQUIRED IMPORTED_TARGET librabbitmq hiredis libzstd)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/net/store.lua)
file(READ src/net/store.lua store_script HEX)
string(REGEX REPLACE "(..)" "0x\\1," store_script ${store_script})
file(CONFIGURE OUTPUT generated/net/store.lua.inc CONTENT "${store_script}")
shoal_library(shoal_net src/net)
target_link_libraries(shoal_net PUBLIC shoal_core PkgConfig::NET_LIBRARIES)
target_link_libraries(shoal_cli PUBLIC shoal_net)
