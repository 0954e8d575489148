file(GLOB sources CONFIGURE_DEPENDS mapbox/*.c)
add_executable(mapbox ${sources})
target_link_libraries(mapbox PRIVATE mb_cli_run)
target_compile_definitions(mapbox PRIVATE MAPBOX_VERSION="${PROJECT_VERSION}")

# A program of its own, so that no name or argument can make it read options.
add_executable(mapbox-cgi mapbox-cgi/main.c)
target_link_libraries(mapbox-cgi PRIVATE mb_cgi)
set_target_properties(mapbox mapbox-cgi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# A program in libexec/mapbox, which is built if its first library is.
function(mapbox_helper name library)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
  if(NOT TARGET ${library} OR NOT sources)
    return()
  endif()
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${library} ${ARGN})
  set_target_properties(${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/mapbox)
  install(TARGETS ${name} DESTINATION libexec/mapbox)
endfunction()

mapbox_helper(mapbox-inspect mb_doctor mb_learn mb_bytecode_driver mb_workspace)
mapbox_helper(mapbox-world mb_world mb_bytecode_driver mb_workspace)
mapbox_helper(mapbox-bytecode mb_bytecode_driver mb_cgi)
mapbox_helper(mapbox-dev mb_workspace mb_bytecode_driver)
mapbox_helper(mapbox-context mb_world)
mapbox_helper(mapbox-x11 mb_x11)
mapbox_helper(mapbox-wasm mb_wasm_translate)
mapbox_helper(mapbox-wasi mb_wasm_host)
# Real copies, beside the helpers: no box may change them, and rustc's box reads them.
file(GLOB runtime CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lib/bytecode/wasm/runtime/*.rs)
foreach(file IN LISTS runtime)
  get_filename_component(name ${file} NAME)
  configure_file(${file} ${PROJECT_BINARY_DIR}/libexec/mapbox/rust/${name} COPYONLY)
endforeach()
install(FILES ${runtime} DESTINATION libexec/mapbox/rust)
mapbox_helper(mapbox-check mb_problem mb_cli_run)
mapbox_helper(mapbox-unpack PkgConfig::ARCHIVE mb_job unistring)
mapbox_helper(mapbox-serve mb_server mb_cli_args)
if(TARGET mb_server)
  add_subdirectory(mapbox-serve/editor)
  configure_file(mapbox-serve/haproxy.cfg ${PROJECT_BINARY_DIR}/share/mapbox/haproxy.cfg COPYONLY)
  install(FILES mapbox-serve/haproxy.cfg DESTINATION share/mapbox)
endif()

# mapbox finds its data from its own path, so the build tree has it too, and any prefix works.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/mapbox)
foreach(folder boxes mapcap.d)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/mapbox/${folder}
       SYMBOLIC)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/${folder} DESTINATION share/mapbox)
endforeach()
install(TARGETS mapbox mapbox-cgi DESTINATION bin)
foreach(section 1 3 5 7)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/man/ DESTINATION share/man/man${section}
          FILES_MATCHING PATTERN *.${section})
endforeach()
