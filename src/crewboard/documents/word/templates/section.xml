{# A4, with 470 points for the text, or 716 when it is turned. #}
{% macro section(is_sideways) %}
<w:sectPr>
  <w:headerReference w:type="default" r:id="header"/>
  <w:footerReference w:type="default" r:id="footer"/>
  {% if is_sideways %}<w:pgSz w:w="16838" w:h="11906" w:orient="landscape"/>{% else %}<w:pgSz w:w="11906" w:h="16838"/>{% endif %}
  <w:pgMar w:top="1500" w:right="1253" w:bottom="1400" w:left="1253" w:header="680" w:footer="680" w:gutter="0"/>
</w:sectPr>
{% endmacro %}
