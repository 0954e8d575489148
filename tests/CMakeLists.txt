add_subdirectory(unit)
if(MAPBOX_FUZZ)
  add_subdirectory(fuzz)
endif()

# The sanitizers' runtimes need ptrace and /proc for themselves, so they never meet a real box.
if(MAPBOX_SANITIZE OR MAPBOX_FUZZ)
  return()
endif()

find_package(Threads REQUIRED)

# A program that the tests of the real binary run. They find it in tests/tools of the build tree.
function(mapbox_test_tool name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE Threads::Threads)
  set_target_properties(${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/tools)
endfunction()

# The arguments after `label` are those of harness/launch, less the first.
function(mapbox_real_test name label)
  add_test(NAME ${name}
           COMMAND ${PROJECT_SOURCE_DIR}/tests/harness/launch ${PROJECT_BINARY_DIR} ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

# Runs a test once for each USER.ENGINE in `pairs`. Where namespaces work, `auto` tests the view.
option(MAPBOX_ALL_PAIRS "Run the tests of the engines as each user on each engine" OFF)
function(mapbox_test_pairs pairs name label)
  if(MAPBOX_ALL_PAIRS)
    set(pairs root.auto root.notify root.trace user.auto user.notify user.trace)
  endif()
  foreach(pair IN LISTS pairs)
    string(REPLACE "." ";" user_and_engine ${pair})
    mapbox_real_test(${name}.${pair} ${label} ${user_and_engine} plain ${ARGN})
  endforeach()
endfunction()

# For an ordinary test: every engine, and each user both with the view and without it.
function(mapbox_test_each_engine name label)
  mapbox_test_pairs("user.auto;user.notify;root.auto;root.trace" ${name} ${label} ${ARGN})
endfunction()

# For a test that a box holds: as above, and notify as root too.
function(mapbox_test_enforcement name label)
  mapbox_test_pairs("user.auto;user.notify;root.auto;root.notify;root.trace" ${name} ${label}
                    ${ARGN})
endfunction()

# For a long test, or one that owes little to the box: each user once, with the view and without.
function(mapbox_test_both_engines name label)
  mapbox_test_pairs("user.auto;root.trace" ${name} ${label} ${ARGN})
endfunction()

# Runs a test under the default engine on each kind of host that lacks a kernel mechanism.
function(mapbox_test_each_host name)
  foreach(row "root docker     no-namespaces"
              "user bare       no-namespaces,no-landlock"
              "user ubuntu     no-mounts,landlock=4"
              "user view-only  no-landlock"
              "user landlock-1 landlock=1"
              "user landlock-2 landlock=2"
              "user landlock-5 landlock=5"
              "user old-docker no-namespaces,landlock=1")
    separate_arguments(row UNIX_COMMAND "${row}")
    list(POP_FRONT row user host traits)
    mapbox_real_test(${name}.${user}.${host} hosts ${user} auto ${traits} ${ARGN})
  endforeach()
endfunction()

add_subdirectory(tools)

# Every other folder with a CMakeLists.txt is a suite of tests of the real binary.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM suites REPLACE "/.*" "")
list(REMOVE_ITEM suites unit fuzz tools)
foreach(suite IN LISTS suites)
  add_subdirectory(${suite})
endforeach()
