# A browser is slow, so the topics are dealt between two runs. Both try what rests on the engine.
if(TARGET mapbox-editor AND TARGET mapbox-serve)
  mapbox_real_test(browser.user.auto browser user auto plain browser/run running checking)
  mapbox_real_test(browser.root.trace browser root trace plain browser/run editing guards
                   running.Running.test_a_program_takes_input_when_it_waits
                   running.Running.test_stop_interrupts_and_then_kills)
endif()
