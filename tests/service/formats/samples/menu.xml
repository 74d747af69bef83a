<?xml version="1.0" encoding="UTF-8"?>
<menu>
  <item>The café’s coffee</item>
  <code>leave this</code>
</menu>
