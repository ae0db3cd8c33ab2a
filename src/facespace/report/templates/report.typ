#let report = json("report.json")
#let quiet = rgb("#5b636e")
#let rule = rgb("#e2e4e8")
#let panel = rgb("#f5f6f8")
#let wrong = rgb("#c62828")
#let text-width = 17cm
// What one pixel of the page's layout measures on paper.
#let pixel = 0.56pt

#set document(title: report.title, author: report.author)
#set page(paper: "a4", margin: (x: 2cm, y: 2.1cm), numbering: "1")
#set text(font: "Libertinus Serif", size: 11pt, fill: rgb("#22262b"), hyphenate: false)
#set heading(numbering: (..numbers) => if numbers.pos().len() == 1 { str(numbers.pos().first()) })
#show heading.where(level: 1): set text(size: 18pt)
#show heading.where(level: 1): set block(above: 2em, below: 0.8em)
#show heading.where(level: 2): set block(above: 1.5em, below: 0.8em)

// An empty box lets a long file name break after a separator, and adds no character to the text.
#let breakable(words) = {
  show regex("[_/]"): separator => [#separator#box()]
  words
}
#let note(body) = block(text(fill: quiet, size: 9.5pt, body))
#let caption(item) = block(sticky: true, above: 1.5em, below: 0.8em, text(size: 9.5pt)[
  *#item.label* #h(0.3em) #text(fill: quiet)[#item.caption
    #if item.at("part", default: "") != "" [Shown: #item.part\; #item.csv has them all.]]
])

#let picture(item) = if item != none {
  set par(leading: 0.3em)
  set align(center)
  block(breakable: false, width: 100%, clip: true, inset: (bottom: 2pt), {
    block(
      below: 2.5pt,
      fill: if item.mistake { wrong },
      inset: if item.mistake { 1.5pt } else { 0pt },
      image(item.image, width: 100%, scaling: if item.coarse { "pixelated" } else { "smooth" }),
    )
    // A word that cannot break is set smaller, to fit under its picture.
    let letters = calc.max(1, ..item.caption.split(regex("[ _/]")).map(word => word.clusters().len()))
    if item.caption != "" or item.mistake {
      layout(room => text(
        size: calc.max(3.5pt, calc.min(7pt, 1.9 * room.width / letters)),
        fill: if item.mistake { wrong } else { quiet },
        if item.mistake [× ] + breakable(item.caption),
      ))
    }
  })
}

#let gallery(item) = {
  let gap = if item.together > 1 { 7pt } else { 3pt }
  let run-width = item.together * item.width * pixel
  let columns = calc.max(1, calc.floor((text-width + gap) / (run-width + gap)))
  grid(
    columns: (1fr,) * columns, column-gutter: gap, row-gutter: 3pt,
    ..item.runs.map(run => grid.cell(breakable: false, grid(
      columns: (1fr,) * item.together, column-gutter: 1pt, ..run.map(picture),
    ))),
  )
}

#let picture-grid(item) = {
  let headed = item.row_heads.len() > 0
  let head-width = if headed { 2.4cm } else { 0pt }
  let width = calc.min(1.2 * item.width * pixel, (text-width - head-width) / item.columns - 3pt)
  let heads = item.column_heads.map(head => align(center + bottom, breakable(head)))
  let rows = item.rows.enumerate().map(((index, row)) => (
    if headed { align(right + horizon, breakable(item.row_heads.at(index))) } else { () },
    row.map(picture),
  ))
  set text(size: 8.5pt)
  set par(leading: 0.35em)
  set grid.cell(breakable: false)
  block(breakable: rows.len() > 6, grid(
    columns: if headed { (head-width,) } else { () } + (width,) * item.columns,
    column-gutter: 3pt, row-gutter: 3pt,
    ..if heads.len() > 0 { (grid.header(..if headed { ([],) }, ..heads),) },
    ..rows.flatten(),
  ))
}

#let data-table(item) = {
  set text(size: if item.header.len() > 7 { 8pt } else { 9.5pt })
  set table.cell(breakable: false)
  block(breakable: item.rows.len() > 15, table(
    columns: item.header.len(),
    inset: (x: 5pt, y: 3.5pt),
    align: (column, row) => (if item.numeric.at(column) { right } else { left }) + if row == 0 { bottom } else { horizon },
    stroke: (column, row) => (bottom: if row == 0 { 0.7pt } else { 0.4pt + rule }),
    fill: (column, row) => if row > 0 and item.bold.at(row - 1) { panel },
    table.header(..item.header.map(name => strong(breakable(name)))),
    ..item.rows.zip(item.bold).map(((row, bold)) => row.map(cell => text(
      weight: if bold { "bold" } else { "regular" }, breakable(cell),
    ))).flatten(),
  ))
}

#let chart(item) = block(breakable: false, {
  if item.legend.len() > 0 {
    block(below: 4pt, text(size: 9.5pt, item.legend.map(((swatch, name)) => box[
      #box(image(swatch, width: 16pt), baseline: 1pt) #name
    ]).join(h(1em))))
  }
  image(item.svg, width: if item.tall { 12.6cm } else { 11.5cm }, alt: item.caption)
})

#let figures = (table: data-table, chart: chart, gallery: gallery, grid: picture-grid)

#block(text(size: 26pt, weight: "bold", report.title))
#if report.author != "" { block(text(size: 13pt, report.author)) }
#block(fill: panel, inset: 10pt, radius: 4pt, width: 100%, above: 1.5em, text(size: 10pt, grid(
  columns: (auto, 1fr), column-gutter: 1.2em, row-gutter: 0.8em,
  ..report.facts.pairs().map(((name, fact)) => (text(fill: quiet, name), breakable(fact))).flatten(),
  text(fill: quiet)[To reproduce], text(font: "DejaVu Sans Mono", size: 8pt, breakable(report.command)),
)))
#note[This document holds the photos themselves: share it only where you may share them.]
#outline(title: text(size: 13pt)[Contents], depth: 1)
#for line in report.omissions { note(line) }

#for section in report.sections {
  heading(section.title)
  for item in section.blocks {
    if item.kind in figures {
      caption(item)
      figures.at(item.kind)(item)
    } else if item.kind == "heading" {
      heading(level: 2, numbering: none, item.text)
    } else if item.kind == "note" {
      note(item.text)
    } else if item.kind == "explorer" {
      note[The explorer is interactive. Open index.html, beside this file, to use it.]
    } else {
      par(item.text)
    }
  }
}
