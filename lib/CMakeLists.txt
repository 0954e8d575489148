# Each folder is one library, and may use only the folders listed before it.
function(mapbox_library name)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${name}/*.c)
  add_library(mb_${name} STATIC ${sources})
  target_include_directories(mb_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(mb_${name} PUBLIC ${ARGN})
endfunction()

find_package(Threads REQUIRED)

mapbox_library(base)
mapbox_library(policy mb_base)
mapbox_library(calls mb_base)
mapbox_library(lang mb_policy PkgConfig::PCRE2)
mapbox_library(plan mb_policy mb_calls)
mapbox_library(label mb_lang)
mapbox_library(files mb_policy mb_calls)
mapbox_library(net mb_policy Threads::Threads)
mapbox_library(grant mb_net mb_label mb_files)
mapbox_library(walls mb_plan mb_files PkgConfig::CAPNG)
mapbox_library(monitor mb_walls mb_grant Threads::Threads)
mapbox_library(run mb_monitor)
mapbox_library(cgi mb_run)
mapbox_library(report mb_base PkgConfig::JANSSON)

# libseccomp is needed only here: making the filter at each start would cost milliseconds.
target_include_directories(mb_calls PRIVATE ${SECCOMP_INCLUDE_DIRS})
add_executable(generate-filter walls/generate/main.c)
target_link_libraries(generate-filter PRIVATE mb_calls PkgConfig::SECCOMP)
add_custom_command(OUTPUT filter_code.inc COMMAND generate-filter filter_code.inc
                   DEPENDS generate-filter)
target_sources(mb_walls PRIVATE filter_code.inc)
target_include_directories(mb_walls PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
