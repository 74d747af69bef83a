"""How requests share one process: cancellation, turns, priority and timing."""
