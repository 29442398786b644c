# The dashboard: its page, bundled from web/ into a C file, and the server that carries it.
pkg_check_modules(SERVE_LIBRARIES REQUIRED IMPORTED_TARGET libwebsockets)
find_package(simdjson REQUIRED)
find_program(NODE node REQUIRED)
find_program(NPM npm REQUIRED)

set(web ${PROJECT_SOURCE_DIR}/web)
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS ${web}/src/*)
add_custom_command(OUTPUT ${generated}/page_bytes.c
  COMMAND ${CMAKE_COMMAND} -DNPM=${NPM} -P install.cmake
  COMMAND ${NODE} bundle.js ${generated}/page_bytes.c
  DEPENDS ${page_sources} ${web}/bundle.js ${web}/package-lock.json
  WORKING_DIRECTORY ${web} COMMENT "Bundling the dashboard's page")

shoal_library(shoal_serve src/serve)
target_sources(shoal_serve PRIVATE ${generated}/page_bytes.c)
target_link_libraries(shoal_serve PUBLIC shoal_core
  PRIVATE PkgConfig::SERVE_LIBRARIES simdjson::simdjson)
target_link_libraries(shoal_cli PUBLIC shoal_serve)
