"""The command line: launching the server, and the commands for people."""
