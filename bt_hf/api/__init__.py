"""The operations of the command line, as functions. Each imports its heavy libraries when it is called."""
