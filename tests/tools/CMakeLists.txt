mapbox_test_tool(hostile-host hostile-host.c)
target_link_libraries(hostile-host PRIVATE PkgConfig::SECCOMP)

mapbox_test_tool(static-cat static-cat.c)
set_target_properties(static-cat PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_link_options(static-cat PRIVATE -static)
