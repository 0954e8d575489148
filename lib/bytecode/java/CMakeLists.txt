# The agent that counts a Java program's instructions. It is built if a JDK that it knows and ASM
# are there, and then serves every version that it knows.
file(GLOB jdks /usr/lib/jvm/*17*/bin /usr/lib/jvm/*21*/bin /usr/lib/jvm/*25*/bin)
find_program(METER_JAVAC javac HINTS ${jdks})
if(METER_JAVAC)
  file(REAL_PATH ${METER_JAVAC} javac)
  get_filename_component(jdk ${javac}/../.. ABSOLUTE)
  if(EXISTS ${jdk}/release)
    file(STRINGS ${jdk}/release right_jdk REGEX "^JAVA_VERSION=\"(17|21|25)[.\"]")
  endif()
endif()
find_file(ASM_JAR asm-all.jar PATHS /usr/share/java /usr/share/java/objectweb-asm)
if(NOT right_jdk OR NOT ASM_JAR)
  message(STATUS "Without ASM and JDK 17, 21 or 25, Java's instructions cannot be counted")
  return()
endif()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(jar ${PROJECT_BINARY_DIR}/libexec/mapbox/mapbox-meter.jar)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.java)
set(modern ${sources})
list(FILTER modern EXCLUDE REGEX "/Agent\\.java$")
set(compile ${javac} -J-XX:TieredStopAtLevel=1 -Xlint:all,-options
            $<$<BOOL:${MAPBOX_WERROR}>:-Werror>)
foreach(package access loader misc vm.annotation)
  list(APPEND internals --add-exports java.base/jdk.internal.${package}=ALL-UNNAMED)
endforeach()

# The meter runs while classes are being defined, so its own code must define none: it has no
# lambdas, and joins strings without invokedynamic. The jar holds the API only for javac's sake.
add_custom_command(
  OUTPUT ${jar} DEPENDS ${sources} manifest.txt ${ASM_JAR}
  COMMAND ${CMAKE_COMMAND} -E rm -rf inner outer
  COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/libexec/mapbox
  COMMAND ${compile} -Xlint:-path -XDstringConcat=inline -source 17 -target 17 ${internals}
          -cp ${ASM_JAR} -d inner ${modern}
  COMMAND ${compile} --release 8 -d outer ${here}/mapbox/agent/Agent.java
  COMMAND ${jdk}/bin/java -cp inner:${ASM_JAR} Bundle outer/mapbox/agent/Payload.class
  COMMAND ${jdk}/bin/jar --create --no-compress --file ${jar} --manifest ${here}/manifest.txt
          -C outer . -C inner mapbox/meter/Meter.class
          -C inner mapbox/meter/ResourceLimitException.class
          -C inner mapbox/meter/Resource.class
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(mapbox-meter ALL DEPENDS ${jar})
install(FILES ${jar} DESTINATION libexec/mapbox)
# The jar holds ASM's code, whose licence asks that its notice go along.
install(FILES /usr/share/doc/libasm-java/copyright DESTINATION share/doc/mapbox
        RENAME copyright-asm OPTIONAL)
