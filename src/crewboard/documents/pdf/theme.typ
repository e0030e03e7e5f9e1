// The colours and fonts that reports and charts share.
#let given = json("given.json")
#let brand = rgb(given.color)
#let lightness = oklch(brand).components().first()
// A pale brand colour still fills rules and bars, but text needs a darker one.
#let accent = if lightness > 62% { brand.darken(45%) } else { brand }
#let ink = rgb("#1d2430")
#let muted = rgb("#626b7a")
#let hairline = 0.5pt + rgb("#d9dde4")
#let tint = brand.lighten(94%)

// After the brand's colour come those that cannot be mistaken for it. Neighbours differ in lightness, for grey print.
#let palette = {
  let first = if lightness > 85% { accent } else { brand }
  let distance(color) = {
    let pairs = oklab(color).components(alpha: false).zip(oklab(first).components(alpha: false))
    calc.norm(..pairs.map(((one, other)) => float(one - other)))
  }
  let others = ("#e3a857", "#8793a5", "#2f5f9e", "#a9cfc6", "#b5533c", "#6e5a9b", "#5a9552", "#d9dde4", "#303846", "#e6b3ba", "#7cb8e0", "#6b4f2a")
  (first, ..others.map(rgb).sorted(key: color => int(distance(color) < 0.16)))
}

#let is-cjk = given.language in ("zh", "ja", "ko")
#let cjk = if given.language == "ja" {
  ("Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic")
} else if given.language == "ko" {
  ("Noto Sans CJK KR", "Apple SD Gothic Neo", "Malgun Gothic")
} else if given.region in ("TW", "HK") {
  ("Noto Sans CJK TC", "PingFang TC", "Microsoft JhengHei")
} else {
  ("Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei")
}
#let latin = ("Inter", "Helvetica Neue", "Liberation Sans", "Noto Sans", "DejaVu Sans")
// Quotation marks, dashes and ellipses are shared with Latin text, and Chinese wants them at full width.
#let preferred = if given.language in ("zh", "ja") { latin.map(name => (name: name, covers: "latin-in-cjk")) } else { latin }

#let themed(body) = {
  set text(font: (..preferred, ..cjk), size: 10pt, fill: ink, lang: given.language, region: given.region)
  body
}

#let picture(name, ..options) = image(read(name, encoding: none), ..options)

// Let a line end anywhere in a word or number that has at least `length` characters.
#let broken-anywhere(length, body) = {
  show regex("[A-Za-z0-9_,]{" + str(length) + ",}"): it => it.text.clusters().map(box).join()
  body
}
