file(GLOB probe_sources CONFIGURE_DEPENDS probe/*.c)
mapbox_test_tool(probe ${probe_sources})

mapbox_test_enforcement(checks.guards checks checks/run-guards)
mapbox_test_each_engine(checks.programs checks checks/run-corpus programs.toml)
# Under the wrong type some programs wait for ever, so this one mostly sleeps.
mapbox_test_each_engine(checks.wrong checks
                        checks/run-corpus --wrong -j 3 --timeout 10 programs.toml)
mapbox_test_each_engine(checks.reports checks checks/run-corpus reports.toml)
mapbox_test_each_host(checks.guards checks/run-guards)
mapbox_test_each_host(checks.reports checks/run-corpus reports.toml)

# A guard proves nothing unless it sees a breach when there is no box.
mapbox_real_test(checks.guards.user.unconfined checks user auto plain checks/run-guards --native)
