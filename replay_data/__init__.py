"""The simulated audience that `streamgaze demo` plays."""
