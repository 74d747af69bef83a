"""How requests share one process: cancellation, time slices, priority and timing."""
