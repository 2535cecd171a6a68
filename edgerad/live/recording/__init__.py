"""Keeping the stream on disk: `edgerad record`, and the clips round alarms."""
