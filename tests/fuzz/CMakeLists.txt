set(MAPBOX_FUZZ_RUNS 40000 CACHE STRING "How many inputs each fuzzer tries under CTest")

# The arguments after `name` are directories of first inputs, which are only read.
function(mapbox_fuzzer name)
  add_executable(fuzz_${name} fuzz_${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE mb_parse mb_x11)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ REGEX "^[^/]" OUTPUT_VARIABLE seeds)
  # libFuzzer writes to its first directory, which starts empty so that a run can be repeated.
  add_test(NAME fuzz.${name}
           COMMAND sh -c "rm -rf found-${name} && mkdir found-${name} && exec \"$@\"" sh
                   $<TARGET_FILE:fuzz_${name}> -seed=1 -runs=${MAPBOX_FUZZ_RUNS} -max_len=1024
                   -timeout=20 -dict=${CMAKE_CURRENT_SOURCE_DIR}/words.dict found-${name} ${seeds})
  set_tests_properties(fuzz.${name} PROPERTIES LABELS fuzz TIMEOUT 600)
endfunction()

mapbox_fuzzer(maptype tests/fuzz/types)
mapbox_fuzzer(mapcap mapcap.d tests/unit/paper)
mapbox_fuzzer(usage tests/fuzz/usages)
mapbox_fuzzer(box boxes tests/unit/paper)
mapbox_fuzzer(claim tests/fuzz/claims)
mapbox_fuzzer(image tests/fuzz/programs)
target_link_libraries(fuzz_image PRIVATE mb_vfs)
mapbox_fuzzer(note tests/fuzz/programs)
target_link_libraries(fuzz_note PRIVATE mb_lookup)
mapbox_fuzzer(dns tests/fuzz/queries)
target_link_libraries(fuzz_dns PRIVATE mb_net)
mapbox_fuzzer(x11 tests/fuzz/x11)
mapbox_fuzzer(wasm ${CMAKE_CURRENT_BINARY_DIR}/made-wasm)
target_link_libraries(fuzz_wasm PRIVATE mb_wasm_translate)
# Its first inputs are the modules of the tests' own script.
add_custom_command(TARGET fuzz_wasm POST_BUILD COMMAND ${CMAKE_COMMAND} -E make_directory made-wasm
                   COMMAND wast2json ${PROJECT_SOURCE_DIR}/tests/wasm/semantics.wast
                           -o made-wasm/script.json)
mapbox_fuzzer(lower ${CMAKE_CURRENT_BINARY_DIR}/made-wasm)
target_link_libraries(fuzz_lower PRIVATE mb_wasm_direct)
add_dependencies(fuzz_lower fuzz_wasm)
mapbox_fuzzer(ir)
target_sources(fuzz_ir PRIVATE ../proofs/wasm/model.c)
target_link_libraries(fuzz_ir PRIVATE mb_wasm_encode)
if(TARGET mb_grade)
  mapbox_fuzzer(suite tests/fuzz/suites)
  target_link_libraries(fuzz_suite PRIVATE mb_grade)
endif()
if(TARGET mb_http)
  mapbox_fuzzer(request tests/fuzz/requests)
  target_link_libraries(fuzz_request PRIVATE mb_http)
endif()
