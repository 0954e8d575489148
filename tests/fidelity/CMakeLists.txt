mapbox_real_test(fidelity.usages labels user auto plain fidelity/check-usages)
mapbox_real_test(fidelity.verdicts labels caller auto plain fidelity/check-verdicts)
mapbox_real_test(fidelity.quick labels caller auto plain fidelity/run --quick --count 300 --without editors)
