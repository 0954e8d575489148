mapbox_test_both_engines(labels.uses labels labels/run)
