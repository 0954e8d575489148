# Run by CPack on the installed tree, to make it what Debian expects.
set(share ${CPACK_TEMPORARY_DIRECTORY}/Unspecified/usr/share)

# Under /usr, Debian's zsh looks only here.
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
execute_process(COMMAND gzip -9nr ${share}/man COMMAND_ERROR_IS_FATAL ANY)
# A cross build's pkg-config looks only in the architecture's directory.
set(lib ${CPACK_TEMPORARY_DIRECTORY}/headers/usr/lib)
file(READ ${lib}/pkgconfig/mapbox.pc text)
file(REMOVE_RECURSE ${lib}/pkgconfig)
string(REGEX REPLACE "^prefix=[^\n]*" "prefix=/usr" text "${text}")
file(WRITE ${lib}/${CPACK_MAPBOX_TRIPLET}/pkgconfig/mapbox.pc "${text}")

set(jar ${CPACK_TEMPORARY_DIRECTORY}/java/usr/share/java/mapbox)
if(EXISTS ${jar}.jar)
  file(RENAME ${jar}.jar ${jar}-${CPACK_PACKAGE_VERSION}.jar)
  file(CREATE_LINK mapbox-${CPACK_PACKAGE_VERSION}.jar ${jar}.jar SYMBOLIC)
endif()

string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(GLOB components RELATIVE ${CPACK_TEMPORARY_DIRECTORY} ${CPACK_TEMPORARY_DIRECTORY}/*)
foreach(component IN LISTS components)
  string(TOUPPER ${component} key)
  set(name ${CPACK_DEBIAN_${key}_PACKAGE_NAME})
  set(documents ${CPACK_TEMPORARY_DIRECTORY}/${component}/usr/share/doc/${name})
  file(WRITE ${documents}/changelog
       "${name} (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
       "  * Built from the source of mapbox ${CPACK_PACKAGE_VERSION}.\n\n"
       " -- ${CPACK_PACKAGE_CONTACT}  ${now}\n")
  execute_process(COMMAND gzip -9n ${documents}/changelog COMMAND_ERROR_IS_FATAL ANY)
  file(COPY ${share}/doc/mapbox/copyright DESTINATION ${documents})
endforeach()
# Whatever the builder's umask was.
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY}
                COMMAND_ERROR_IS_FATAL ANY)
