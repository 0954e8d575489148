# libmapbox, and its binding for Java.
set(output ${PROJECT_BINARY_DIR}/lib)
add_library(libmapbox SHARED contexts.c spawn.c)
target_link_libraries(libmapbox PRIVATE mb_protocol)
set_target_properties(libmapbox PROPERTIES OUTPUT_NAME mapbox SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${output})
configure_file(mapbox.pc.in mapbox.pc @ONLY)
install(TARGETS libmapbox LIBRARY DESTINATION lib COMPONENT library NAMELINK_COMPONENT headers)
install(FILES mapbox.h DESTINATION include COMPONENT headers)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/mapbox.pc DESTINATION lib/pkgconfig COMPONENT headers)

find_program(JAVAC javac)
if(NOT JAVAC)
  return()
endif()
file(REAL_PATH ${JAVAC} javac)
get_filename_component(jdk ${javac}/../.. ABSOLUTE)
if(NOT EXISTS ${jdk}/include/jni.h)
  return()
endif()
add_library(mapbox-jni MODULE java/context.c contexts.c)
target_link_libraries(mapbox-jni PRIVATE mb_protocol)
target_include_directories(mapbox-jni SYSTEM PRIVATE ${jdk}/include ${jdk}/include/linux)
set_target_properties(mapbox-jni PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${output}/jni)
set(jar ${PROJECT_BINARY_DIR}/share/java/mapbox.jar)
add_custom_command(
  OUTPUT ${jar} DEPENDS java/mapbox/Context.java
  COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/share/java
  COMMAND ${javac} -Xlint:all $<$<BOOL:${MAPBOX_WERROR}>:-Werror> --release 11 -d classes
          ${CMAKE_CURRENT_SOURCE_DIR}/java/mapbox/Context.java
  COMMAND ${jdk}/bin/jar cf ${jar} -C classes .
  COMMAND_EXPAND_LISTS)
add_custom_target(mapbox-jar ALL DEPENDS ${jar})
install(TARGETS mapbox-jni DESTINATION lib/jni COMPONENT java)
install(FILES ${jar} DESTINATION share/java COMPONENT java)
