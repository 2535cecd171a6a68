"""The readers and sinks that come with the runtime, offered as any plugin offers them."""
