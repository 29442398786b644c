# Reading files and pipes.
pkg_check_modules(IO_LIBRARIES REQUIRED IMPORTED_TARGET libisal libzstd)
find_package(simdjson REQUIRED)
shoal_library(shoal_io src/io)
target_link_libraries(shoal_io PUBLIC shoal_core PRIVATE PkgConfig::IO_LIBRARIES simdjson::simdjson)
target_link_libraries(shoal_cli PUBLIC shoal_io)
