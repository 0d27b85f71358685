# Replaces the scripts that timers run, and restarts nothing. A script that is running goes on with its old text.
write_files
