# The monitor names system calls from this list, so that mapbox need not link libseccomp.
add_executable(generate-syscall-names names.c)
target_link_libraries(generate-syscall-names PRIVATE mb_syscalls PkgConfig::SECCOMP)
add_custom_command(OUTPUT syscall_names.inc COMMAND generate-syscall-names > syscall_names.inc
                   DEPENDS generate-syscall-names)
add_custom_target(syscall-names DEPENDS syscall_names.inc)
add_dependencies(mb_monitor syscall-names)
target_include_directories(mb_monitor PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# After a change to the table, the target update-syscalls-manual rewrites the page.
set(page ${PROJECT_SOURCE_DIR}/man/mapbox-syscalls.7)
add_executable(generate-syscalls-manual manual.c)
target_link_libraries(generate-syscalls-manual PRIVATE mb_syscalls)
add_custom_target(update-syscalls-manual COMMAND generate-syscalls-manual > ${page})
