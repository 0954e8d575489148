# A browser is slow, so the topics are dealt between the runs. Two try what rests on the engine.
if(TARGET mapbox-editor AND TARGET mapbox-serve)
  mapbox_real_test(browser.user.auto browser user auto plain browser/run running checking terminal)
  mapbox_real_test(browser.root.trace browser root trace plain browser/run editing projects guards
                   running.Running.test_a_program_takes_input_when_it_waits
                   running.Running.test_stop_interrupts_and_then_kills)
  # What a proxy can break: the token, uploads, WebSockets, and news of a peer that has gone.
  mapbox_real_test(browser.tls.user.auto browser user auto plain browser/run --tls
                   guards.Token.test_it_is_taken_out_of_the_address_and_outlasts_a_reload
                   guards.Trouble.test_a_server_that_goes_away_is_reported
                   checking.Checking.test_stop_ends_a_check_and_spares_a_run)
endif()
