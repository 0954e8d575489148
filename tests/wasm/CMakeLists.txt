mapbox_test_tool(wasm-driver driver.c)
target_link_libraries(wasm-driver PRIVATE mb_wasm_direct)
mapbox_test_tool(wasm-assembler assembler.c)
target_link_libraries(wasm-assembler PRIVATE mb_wasm_encode)

# The script is in the form of the specification's suite, which is too long to run here.
set(semantics e2e user auto plain wasm/run-spec semantics.wast)
mapbox_real_test(wasm.semantics.rust ${semantics} --wasm=rust --metered)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  mapbox_real_test(wasm.semantics.direct ${semantics})
  mapbox_real_test(wasm.semantics.direct.metered ${semantics} --metered)
  mapbox_real_test(wasm.encoder e2e user auto plain wasm/test_encoder.py)
  add_subdirectory(differential)
endif()
