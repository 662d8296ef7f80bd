"""The parts of the simulated camera, and the clips that it films."""
