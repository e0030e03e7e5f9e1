<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<w:numbering xmlns:w="{{ word }}" xmlns:r="{{ office }}">
  {% for list in numberings %}
  <w:abstractNum w:abstractNumId="{{ loop.index }}">
    <w:multiLevelType w:val="hybridMultilevel"/>
    {% for level in range(9) %}
    <w:lvl w:ilvl="{{ level }}">
      <w:start w:val="{{ list.start if level == list.level else 1 }}"/>
      <w:numFmt w:val="{{ list.form }}"/>
      <w:lvlText w:val="{{ list.sign or '%' ~ (level + 1) ~ '.' }}"/>
      <w:lvlJc w:val="left"/>
      <w:pPr><w:ind w:left="{{ (level + 1) * 420 }}" w:hanging="380"/></w:pPr>
      <w:rPr><w:color w:val="{{ accent }}"/></w:rPr>
    </w:lvl>
    {% endfor %}
  </w:abstractNum>
  {% endfor %}
  {% for list in numberings %}
  <w:num w:numId="{{ loop.index }}"><w:abstractNumId w:val="{{ loop.index }}"/></w:num>
  {% endfor %}
</w:numbering>
