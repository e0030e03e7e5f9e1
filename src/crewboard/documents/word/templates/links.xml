<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
  {% for name in ("styles", "numbering", "footnotes", "settings", "header", "footer") if part == "document" %}
  <Relationship Id="{{ name }}" Type="{{ office }}/{{ name }}" Target="{{ name }}.xml"/>
  {% endfor %}
  {% for address in links %}
  <Relationship Id="link{{ loop.index }}" Type="{{ office }}/hyperlink" Target="{{ address }}" TargetMode="External"/>
  {% endfor %}
  {% for picture in pictures %}
  <Relationship Id="picture{{ loop.index }}" Type="{{ office }}/image" Target="media/{{ loop.index }}.{{ picture.suffix }}"/>
  {% endfor %}
</Relationships>
