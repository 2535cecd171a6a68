"""Track before detect: the stages of recipe `sea`. docs/reference/sea.md describes the method."""
