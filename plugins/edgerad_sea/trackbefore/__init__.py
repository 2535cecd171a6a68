"""Track before detect: the stages of recipe `sea`. docs/sea.md describes the method."""
