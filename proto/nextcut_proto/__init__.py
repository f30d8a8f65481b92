"""What the plugin and the engine share: exact time, value types, errors and the wire."""
