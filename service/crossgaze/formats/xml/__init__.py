"""XML files as a tree of spans, or as a stream of units. Both use text/markup/xml_parser.py."""
