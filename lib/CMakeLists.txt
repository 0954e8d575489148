# Each library is one folder, and may use only the libraries that it names. Those in base, protocol
# and core are trusted; mapbox-internals(7) has the map.
function(mapbox_library name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER sources EXCLUDE REGEX "/${folder}/(generate|self_sandbox)/")
  add_library(mb_${name} STATIC ${sources})
  target_include_directories(mb_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(mb_${name} PUBLIC ${ARGN})
endfunction()

find_package(Threads REQUIRED)

mapbox_library(base base)
mapbox_library(self_sandbox base/self_sandbox mb_base PkgConfig::SECCOMP)
mapbox_library(protocol protocol mb_base)

mapbox_library(syscalls core/syscalls mb_protocol)
mapbox_library(policy core/policy mb_syscalls)
mapbox_library(net core/net mb_policy Threads::Threads)
mapbox_library(vfs core/vfs mb_policy)
mapbox_library(parse core/config/parse mb_policy PkgConfig::PCRE2)
mapbox_library(lookup core/config/lookup mb_parse)
mapbox_library(compile core/config/compile mb_lookup mb_net mb_vfs)
mapbox_library(kernel core/kernel mb_vfs PkgConfig::CAPNG)
mapbox_library(limits core/limits mb_policy Threads::Threads)
mapbox_library(monitor core/monitor mb_kernel mb_compile mb_limits)
mapbox_library(launch core/launch mb_monitor)

mapbox_library(output output mb_base PkgConfig::JANSSON)
mapbox_library(cgi cgi mb_launch)
mapbox_library(world world mb_launch mb_output)
mapbox_library(explain inspect/explain mb_launch mb_output)
mapbox_library(lint inspect/lint mb_lookup mb_output)
mapbox_library(doctor inspect/doctor mb_explain mb_lint)
mapbox_library(learn inspect/learn mb_launch mb_output)

mapbox_library(bytecode_driver bytecode/driver mb_launch)
mapbox_library(wasm_host bytecode/wasm/host mb_protocol ${CMAKE_DL_LIBS})
mapbox_library(wasm_translate bytecode/wasm/translate mb_protocol)
add_subdirectory(bytecode/java)

mapbox_library(job service/job mb_parse mb_limits mb_output)
if(YAML_FOUND)
  mapbox_library(yaml service/yaml mb_parse PkgConfig::YAML)
  mapbox_library(grade service/grade mb_job mb_yaml)
endif()
if(YAML_FOUND AND WEBSOCKETS_FOUND)
  mapbox_library(http service/http mb_self_sandbox mb_output PkgConfig::WEBSOCKETS)
  mapbox_library(server service/server mb_http mb_grade mb_launch)
endif()

add_subdirectory(api)
if(XCB_FOUND)
  mapbox_library(x11 x11 mb_protocol mb_self_sandbox PkgConfig::XCB)
endif()

# mapbox itself does not link libseccomp: making the filter at each start would cost milliseconds.
target_include_directories(mb_syscalls PRIVATE ${SECCOMP_INCLUDE_DIRS})
add_executable(generate-filter core/kernel/generate/main.c)
target_link_libraries(generate-filter PRIVATE mb_syscalls PkgConfig::SECCOMP)
add_custom_command(OUTPUT filter_code.inc COMMAND generate-filter filter_code.inc
                   DEPENDS generate-filter)
target_sources(mb_kernel PRIVATE filter_code.inc)
target_include_directories(mb_kernel PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
