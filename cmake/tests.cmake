# One Criterion program per folder of tests/, and one program per C file of bench/.
pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

shoal_library(shoal_test_support tests/support)
target_link_libraries(shoal_test_support PUBLIC shoal_cli PkgConfig::CRITERION)
target_compile_definitions(shoal_test_support PUBLIC
  SHOAL_COMMAND="$<TARGET_FILE:shoal>" SHOAL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/tests tests/*)
list(REMOVE_ITEM folders support fuzz release)
foreach(folder ${folders})
  file(GLOB sources CONFIGURE_DEPENDS tests/${folder}/*.c)
  if(sources)
    add_executable(test_${folder} ${sources})
    target_link_libraries(test_${folder} PRIVATE shoal_test_support)
    add_dependencies(test_${folder} shoal)
  endif()
endforeach()

file(GLOB benchmarks CONFIGURE_DEPENDS bench/*.c)
foreach(source ${benchmarks})
  get_filename_component(name ${source} NAME_WE)
  add_executable(bench_${name} ${source})
  target_link_libraries(bench_${name} PRIVATE shoal_cli)
endforeach()

# Compiled here for the linter; tests/release builds and runs them as users would.
file(GLOB outsiders CONFIGURE_DEPENDS examples/*.c tests/release/*.c)
add_library(shoal_outsiders OBJECT ${outsiders})
