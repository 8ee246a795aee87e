"""Loading, compiling and caching networks."""
