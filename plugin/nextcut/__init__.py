"""The plugin: reads timelines, asks the engine, and writes edits. It decodes no media."""
