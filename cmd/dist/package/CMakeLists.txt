# The .deb packages: `cpack --config BUILD/CPackConfig.cmake` leaves them in BUILD.
install(FILES apparmor-profile DESTINATION share/mapbox)
install(FILES ${PROJECT_SOURCE_DIR}/README DESTINATION share/doc/mapbox)
install(FILES ${PROJECT_SOURCE_DIR}/COPYING DESTINATION share/doc/mapbox RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The mapbox authors <mapbox@mapbox.invalid>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "run a program with only the rights that its job calls for")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "mapbox confines a program by its class, such as filter, reader or compiler,\n"
    "and by the files that it is given. It needs neither a profile nor root.")
string(REPLACE ";" "" CPACK_DEBIAN_PACKAGE_DESCRIPTION "${CPACK_DEBIAN_PACKAGE_DESCRIPTION}")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEB_COMPONENT_INSTALL ON)
# What names no component is "Unspecified", and goes in the main package.
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_NAME mapbox)
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_RECOMMENDS "curl")
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_SUGGESTS "rustc, default-jre-headless")
function(library_package component name section depends summary)
  set(prefix CPACK_DEBIAN_${component})
  set(${prefix}_PACKAGE_NAME ${name} PARENT_SCOPE)
  set(${prefix}_PACKAGE_SECTION ${section} PARENT_SCOPE)
  set(${prefix}_PACKAGE_DEPENDS "${depends}" PARENT_SCOPE)
  # Version 0.1.0 first had the library in the main package.
  set(${prefix}_PACKAGE_REPLACES "mapbox (<= 0.1.0)" PARENT_SCOPE)
  set(${prefix}_DESCRIPTION "${CPACK_DEBIAN_PACKAGE_DESCRIPTION}\nThis package holds ${summary}."
      PARENT_SCOPE)
endfunction()
library_package(LIBRARY libmapbox1 libs "libc6, mapbox" "the C library")
library_package(HEADERS libmapbox-dev libdevel "libmapbox1 (= ${PROJECT_VERSION})" "the C header")
library_package(JAVA libmapbox-jni java "libc6, mapbox" "the binding for Java")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/triggers
                                               ${CMAKE_CURRENT_SOURCE_DIR}/shlibs)
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/postinst
                                       ${CMAKE_CURRENT_SOURCE_DIR}/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debianise.cmake)
set(CPACK_POST_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/drop-ldconfig.cmake)
set(CPACK_MAPBOX_TRIPLET ${CMAKE_LIBRARY_ARCHITECTURE})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

# CPack needs both to work out the dependencies, and building mapbox needs neither.
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
find_program(FILE_PROGRAM file)
if(DPKG_SHLIBDEPS AND FILE_PROGRAM)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
else()
  set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_DEPENDS
      "libc6, libcap-ng0, libjansson4, libpcre2-8-0, libseccomp2, libxau6, libxcb1")
  string(APPEND CPACK_DEBIAN_UNSPECIFIED_PACKAGE_DEPENDS
         ", libyaml-0-2, libwslay1, libnettle8 | libnettle8t64"
         ", libarchive13 | libarchive13t64, libunistring2 | libunistring5")
endif()
include(CPack)
