# The package that check50's problems import. The build tree has it too, as it has the boxes.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/mapbox)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/share/mapbox/python SYMBOLIC)
install(DIRECTORY check50 DESTINATION share/mapbox/python FILES_MATCHING PATTERN *.py
        PATTERN __pycache__ EXCLUDE)
