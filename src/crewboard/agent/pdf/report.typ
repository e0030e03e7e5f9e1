#let report = json(bytes(sys.inputs.report))
#let brand = rgb(report.color)
// A pale brand colour still fills rules and bars, but text needs a darker one.
#let accent = if oklch(brand).components().first() > 62% { brand.darken(45%) } else { brand }
#let ink = rgb("#1d2430")
#let muted = rgb("#626b7a")
#let hairline = 0.5pt + rgb("#d9dde4")
#let tint = brand.lighten(94%)
#let cjk = ("Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei")
#let picture(name, ..options) = image(read(name, encoding: none), ..options)

#set document(title: report.title, author: report.brand)
#set text(font: ("Inter", "Helvetica Neue", "Liberation Sans", "Noto Sans", "DejaVu Sans", ..cjk), size: 10pt, fill: ink)
#set par(leading: 0.78em, spacing: 1.5em)
#set page(
  paper: "a4",
  margin: (x: 22mm, top: 24mm, bottom: 26mm),
  background: place(top, rect(width: 100%, height: 3.5mm, fill: brand)),
  footer: context {
    set text(size: 8pt, fill: muted)
    let title = report.title.clusters()
    block(width: 100%, stroke: (top: hairline), inset: (top: 7pt), grid(
      columns: (1fr, auto),
      gutter: 2em,
      {
        if report.brand != "" { text(fill: accent, weight: "bold", report.brand) + h(1em) }
        if title.len() > 80 { title.slice(0, 80).join() + "…" } else { report.title }
      },
      counter(page).display("1 / 1", both: true),
    ))
  },
)
#set list(marker: (text(fill: accent)[•], text(fill: accent)[–]), indent: 4pt, body-indent: 7pt, spacing: 0.95em)
#set enum(numbering: n => text(fill: accent, weight: "bold")[#n.], indent: 2pt, spacing: 0.95em)
#show heading: set block(above: 20pt, below: 10pt)
#show heading: set text(size: 10.5pt)
#show heading.where(level: 1): set text(size: 15.5pt, fill: accent)
#show heading.where(level: 1): set block(above: 26pt, below: 12pt)
#show heading.where(level: 2): set text(size: 12pt)
#show link: it => text(fill: accent, underline(offset: 2pt, stroke: 0.4pt + accent.lighten(50%), it))
#show raw: set text(font: ("DejaVu Sans Mono", ..cjk), size: 1.08em)
#show raw.where(block: false): highlight.with(fill: luma(243), extent: 1pt, radius: 2pt)
#show raw.where(block: true): block.with(width: 100%, fill: luma(246), inset: 10pt, radius: 4pt)
#show figure.caption: set text(size: 8.5pt, fill: muted)
// An unbroken run, such as a hash, would otherwise leave the page.
#show regex("[A-Za-z0-9_]{36,}"): it => it.text.clusters().map(box).join()

#let tabulate(node, render) = {
  let rows = node.children.map(part => part.children).flatten()
  let head = rows.first().children
  let sides = ("text-align:right": right, "text-align:center": center)
  set text(size: if head.len() > 8 { 7pt } else if head.len() > 5 { 8pt } else { 9pt })
  set par(leading: 0.6em)
  table(
    columns: node.widths.map(width => width * 1fr),
    align: head.map(cell => sides.at(cell.at("style", default: ""), default: left)),
    inset: (x: 0.7em, y: 0.8em),
    stroke: (_, _) => (bottom: hairline),
    fill: (_, y) => if y == 0 { accent } else if calc.even(y) { tint },
    table.header(..head.map(cell => text(fill: white, weight: "bold", {
      show link: it => it.body
      show raw: it => it.text
      render(cell)
    }))),
    ..rows.slice(1).map(row => row.children.map(render)).flatten(),
  )
}

#let fitted(name) = layout(room => {
  let natural = measure(picture(name))
  picture(name, width: natural.width * calc.min(1, room.width / natural.width, 150mm / natural.height))
})

#let render(node) = {
  let parts = node.children.map(render)
  let body = parts.sum(default: [])
  let kind = node.type
  if kind == "text" { text(node.text) }
  else if kind == "softbreak" { " " }
  else if kind == "hardbreak" { linebreak() }
  else if kind == "paragraph" { body + parbreak() }
  else if kind == "heading" { heading(level: calc.max(1, int(node.tag.last()) - report.top + 1), body) }
  else if kind == "strong" { strong(body) }
  else if kind == "em" { emph(body) }
  else if kind == "s" { strike(body) }
  else if kind == "link" { link(node.href, body) }
  else if kind == "code_inline" { raw(node.text) }
  else if kind in ("fence", "code_block") { raw(node.text, block: true, lang: node.language) }
  else if kind == "bullet_list" { list(tight: false, ..parts) }
  else if kind == "ordered_list" { enum(tight: false, start: int(node.at("start", default: 1)), ..parts) }
  else if kind == "list_item" { set par(spacing: 0.95em); body }
  else if kind == "blockquote" { block(width: 100%, fill: tint, stroke: (left: 2.5pt + brand), inset: 11pt, body) }
  else if kind == "hr" { line(length: 100%, stroke: hairline) }
  else if kind == "table" { tabulate(node, render) }
  else if kind == "image" { figure(fitted(node.src), caption: if parts != () { body }, numbering: none) }
  else { body }
}

#if report.logo != none or report.brand != "" {
  block(below: 28pt, stack(
    dir: ltr,
    spacing: 9pt,
    ..if report.logo != none { (align(horizon, picture(report.logo, height: 11mm)),) },
    align(horizon, text(size: 12pt, weight: "bold", fill: accent, report.brand)),
  ))
}
#block(width: 100%, below: 22pt, stroke: (bottom: 1.2pt + brand), inset: (bottom: 16pt), {
  set par(leading: 0.5em, spacing: 14pt)
  par(text(size: 26pt, weight: "bold", tracking: -0.3pt, report.title))
  if report.subtitle != "" { par(text(size: 12.5pt, fill: muted, report.subtitle)) }
})

#report.body.map(render).sum(default: [])
