mapbox_test_tool(hostile-host hostile-host.c)
target_link_libraries(hostile-host PRIVATE PkgConfig::SECCOMP)

mapbox_test_tool(static-cat static-cat.c)
set_target_properties(static-cat PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_link_options(static-cat PRIVATE -static)

# Its library is found at run time, by the test's LD_LIBRARY_PATH.
mapbox_test_tool(test-server test-server.c)
target_include_directories(test-server PRIVATE ${PROJECT_SOURCE_DIR}/lib/api)
target_link_libraries(test-server PRIVATE libmapbox)
set_target_properties(test-server PROPERTIES SKIP_BUILD_RPATH ON)

set(MAPBOX_TEST_JDKS "" CACHE STRING "A list of JDKs to test, besides those in /usr/lib/jvm")
list(JOIN MAPBOX_TEST_JDKS "\n" jdks)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/jdks "${jdks}")
