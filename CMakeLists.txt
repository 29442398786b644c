cmake_minimum_required(VERSION 3.20)
file(STRINGS include/shoal/shoal.h version REGEX "define SHOAL_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(shoal VERSION ${version} LANGUAGES C CXX)

set(SHOAL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
option(SHOAL_TESTS "Build the tests and benchmarks" OFF)

include(cmake/toolchain.cmake)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# The core: everything behind the public API. It needs no broker, web or file-format library.
pkg_check_modules(CORE_LIBRARIES REQUIRED IMPORTED_TARGET libprotobuf-c libxxhash libutf8proc)
shoal_library(shoal_core src/base src/numeric src/sketch src/model src/methods src/engine src/job)
target_link_libraries(shoal_core PUBLIC PkgConfig::CORE_LIBRARIES Threads::Threads m)

file(GLOB method_folders CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src/methods src/methods/*)
list(FILTER method_folders EXCLUDE REGEX "\\.")
list(TRANSFORM method_folders REPLACE "(.+)" "METHOD(\\1)\n")
string(JOIN "" method_list ${method_folders})
file(CONFIGURE OUTPUT generated/methods/list.inc CONTENT "${method_list}")

# The command's code is a library too, so that tests can call it. Each part adds itself to it.
shoal_library(shoal_cli cli)
target_link_libraries(shoal_cli PUBLIC shoal_core)
file(GLOB parts CONFIGURE_DEPENDS cmake/parts/*.cmake)
foreach(part ${parts})
  include(${part})
endforeach()

add_executable(shoal cli/main.c)
target_link_libraries(shoal PRIVATE shoal_cli)

if(SHOAL_TESTS)
  include(cmake/tests.cmake)
endif()
if(SHOAL_TESTS OR SHOAL_SANITIZE MATCHES fuzzer)
  include(cmake/fuzz.cmake)
endif()
if(NOT SHOAL_SANITIZE)
  include(cmake/install.cmake)
endif()
