{% set drawing = "http://schemas.openxmlformats.org/drawingml/2006" %}
<w:r><w:drawing>
  <wp:inline xmlns:wp="{{ drawing }}/wordprocessingDrawing" distT="0" distB="0" distL="0" distR="0">
    <wp:extent cx="{{ width }}" cy="{{ height }}"/>
    <wp:docPr id="{{ id }}" name="Picture {{ id }}" descr="{{ words }}"/>
    <a:graphic xmlns:a="{{ drawing }}/main"><a:graphicData uri="{{ drawing }}/picture">
      <pic:pic xmlns:pic="{{ drawing }}/picture">
        <pic:nvPicPr><pic:cNvPr id="{{ id }}" name="Picture {{ id }}"/><pic:cNvPicPr/></pic:nvPicPr>
        <pic:blipFill><a:blip r:embed="picture{{ number }}"/><a:stretch><a:fillRect/></a:stretch></pic:blipFill>
        <pic:spPr>
          <a:xfrm><a:off x="0" y="0"/><a:ext cx="{{ width }}" cy="{{ height }}"/></a:xfrm>
          <a:prstGeom prst="rect"><a:avLst/></a:prstGeom>
        </pic:spPr>
      </pic:pic>
    </a:graphicData></a:graphic>
  </wp:inline>
</w:drawing></w:r>
