//! What pictures must show, read from their pixels.

use std::{io::Cursor, sync::Arc};

use glam::{DAffine3, DVec3, dvec3};
use semloop_contracts::{Face, FacedMesh, Shape, Solid, Surface, Unit};
use semloop_geometry::{
    facet,
    render::{self, Camera, Item, Options},
};

const SIDE: u32 = 400;
const MIDDLE: u32 = SIDE / 2;
const TOP: Camera = Camera { toward_eye: DVec3::Z, up: DVec3::Y };
const ISO: Camera = Camera { toward_eye: dvec3(1.0, -1.0, 1.0), up: DVec3::Z };

type Colour = [u8; 3];

fn png(items: &[Item], options: &Options) -> Vec<u8> {
    render::Picture::of(&items.into(), options).to_png()
}

#[derive(PartialEq)]
struct Picture(Vec<Colour>);

impl Picture {
    fn of(items: &[Item], camera: Camera) -> Self {
        let bytes = png(items, &Options { camera, perspective: None, width: SIDE, height: SIDE, unit: Unit::Mm });
        Self::decode(&bytes, (SIDE, SIDE))
    }

    fn decode(bytes: &[u8], size: (u32, u32)) -> Self {
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(png::Transformations::EXPAND);
        let mut reader = decoder.read_info().unwrap();
        assert_eq!(reader.info().size(), size);
        let mut data = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut data).unwrap();
        Self(data.as_chunks().0.to_vec())
    }

    fn at(&self, x: u32, y: u32) -> Colour {
        self.0[(y * SIDE + x) as usize]
    }

    fn is_background(&self, x: u32, y: u32) -> bool {
        self.at(x, y) == self.at(0, 0)
    }

    /// How many lines a path of pixels crosses: places clearly darker than the pixels a little to both sides.
    fn lines(&self, path: impl Iterator<Item = (u32, u32)>) -> usize {
        let lights: Vec<i32> = path.map(|(x, y)| light(self.at(x, y))).collect();
        let dark: Vec<bool> = lights.windows(5).map(|near| near[2] + 15 < near[0].min(near[4])).collect();
        dark.windows(2).filter(|pair| pair == &[false, true]).count()
    }

    fn lines_in_row(&self, y: u32) -> usize {
        self.lines((0..SIDE).map(|x| (x, y)))
    }
}

fn light(colour: Colour) -> i32 {
    colour.into_iter().map(i32::from).sum::<i32>() / 3
}

fn item(surface: FacedMesh) -> Item {
    Item {
        shape: Arc::new(Shape { surface, noise: 0.0, native: None }),
        placement: DAffine3::IDENTITY,
        tint: 0,
        colour: None,
        loose: None,
    }
}

fn faceted(solid: &Solid) -> FacedMesh {
    facet::solid(solid, &DAffine3::IDENTITY).unwrap()
}

fn block(center: DVec3, size: DVec3) -> Item {
    item(faceted(&Solid::Box { origin: center - size / 2.0, size }))
}

fn cube() -> Item {
    block(DVec3::ZERO, DVec3::splat(10.0))
}

fn rod() -> FacedMesh {
    faceted(&Solid::Cylinder { origin: DVec3::ZERO, axis: DVec3::Z, radius: 5.0, height: 20.0 })
}

#[test]
fn a_box_has_its_near_edges_and_no_diagonals() {
    let top = Picture::of(&[cube()], TOP);
    assert!((100..300).all(|y| top.lines_in_row(y) == 2));
    let iso = Picture::of(&[cube()], ISO);
    assert!((MIDDLE + 8..MIDDLE + 70).all(|y| iso.lines_in_row(y) == 3));
    assert!((MIDDLE - 65..MIDDLE - 8).all(|y| iso.lines_in_row(y) == 4));
    let [top, left, right] = [(200, 120), (130, 240), (270, 240)].map(|(x, y)| light(iso.at(x, y)));
    assert!(top > left + 20 && left > right + 20, "{top} {left} {right}");
}

#[test]
fn a_thin_sheet_hides_the_edges_under_it() {
    let sheet = block(DVec3::ZERO, dvec3(100.0, 100.0, 0.1));
    let rib = block(dvec3(0.0, 0.0, -1.05), dvec3(30.0, 30.0, 2.0));
    assert_eq!(Picture::of(&[sheet, rib], ISO).lines_in_row(MIDDLE - 10), 2);
}

#[test]
fn the_background_shows_through_a_hole() {
    let ring = item(faceted(&Solid::Torus { center: DVec3::ZERO, axis: DVec3::Z, radius: 10.0, tube_radius: 4.0 }));
    let picture = Picture::of(&[ring], TOP);
    assert!(picture.is_background(MIDDLE, MIDDLE) && !picture.is_background(MIDDLE + 90, MIDDLE));
    assert!((MIDDLE - 35..MIDDLE + 35).all(|y| picture.lines_in_row(y) == 4));
}

#[test]
fn a_nearer_part_hides_a_farther_one_in_either_order() {
    let far = Item { tint: 1, ..block(dvec3(0.0, 0.0, -20.0), DVec3::splat(4.0)) };
    let alone = Picture::of(&[cube()], TOP).at(MIDDLE, MIDDLE);
    for items in [[cube(), far.clone()], [far, cube()]] {
        let above = Picture::of(&items, TOP);
        assert_eq!((above.at(MIDDLE, MIDDLE), above.lines_in_row(MIDDLE)), (alone, 2));
        assert_eq!(Picture::of(&items, Camera { toward_eye: DVec3::NEG_Z, ..TOP }).lines_in_row(MIDDLE), 4);
    }
}

#[test]
fn coincident_faces_do_not_speckle() {
    let twin = Item { tint: 1, placement: DAffine3::from_rotation_z(std::f64::consts::FRAC_PI_2), ..cube() };
    let camera = Camera { toward_eye: dvec3(0.9, -0.4, 0.7), ..ISO };
    let picture = Picture::of(&[cube(), twin], camera);
    assert!((120..280).all(|x| (120..280).all(|y| picture.at(x, y)[2] > picture.at(x, y)[0])));
}

#[test]
fn a_rod_is_smooth_whether_modelled_or_imported() {
    let mut unknown = rod();
    unknown.faces = vec![Face { id: 0, surface: Surface::Other, deviation: 0.0 }];
    unknown.face_of.fill(0);
    let mut flats = rod();
    flats.face_of = (0..flats.mesh.triangles.len() as u32).collect();
    let flat = |id: &u32| {
        let [a, b, c] = flats.mesh.corners(*id as usize);
        Face {
            id: *id,
            surface: Surface::Plane { origin: a, normal: (b - a).cross(c - a).normalize() },
            deviation: 0.0,
        }
    };
    flats.faces = flats.face_of.iter().map(flat).collect();
    for surface in [rod(), unknown, flats] {
        let picture = Picture::of(&[item(surface)], ISO);
        assert_eq!(picture.lines_in_row(MIDDLE), 2);
        assert_eq!(picture.lines((0..SIDE).map(|y| (MIDDLE, y))), 3);
        let lights: Vec<i32> = (MIDDLE - 55..MIDDLE + 55).map(|x| light(picture.at(x, MIDDLE))).collect();
        assert!(lights.windows(2).all(|pair| pair[0].abs_diff(pair[1]) <= 2));
        assert!(lights[0] > lights[109] + 20);
    }
}

#[test]
fn an_open_mesh_shows_its_back_and_its_border() {
    let mut sheet = faceted(&Solid::Box { origin: DVec3::ZERO, size: DVec3::ONE });
    sheet.mesh.triangles.retain(|triangle| triangle.iter().all(|point| sheet.mesh.points[*point as usize].z == 0.0));
    sheet.face_of = vec![0; 2];
    let picture = Picture::of(&[item(sheet)], TOP);
    assert!(!picture.is_background(MIDDLE, MIDDLE));
    assert_eq!(picture.lines_in_row(MIDDLE - 20), 2);
}

#[test]
fn a_mirrored_cube_looks_like_a_cube() {
    let mirrored = Item { placement: DAffine3::from_scale(dvec3(-1.0, 1.0, 1.0)), ..cube() };
    let camera = Camera { toward_eye: dvec3(0.9, -0.4, 0.7), ..ISO };
    let (plain, mirrored) = (Picture::of(&[cube()], camera), Picture::of(&[mirrored], camera));
    assert!(plain.0.iter().zip(&mirrored.0).all(|(one, two)| light(*one).abs_diff(light(*two)) <= 2));
}

#[test]
fn x_runs_to_the_right_and_y_up_from_the_top() {
    let items = [cube(), Item { tint: 1, ..block(dvec3(12.0, 12.0, 0.0), DVec3::splat(10.0)) }];
    let picture = Picture::of(&items, TOP);
    let ([red, _, blue], [other_red, _, other_blue]) = (picture.at(140, 260), picture.at(260, 140));
    assert!(red < blue && other_red > other_blue);
    assert!(picture.is_background(140, 140) && picture.is_background(260, 260));
}

#[test]
fn nothing_to_draw_leaves_the_triad() {
    let empty = Picture::of(&[], ISO);
    assert!((0..SIDE).all(|x| (0..SIDE).all(|y| empty.is_background(x, y) || x < SIDE / 4 && y > 3 * SIDE / 4)));
    for channel in 0..3 {
        assert!(empty.0.iter().any(|colour| i32::from(colour[channel]) > light(*colour) + 40));
    }
    let placed = |scale| Item { placement: DAffine3::from_scale(DVec3::splat(scale)), ..cube() };
    assert!(empty == Picture::of(&[item(FacedMesh::default()), placed(0.0), placed(f64::NAN)], ISO));
}

#[test]
fn odd_cameras_and_sizes_are_mended() {
    for up in [DVec3::Z, DVec3::ZERO, DVec3::NAN] {
        assert!(Picture::of(&[cube()], Camera { up, ..TOP }) == Picture::of(&[cube()], TOP));
    }
    assert!(!Picture::of(&[cube()], Camera { toward_eye: DVec3::ZERO, ..TOP }).is_background(MIDDLE, MIDDLE));
    for (width, height, size) in [(0, 0, (1, 1)), (u32::MAX, 3, (render::MAX_SIDE, 3)), (2, 50, (2, 50))] {
        Picture::decode(
            &png(&[cube()], &Options { camera: ISO, perspective: None, width, height, unit: Unit::In }),
            size,
        );
    }
}

#[test]
fn every_copy_in_a_crowd_shows_and_the_file_stays_small() {
    let ball = item(faceted(&Solid::Sphere { center: DVec3::ZERO, radius: 0.3 }));
    let at = |index: u32| DAffine3::from_translation(dvec3(f64::from(index % 100), f64::from(index / 100), 0.0));
    let crowd: Vec<Item> = (0..10_000).map(|index| Item { placement: at(index), ..ball.clone() }).collect();
    let bytes = png(&crowd, &Options { camera: TOP, perspective: None, width: 1024, height: 1024, unit: Unit::Mm });
    assert!(bytes.len() < 150_000, "{}", bytes.len());
    let picture = Picture::decode(&bytes, (1024, 1024));
    let filled = |x: usize| (300..700).any(|y| light(picture.0[y * 1024 + x]) < 210);
    assert_eq!((1..1024).filter(|x| filled(*x) && !filled(x - 1)).count(), 100);
}
