"""Arranges shots and cutaways anywhere in an edit, drafts around them, and writes the result."""
