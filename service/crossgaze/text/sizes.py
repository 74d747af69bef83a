"""How much of a document is in memory at once. Sizes are in characters."""

TAG = 32  # what a tag counts as, however long it is
PIECE = 4096  # longer text is handed on in pieces
SECTION = 16_384  # a section ends at the first end of a block after this, or at twice this
LOOKAHEAD = 65_536  # how far into an element a reader looks before it decides how to treat it
MARGIN = 4096  # this near a window's end, what was read may be incomplete, and is read again
OPENING = 100_000  # what is read, for its language and its faults, before anything is translated
# The most that must be held whole: an attribute's value, a subtitle, a catalog's message.
WHOLE = 100_000
# The most of long tags, comments and code that a block may hold. Its sentences copy them.
COPIED = 2_000_000
