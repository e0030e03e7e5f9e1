// Bar, line and pie charts. A value is (number, text), or none where there is no figure.
#import "theme.typ": *

#let plot-height = 52mm
#let baseline = 0.7pt + muted

#let widest(texts) = calc.max(0pt, ..texts.map(one => measure(text(one)).width))
#let written(chart) = chart.series.map(series => series.values).flatten().filter(value => value != none).map(value => value.text)

// How far along the axis a number lies, from 0 to 1.
#let along(chart, number) = (number - chart.axis.first().number) / (chart.axis.last().number - chart.axis.first().number)

// Put `body` beside a point: `side` is the edge of it that touches the point.
#let pin(x, y, side, body) = {
  let size = measure(body)
  let dx = if side == left { 0pt } else if side == right { size.width } else { size.width / 2 }
  let dy = if side == top { 0pt } else if side == bottom { size.height } else { size.height / 2 }
  place(top + left, dx: x - dx, dy: y - dy, box(width: size.width + 1pt, body))
}

#let swatch(index) = box(width: 7pt, height: 7pt, radius: 1.5pt, fill: palette.at(index), baseline: 0.5pt)

#let legend(chart) = block(above: 10pt, {
  let entries = chart.series.enumerate().map(((index, series)) => box(swatch(index) + h(4pt) + series.name))
  entries.join(h(14pt, weak: true))
})

#let gutter(chart) = widest(chart.axis.map(mark => mark.text)) + 7pt
#let height-of(chart, number) = plot-height * (1 - along(chart, number))

// The axis of an upright chart, with `marks` beside it and `labels` below. Grid lines would run through figures.
#let upright(chart, width, marks, labels, has-figures) = {
  let left-edge = gutter(chart)
  let below = if chart.axis.first().number < 0 { 14pt } else { 7pt }
  block(width: width, height: plot-height, above: 20pt, below: below, {
    for mark in chart.axis {
      let y = height-of(chart, mark.number)
      let is-base = mark.number == 0 or (mark == chart.axis.first() and mark.number > 0)
      let length = if is-base or not has-figures { width - left-edge } else { 3pt }
      place(dx: left-edge, dy: y, line(length: length, stroke: if mark.number == 0 { baseline } else { hairline }))
      pin(left-edge - 6pt, y, right, text(fill: muted, mark.text))
    }
    place(dx: left-edge, line(angle: 90deg, length: plot-height, stroke: hairline))
    place(dx: left-edge, block(width: width - left-edge, height: plot-height, marks))
  })
  block(above: 0pt, inset: (left: left-edge), labels)
}

#let columns-chart(chart, width, slot, bar) = {
  let zero = height-of(chart, 0)
  let marks = for (index, series) in chart.series.enumerate() {
    for (row, value) in series.values.enumerate() {
      let x = slot * (row + 0.5) + bar * (index - chart.series.len() / 2)
      if value == none {
        pin(x + bar / 2, zero - 3pt, bottom, text(fill: muted, "–"))
        continue
      }
      let y = height-of(chart, value.number)
      place(dx: x + 0.75pt, dy: calc.min(y, zero), rect(width: bar - 1.5pt, height: calc.abs(y - zero), fill: palette.at(index)))
      if value.number < 0 { pin(x + bar / 2, y + 3pt, top, value.text) } else { pin(x + bar / 2, y - 3pt, bottom, value.text) }
    }
  }
  upright(chart, width, marks, grid(columns: (slot,) * chart.labels.len(), align: center, ..chart.labels), true)
}

// Bars that lie down leave room for long labels. Each has its figure, so they need no axis.
#let rows-chart(chart, width) = {
  let numbers = chart.series.map(series => series.values).flatten().filter(value => value != none).map(value => value.number)
  let low = calc.min(0, ..numbers)
  let high = calc.max(0, ..numbers)
  let label-width = calc.min(widest(chart.labels) + 1pt, width * 0.4)
  let figure-width = widest(written(chart)) + 6pt
  let before = if low < 0 { figure-width } else { 0pt }
  let scale = (width - label-width - 8pt - before - figure-width) / if high == low { 1 } else { high - low }
  let zero = before - low * scale
  let bar = if chart.series.len() == 1 and chart.labels.len() <= 20 { 14pt } else { 9.5pt }
  let bars(row) = block(width: 100%, height: bar * chart.series.len(), {
    for (index, series) in chart.series.enumerate() {
      let value = series.values.at(row)
      let y = bar * (index + 0.5)
      if value == none {
        pin(zero + 4pt, y, left, text(fill: muted, "–"))
        continue
      }
      let x = zero + value.number * scale
      place(top + left, dx: calc.min(x, zero), dy: bar * index + 0.5pt, rect(width: calc.abs(x - zero), height: bar - 1pt, fill: palette.at(index)))
      if value.number < 0 { pin(x - 4pt, y, right, value.text) } else { pin(x + 4pt, y, left, value.text) }
    }
  })
  block(above: 12pt, {
    grid(
      columns: (label-width + 8pt, zero, 1fr),
      align: (right + horizon, left + horizon, left + horizon),
      inset: (y: if chart.labels.len() <= 20 { 3.5pt } else { 1.5pt }),
      ..chart.labels.enumerate().map(((row, label)) => (pad(right: 8pt, label), [], move(dx: -zero, bars(row)))).flatten(),
      grid.vline(x: 2, stroke: baseline),
    )
  })
}

#let bar-chart(chart, width) = {
  let slot = (width - gutter(chart)) / chart.labels.len()
  let bar = calc.min(slot * 0.76 / chart.series.len(), 42pt)
  let figure-room = if chart.series.len() == 1 { slot - 4pt } else { bar }
  if widest(chart.labels) <= slot - 6pt and widest(written(chart)) <= figure-room {
    columns-chart(chart, width, slot, bar)
  } else {
    rows-chart(chart, width)
  }
}

#let line-chart(chart, width) = {
  let count = chart.labels.len()
  let label-width = calc.min(widest(chart.labels) + 1pt, 70pt)
  let plot-width = width - gutter(chart)
  let margin = calc.max(label-width / 2, plot-width / count / 2)
  let step = (plot-width - 2 * margin) / calc.max(1, count - 1)
  let has-figures = chart.series.len() == 1 and widest(written(chart)) + 6pt <= if count == 1 { plot-width } else { step }
  let marks = for (index, series) in chart.series.enumerate() {
    let color = palette.at(index)
    let points = series.values.enumerate().map(((row, value)) => if value != none { (margin + step * row, height-of(chart, value.number)) })
    for run in points.split(none).filter(run => run != ()) {
      let stroke = (paint: color, thickness: 1.6pt, join: "round", cap: "round")
      place(curve(stroke: stroke, curve.move(run.first()), ..run.slice(1).map(curve.line)))
      if count <= 24 or run.len() == 1 {
        for (x, y) in run { place(dx: x - 2.2pt, dy: y - 2.2pt, circle(radius: 2.2pt, fill: color)) }
      }
    }
    for (row, point) in points.enumerate().filter(((_, point)) => has-figures and point != none) {
      let (x, y) = point
      let near = points.slice(calc.max(0, row - 1), calc.min(count, row + 2)).filter(one => one != none)
      let is-dip = y > near.map(one => one.last()).sum() / near.len() + 2pt and y < plot-height - 12pt
      let figure = series.values.at(row).text
      if is-dip { pin(x, y + 6pt, top, figure) } else { pin(x, y - 6pt, bottom, figure) }
    }
  }
  let every = if count == 1 { 1 } else { calc.ceil((label-width + 6pt) / step) }
  let shown = chart.labels.enumerate().filter(((row, _)) => calc.rem(row, every) == 0)
  let boxes = shown.map(((_, label)) => box(width: label-width, align(center, label)))
  let labels = block(height: calc.max(..boxes.map(one => measure(one).height)), {
    for ((row, _), one) in shown.zip(boxes) { place(dx: margin + step * row - label-width / 2, one) }
  })
  upright(chart, width, marks, labels, has-figures)
}

#let pie-chart(chart, width) = {
  let radius = 25mm
  let values = chart.series.first().values
  let total = values.map(value => value.number).sum()
  let rim(turn) = (radius * (1 + calc.sin(turn * 360deg)), radius * (1 - calc.cos(turn * 360deg)))
  let pie = block(width: 2 * radius, height: 2 * radius, {
    let start = 0
    for (index, value) in values.enumerate().filter(((_, value)) => value.number > 0) {
      let share = value.number / total
      let steps = calc.ceil(share * 180)
      let arc = range(steps + 1).map(step => rim(start + share * step / steps))
      let middle = if share < 1 { ((radius, radius),) } else { () }
      place(top + left, polygon(fill: palette.at(index), stroke: (paint: white, thickness: 1pt, join: "round"), ..middle, ..arc))
      start += share
    }
  })
  let are-shares = calc.abs(total - 100) < 0.6 and (chart.unit == "%" or values.any(value => value.text.ends-with("%")))
  let share(value) = {
    let tenths = int(calc.round(value.number / total * 1000))
    text(fill: muted, str(calc.quo(tenths, 10)) + "." + str(calc.rem(tenths, 10)) + "%")
  }
  let key = grid(
    columns: (auto, calc.min(widest(chart.labels) + 1pt, width * 0.4), auto, auto),
    align: (left, left, right, right),
    column-gutter: (6pt, 16pt, 10pt),
    row-gutter: 9pt,
    ..values.enumerate().map(((index, value)) => (swatch(index), chart.labels.at(index), strong(value.text), if not are-shares { share(value) })).flatten(),
  )
  block(above: 12pt, width: 100%, align(center, grid(columns: 2, gutter: 12mm, align: horizon + left, pie, key)))
}

#let titled(chart, width) = {
  set par(leading: 0.5em, justify: false)
  set text(size: 8.5pt)
  set grid.cell(breakable: false)
  let unit = if chart.unit != "" { text(fill: muted, chart.unit) }
  let title = if chart.title != "" { chart.title } else if chart.series.len() == 1 { chart.series.first().name }
  block(below: 0pt, sticky: true, text(size: 10pt, weight: "bold", title) + h(8pt, weak: true) + unit)
  if chart.series.len() > 1 { legend(chart) }
  let draw = (bar: bar-chart, line: line-chart, pie: pie-chart).at(chart.kind)
  context draw(chart, width)
}

// A chart stays whole unless it is too tall for a page.
#let draw-chart(chart) = context {
  let drawn = layout(room => titled(chart, room.width))
  let is-tall = measure(drawn, width: 166mm).height > 215mm
  block(width: 100%, breakable: is-tall, above: 20pt, below: 20pt, drawn)
}
