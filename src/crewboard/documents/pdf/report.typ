// A report's pages: its styles, its title or its cover and contents, and then its blocks.
#import "theme.typ": *
#import "blocks.typ": render
#show: themed

#let footer = context {
  set text(size: 8pt, fill: muted)
  let title = given.title.clusters()
  let most = if is-cjk { 36 } else { 80 }
  block(width: 100%, stroke: (top: hairline), inset: (top: 7pt), grid(
    columns: (1fr, auto),
    gutter: 2em,
    {
      if given.brand != "" { text(fill: accent, weight: "bold", given.brand) + h(1em) }
      if title.len() > most { title.slice(0, most).join() + "…" } else { given.title }
    },
    counter(page).display("1 / 1", both: true),
  ))
}

#set document(title: given.title, author: given.brand)
#set par(leading: if is-cjk { 0.95em } else { 0.78em }, spacing: if is-cjk { 1.7em } else { 1.5em }, justify: is-cjk)
#set text(hyphenate: false)
#set page(
  paper: "a4",
  margin: (x: 22mm, top: 24mm, bottom: 26mm),
  background: place(top, rect(width: 100%, height: 3.5mm, fill: brand)),
  footer: footer,
)
#set list(marker: (text(fill: accent)[•], text(fill: accent)[–]), indent: 4pt, body-indent: 7pt, spacing: 1.1em)
#set enum(numbering: n => text(fill: accent, weight: "bold")[#n.], indent: 2pt, spacing: 1.1em)
#set footnote.entry(separator: line(length: 30%, stroke: hairline), indent: 0pt, gap: 0.7em, clearance: 1.6em)
#show footnote.entry: set text(size: 8pt, fill: muted, weight: "regular", style: "normal")
#show footnote.entry: set par(justify: false, leading: 0.6em)
#show footnote.entry: it => grid(columns: (1.7em, 1fr), (it.note.numbering)(1) + ".", it.note.body)
#show heading: set block(above: 21pt, below: 12pt)
#show heading: set par(justify: false)
#show heading: set text(size: 10.5pt)
#show heading.where(level: 1): set text(size: 15.5pt, fill: accent)
#show heading.where(level: 1): set block(above: 27pt, below: 15pt)
#show heading.where(level: 2): set text(size: 12pt)
#show link: it => if type(it.dest) == str { text(fill: accent, underline(offset: 2pt, stroke: 0.4pt + accent.lighten(50%), it)) } else { it }
#show raw: set text(font: ("DejaVu Sans Mono", ..cjk), size: 1.08em)
#show raw.where(block: false): highlight.with(fill: luma(243), extent: 1pt, radius: 2pt)
#show raw.where(block: true): set par(justify: false, leading: 0.7em)
#show raw.where(block: true): it => block(width: 100%, fill: luma(246), inset: 10pt, radius: 4pt, breakable: it.lines.len() > 12 or it.text.len() > 1000, it)
#show figure.caption: set text(size: 8.5pt, fill: muted)
// Chinese has no italics, so emphasis is set in another face.
#show emph: it => {
  show regex("\p{Han}+"): set text(font: ("Noto Serif CJK SC", "Kaiti SC", "KaiTi", ..cjk))
  it
}
// An unbroken run, such as a hash, would otherwise leave the page.
#show: broken-anywhere.with(28)

#let masthead(height) = stack(
  dir: ltr,
  spacing: 9pt,
  ..if given.logo != none {
    (align(horizon, context {
      let natural = measure(picture(given.logo))
      picture(given.logo, width: calc.min(70mm, natural.width * (height / natural.height)))
    }),)
  },
  align(horizon, text(size: 12pt, weight: "bold", fill: accent, given.brand)),
)

// The title is narrowed until its lines are about even, so that no word is left alone on the last.
#let title(size) = layout(room => {
  set par(justify: false)
  let words = text(size: size, weight: "bold", tracking: -0.3pt, par(leading: 0.55em, justify: false, given.title))
  let widths = range(50, 101, step: 2).map(percent => room.width * (percent / 100))
  let height = measure(words, width: room.width).height
  block(width: widths.find(width => measure(words, width: width).height <= height), below: size * 0.7, words)
  if given.subtitle != "" { par(text(size: 12.5pt, fill: muted, given.subtitle)) }
})

#let cover = page(footer: none, background: place(left, rect(width: 9mm, height: 100%, fill: brand)), margin: (left: 32mm, y: 30mm), {
  block(masthead(14mm))
  v(2fr)
  block(below: 22pt, rect(width: 22mm, height: 3pt, fill: brand))
  title(28pt)
  v(3fr)
})

#let contents = {
  let blocks = given.blocks.map(one => if one.type == "sideways" { one.children } else { one }).flatten()
  let upper = blocks.filter(one => one.type == "heading" and one.level <= 2).len()
  // A heading's supplement holds its bare words. Its body would bring its footnotes here.
  show outline.entry: it => link(it.element.location(), it.indented(none, [#it.element.supplement #box(width: 1fr, it.fill) #it.page()]))
  set outline.entry(fill: text(fill: luma(190), repeat(gap: 3pt)[.]))
  show outline.entry: set block(above: 11pt)
  show outline.entry.where(level: 1): set block(above: 17pt)
  show outline.entry.where(level: 1): set text(weight: "bold")
  if upper >= 3 { page(outline(depth: if upper > 28 { 1 } else { 2 }, indent: 14pt)) }
}

#if given.is_long {
  cover
  contents
} else {
  if given.logo != none or given.brand != "" { block(below: 28pt, masthead(11mm)) }
  block(width: 100%, below: 22pt, stroke: (bottom: 1.2pt + brand), inset: (bottom: 16pt), title(24pt))
}

#given.blocks.map(render).sum(default: [])

#if given.uncited != () {
  set text(size: 8pt, fill: muted)
  line(length: 30%, stroke: hairline)
  enum(numbering: "1.", indent: 0pt, ..given.uncited.map(id => enum.item(id + 1, render(given.footnotes.at(id)))))
}
