"""Learning from corrections without refitting, so that each one can be undone exactly."""
