//! A group for each part, with its name as the title. One user unit is a millimetre, and Y points down.

use glam::{DVec2, dvec2};
use quick_xml::{
    Reader,
    escape::{escape, unescape},
    events::{BytesStart, Event},
};
use semloop_contracts::Result;

use super::{Figure, Style, decimal, label_place, malformed};
use crate::{files::text::number, section::Section};

pub fn write(figures: &[Figure], extent @ [low, high]: [DVec2; 2], style: Style) -> String {
    let stroke = decimal((high - low).max_element() / 500.0);
    let margin = 10.0 * stroke;
    let [x, y] = [low.x - margin, -high.y - margin].map(decimal);
    let [width, height] = (high - low + 2.0 * margin).to_array().map(decimal);
    let mut text = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" \
         width=\"{width}mm\" height=\"{height}mm\" viewBox=\"{x} {y} {width} {height}\" \
         fill=\"none\" stroke=\"#000\" stroke-width=\"{stroke}\" stroke-linejoin=\"round\">\n"
    );
    for Figure { name, lines } in figures {
        text += &format!("<g><title>{}</title>\n", escape(name));
        if !lines.loops.is_empty() {
            let fill = if style.filled { " fill=\"#d5dbe3\"" } else { "" };
            text += &format!("<path{fill} d=\"{}\"/>\n", path(&lines.loops, " Z"));
        }
        if !lines.strands.is_empty() {
            text += &format!("<path d=\"{}\"/>\n", path(&lines.strands, ""));
        }
        text += "</g>\n";
    }
    for figure in figures.iter().filter(|_| style.labelled) {
        let (at, size) = label_place(figure, extent);
        let ([x, y, size], name) = ([at.x, -at.y, 1.4 * size].map(decimal), escape(&figure.name));
        text += &format!(
            "<text x=\"{x}\" y=\"{y}\" font-size=\"{size}\" font-family=\"sans-serif\" text-anchor=\"middle\" \
             dominant-baseline=\"middle\" fill=\"#000\" stroke=\"none\">{name}</text>\n"
        );
    }
    text + "</svg>\n"
}

fn path(lines: &[Vec<DVec2>], ending: &str) -> String {
    let point = |point: &DVec2| format!("{},{}", decimal(point.x), decimal(-point.y));
    let line = |line: &Vec<DVec2>| format!("M {}{ending}", line.iter().map(point).collect::<Vec<_>>().join(" L "));
    lines.iter().map(line).collect::<Vec<_>>().join(" ")
}

pub fn read(text: &str) -> Result<Vec<Figure>> {
    let (mut reader, mut figures, mut scale) = (Reader::from_str(text), Vec::<Figure>::new(), DVec2::ZERO);
    loop {
        let start = match reader.read_event().map_err(malformed)? {
            Event::Start(start) | Event::Empty(start) => start,
            Event::End(end) if end.name().0 == b"svg" => return Ok(figures),
            Event::Eof => return Err(malformed("it is cut off")),
            _ => continue,
        };
        match (start.name().0, figures.last_mut()) {
            (b"svg", _) => scale = millimetres_per_unit(&start)?,
            (b"g", _) => figures.push(Figure::default()),
            (b"title", Some(figure)) => {
                let title = reader.read_text(start.name()).map_err(malformed)?;
                figure.name = unescape(&title).map_err(malformed)?.into_owned();
            }
            (b"path", Some(figure)) => figure.lines.append(read_path(&attribute(&start, "d")?, scale)?),
            (b"text", _) => {}
            _ => return Err(malformed("it has an element that was not written")),
        }
    }
}

fn attribute(start: &BytesStart, key: &str) -> Result<String> {
    let found = start.try_get_attribute(key).map_err(malformed)?.ok_or_else(|| malformed(format!("no `{key}`")))?;
    Ok(String::from_utf8_lossy(&found.value).into_owned())
}

fn millimetres_per_unit(svg: &BytesStart) -> Result<DVec2> {
    let side = |key| number(attribute(svg, key)?.strip_suffix("mm").unwrap_or("a length without its unit"));
    match attribute(svg, "viewBox")?.split(' ').map(number).collect::<Result<Vec<_>>>()?[..] {
        [_, _, width, height] => Ok(dvec2(side("width")? / width, -side("height")? / height)),
        _ => Err(malformed("its view box is not four numbers")),
    }
}

fn read_path(data: &str, scale: DVec2) -> Result<Section> {
    let mut lines = Section::default();
    for line in data.split('M').skip(1) {
        let points = line.split(' ').filter_map(|word| word.split_once(','));
        let points = points.map(|(x, y)| Ok(dvec2(number(x)?, number(y)?) * scale)).collect::<Result<_>>()?;
        if line.contains('Z') { &mut lines.loops } else { &mut lines.strands }.push(points);
    }
    Ok(lines)
}
