# The installed libraries, which export only the public API, and everything that goes with them.
include(CMakePackageConfigHelpers)

add_library(shoal_shared SHARED $<TARGET_OBJECTS:shoal_core> $<TARGET_OBJECTS:shoal_io>)
target_link_libraries(shoal_shared PRIVATE PkgConfig::CORE_LIBRARIES PkgConfig::IO_LIBRARIES
  simdjson::simdjson Threads::Threads m)
target_link_options(shoal_shared PRIVATE -Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(shoal_shared PROPERTIES OUTPUT_NAME shoal LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# The static library is one object, so that its inner names can be made local.
add_custom_command(OUTPUT libshoal.a DEPENDS shoal_core shoal_io VERBATIM
  COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o shoal.o --whole-archive $<TARGET_FILE:shoal_core>
    $<TARGET_FILE:shoal_io>
  COMMAND ${CMAKE_OBJCOPY} --wildcard "--keep-global-symbol=shoal_[a-z]*" shoal.o
  COMMAND ${CMAKE_AR} rcs libshoal.a shoal.o)

add_custom_command(OUTPUT shoal.1.gz shoal.bash _shoal shoal.fish DEPENDS shoal
  COMMAND shoal help man | gzip -9n > shoal.1.gz
  COMMAND shoal help bash > shoal.bash
  COMMAND shoal help zsh > _shoal
  COMMAND shoal help fish > shoal.fish)
add_custom_target(shoal_installed ALL DEPENDS libshoal.a shoal.1.gz)

configure_file(cmake/shoal.pc.in shoal.pc @ONLY)
write_basic_package_version_file(shoal-config-version.cmake COMPATIBILITY SameMajorVersion)

set(built ${PROJECT_BINARY_DIR})
install(TARGETS shoal DESTINATION bin)
install(TARGETS shoal_shared EXPORT shoal DESTINATION lib INCLUDES DESTINATION include)
set_target_properties(shoal_shared PROPERTIES EXPORT_NAME shoal)
install(EXPORT shoal NAMESPACE shoal:: FILE shoal-config.cmake DESTINATION lib/cmake/shoal)
install(FILES ${built}/shoal-config-version.cmake DESTINATION lib/cmake/shoal)
install(FILES ${built}/libshoal.a DESTINATION lib)
install(FILES ${built}/shoal.pc DESTINATION lib/pkgconfig)
install(DIRECTORY include/shoal DESTINATION include)
install(FILES ${built}/shoal.1.gz DESTINATION share/man/man1)
install(FILES ${built}/shoal.bash DESTINATION share/bash-completion/completions RENAME shoal)
install(FILES ${built}/_shoal DESTINATION share/zsh/vendor-completions)
install(FILES ${built}/shoal.fish DESTINATION share/fish/vendor_completions.d)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/shoal)
install(FILES LICENSE DESTINATION share/doc/shoal RENAME copyright)
install(DIRECTORY docs examples DESTINATION share/doc/shoal)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Shoal authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "find the structure in data streams while they flow")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Clustering, statistics and sampling over many feeds, as a command and a C library.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libprotobuf-c-dev, libsimdjson-dev, libutf8proc-dev, libxxhash-dev, libzstd-dev, libisal-dev")
include(CPack)
