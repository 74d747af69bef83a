"""Paragraphs that are made of formatted runs, as in Word, PowerPoint, Excel and OpenDocument."""
