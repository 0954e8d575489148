mapbox_real_test(fidelity.usages labels user auto plain fidelity/check-usages)
mapbox_real_test(fidelity.verdicts labels caller auto plain fidelity/check-verdicts)
