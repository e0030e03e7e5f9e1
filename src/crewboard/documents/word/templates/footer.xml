<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<w:ftr xmlns:w="{{ word }}" xmlns:r="{{ office }}">
  <w:p>
    <w:pPr><w:pStyle w:val="Footer"/></w:pPr>
    <w:r><w:t xml:space="preserve">{{ report.title }}  ·  </w:t></w:r>
    <w:fldSimple w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>
  </w:p>
</w:ftr>
