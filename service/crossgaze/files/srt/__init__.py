"""SubRip subtitles."""
