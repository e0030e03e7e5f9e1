<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
{% from "section.xml" import section %}
<w:document xmlns:w="{{ word }}" xmlns:r="{{ office }}">
<w:body>
  <w:p><w:pPr><w:pStyle w:val="Title"/></w:pPr><w:r><w:t>{{ report.title }}</w:t></w:r></w:p>
  {% if report.subtitle %}
  <w:p><w:pPr><w:pStyle w:val="Subtitle"/></w:pPr><w:r><w:t>{{ report.subtitle }}</w:t></w:r></w:p>
  {% endif %}
  {{ text | safe }}
  {{ section(false) }}
</w:body>
</w:document>
