# Each reads the commands, options and classes from mapbox itself, so none has a list to keep up.
install(FILES mapbox.bash DESTINATION share/bash-completion/completions RENAME mapbox)
install(FILES mapbox.fish DESTINATION share/fish/vendor_completions.d)
install(FILES mapbox.zsh DESTINATION share/zsh/site-functions RENAME _mapbox)
