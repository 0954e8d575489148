file(GLOB sources CONFIGURE_DEPENDS mapbox/*.c)
add_executable(mapbox ${sources})
target_link_libraries(mapbox PRIVATE mb_cgi mb_learn mb_report mb_setup mb_world)
target_compile_definitions(mapbox PRIVATE MAPBOX_VERSION="${PROJECT_VERSION}")

# A program of its own, so that no name or argument can make it read options.
add_executable(mapbox-cgi mapbox-cgi/main.c)
target_link_libraries(mapbox-cgi PRIVATE mb_cgi)
set_target_properties(mapbox mapbox-cgi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(XCB_FOUND)
  add_executable(mapbox-x11 mapbox-x11/main.c)
  target_link_libraries(mapbox-x11 PRIVATE mb_x11)
  set_target_properties(mapbox-x11 PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/mapbox)
  install(TARGETS mapbox-x11 DESTINATION libexec/mapbox)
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
