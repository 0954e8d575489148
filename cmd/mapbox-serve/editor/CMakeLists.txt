# The editor that mapbox serve shows: one flat folder of our files and two installed libraries.
set(share ${PROJECT_BINARY_DIR}/share/mapbox)
configure_file(languages.yaml ${share}/languages.yaml COPYONLY)
install(FILES languages.yaml DESTINATION share/mapbox)

find_path(MAPBOX_CODEMIRROR lib/codemirror.js NO_DEFAULT_PATH
          PATHS /usr/share/javascript/codemirror DOC "The folder of CodeMirror 5")
find_path(MAPBOX_XTERM package.json NO_DEFAULT_PATH
          PATHS /usr/share/nodejs/xterm /usr/share/nodejs/@xterm/xterm
          DOC "The folder of xterm.js, as a Node.js package")
find_file(MAPBOX_XTERM_STYLE xterm.css NO_DEFAULT_PATH
          PATHS ${MAPBOX_XTERM}/css ${MAPBOX_XTERM}/lib /usr/share/javascript/xterm)
find_file(MAPBOX_CODEMIRROR_LICENCE NAMES LICENSE copyright NO_DEFAULT_PATH
          PATHS ${MAPBOX_CODEMIRROR} /usr/share/doc/libjs-codemirror)
find_file(MAPBOX_XTERM_LICENCE NAMES LICENSE copyright NO_DEFAULT_PATH
          PATHS ${MAPBOX_XTERM} /usr/share/doc/node-xterm)
if(NOT (MAPBOX_CODEMIRROR AND MAPBOX_CODEMIRROR_LICENCE
        AND MAPBOX_XTERM AND MAPBOX_XTERM_STYLE AND MAPBOX_XTERM_LICENCE))
  message(WARNING "Without CodeMirror 5 and xterm.js (libjs-codemirror and node-xterm), and their "
                  "licence notices, mapbox serve has no editor")
  return()
endif()

set(editor ${share}/editor)
file(MAKE_DIRECTORY ${editor})
set(outputs)

# Makes `name` in the editor's folder from the files that follow, end to end.
function(editor_file name)
  add_custom_command(OUTPUT ${editor}/${name} DEPENDS ${ARGN} VERBATIM
                     COMMAND ${CMAKE_COMMAND} -E cat ${ARGN} > ${editor}/${name})
  set(outputs ${outputs} ${editor}/${name} PARENT_SCOPE)
endfunction()

file(GLOB ours CONFIGURE_DEPENDS *.html *.css *.js *.svg)
foreach(path IN LISTS ours)
  get_filename_component(name ${path} NAME)
  editor_file(${name} ${path})
endforeach()

set(parts lib/codemirror addon/comment/comment addon/edit/closebrackets addon/edit/matchbrackets
          addon/selection/active-line mode/meta)
foreach(mode clike css javascript xml htmlmixed php python ruby perl scheme shell go mllike sql)
  list(APPEND parts mode/${mode}/${mode})
endforeach()
list(TRANSFORM parts REPLACE ".+" "${MAPBOX_CODEMIRROR}/\\0.js")
editor_file(codemirror.js ${parts})
editor_file(codemirror.css ${MAPBOX_CODEMIRROR}/lib/codemirror.css)
editor_file(codemirror-licence.txt ${MAPBOX_CODEMIRROR_LICENCE})
editor_file(xterm.css ${MAPBOX_XTERM_STYLE})
editor_file(xterm-licence.txt ${MAPBOX_XTERM_LICENCE})

# Debian 12's xterm.js for browsers lacks all but its first module, so we join the modules here.
add_custom_command(OUTPUT ${editor}/xterm.js DEPENDS bundle.cmake ${MAPBOX_XTERM}/package.json
                   COMMAND ${CMAKE_COMMAND} -DPACKAGE=${MAPBOX_XTERM} -DGLOBAL=xterm
                           -DOUTPUT=${editor}/xterm.js -P ${CMAKE_CURRENT_SOURCE_DIR}/bundle.cmake
                   VERBATIM)
list(APPEND outputs ${editor}/xterm.js)

add_custom_target(mapbox-editor ALL DEPENDS ${outputs})
install(FILES ${outputs} DESTINATION share/mapbox/editor)
