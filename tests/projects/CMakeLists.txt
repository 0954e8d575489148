foreach(topic builds packages services session hostile)
  mapbox_real_test(projects.${topic}.user.auto projects user auto plain projects/run ${topic})
  mapbox_real_test(projects.${topic}.user.docker projects user auto no-namespaces
                   projects/run ${topic})
endforeach()
