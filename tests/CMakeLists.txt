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

# Runs a test as root and unprivileged, under each engine.
function(mapbox_test_each_engine name label)
  foreach(user root user)
    foreach(engine auto trace)
      mapbox_real_test(${name}.${user}.${engine} ${label} ${user} ${engine} plain ${ARGN})
    endforeach()
  endforeach()
endfunction()

# For a long test, or one that owes little to the box: two runs that between them have both users
# and both engines.
option(MAPBOX_ALL_PAIRS "Run even the long tests as each user on each engine" OFF)
function(mapbox_test_both_engines name label)
  if(MAPBOX_ALL_PAIRS)
    mapbox_test_each_engine(${name} ${label} ${ARGN})
  else()
    mapbox_real_test(${name}.user.auto ${label} user auto plain ${ARGN})
    mapbox_real_test(${name}.root.trace ${label} root trace plain ${ARGN})
  endif()
endfunction()

# Runs a test under the default engine on each kind of host that takes a wall away.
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
