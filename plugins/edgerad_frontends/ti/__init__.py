"""Texas Instruments' mmWave chips, with the DCA1000 capture card."""
