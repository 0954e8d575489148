# If this fails, build the target update-syscalls-manual.
add_test(NAME syscalls.manual
         COMMAND sh -c "\"$0\" | diff -u \"$1\" -" $<TARGET_FILE:generate-syscalls-manual>
                 ${PROJECT_SOURCE_DIR}/man/mapbox-syscalls.7)
set_tests_properties(syscalls.manual PROPERTIES LABELS unit TIMEOUT 120)
