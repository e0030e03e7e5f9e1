<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<w:footnotes xmlns:w="{{ word }}" xmlns:r="{{ office }}">
  <w:footnote w:type="separator" w:id="-1"><w:p><w:r><w:separator/></w:r></w:p></w:footnote>
  <w:footnote w:type="continuationSeparator" w:id="0"><w:p><w:r><w:continuationSeparator/></w:r></w:p></w:footnote>
  {% for number, note in footnotes.items() %}
  <w:footnote w:id="{{ number }}">{{ note | safe }}</w:footnote>
  {% endfor %}
</w:footnotes>
