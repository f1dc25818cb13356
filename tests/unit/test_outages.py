"""A short run of the search for outages. `make soak` runs the long one."""
