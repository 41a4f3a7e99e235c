"""One module for each command. Heavy libraries are imported only once a command runs."""
