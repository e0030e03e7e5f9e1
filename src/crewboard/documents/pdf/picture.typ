// One chart or image on a page of its own size, to be saved as a PNG.
#import "theme.typ": *
#import "charts.typ": draw-chart
#show: themed

#if "chart" in given {
  page(width: 166mm, height: auto, margin: (x: 1mm, y: 3mm), draw-chart(given.chart))
} else {
  page(width: auto, height: auto, margin: 0pt, fill: none, context {
    let natural = measure(picture(given.image))
    picture(given.image, width: natural.width * (166mm / calc.max(natural.width, natural.height)))
  })
}
