<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<w:hdr xmlns:w="{{ word }}" xmlns:r="{{ office }}">
  <w:p>
    <w:pPr><w:pStyle w:val="Header"/></w:pPr>
    {{ logo | safe }}
    <w:r><w:t xml:space="preserve">{{ "  " if logo }}{{ brand }}</w:t></w:r>
  </w:p>
</w:hdr>
