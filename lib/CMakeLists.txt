# Each folder is one library, and may use only the folders listed before it.
function(mapbox_library name)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${name}/*.c)
  add_library(mb_${name} STATIC ${sources})
  target_include_directories(mb_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(mb_${name} PUBLIC ${ARGN})
endfunction()

mapbox_library(base)
mapbox_library(policy mb_base)
