# The monitor names system calls from this list, so that mapbox need not link libseccomp.
add_executable(generate-syscall-names names.c)
target_link_libraries(generate-syscall-names PRIVATE mb_syscalls PkgConfig::SECCOMP)
add_custom_command(OUTPUT syscall_names.inc COMMAND generate-syscall-names > syscall_names.inc
                   DEPENDS generate-syscall-names)
add_custom_target(syscall-names DEPENDS syscall_names.inc)
add_dependencies(mb_monitor syscall-names)
target_include_directories(mb_monitor PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
