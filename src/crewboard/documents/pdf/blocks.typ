// The nodes of a report's Markdown, as `body.py` gives them.
#import "theme.typ": *
#import "charts.typ": draw-chart

#let sides = (left: left, center: center, right: right)

#let tabulate(node, render) = {
  let rows = node.children.map(part => part.children).flatten().map(row => row.children.map(render))
  set text(size: node.size * 1pt)
  set par(leading: 0.6em, justify: false)
  show: body => if node.is_squeezed { broken-anywhere(5, body) } else { body }
  let drawn(is-row-breakable) = {
    set table.cell(breakable: is-row-breakable)
    table(
      columns: node.widths.map(width => width * 1fr),
      align: node.sides.map(side => sides.at(side)),
      inset: (x, _) => (left: node.indents.at(x) * 1em + 0.7em, right: 0.7em, y: 0.8em),
      stroke: (_, _) => (bottom: hairline),
      fill: (_, y) => if y == 0 { accent } else if calc.even(y) { tint },
      table.header(..rows.first().map(cell => text(fill: white, weight: "bold", {
        show link: it => it.body
        show raw: it => it.text
        cell
      }))),
      ..rows.slice(1).flatten(),
    )
  }
  // A row that cannot break would run off the page if it were taller than one.
  block(breakable: node.lines > 12, above: 14pt, below: 18pt, drawn(node.tallest_row > 15))
}

#let fitted(name) = layout(room => {
  let natural = measure(picture(name))
  picture(name, width: natural.width * calc.min(1, room.width / natural.width, 150mm / natural.height))
})

#let checkbox(is-checked) = box(
  width: 8pt, height: 8pt, radius: 1.5pt, baseline: 0.5pt, stroke: 0.8pt + accent, fill: if is-checked { accent },
  if is-checked {
    place(curve(stroke: 1.1pt + white, curve.move((1.7pt, 4.2pt)), curve.line((3.4pt, 5.9pt)), curve.line((6.4pt, 2.2pt))))
  },
)

#let item(node, body) = {
  set par(spacing: 0.95em)
  if node.checked == none { body } else { grid(columns: (auto, 1fr), gutter: 6pt, checkbox(node.checked), body) }
}

#let bullets(node, parts) = {
  let is-checklist = node.children.all(one => one.checked != none)
  if is-checklist { list(tight: false, marker: [], body-indent: 0pt, ..parts) } else { list(tight: false, ..parts) }
}

#let linked(node, body) = {
  link(node.href, body)
  let (open, close) = if given.language in ("zh", "ja") { ("（", "）") } else { (" (", ")") }
  if node.address != none { text(fill: muted, open + node.address + close) }
}

#let citation(node, render) = {
  let number = str(node.id + 1)
  if node.follows_another { sym.wj + super(",") }
  if node.is_first {
    let paragraphs = given.footnotes.at(node.id).children
    let words = paragraphs.map(one => if one.type == "paragraph" { render(one.children.first()) } else { render(one) })
    // Its number is fixed, so that it stays the same where a table's heading repeats.
    footnote(numbering: _ => number, words.join(linebreak(), default: []))
  } else {
    h(0pt, weak: true) + sym.wj + super(number)
  }
}

#let render(node) = {
  let kind = node.type
  if kind == "table" { return tabulate(node, render) }
  let parts = node.children.map(render)
  let body = parts.sum(default: [])
  if kind == "text" { text(node.text) }
  else if kind == "hardbreak" { linebreak() }
  else if kind == "paragraph" and node.introduces { block(sticky: true, body + parbreak()) }
  else if kind == "paragraph" { body + parbreak() }
  else if kind == "heading" { heading(level: node.level, supplement: text(node.words), body) }
  else if kind == "strong" { strong(body) }
  else if kind == "em" { emph(body) }
  else if kind == "s" { strike(body) }
  else if kind == "link" { linked(node, body) }
  else if kind == "footnote_ref" { citation(node, render) }
  else if kind == "code_inline" { raw(node.text) }
  else if kind in ("fence", "code_block") { raw(node.text, block: true, lang: node.language) }
  else if kind == "chart" { draw-chart(node) }
  else if kind == "bullet_list" { bullets(node, parts) }
  else if kind == "ordered_list" { enum(tight: false, start: node.start, ..parts) }
  else if kind == "list_item" { item(node, body) }
  else if kind == "blockquote" { block(width: 100%, fill: tint, stroke: (left: 2.5pt + brand), inset: 11pt, body) }
  else if kind == "sideways" { page(flipped: true, body) }
  else if kind == "hr" { line(length: 100%, stroke: hairline) }
  else if kind == "image" { figure(fitted(node.src), caption: if parts != () { body }, numbering: none) }
  else { body }
}
