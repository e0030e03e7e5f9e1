{% from "section.xml" import section %}
{% if layout.is_sideways %}<w:p><w:pPr><w:pStyle w:val="TableGap"/>{{ section(false) }}</w:pPr></w:p>{% endif %}
<w:tbl>
  <w:tblPr>
    <w:tblStyle w:val="ReportTable"/>
    <w:tblW w:w="{{ widths | sum }}" w:type="dxa"/>
    <w:tblInd w:w="{{ indent }}" w:type="dxa"/>
    <w:tblLayout w:type="fixed"/>
    <w:tblLook w:val="0620" w:firstRow="1" w:noHBand="1" w:noVBand="1"/>
  </w:tblPr>
  <w:tblGrid>{% for width in widths %}<w:gridCol w:w="{{ width }}"/>{% endfor %}</w:tblGrid>
  {% for row in rows %}
  {% set is_heading = loop.first %}
  <w:tr>
    <w:trPr>{% if layout.tallest_row < 20 %}<w:cantSplit/>{% endif %}{% if is_heading %}<w:tblHeader/>{% endif %}</w:trPr>
    {% for cell in row %}
    <w:tc>
      <w:tcPr><w:tcW w:w="{{ widths[loop.index0] }}" w:type="dxa"/></w:tcPr>
      <w:p>
        <w:pPr>
          <w:pStyle w:val="Table{{ 'Heading' if is_heading else 'Text' }}{{ layout.size }}"/>
          <w:jc w:val="{{ layout.sides[loop.index0] }}"/>
        </w:pPr>
        {{ cell | safe }}
      </w:p>
    </w:tc>
    {% endfor %}
  </w:tr>
  {% endfor %}
</w:tbl>
{# Word joins two tables that have no paragraph between them. #}
<w:p><w:pPr><w:pStyle w:val="TableGap"/>{% if layout.is_sideways %}{{ section(true) }}{% endif %}</w:pPr></w:p>
