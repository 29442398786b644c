# Compiler settings, and the function that turns folders into a library.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
# No fused multiply-add unless a kernel asks for one, so that results match across processors.
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Werror -ffp-contract=off -fno-math-errno
  -fopenmp-simd -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_link_options(-Wl,--as-needed)
if(SHOAL_SANITIZE)
  set(CMAKE_C_FLAGS_RELEASE "-O1 -g1")
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
  add_compile_options(-fsanitize=${SHOAL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SHOAL_SANITIZE})
  # Instrumented loops cannot be vectorised, and clang would warn of each.
  add_compile_options($<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
else()
  # A "unique" symbol could not be made local to the static library.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)
endif()

find_program(PROTOC_C protoc-c REQUIRED)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
include_directories(include src .)
include_directories(SYSTEM ${generated})

# A static library of every source and .proto file in the given folders.
function(shoal_library name)
  add_library(${name} STATIC)
  foreach(folder ${ARGN})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c ${folder}/*.cpp)
    list(FILTER sources EXCLUDE REGEX "/main\\.c$")
    target_sources(${name} PRIVATE ${sources})

    set(root ${PROJECT_SOURCE_DIR})
    if(folder MATCHES "^src/")
      set(root ${PROJECT_SOURCE_DIR}/src)
    endif()
    file(GLOB_RECURSE schemas CONFIGURE_DEPENDS RELATIVE ${root} ${folder}/*.proto)
    foreach(schema ${schemas})
      string(REGEX REPLACE "proto$" "pb-c" stem ${generated}/${schema})
      add_custom_command(OUTPUT ${stem}.c ${stem}.h DEPENDS ${root}/${schema}
        COMMAND ${PROTOC_C} --proto_path=${root} --c_out=${generated} ${root}/${schema})
      target_sources(${name} PRIVATE ${stem}.c)
    endforeach()
  endforeach()
endfunction()
