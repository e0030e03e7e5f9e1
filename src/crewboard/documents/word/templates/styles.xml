<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
{% macro style(id, name, points, ink="1d2430", is_bold=false, next="") %}
<w:style w:type="paragraph" w:styleId="{{ id }}">
  <w:name w:val="{{ name }}"/><w:basedOn w:val="Normal"/><w:next w:val="{{ next or id }}"/><w:qFormat/>
  <w:pPr>{{ caller() }}</w:pPr>
  <w:rPr>
    {% if id == "Code" %}<w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/>{% endif %}
    {% if is_bold %}<w:b/>{% endif %}
    <w:color w:val="{{ ink }}"/><w:sz w:val="{{ (points * 2) | int }}"/>
  </w:rPr>
</w:style>
{% endmacro %}
{% set muted = "626b7a" %}
<w:styles xmlns:w="{{ word }}" xmlns:r="{{ office }}">
  <w:docDefaults><w:rPrDefault><w:rPr>
    <w:rFonts w:ascii="Arial" w:hAnsi="Arial" w:cs="Arial" w:eastAsia="{{ east_asian_font }}"/>
    <w:sz w:val="21"/>
    <w:lang w:val="{{ language }}" w:eastAsia="{{ east_asian }}"/>
  </w:rPr></w:rPrDefault></w:docDefaults>
  <w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/><w:pPr><w:widowControl/></w:pPr></w:style>
  {% call style("BodyText", "Body Text", 10.5) %}<w:spacing w:before="80" w:after="120" w:line="310" w:lineRule="atLeast"/>{% endcall %}
  {% call style("ListParagraph", "List Paragraph", 10.5) %}<w:spacing w:after="50" w:line="310" w:lineRule="atLeast"/>{% endcall %}
  {% call style("Title", "Title", 24, accent, true, "BodyText") %}
    <w:keepNext/>
    <w:pBdr><w:bottom w:val="single" w:sz="12" w:space="6" w:color="{{ color }}"/></w:pBdr>
    <w:spacing w:before="240" w:after="200"/>
  {% endcall %}
  {% call style("Subtitle", "Subtitle", 13, muted, false, "BodyText") %}<w:spacing w:after="240"/>{% endcall %}
  {% for points in (16, 13, 11.5, 10.5, 10.5, 10.5) %}
  {% call style("Heading" ~ loop.index, "heading " ~ loop.index, points, accent, true, "BodyText") %}
    <w:keepNext/><w:keepLines/>
    <w:spacing w:before="{{ (points * 20) | int }}" w:after="100"/>
    <w:outlineLvl w:val="{{ loop.index0 }}"/>
  {% endcall %}
  {% endfor %}
  {% call style("Quote", "Quote", 10.5) %}
    <w:pBdr><w:left w:val="single" w:sz="18" w:space="10" w:color="{{ color }}"/></w:pBdr>
    <w:spacing w:before="120" w:after="120" w:line="310" w:lineRule="atLeast"/>
  {% endcall %}
  {% call style("Code", "Code", 9) %}<w:shd w:val="clear" w:color="auto" w:fill="f3f4f6"/><w:spacing w:before="120" w:after="160"/>{% endcall %}
  {% call style("Rule", "Rule", 4) %}
    <w:pBdr><w:bottom w:val="single" w:sz="4" w:space="1" w:color="d9dde4"/></w:pBdr><w:spacing w:after="160"/>
  {% endcall %}
  {% call style("Figure", "Figure", 10.5) %}<w:spacing w:before="160" w:after="120"/><w:jc w:val="center"/>{% endcall %}
  {% call style("Caption", "caption", 9, muted) %}<w:spacing w:after="200"/><w:jc w:val="center"/>{% endcall %}
  {% for points in (9, 8, 7) %}
  {% call style("TableText" ~ points, "Table Text " ~ points, points) %}<w:spacing w:before="60" w:after="60"/>{% endcall %}
  {% call style("TableHeading" ~ points, "Table Heading " ~ points, points, accent, true) %}
    <w:keepNext/><w:spacing w:before="60" w:after="60"/>
  {% endcall %}
  {% endfor %}
  {% call style("TableGap", "Table Gap", 5, next="BodyText") %}{% endcall %}
  {% call style("FootnoteText", "footnote text", 8.5, muted) %}<w:spacing w:after="40"/>{% endcall %}
  {% call style("Header", "header", 10, accent, true) %}{% endcall %}
  {% call style("Footer", "footer", 8, muted) %}<w:jc w:val="right"/>{% endcall %}
  <w:style w:type="character" w:styleId="FootnoteReference">
    <w:name w:val="footnote reference"/><w:rPr><w:vertAlign w:val="superscript"/></w:rPr>
  </w:style>
  <w:style w:type="character" w:styleId="Hyperlink">
    <w:name w:val="Hyperlink"/><w:rPr><w:color w:val="{{ accent }}"/><w:u w:val="single"/></w:rPr>
  </w:style>
  <w:style w:type="character" w:styleId="InlineCode">
    <w:name w:val="Inline Code"/>
    <w:rPr><w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/><w:shd w:val="clear" w:color="auto" w:fill="f3f4f6"/></w:rPr>
  </w:style>
  <w:style w:type="table" w:styleId="ReportTable">
    <w:name w:val="Report Table"/>
    <w:tblPr>
      <w:tblBorders>
        <w:bottom w:val="single" w:sz="4" w:space="0" w:color="d9dde4"/>
        <w:insideH w:val="single" w:sz="4" w:space="0" w:color="d9dde4"/>
      </w:tblBorders>
      <w:tblCellMar><w:left w:w="100" w:type="dxa"/><w:right w:w="100" w:type="dxa"/></w:tblCellMar>
    </w:tblPr>
    <w:tblStylePr w:type="firstRow">
      <w:tcPr>
        <w:tcBorders><w:bottom w:val="single" w:sz="8" w:space="0" w:color="{{ color }}"/></w:tcBorders>
        <w:shd w:val="clear" w:color="auto" w:fill="f3f4f6"/>
      </w:tcPr>
    </w:tblStylePr>
  </w:style>
</w:styles>
