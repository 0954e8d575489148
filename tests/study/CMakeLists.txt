# The rest of the study's corpus is run by checks.programs and checks.wrong.
foreach(cases programs scripts)
  set(command checks/run-corpus -j 3 --timeout 10 ../study/${cases}.toml)
  mapbox_test_each_engine(study.${cases} study ${command})
  mapbox_test_each_engine(study.${cases}-wrong study ${command} --wrong)
endforeach()
