"""The panel of the live view for chips and scenes."""
