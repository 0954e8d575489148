# Run by CPack on the installed tree, to make it what Debian expects.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)

# Under /usr, Debian's zsh looks only here.
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
execute_process(COMMAND gzip -9nr ${share}/man COMMAND_ERROR_IS_FATAL ANY)
# Whatever the builder's umask was.
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY}
                COMMAND_ERROR_IS_FATAL ANY)
