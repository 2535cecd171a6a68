"""Raw samples, from files and live, through a radar's preprocessor into pulses of range cells."""
