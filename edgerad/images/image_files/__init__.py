"""The one reader of PNG, JPEG and TIFF, for chips and scenes alike."""
