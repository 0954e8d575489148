pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(unit_support STATIC support.c random_rules.c)
target_compile_definitions(unit_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(unit_support PUBLIC mb_lookup mb_net mb_kernel mb_wasm_host PkgConfig::CMOCKA)

# test_NAME.c becomes the test unit.NAME.
file(GLOB sources CONFIGURE_DEPENDS test_*.c)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  list(FILTER sources EXCLUDE REGEX "/test_wasm_(instance|model)\\.c$")
endif()
foreach(source ${sources})
  get_filename_component(target ${source} NAME_WE)
  string(REGEX REPLACE "^test_" "unit." name ${target})
  add_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE unit_support)
  add_test(NAME ${name} COMMAND ${target})
  set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 120)
endforeach()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_link_libraries(test_wasm_instance PRIVATE mb_wasm_instance)
  target_link_libraries(test_wasm_model PRIVATE mb_wasm_encode)
  target_sources(test_wasm_model PRIVATE processor.c ../proofs/wasm/model.c)
endif()

target_sources(test_ir_check PRIVATE ../proofs/wasm/model.c)
target_link_libraries(test_ir_check PRIVATE mb_wasm_ir)
