mapbox_test_tool(wasm-driver driver.c)
target_link_libraries(wasm-driver PRIVATE mb_wasm_host)
mapbox_test_tool(wasm-assembler assembler.c)
target_link_libraries(wasm-assembler PRIVATE mb_wasm_encode)

# The script is in the form of the specification's suite, which is too long to run here.
mapbox_real_test(wasm.semantics e2e user auto plain wasm/run-spec --metered semantics.wast)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  mapbox_real_test(wasm.encoder e2e user auto plain wasm/test_encoder.py)
endif()
