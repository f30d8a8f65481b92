"""OpenTimelineIO in and out."""
