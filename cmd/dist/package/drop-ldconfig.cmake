# Run by CPack on the finished packages. It gives each that holds a shared object scripts that call
# ldconfig, and has no setting against that. Debian wants a trigger, which libmapbox1 has.
list(FILTER CPACK_PACKAGE_FILES INCLUDE REGEX "/libmapbox[^/]*$")
foreach(deb IN LISTS CPACK_PACKAGE_FILES)
  execute_process(COMMAND dpkg-deb --raw-extract ${deb} ${deb}.tree COMMAND_ERROR_IS_FATAL ANY)
  file(REMOVE ${deb}.tree/DEBIAN/postinst ${deb}.tree/DEBIAN/postrm)
  execute_process(COMMAND chmod -R u=rwX,go=rX ${deb}.tree COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND dpkg-deb --root-owner-group --build ${deb}.tree ${deb}
                  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  file(REMOVE_RECURSE ${deb}.tree)
endforeach()
