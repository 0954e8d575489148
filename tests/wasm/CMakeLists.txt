mapbox_test_tool(wasm-driver driver.c)
target_link_libraries(wasm-driver PRIVATE mb_wasm_host)

# The script is in the form of the specification's suite, which is too long to run here.
mapbox_real_test(wasm.semantics e2e user auto plain wasm/run-spec --metered semantics.wast)
