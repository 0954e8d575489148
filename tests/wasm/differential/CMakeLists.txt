mapbox_test_tool(wasm-exports exports.c)
target_link_libraries(wasm-exports PRIVATE mb_wasm_direct)

mapbox_real_test(wasm.differential e2e user auto plain wasm/differential/run)
