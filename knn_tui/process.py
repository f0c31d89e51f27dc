"""Whether this process is our command, or a caller's program, in which nothing may change."""

is_ours = False
