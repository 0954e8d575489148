# Beside mapbox, so that it finds the same boxes.
add_executable(learn-excess excess.c)
set_target_properties(learn-excess PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(learn-excess PRIVATE mb_cli_run)

# A learning run is always traced, and the pasted answer is tried under each engine in tests/e2e.
mapbox_real_test(learn.programs checks caller auto plain learn/score)
