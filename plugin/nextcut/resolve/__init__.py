"""DaVinci Resolve: its Scripts menu, and its scripting API."""
