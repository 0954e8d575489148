mapbox_real_test(fidelity.usages labels user auto plain fidelity/check-usages)
