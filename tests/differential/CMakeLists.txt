mapbox_test_tool(differential-agent agent.c)
mapbox_test_tool(differential-oracle oracle.c)
target_link_libraries(differential-oracle PRIVATE mb_cli_run)

# Each case runs under all three engines, and the two users get different cases.
mapbox_real_test(differential.root differential root auto plain differential/run --seed 0)
mapbox_real_test(differential.user differential user auto plain differential/run --seed 1000)
mapbox_real_test(differential.children differential user auto plain differential/children)
