<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
  {% set kind = "application/vnd.openxmlformats-officedocument.wordprocessingml" %}
  <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
  <Default Extension="xml" ContentType="application/xml"/>
  <Default Extension="png" ContentType="image/png"/>
  <Default Extension="jpeg" ContentType="image/jpeg"/>
  <Override PartName="/docProps/core.xml" ContentType="application/vnd.openxmlformats-package.core-properties+xml"/>
  <Override PartName="/word/document.xml" ContentType="{{ kind }}.document.main+xml"/>
  {% for name in ("styles", "numbering", "footnotes", "settings", "header", "footer") %}
  <Override PartName="/word/{{ name }}.xml" ContentType="{{ kind }}.{{ name }}+xml"/>
  {% endfor %}
</Types>
