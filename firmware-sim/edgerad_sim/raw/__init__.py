"""Front-ends that give the simulated sea as raw samples: FMCW, pulses, a TI board and an Infineon kit."""
