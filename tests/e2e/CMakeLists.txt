file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
list(TRANSFORM files REPLACE "^test_(.*)\\.py$" "\\1" OUTPUT_VARIABLE topics)

# This one builds a copy of the checkout, so it runs once.
list(REMOVE_ITEM topics install)
mapbox_real_test(e2e.install e2e caller auto plain e2e/run install)

# These depend on neither the engine nor the user. The package's needs the build tree.
list(REMOVE_ITEM topics completions fetch jvm_library jvm_versions lint package setup tutorial variants)
foreach(topic completions fetch jvm_library jvm_versions lint setup tutorial variants)
  mapbox_real_test(e2e.${topic} e2e user auto plain e2e/run ${topic})
endforeach()
mapbox_real_test(e2e.package e2e caller auto plain e2e/run package)

# Explanations are the same for every user.
list(REMOVE_ITEM topics explain)
foreach(engine auto notify)
  mapbox_real_test(e2e.explain.user.${engine} e2e user ${engine} plain e2e/run explain)
endforeach()

foreach(topic check_verdicts display_programs icpc scale serve_checks serve_cluster
        serve_http serve_requests wasi wasm_building)
  list(REMOVE_ITEM topics ${topic})
  mapbox_test_both_engines(e2e.${topic} e2e e2e/run ${topic})
endforeach()

# check50's modules run in the boxes that the topic check50 tries for every user.
list(REMOVE_ITEM topics check50_modules)
foreach(engine auto notify)
  mapbox_real_test(e2e.check50_modules.user.${engine} e2e user ${engine} plain e2e/run
                   check50_modules)
endforeach()

# Worlds need the default engine, and the last of these takes long.
list(REMOVE_ITEM topics compare commit_faults)
foreach(user root user)
  mapbox_real_test(e2e.compare.${user}.auto e2e ${user} auto plain e2e/run compare)
endforeach()
mapbox_real_test(e2e.commit_faults.user.auto e2e user auto plain e2e/run commit_faults)

foreach(topic IN LISTS topics)
  mapbox_test_each_engine(e2e.${topic} e2e e2e/run ${topic})
endforeach()

# The topics whose verdicts rest on different kernel mechanisms from one host to the next.
mapbox_test_each_host(e2e.verdicts e2e/run
                      paths denies renames exec single_files scratch descriptors signals stops)
mapbox_real_test(e2e.limits.user.bare hosts user auto no-namespaces,no-landlock e2e/run limits)
mapbox_test_each_host(e2e.monitor e2e/run network.Verdicts children.Verdicts display.Ways worlds.Refusals
                      unix_sockets.UnixSockets.test_descriptors_pass_both_ways)
mapbox_real_test(e2e.wasm_nested.user.bare hosts user auto no-namespaces e2e/run wasm_nested)
