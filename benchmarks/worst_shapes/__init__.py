"""The worst files that we can make in each format, and what they cost a server."""
