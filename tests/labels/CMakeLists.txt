mapbox_test_each_engine(labels.uses labels labels/run)
